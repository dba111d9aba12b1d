//! The schema of the reply to an update: a list of changes, each with the type of the value at its path.

use super::build::{any_of, closed_object, of_type};
use super::document::SchemaDocument;
use super::graph::{NodeId, Schema};
use super::json::{Json, Object};
use super::keywords::{is_free_form, is_list, takes};
use super::place::Place;
use crate::render::QUOTED;
use crate::report::escaped_step;

/// The most paths that are spelled out. Beyond that, any path and any value are allowed.
const MAX_PATHS: usize = 512;

/// The keys of a change, which has one of the three verbs.
pub(crate) mod change_keys {
    pub const LIST: &str = "changes";
    pub const SET: &str = "set";
    pub const ADD: &str = "add";
    pub const REMOVE: &str = "remove";
    pub const VALUE: &str = "value";
}
use change_keys::{ADD, LIST, REMOVE, SET, VALUE};

impl Schema {
    /// The schema of the changes to a value of this schema.
    pub fn of_changes(&self) -> SchemaDocument {
        let mut walk = Walk::default();
        let forms = match walk.visit(&self.at(&[]), &Path::root()) {
            Some(()) if !walk.groups.is_empty() => walk.groups.iter().map(Group::form).collect(),
            _ => free_forms(),
        };
        let list = of_type("array").with("items", any_of(forms));
        let body = closed_object(vec![(LIST.to_owned(), list)]).with("title", "Changes");
        let mut document = self.document().clone().with_body(body);
        // Only the values that differ from the record's are quotes, and the schema cannot tell which.
        remove_marks(&mut document.root);
        document
    }
}

fn form(verb: &str, path: Object, value: Option<Object>) -> Object {
    let mut members = vec![(verb.to_owned(), path)];
    members.extend(value.map(|value| (VALUE.to_owned(), value)));
    closed_object(members)
}

fn free_forms() -> Vec<Object> {
    let with_value = |verb| form(verb, of_type("string"), Some(Object::default()));
    vec![
        with_value(SET),
        with_value(ADD),
        form(REMOVE, of_type("string"), None),
    ]
}

fn remove_marks(schema: &mut Object) {
    fn below(value: &mut Json) {
        match value {
            Json::Object(schema) => remove_marks(schema),
            Json::Array(items) => items.iter_mut().for_each(below),
            _ => {}
        }
    }
    let members = &mut schema.members;
    members.retain(|(key, value)| key != QUOTED || !value.is("true"));
    members.iter_mut().for_each(|(_, value)| below(value));
}

/// One path, or all that differ only in their indices and map keys.
#[derive(Clone, PartialEq)]
struct Path {
    pattern: String,
    /// The pointer, if there is only one.
    literal: Option<String>,
}

impl Path {
    fn root() -> Self {
        Self {
            pattern: String::new(),
            literal: Some(String::new()),
        }
    }

    fn key(&self, key: &str) -> Self {
        let step = escaped_step(key);
        let mut pattern = format!("{}/", self.pattern);
        for c in step.chars() {
            if r"\.+*?()|[]{}^$".contains(c) {
                pattern.push('\\');
            }
            pattern.push(c);
        }
        Self {
            pattern,
            literal: self.literal.as_ref().map(|own| format!("{own}/{step}")),
        }
    }

    fn any(&self, pattern: &str) -> Self {
        Self {
            pattern: format!("{}/{pattern}", self.pattern),
            literal: None,
        }
    }
}

/// The changes that have one verb and one type of value.
struct Group {
    verb: &'static str,
    value: Option<Object>,
    paths: Vec<Path>,
}

impl Group {
    fn form(&self) -> Object {
        let literals = self.paths.iter().map(|path| path.literal.as_deref());
        let path = match literals.collect::<Option<Vec<_>>>() {
            Some(literals) => of_type("string").with("enum", literals),
            None => {
                let patterns = Vec::from_iter(self.paths.iter().map(|path| &*path.pattern));
                of_type("string").with("pattern", &*format!("^({})$", patterns.join("|")))
            }
        };
        form(self.verb, path, self.value.clone())
    }
}

#[derive(Default)]
struct Walk {
    groups: Vec<Group>,
    paths: usize,
    /// The variants on the way to the current place.
    above: Vec<NodeId>,
}

impl Walk {
    /// Adds the changes at a place and below it. `None` if their paths are endless or too many.
    fn visit(&mut self, place: &Place<'_>, path: &Path) -> Option<()> {
        self.paths = Some(self.paths + 1).filter(|paths| *paths <= MAX_PATHS)?;
        let is_container = |form| takes(form, "object") || takes(form, "array");
        // A container that is always there is changed part by part.
        if place.variants.len() > 1 || !place.forms().all(is_container) {
            self.add(SET, path, Some(place));
        }
        for (&id, form) in place.variants.iter().zip(place.forms()) {
            if is_free_form(form) || self.above.contains(&id) {
                return None;
            }
            self.above.push(id);
            self.visit_parts(place.schema, id, path)?;
            self.above.pop();
        }
        Some(())
    }

    fn visit_parts(&mut self, schema: &Schema, id: NodeId, path: &Path) -> Option<()> {
        const INDEX: &str = "[0-9]+";
        let (node, form) = (schema.node(id), schema.keywords(id));
        let place = |id| schema.place_of(vec![id]);
        for (key, property) in &node.properties {
            self.visit(&place(*property), &path.key(key))?;
        }
        if let Some(values) = node.other_values.map(place) {
            let entry = path.any("[^/]+");
            self.add(SET, &entry, Some(&values));
            self.add(REMOVE, &entry, None);
            self.visit(&values, &entry)?;
        }
        for (index, item) in node.first_items.iter().enumerate() {
            self.visit(&place(*item), &path.key(&index.to_string()))?;
        }
        if takes(form, "array") && node.first_items.is_empty() {
            let items = place(node.items);
            self.visit(&items, &path.any(INDEX))?;
            if is_list(form) {
                self.add(ADD, &path.any("(-|[0-9]+)"), Some(&items));
                self.add(REMOVE, &path.any(INDEX), None);
                self.add(REMOVE, path, None);
            }
        }
        Some(())
    }

    fn add(&mut self, verb: &'static str, path: &Path, place: Option<&Place<'_>>) {
        let value = place.map(|place| {
            let mut branches = place.subschemas();
            // The prompt has the descriptions, and without them more paths share a group.
            for branch in &mut branches {
                branch
                    .take_all(|key| matches!(key, "description" | "default" | "examples" | QUOTED));
            }
            match branches.len() {
                1 => branches.remove(0),
                _ => any_of(branches),
            }
        });
        let mut groups = self.groups.iter_mut();
        match groups.find(|group| group.verb == verb && group.value == value) {
            Some(group) if group.paths.contains(path) => {}
            Some(group) => group.paths.push(path.clone()),
            None => self.groups.push(Group {
                verb,
                value,
                paths: vec![path.clone()],
            }),
        }
    }
}
