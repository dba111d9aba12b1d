//! Scoring one row.

use super::results::RowResult;
use super::scores::Counts;
use crate::compare::{Leaf, Outcome, compare, leaves, with_ancestors};
use crate::labelled::Row;
use crate::schema::Outline;
use crate::value::AnswerNode;
use serde::Serialize;
use std::collections::HashSet;
use std::fmt;

/// Which row something is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RowName {
    /// The row's line in its file. For rows from memory, its position from 1.
    pub line: usize,
    /// The row's `id`, if it has one.
    pub id: Option<String>,
}

impl RowName {
    pub(super) fn of(row: &Row) -> Self {
        Self {
            line: row.line,
            id: row.id.as_ref().map(ToString::to_string),
        }
    }
}

impl fmt::Display for RowName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}", self.line)?;
        self.id
            .iter()
            .try_for_each(|id| write!(f, " ({})", id.escape_debug()))
    }
}

/// A value that is not as its label says.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Mistake {
    /// The row that has it.
    pub row: RowName,
    /// The JSON Pointer into the answer. An item that a list lacks has the index `-`.
    pub pointer: String,
    /// How the two differ.
    pub kind: MistakeKind,
    /// The label's value. It is `null` for a spurious value.
    pub label: serde_json::Value,
    /// The model's value. It is `null` for a missed value.
    pub answer: serde_json::Value,
    /// The model's confidence at the pointer, if it gave one.
    pub confidence: Option<f64>,
}

/// How a value differs from its label.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MistakeKind {
    /// The answer has another value.
    Wrong,
    /// The answer has no value.
    Missed,
    /// The label has no value.
    Spurious,
}

impl fmt::Display for MistakeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Wrong => "wrong",
            Self::Missed => "missed",
            Self::Spurious => "spurious",
        })
    }
}

/// One value of an answer, or one absence, as a threshold sees it.
#[derive(Clone, Copy)]
pub(super) struct Rated {
    pub confidence: Option<f64>,
    pub is_wrong: bool,
}

#[derive(Clone)]
pub(super) struct ScoredRow {
    pub result: RowResult,
    pub counts: Counts,
    pub mistakes: Vec<Mistake>,
    pub values: Vec<Rated>,
    pub absences: Vec<Rated>,
}

impl ScoredRow {
    /// Scores `answer`, which is `None` for a failed call. `count` is told each leaf's field and outcome.
    pub fn new(
        outline: &Outline,
        (row, label): (&Row, &AnswerNode),
        (result, answer): (RowResult, Option<&AnswerNode>),
        count: &mut dyn FnMut(&str, Outcome),
    ) -> Self {
        let mut scored = Self {
            result,
            counts: Counts::default(),
            mistakes: Vec::new(),
            values: Vec::new(),
            absences: Vec::new(),
        };
        compare(
            outline,
            label,
            answer.unwrap_or(&AnswerNode::null()),
            &mut |leaf| {
                count(leaf.field, leaf.outcome);
                scored.add(row, &leaf);
            },
        );
        if let Some(answer) = answer.filter(|_| !scored.result.confidence.is_empty()) {
            scored.absences = scored.rated_absences(outline, answer);
        }
        scored
    }

    fn add(&mut self, row: &Row, leaf: &Leaf<'_>) {
        self.counts.add(leaf.outcome);
        let confidence = self.result.confidence.get(leaf.pointer).copied();
        if leaf.answer.is_some() {
            self.values.push(Rated {
                confidence,
                is_wrong: leaf.outcome.is_mistake(),
            });
        }
        let kind = match leaf.outcome {
            Outcome::Right | Outcome::Absent => return,
            Outcome::Wrong => MistakeKind::Wrong,
            Outcome::Missed => MistakeKind::Missed,
            Outcome::Spurious => MistakeKind::Spurious,
        };
        let as_json = |node: &AnswerNode| serde_json::from_str(&node.to_string()).ok();
        self.mistakes.push(Mistake {
            row: RowName::of(row),
            pointer: leaf.pointer.to_owned(),
            kind,
            label: leaf.label.and_then(as_json).unwrap_or_default(),
            answer: leaf.answer.and_then(as_json).unwrap_or_default(),
            confidence,
        });
    }

    /// An absence is wrong if the label has any value in its place.
    fn rated_absences(&self, outline: &Outline, answer: &AnswerNode) -> Vec<Rated> {
        let pointers = self.mistakes.iter().map(|mistake| &*mistake.pointer);
        let with_mistakes: HashSet<_> = pointers.flat_map(with_ancestors).collect();
        let mut absences = Vec::new();
        leaves(outline, answer, &mut |pointer, is_absent| {
            absences.extend(is_absent.then(|| Rated {
                confidence: self.result.confidence.get(pointer).copied(),
                is_wrong: with_mistakes.contains(pointer),
            }));
        });
        absences
    }

    pub fn has_failed(&self) -> bool {
        self.result.error.is_some()
    }

    /// The number of mistakes, with a failed call as one more.
    pub fn faults(&self) -> usize {
        self.mistakes.len() + usize::from(self.has_failed())
    }

    pub fn is_whole(&self) -> bool {
        self.faults() == 0
    }
}
