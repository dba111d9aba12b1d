//! A value as the set of its leaves, by which list items are matched.

use super::equality::{Form, form_of, leaf_key, variant_key};
use crate::schema::{ObjectKind, Outline, OutlineId};
use crate::value::AnswerNode;
use std::hash::{DefaultHasher, Hash, Hasher};

/// The sorted hashes of a value's leaves, each with its path. A list's order is left out.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Fingerprint(Vec<u64>);

impl Fingerprint {
    pub fn of(outline: &Outline, id: OutlineId, node: &AnswerNode) -> Self {
        let mut leaves = Vec::new();
        add_leaves(outline, id, node, 0, &mut leaves);
        leaves.sort_unstable();
        // A leaf that comes twice counts twice.
        for equal in leaves.chunk_by_mut(|left, right| left == right) {
            for (copy, leaf) in (0..).zip(equal) {
                *leaf = leaf.wrapping_add(copy);
            }
        }
        Self(leaves)
    }

    pub fn leaves(&self) -> &[u64] {
        &self.0
    }
}

fn add_leaves(
    outline: &Outline,
    id: OutlineId,
    node: &AnswerNode,
    path: u64,
    leaves: &mut Vec<u64>,
) {
    let entry = outline.entry(id);
    match form_of(outline, entry, node) {
        Form::Absent => {}
        Form::List => {
            for (index, item) in node.items().iter().enumerate() {
                let path = hash((path, entry.is_positional.then_some(index)));
                add_leaves(outline, entry.item(index), item, path, leaves);
            }
        }
        Form::Object => {
            let path = hash((path, variant_key(entry, node)));
            if entry.kind == ObjectKind::KeyedEnum {
                leaves.push(path);
            }
            for (key, value) in node.members() {
                if entry.kind != ObjectKind::Cited || key != "quote" {
                    add_leaves(outline, entry.member(key), value, hash((path, key)), leaves);
                }
            }
        }
        Form::Leaf => leaves.push(hash((path, leaf_key(entry, node)))),
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
