//! A schema, and what it says of the place that a pointer names.

use super::json::{Json, Object};
use super::keywords::subject;
use super::references::resolve;
use crate::report::{EACH, index_of};
use std::collections::HashSet;
use std::fmt;

pub(super) const COMBINERS: [&str; 3] = ["anyOf", "oneOf", "allOf"];
pub(super) const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];

/// Keywords that put no limit on a value.
const REMARKS: [&str; 8] = [
    "$schema",
    "$defs",
    "$comment",
    "title",
    "description",
    "default",
    "examples",
    "deprecated",
];

/// Keywords that say what a value is.
const STRUCTURE: [&str; 7] = [
    "type",
    "enum",
    "const",
    "properties",
    "additionalProperties",
    "items",
    "prefixItems",
];

static ANYTHING: Object = Object {
    members: Vec::new(),
    reshape: None,
};

/// Each of its references leads into its definitions, so the rest of it can be changed or moved.
#[derive(Debug, Clone)]
pub(crate) struct Schema {
    pub(super) root: Object,
}

/// Where a schema keeps that of one of its parts.
pub(super) enum Slot {
    Property(String),
    Position(usize),
    /// `items` or `additionalProperties`.
    Rest(&'static str),
    /// The part may be anything.
    Free,
}

/// The forms that a value at one place may take. None is a reference or a union.
pub(crate) struct Place<'a> {
    pub(super) forms: Vec<&'a Object>,
    /// The same, as they are written.
    pub(super) schemas: Vec<&'a Object>,
}

impl Schema {
    pub fn parse(text: &str) -> Option<Self> {
        let mut root = match Json::parse(text)? {
            Json::Object(root) => root,
            _ => Object::default(),
        };
        if refers_to_body(&root) {
            move_body_to_definitions(&mut root);
        }
        Some(Self { root })
    }

    pub fn at(&self, steps: &[String]) -> Place<'_> {
        let mut place = self.place_of(vec![&self.root]);
        for step in steps {
            let mut parts = Vec::new();
            for form in place.forms {
                let slots = slots_of(form, step);
                parts.extend(slots.iter().map(|slot| schema_in(form, slot)));
            }
            place = self.place_of(parts);
        }
        place
    }

    fn place_of<'a>(&'a self, schemas: Vec<&'a Object>) -> Place<'a> {
        let mut forms = Vec::new();
        let mut seen = HashSet::new();
        let mut waiting = schemas.clone();
        while let Some(schema) = waiting.pop() {
            if !seen.insert(std::ptr::from_ref(schema)) {
                continue;
            }
            let target = schema.text("$ref").map(|name| resolve(&self.root, name));
            let branches = COMBINERS.iter().flat_map(|keyword| schema.items(keyword));
            let before = waiting.len();
            waiting.extend(target.map(|target| target.unwrap_or(&ANYTHING)));
            waiting.extend(branches.filter_map(Json::as_object).filter(|branch| {
                // Beside other parts, an empty one of `allOf` allows nothing more.
                !is_free_form(branch) || schema.get("allOf").is_none()
            }));
            let has_own_form = schema.get("type").is_some() || schema.get("properties").is_some();
            if has_own_form || waiting.len() == before {
                forms.push(schema);
            }
        }
        // A form that only adds a rule, such as `required`, does not open the others.
        let is_own_form = |form: &&Object| {
            is_free_form(form) || STRUCTURE.iter().any(|key| form.get(key).is_some())
        };
        if forms.iter().any(is_own_form) {
            forms.retain(is_own_form);
        }
        Place { forms, schemas }
    }

    /// Adds a definition, and gives the reference to it.
    pub(super) fn define(&mut self, wish: &str, schema: Object) -> String {
        format!("#/$defs/{}", define(&mut self.root, wish, schema))
    }

    /// A schema with this body, which may refer to the definitions of this one.
    pub(super) fn with_body(mut self, mut body: Object) -> Self {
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

impl Place<'_> {
    pub fn exists(&self) -> bool {
        !self.forms.is_empty()
    }

    fn is_free_form(&self) -> bool {
        self.forms.iter().copied().any(is_free_form)
    }

    /// Whether the value may be of this JSON type.
    pub fn takes(&self, kind: &str) -> bool {
        self.is_free_form() || self.forms.iter().any(|form| takes(form, kind))
    }

    /// Whether it has a form of its own for values that are neither strings nor `null`.
    pub fn has_other_forms(&self) -> bool {
        let is_other =
            |form: &&Object| !is_free_form(form) && !takes(form, "string") && !takes(form, "null");
        self.forms.iter().any(is_other)
    }

    pub fn is_set(&self) -> bool {
        let mut rules = self.forms.iter().filter_map(|form| form.get("uniqueItems"));
        rules.any(|rule| rule.is("true"))
    }

    /// The only strings that the value may be, if they are listed.
    pub fn names(&self) -> Option<HashSet<&str>> {
        let mut names = HashSet::new();
        let is_open = |form: &Object| is_free_form(form) || takes(form, "string");
        for form in self.forms.iter().filter(|form| is_open(form)) {
            names.extend(listed_values(form)?.iter().filter_map(Json::as_str));
        }
        Some(names)
    }

    /// Whether one member of an object here may decide what the others mean, as a tag does.
    pub fn has_variants(&self) -> bool {
        let objects = self.forms.iter().filter(|form| takes(form, "object"));
        objects.count() > 1
    }

    /// The keys that are declared for an object here.
    pub fn keys(&self) -> Vec<&str> {
        let declared = self
            .forms
            .iter()
            .flat_map(|form| form.subschemas("properties"));
        let mut keys: Vec<_> = declared.map(|(key, _)| key).collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}

fn is_free_form(schema: &Object) -> bool {
    let mut keywords = schema.members.iter();
    keywords.all(|(keyword, _)| REMARKS.contains(&keyword.as_str()))
}

/// The values of `enum` or `const`.
pub(super) fn listed_values(form: &Object) -> Option<&[Json]> {
    match (form.get("const"), form.get("enum")) {
        (Some(only), _) => Some(std::slice::from_ref(only)),
        (None, Some(Json::Array(values))) => Some(values),
        _ => None,
    }
}

pub(super) fn takes(form: &Object, kind: &str) -> bool {
    if let Some(values) = listed_values(form) {
        let has_kind = |value| super::build::kind_of(value).is_ok_and(|own| own == kind);
        return values.iter().any(has_kind);
    }
    match form.get("type") {
        Some(Json::Array(kinds)) => kinds.iter().any(|own| own.as_str() == Some(kind)),
        Some(own) => own.as_str() == Some(kind),
        None => {
            let mut keywords = form.members.iter();
            keywords.any(|(keyword, _)| subject(keyword) == Some(kind))
        }
    }
}

/// Where the form describes what `step` leads to.
pub(super) fn slots_of(form: &Object, step: &str) -> Vec<Slot> {
    if is_free_form(form) {
        return vec![Slot::Free];
    }
    let mut slots = Vec::new();
    if takes(form, "object") {
        slots.extend(member_slots(form, step));
    }
    if takes(form, "array") {
        slots.extend(item_slots(form, step));
    }
    slots
}

fn member_slots(form: &Object, step: &str) -> Vec<Slot> {
    let declared = form.object("properties");
    let declared = declared.map_or(&[][..], |all| &all.members);
    if declared.iter().any(|(key, _)| key == step) {
        return vec![Slot::Property(step.to_owned())];
    }
    // An object that lists its properties is taken to have no others, unless it says so.
    let others = match form.get("additionalProperties") {
        Some(Json::Object(_)) => Slot::Rest("additionalProperties"),
        _ if form.get("patternProperties").is_some() => Slot::Free,
        Some(any) if any.is("true") => Slot::Free,
        None if declared.is_empty() => Slot::Free,
        _ => return Vec::new(),
    };
    let mut slots = vec![others];
    if step == EACH {
        slots.extend(declared.iter().map(|(key, _)| Slot::Property(key.clone())));
    }
    slots
}

fn item_slots(form: &Object, step: &str) -> Vec<Slot> {
    let positions = form.items("prefixItems").len();
    let max_items = form.get("maxItems").and_then(Json::as_number);
    let has_room_at = |index: usize| max_items.is_none_or(|max| (index as f64) < max);
    let rest = match form.get("items") {
        Some(Json::Object(_)) => Some(Slot::Rest("items")),
        Some(none) if none.is("false") => None,
        _ => Some(Slot::Free),
    };
    match index_of(step) {
        Some(index) if index < positions => vec![Slot::Position(index)],
        Some(index) => Vec::from_iter(rest.filter(|_| has_room_at(index))),
        None if step == EACH => {
            let rest = rest.filter(|_| has_room_at(positions));
            (0..positions).map(Slot::Position).chain(rest).collect()
        }
        None => Vec::new(),
    }
}

fn schema_in<'a>(form: &'a Object, slot: &Slot) -> &'a Object {
    let schema = match slot {
        Slot::Property(key) => form.object("properties").and_then(|all| all.object(key)),
        Slot::Position(index) => form.items("prefixItems")[*index].as_object(),
        Slot::Rest(keyword) => form.object(keyword),
        Slot::Free => None,
    };
    schema.unwrap_or(&ANYTHING)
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

fn refers_to_body(root: &Object) -> bool {
    let mut refers = false;
    edit_references(&mut root.clone(), &mut |name| refers |= is_into_body(name));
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
