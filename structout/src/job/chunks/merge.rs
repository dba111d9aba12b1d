//! One answer from those of all chunks.

use super::dispute::Conflict;
use super::node::{Body, Node};
use super::share::{ChunkValue, joined};
use super::single::Accounts;
use crate::dialect::{MergeKind, MergePlan};
use std::collections::HashMap;

pub(crate) struct Merged {
    /// Without the values in dispute.
    pub answer: Node,
    pub disputes: Vec<Conflict>,
}

impl Merged {
    pub fn of(spine: &MergePlan, mut shares: Vec<ChunkValue>, source: &str) -> Self {
        shares.sort_by_key(|share| share.chunk.start);
        let mut merger = Merger {
            source,
            keys: Vec::new(),
            disputes: Vec::new(),
        };
        let answer = merger.merge(spine, shares, true);
        Self {
            answer: answer.unwrap_or_else(Node::null),
            disputes: merger.disputes,
        }
    }

    pub fn settle(&mut self, dispute: Conflict, winner: ChunkValue) {
        self.answer
            .put(&dispute.keys, dispute.lists.put_into(winner.node));
    }
}

struct Merger<'a> {
    source: &'a str,
    /// Those that lead to the value in hand.
    keys: Vec<String>,
    disputes: Vec<Conflict>,
}

impl Merger<'_> {
    /// `None` leaves the value out. One that is required is then reported as missing.
    fn merge(
        &mut self,
        spine: &MergePlan,
        mut shares: Vec<ChunkValue>,
        is_required: bool,
    ) -> Option<Node> {
        let has_empty_list = shares
            .iter()
            .any(|share| matches!(share.node.body, Body::List(_)));
        shares.retain(|share| says_something(spine, &share.node));
        if shares.is_empty() && !has_empty_list && (!is_required || spine.is_nullable) {
            return is_required.then(Node::null);
        }
        match &spine.kind {
            MergeKind::Members { .. } => Some(self.members(spine, shares)),
            MergeKind::List { is_set, .. } => Some(joined(shares, *is_set)),
            MergeKind::Single => self.single(shares),
        }
    }

    fn members(&mut self, spine: &MergePlan, shares: Vec<ChunkValue>) -> Node {
        let MergeKind::Members { declared, .. } = &spine.kind else {
            return Node::null();
        };
        let mut keys: Vec<_> = declared
            .iter()
            .map(|member| (member.name.clone(), member.is_required))
            .collect();
        let mut by_key: HashMap<_, _> = keys
            .iter()
            .map(|(key, _)| (key.clone(), Vec::new()))
            .collect();
        for ChunkValue { chunk, node } in shares {
            for (key, node) in members_of(node) {
                let of_key = by_key.entry(key).or_insert_with_key(|key| {
                    keys.push((key.clone(), false));
                    Vec::new()
                });
                of_key.push(ChunkValue {
                    chunk: chunk.clone(),
                    node,
                });
            }
        }
        let mut members = Vec::new();
        for (key, is_required) in keys {
            let shares = by_key.remove(&key).unwrap_or_default();
            self.keys.push(key.clone());
            let member = self.merge(spine.member(&key), shares, is_required);
            self.keys.pop();
            members.extend(member.map(|member| (key, member)));
        }
        Body::Object(members).into()
    }

    fn single(&mut self, shares: Vec<ChunkValue>) -> Option<Node> {
        let Accounts {
            mut candidates,
            lists,
        } = Accounts::of(shares, self.source);
        if candidates.len() > 1 {
            let keys = self.keys.clone();
            self.disputes.push(Conflict {
                keys,
                candidates,
                lists,
            });
            return None;
        }
        candidates.pop().map(|only| lists.put_into(only.node))
    }
}

fn says_something(spine: &MergePlan, node: &Node) -> bool {
    match (&spine.kind, &node.body) {
        (MergeKind::Members { .. }, Body::Object(members)) => members
            .iter()
            .any(|(key, member)| says_something(spine.member(key), member)),
        (MergeKind::List { .. }, Body::List(items)) => !items.is_empty(),
        _ => !node.is_null(),
    }
}

/// A converter of the user's own has not held a chunk's answer to its type. What is no object stays
/// in the merged answer, for the converter to refuse.
fn members_of(node: Node) -> Vec<(String, Node)> {
    match node.body {
        Body::Object(members) => members,
        _ => vec![(String::new(), node)],
    }
}
