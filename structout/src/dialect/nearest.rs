//! Which branch of a lowered union a value was written for.

use crate::read::{NodeKind, Tree, flags};
use crate::schema::{NodeId, Schema, SchemaNode, Types};
use std::collections::HashMap;

/// Distances. A wrong kind or tag outweighs any number of wrong keys.
const WRONG_KEY: u64 = 1;
const WRONG_FORM: u64 = 1 << 24;

#[derive(Clone, Copy)]
struct Match {
    distance: u64,
    form: NodeId,
}

pub(super) struct Nearest<'a> {
    tree: Tree<'a>,
    schema: &'a Schema,
    /// By node and union, so that nested unions are not tried exponentially often.
    known: HashMap<(u32, NodeId), Match>,
}

impl<'a> Nearest<'a> {
    pub fn new(tree: Tree<'a>, schema: &'a Schema) -> Self {
        Self {
            tree,
            schema,
            known: HashMap::new(),
        }
    }

    /// The form behind references, and of a union the branch that the container is nearest to.
    pub fn branch(&mut self, container: u32, id: NodeId) -> &'a SchemaNode {
        let schema = self.schema;
        let kind = self.tree.node(container).kind;
        let mut alike = schema
            .leaves(id)
            .iter()
            .filter(|leaf| has_kind(schema.node(**leaf), kind));
        schema.node(match (alike.next(), alike.next()) {
            (None, _) => Schema::ANY,
            (Some(only), None) => *only,
            _ => self.best_match(container, id).form,
        })
    }

    fn best_match(&mut self, index: u32, id: NodeId) -> Match {
        let schema = self.schema;
        if let [form] = *schema.leaves(id) {
            let distance = self.distance(index, schema.node(form));
            return Match { distance, form };
        }
        if let Some(known) = self.known.get(&(index, id)) {
            return *known;
        }
        let matches = schema.leaves(id).iter().map(|&form| Match {
            distance: self.distance(index, schema.node(form)),
            form,
        });
        let best = matches.min_by_key(|found| found.distance).unwrap_or(Match {
            distance: WRONG_FORM,
            form: Schema::ANY,
        });
        self.known.insert((index, id), best);
        best
    }

    fn distance(&mut self, index: u32, form: &SchemaNode) -> u64 {
        let tree = self.tree;
        let node = tree.node(index);
        match form.types {
            // The wrong container is worse than any faults inside the right one.
            _ if !has_kind(form, node.kind) => WRONG_FORM * tree.subtree(index).len() as u64,
            Types::ARRAY if node.is_container() => {
                let items = tree.children(index).enumerate();
                items
                    .map(|(position, item)| self.best_match(item, form.item(position)).distance)
                    .sum()
            }
            Types::OBJECT if node.is_container() => {
                let required = &form.required;
                let mut distance = required.len() as u64 * WRONG_KEY;
                for key in tree.children(index) {
                    let name = tree.text(key);
                    if required.contains(&*name) {
                        distance = distance.saturating_sub(WRONG_KEY);
                    }
                    distance += match form.member(&name) {
                        Some(member) => self.best_match(key + 1, member).distance,
                        None => 2 * WRONG_KEY,
                    };
                }
                distance
            }
            Types::STRING if node.kind == NodeKind::String && !node.has(flags::OPEN) => {
                let names = &form.names;
                let is_allowed = names.is_empty() || names.contains(&*tree.text(index));
                if is_allowed { 0 } else { WRONG_FORM }
            }
            _ => 0,
        }
    }
}

fn has_kind(form: &SchemaNode, kind: NodeKind) -> bool {
    let types = match kind {
        NodeKind::Missing => return true,
        NodeKind::Word | NodeKind::Plain => return form.types == Types::ALL,
        NodeKind::Null => Types::NULL,
        NodeKind::Bool => Types::BOOLEAN,
        NodeKind::Number => Types::NUMBER,
        NodeKind::String => Types::STRING,
        NodeKind::Array => Types::ARRAY,
        NodeKind::Object => Types::OBJECT,
    };
    form.types.meets(types)
}
