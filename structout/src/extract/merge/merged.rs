//! Merges the answers of all chunks into one.

use super::chunk_value::{ChunkValue, joined};
use super::conflict::Conflict;
use super::single::Accounts;
use crate::schema::{MergeKind, MergePlan};
use crate::value::{AnswerNode, Content};
use std::collections::HashMap;

pub(crate) struct Merged {
    /// The merged answer, without the values in conflict.
    pub answer: AnswerNode,
    pub conflicts: Vec<Conflict>,
}

impl Merged {
    pub fn of(merge_plan: &MergePlan, mut chunk_values: Vec<ChunkValue>, source: &str) -> Self {
        chunk_values.sort_by_key(|chunk_value| chunk_value.chunk.start);
        let mut merger = Merger {
            source,
            keys: Vec::new(),
            conflicts: Vec::new(),
        };
        let answer = merger.merge(merge_plan, chunk_values, true);
        Self {
            answer: answer.unwrap_or_else(AnswerNode::null),
            conflicts: merger.conflicts,
        }
    }

    pub fn settle(&mut self, conflict: Conflict, winner: ChunkValue) {
        self.answer
            .set(&conflict.keys, conflict.lists.put_into(winner.node));
    }
}

struct Merger<'a> {
    source: &'a str,
    /// The keys that lead to the current value.
    keys: Vec<String>,
    conflicts: Vec<Conflict>,
}

impl Merger<'_> {
    /// Merges the chunks' values for one place. `None` leaves the value out, and a required value is
    /// then reported as missing.
    fn merge(
        &mut self,
        merge_plan: &MergePlan,
        mut chunk_values: Vec<ChunkValue>,
        is_required: bool,
    ) -> Option<AnswerNode> {
        let has_empty_list = chunk_values
            .iter()
            .any(|chunk_value| matches!(chunk_value.node.content, Content::List(_)));
        chunk_values.retain(|chunk_value| says_something(merge_plan, &chunk_value.node));
        if chunk_values.is_empty() && !has_empty_list && (!is_required || merge_plan.is_nullable) {
            return is_required.then(AnswerNode::null);
        }
        match &merge_plan.kind {
            MergeKind::Members { .. } => Some(self.members(merge_plan, chunk_values)),
            MergeKind::List { is_set, .. } => Some(joined(chunk_values, *is_set)),
            MergeKind::Single => self.single(chunk_values),
        }
    }

    fn members(&mut self, merge_plan: &MergePlan, chunk_values: Vec<ChunkValue>) -> AnswerNode {
        let MergeKind::Members { declared, .. } = &merge_plan.kind else {
            return AnswerNode::null();
        };
        let mut keys: Vec<_> = declared
            .iter()
            .map(|member| (member.name.clone(), member.is_required))
            .collect();
        let mut by_key: HashMap<_, _> = keys
            .iter()
            .map(|(key, _)| (key.clone(), Vec::new()))
            .collect();
        for ChunkValue { chunk, node } in chunk_values {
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
            let chunk_values = by_key.remove(&key).unwrap_or_default();
            self.keys.push(key.clone());
            let member = self.merge(merge_plan.member(&key), chunk_values, is_required);
            self.keys.pop();
            members.extend(member.map(|member| (key, member)));
        }
        Content::Object(members).into()
    }

    fn single(&mut self, chunk_values: Vec<ChunkValue>) -> Option<AnswerNode> {
        let Accounts {
            mut candidates,
            lists,
        } = Accounts::of(chunk_values, self.source);
        if candidates.len() > 1 {
            let keys = self.keys.clone();
            self.conflicts.push(Conflict {
                keys,
                candidates,
                lists,
            });
            return None;
        }
        candidates.pop().map(|only| lists.put_into(only.node))
    }
}

fn says_something(merge_plan: &MergePlan, node: &AnswerNode) -> bool {
    match (&merge_plan.kind, &node.content) {
        (MergeKind::Members { .. }, Content::Object(members)) => members
            .iter()
            .any(|(key, member)| says_something(merge_plan.member(key), member)),
        (MergeKind::List { .. }, Content::List(items)) => !items.is_empty(),
        _ => !node.is_null(),
    }
}

/// The members of a chunk's object. A user's own converter has not validated the chunk's answer, so a
/// value that is no object stays in the merged answer, for the converter to refuse.
fn members_of(node: AnswerNode) -> Vec<(String, AnswerNode)> {
    match node.content {
        Content::Object(members) => members,
        _ => vec![(String::new(), node)],
    }
}
