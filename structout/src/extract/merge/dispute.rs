//! A dispute: a value that several chunks have given, and that only the model can settle.

use super::piece::Piece;
use crate::report::{Span, pointer_to};
use crate::value::AnswerNode;

/// One step from a value to one of its parts.
#[derive(Clone, PartialEq)]
pub(in crate::extract) enum Step {
    Key(String),
    /// An item of a list, by its index in the merged answer.
    Item(usize),
}

impl Step {
    /// The steps as those of a pointer.
    pub fn texts(steps: &[Self]) -> Vec<String> {
        let text = |step: &Self| match step {
            Self::Key(key) => key.clone(),
            Self::Item(index) => index.to_string(),
        };
        steps.iter().map(text).collect()
    }
}

pub(in crate::extract) struct Dispute {
    pub steps: Vec<Step>,
    /// Each chunk's value, in the order of the source.
    pub candidates: Vec<Candidate>,
    /// The joined lists inside the value, by the keys that lead to them. They belong to whichever value wins.
    pub lists: Vec<(Vec<String>, AnswerNode)>,
    /// The faults that the merged answer has had here. With some, even a single candidate is asked about.
    pub faults: Vec<String>,
}

pub(in crate::extract) struct Candidate {
    pub node: AnswerNode,
    /// The places that the value rests on.
    pub places: Vec<Span>,
}

impl Dispute {
    pub fn pointer(&self) -> String {
        pointer_to(&Step::texts(&self.steps))
    }
}

impl Candidate {
    /// `node`, which is `piece` or a part of it. A free number has no place, since it may be a count
    /// that the text has by chance.
    pub(super) fn of(node: AnswerNode, piece: Piece<'_>) -> Self {
        let place_of = |scalar: &AnswerNode| {
            let text = Some(scalar).filter(|scalar| scalar.as_str().is_some());
            let found = text.and_then(|text| piece.answer.occurrences_of(text).first().cloned());
            scalar.source.clone().or(found)
        };
        let places = node.scalars().into_iter().filter_map(place_of).collect();
        Self { node, places }
    }
}
