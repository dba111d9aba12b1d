//! Which branch of a lowered schema a value was written for.

use super::json::{Json, Object};
use crate::read::{NodeKind, Tree, flags};
use std::cell::RefCell;
use std::collections::HashMap;

/// Distances. A wrong kind or tag outweighs any number of wrong keys.
const WRONG_KEY: u64 = 1;
const WRONG_FORM: u64 = 1 << 24;

/// A distance, and the branch that has it.
type Match<'a> = (u64, Option<&'a Object>);

pub(super) struct Forms<'a> {
    tree: Tree<'a>,
    root: &'a Object,
    /// By node and schema, so that nested unions are not tried exponentially often.
    known: RefCell<HashMap<(u32, *const Object), Match<'a>>>,
}

impl<'a> Forms<'a> {
    pub fn new(tree: Tree<'a>, root: &'a Object) -> Self {
        Self {
            tree,
            root,
            known: RefCell::default(),
        }
    }

    /// The schema behind references, and of a union the branch that the value is nearest to.
    pub fn branch(&self, index: u32, schema: &'a Object) -> Option<&'a Object> {
        match schema.get("anyOf").or(schema.get("$ref")) {
            Some(_) => self.nearest(index, schema).1,
            None => Some(schema),
        }
    }

    fn nearest(&self, index: u32, schema: &'a Object) -> Match<'a> {
        if schema.get("anyOf").or(schema.get("$ref")).is_none() {
            return (self.distance(index, schema), Some(schema));
        }
        let (key, nothing) = ((index, std::ptr::from_ref(schema)), (WRONG_FORM, None));
        // Until it is known it stands as nothing, since a schema may refer straight back to itself.
        let known = self.known.borrow_mut().insert(key, nothing);
        let found = known.unwrap_or_else(|| {
            let target = schema.text("$ref").and_then(|name| {
                self.root
                    .object("$defs")?
                    .object(name.strip_prefix("#/$defs/")?)
            });
            let branches = schema
                .items("anyOf")
                .iter()
                .filter_map(Json::as_object)
                .chain(target);
            let matches = branches.map(|branch| self.nearest(index, branch));
            matches
                .min_by_key(|(distance, branch)| (*distance, branch.is_none()))
                .unwrap_or(nothing)
        });
        self.known.borrow_mut().insert(key, found);
        found
    }

    fn distance(&self, index: u32, schema: &'a Object) -> u64 {
        let tree = self.tree;
        let below = |index, schema: Option<&'a Object>| {
            schema.map_or(0, |schema| self.nearest(index, schema).0)
        };
        match (tree.node(index).kind, schema.text("type")) {
            (NodeKind::Array, Some("array")) => tree
                .children(index)
                .enumerate()
                .map(|(position, item)| below(item, schema.item_schema(position)))
                .sum(),
            (NodeKind::Object, Some("object")) => {
                let member = |key: u32| match schema.member_schema(&tree.text(key)) {
                    None => 2 * WRONG_KEY,
                    property => below(key + 1, property),
                };
                let missing = schema
                    .items("required")
                    .iter()
                    .filter_map(Json::as_str)
                    .filter(|name| tree.get(index, name).is_none());
                tree.children(index).map(member).sum::<u64>() + missing.count() as u64 * WRONG_KEY
            }
            (NodeKind::String, Some("string")) if !tree.node(index).has(flags::OPEN) => {
                let (text, allowed) = (tree.text(index), schema.items("enum"));
                let is_allowed =
                    allowed.is_empty() || allowed.iter().any(|name| name.as_str() == Some(&text));
                if is_allowed { 0 } else { WRONG_FORM }
            }
            (_, None)
            | (NodeKind::Missing, _)
            | (NodeKind::String, Some("string"))
            | (NodeKind::Number, Some("number" | "integer"))
            | (NodeKind::Bool, Some("boolean"))
            | (NodeKind::Null, Some("null")) => 0,
            // The wrong container is worse than any faults inside the right one.
            _ if tree.node(index).is_container() => {
                WRONG_FORM * u64::from(tree.node(index).end - index + 1)
            }
            _ => WRONG_FORM,
        }
    }

    pub fn are_pairs(&self, list: u32) -> bool {
        let tree = self.tree;
        let is_key = |key: u32| matches!(tree.node(key).kind, NodeKind::String | NodeKind::Number);
        let is_pair = |pair: u32| match tree.node(pair) {
            node if node.kind != NodeKind::Object => false,
            node if node.has(flags::OPEN) => tree
                .get(pair, "key")
                .is_none_or(|key| !tree.node(key).is_container()),
            node => {
                node.len() == 2
                    && tree.get(pair, "key").is_some_and(is_key)
                    && tree.get(pair, "value").is_some()
            }
        };
        tree.node(list).kind == NodeKind::Array && tree.children(list).all(is_pair)
    }
}
