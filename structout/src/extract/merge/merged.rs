//! The result of a merge.

use super::dispute::{Dispute, Step};
use super::merger::{Extent, Merger};
use super::piece::Piece;
use super::windows::{Questions, Window, Windows};
use crate::chat::Error;
use crate::extract::chunk_answer::ChunkAnswer;
use crate::schema::{MergePlan, Schema};
use crate::value::{AnswerNode, Content};
use std::collections::HashSet;

pub(in crate::extract) struct Merged {
    /// The merged answer, with each disputed value's first candidate in its place.
    pub answer: AnswerNode,
    /// The disputes. One inside another comes before it.
    pub disputes: Vec<Dispute>,
    /// The windows that the merge lacks. If there are any, the rest is provisional.
    pub wanted: Vec<Window>,
    /// Why the answers cannot be merged.
    pub failure: Option<Error>,
    /// Whether a chunk has given items of its context, which its counts and sums then include.
    pub has_repeats: bool,
}

impl Merged {
    /// Merges the answers of chunks, which must be in the source's order.
    pub fn of(
        merge_plan: &MergePlan,
        schema: &Schema,
        answers: &[&ChunkAnswer],
        windows: &Windows,
        extent: Extent,
    ) -> Self {
        let questions = Questions::new(windows);
        let mut merger = Merger::new(&questions, answers, extent);
        let pieces = answers.iter().map(|answer| Piece {
            answer,
            node: &answer.root,
        });
        let answer = merger.merge(merge_plan, &schema.at(&[]), pieces.collect(), true);
        Self {
            answer: answer.unwrap_or_else(AnswerNode::null),
            disputes: merger.disputes,
            wanted: questions.wanted.take(),
            failure: questions.failure.take(),
            has_repeats: questions.has_repeats.get(),
        }
    }

    /// The answer without the values that are in dispute. One that holds joined lists stays.
    pub fn undisputed(&self) -> AnswerNode {
        let is_open = |dispute: &&Dispute| dispute.lists.is_empty() && dispute.faults.is_empty();
        let disputes = self.disputes.iter().filter(is_open);
        let paths: HashSet<_> = disputes
            .map(|dispute| Step::texts(&dispute.steps))
            .collect();
        if paths.is_empty() {
            return self.answer.clone();
        }
        without(&self.answer, &mut Vec::new(), &paths).unwrap_or_else(AnswerNode::null)
    }
}

fn without(
    node: &AnswerNode,
    path: &mut Vec<String>,
    left_out: &HashSet<Vec<String>>,
) -> Option<AnswerNode> {
    if left_out.contains(path) {
        return None;
    }
    let parts = node.parts().filter_map(|(step, part)| {
        path.push(step.into_owned());
        let kept = without(part, path, left_out);
        path.pop().zip(kept)
    });
    Some(match node.content {
        Content::List(_) => Content::List(parts.map(|(_, item)| item).collect()).into(),
        Content::Object(_) => Content::Object(parts.collect()).into(),
        _ => node.clone(),
    })
}
