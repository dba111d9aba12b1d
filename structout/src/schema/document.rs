//! A schema whose parts can be changed, or moved into another.

use super::json::{Json, Object};
use std::collections::HashSet;
use std::fmt;

pub(crate) const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];

/// Each of its references leads into its definitions, so the rest of it can be changed or moved.
#[derive(Debug, Clone)]
pub(crate) struct Schema {
    pub(crate) root: Object,
}

impl Schema {
    pub fn parse(text: &str) -> Option<Self> {
        let mut root = match Json::parse(text)? {
            Json::Object(root) => root,
            _ => Object::default(),
        };
        if refers_to_body(&mut root) {
            move_body_to_definitions(&mut root);
        }
        Some(Self { root })
    }

    /// Adds a definition, and gives the reference to it.
    pub(crate) fn define(&mut self, wish: &str, schema: Object) -> String {
        format!("#/$defs/{}", define(&mut self.root, wish, schema))
    }

    /// A schema with this body, which may refer to the definitions of this one.
    pub(crate) fn with_body(mut self, mut body: Object) -> Self {
        let definitions = self.root.take_all(|key| DEFINITIONS.contains(&key));
        body.members.extend(definitions);
        Self { root: body }
    }
}

impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root.fmt(f)
    }
}

fn define(root: &mut Object, wish: &str, schema: Object) -> String {
    let mut definitions = match root.take("$defs") {
        Some(Json::Object(definitions)) => definitions,
        _ => Object::default(),
    };
    let stem: String = wish.chars().filter(char::is_ascii_alphanumeric).collect();
    let taken: HashSet<_> = definitions.members.iter().map(|(name, _)| name).collect();
    let mut names = (1..).map(|number: usize| format!("{stem}{number}"));
    let name = names.find(|name| !taken.contains(name)).unwrap_or_default();
    definitions.members.push((name.clone(), schema.into()));
    root.set("$defs", definitions);
    name
}

fn is_into_body(reference: &str) -> bool {
    let is_into = |keyword: &&str| reference.starts_with(&format!("#/{keyword}/"));
    (reference == "#" || reference.starts_with("#/")) && !DEFINITIONS.iter().any(is_into)
}

fn refers_to_body(root: &mut Object) -> bool {
    let mut refers = false;
    edit_references(root, &mut |name| refers |= is_into_body(name));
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

fn edit_references(schema: &mut Object, edit: &mut dyn FnMut(&mut String)) {
    for (keyword, value) in &mut schema.members {
        let mut waiting = vec![value];
        while let Some(value) = waiting.pop() {
            match value {
                Json::String(reference) if keyword == "$ref" => edit(reference),
                Json::Object(inner) => edit_references(inner, edit),
                Json::Array(items) => waiting.extend(items),
                _ => {}
            }
        }
    }
}
