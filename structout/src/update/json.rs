//! A record's JSON as serde writes it, beside what its schema declares.

use crate::schema::Place;
use crate::scope::ParseOptions;
use crate::value::{AnswerNode, Content};
use std::collections::HashSet;

/// Whether two records serialize alike, whatever the order of their sets.
pub(crate) fn is_written_alike(old: &str, new: &str) -> bool {
    let form_of = |json| {
        let root = AnswerNode::parse(json, ParseOptions::new().max_depth);
        root.map(|root| unordered(&root))
    };
    old == new || form_of(old) == form_of(new)
}

fn unordered(node: &AnswerNode) -> String {
    if !node.is_container() {
        return node.to_string();
    }
    let members = node
        .members()
        .iter()
        .map(|(key, value)| format!("{key:?}:{}", unordered(value)));
    let mut parts = Vec::from_iter(node.items().iter().map(unordered).chain(members));
    parts.sort_unstable();
    format!("[{}]", parts.join(","))
}

/// Drops the fields that serde writes and never reads.
pub(super) fn drop_undeclared(node: &mut AnswerNode, place: &Place<'_>) {
    match &mut node.content {
        Content::List(items) => {
            let containers = items
                .iter_mut()
                .enumerate()
                .filter(|(_, item)| item.is_container());
            for (index, item) in containers {
                drop_undeclared(item, &place.part(&index.to_string()));
            }
        }
        Content::Object(members) => members.retain_mut(|(key, value)| {
            let place = place.part(key);
            drop_undeclared(value, &place);
            place.exists()
        }),
        _ => {}
    }
}

/// Notes the start of each value that is a declared field.
pub(super) fn note_fields(node: &AnswerNode, place: &Place<'_>, fields: &mut HashSet<usize>) {
    for (step, part) in node.parts() {
        if node.is_object() && place.keys_in_order().any(|key| key == step) {
            fields.insert(part.written.start);
        }
        if part.is_container() {
            note_fields(part, &place.part(&step), fields);
        }
    }
}
