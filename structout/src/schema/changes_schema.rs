//! The schema of the reply to an update: a list of changes.
//!
//! Any path is allowed. A grammar that ruled out the path which a model wants would push it onto another,
//! and so onto a value that it never meant to change.

use super::build::{any_of, closed_object, of_type};
use super::document::SchemaDocument;
use super::graph::{NodeId, Schema};
use super::json::{Json, Object};
use super::keywords::{is_free_form, takes};
use crate::render::QUOTED;
use std::collections::HashSet;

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
        let mut document = self.document().clone();
        let value = document.define("Value", self.any_part());
        let change = |verb: &str| {
            let mut members = vec![(verb.to_owned(), of_type("string"))];
            if verb != REMOVE {
                members.push((VALUE.to_owned(), Object::default().with("$ref", &*value)));
            }
            closed_object(members)
        };
        let changes = any_of([SET, ADD, REMOVE].map(change).into());
        let list = of_type("array").with("items", changes);
        let body = closed_object(vec![(LIST.to_owned(), list)]).with("title", "Changes");
        let mut document = document.with_body(body);
        // Only the values that differ from the record's are quotes, and the schema cannot tell which.
        remove_marks(&mut document.root);
        document
    }

    /// The schema of the values that a change may give: any scalar, and each object or list that the
    /// record has a place for. An object that is always there is changed field by field.
    fn any_part(&self) -> Object {
        let mut branches = Vec::from(["string", "number", "boolean", "null"].map(of_type));
        let mut seen = HashSet::new();
        // Each node, and whether its value is an item or an entry, which can be added.
        let mut waiting: Vec<(NodeId, bool)> = vec![(Self::ROOT, false)];
        while let Some((id, is_entry)) = waiting.pop() {
            let place = self.place_of(vec![id]);
            let may_be_new = is_entry || place.variants.len() > 1;
            for (&variant, form) in place.variants.iter().zip(place.forms()) {
                if is_free_form(form) {
                    return Object::default();
                }
                if !seen.insert((variant, may_be_new)) {
                    continue;
                }
                let node = self.node(variant);
                let is_array = takes(form, "array");
                if is_array || (may_be_new && takes(form, "object")) {
                    let branch = without_remarks(form);
                    branches.extend(Some(branch).filter(|own| !branches.contains(own)));
                }
                waiting.extend(node.properties.iter().map(|(_, id)| (*id, false)));
                waiting.extend(node.first_items.iter().map(|id| (*id, false)));
                waiting.extend(node.other_values.map(|id| (id, true)));
                if is_array && node.first_items.is_empty() {
                    waiting.push((node.items, true));
                }
            }
        }
        any_of(branches)
    }
}

/// A form without what the prompt says anyway, or what only the root may have.
fn without_remarks(form: &Object) -> Object {
    const REMARKS: [&str; 6] = [
        "$schema",
        "$defs",
        "title",
        "description",
        "default",
        "examples",
    ];
    let mut form = form.clone();
    form.take_all(|key| REMARKS.contains(&key));
    form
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
