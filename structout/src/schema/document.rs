//! A schema as a document that can be edited.

use super::json::{Json, Object};
use super::references::{edit_references, steps_in, to_pointers};
use std::collections::HashSet;

pub(super) const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];

/// A schema whose references all lead into its definitions, so that its body can be changed or moved.
#[derive(Debug, Clone)]
pub(crate) struct SchemaDocument {
    pub(super) root: Object,
}

impl SchemaDocument {
    /// Makes a document of a schema. A boolean schema counts as allowing anything.
    pub fn of(json: &Json) -> Self {
        let mut root = json.as_object().cloned().unwrap_or_default();
        to_pointers(&mut root);
        if refers_to_body(&mut root) {
            move_body_to_definitions(&mut root);
        }
        Self { root }
    }

    pub fn into_json(self) -> Json {
        self.root.into()
    }

    /// Adds a definition whose name starts with `stem`, and gives the reference to it.
    pub(super) fn define(&mut self, stem: &str, schema: Object) -> String {
        format!("#/$defs/{}", define(&mut self.root, stem, schema))
    }

    /// A document with this body, which may refer to the existing definitions.
    pub(super) fn with_body(mut self, mut body: Object) -> Self {
        let definitions = self.root.take_all(|key| DEFINITIONS.contains(&key));
        body.members.extend(definitions);
        Self { root: body }
    }
}

fn define(root: &mut Object, stem: &str, schema: Object) -> String {
    let mut definitions = match root.take("$defs") {
        Some(Json::Object(definitions)) => definitions,
        _ => Object::default(),
    };
    let stem: String = stem.chars().filter(char::is_ascii_alphanumeric).collect();
    let taken: HashSet<_> = definitions.members.iter().map(|(name, _)| name).collect();
    let mut names = (1..).map(|number: usize| format!("{stem}{number}"));
    let name = names.find(|name| !taken.contains(name)).unwrap_or_default();
    definitions.members.push((name.clone(), schema.into()));
    root.set("$defs", definitions);
    name
}

fn is_into_body(reference: &str) -> bool {
    steps_in(reference).is_some_and(|steps| match &steps[..] {
        [section, _, ..] => !DEFINITIONS.contains(&section.as_str()),
        _ => true,
    })
}

fn refers_to_body(root: &mut Object) -> bool {
    let mut refers = false;
    edit_references(root, &mut |reference| refers |= is_into_body(reference));
    refers
}

/// Keeps a copy of the body among the definitions, and has its references lead there.
fn move_body_to_definitions(root: &mut Object) {
    let mut body = root.clone();
    body.take_all(|key| DEFINITIONS.contains(&key) || matches!(key, "$schema" | "$id"));
    let title = body.text("title").unwrap_or("Answer").to_owned();
    let name = define(root, &title, body);
    edit_references(root, &mut |reference| {
        if is_into_body(reference) {
            reference.replace_range(.."#".len(), &format!("#/$defs/{name}"));
        }
    });
}
