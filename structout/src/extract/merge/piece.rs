//! What one chunk has given for one place of the answer.

use crate::extract::chunk_answer::ChunkAnswer;
use crate::report::Span;
use crate::value::AnswerNode;

#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub answer: &'a ChunkAnswer,
    pub node: &'a AnswerNode,
}

impl<'a> Piece<'a> {
    pub fn with(self, node: &'a AnswerNode) -> Self {
        Self { node, ..self }
    }

    /// Where a scalar of this piece stands: its span if it is quoted, or else its only occurrence.
    pub fn place_of(self, scalar: &'a AnswerNode) -> Option<Span> {
        match (&scalar.source, self.answer.occurrences_of(scalar)) {
            (Some(span), _) | (None, [span]) => Some(span.clone()),
            _ => None,
        }
    }

    /// The bytes from the first to the last of the piece's values that have a place, the context
    /// before the chunk left aside.
    pub fn extent(self) -> Option<Span> {
        let start = self.answer.span().start;
        let places = self.node.scalars().into_iter();
        let places = places.filter_map(|scalar| self.place_of(scalar));
        let hull = |one: Span, other: Span| one.start.min(other.start)..one.end.max(other.end);
        places.filter(|place| place.start >= start).reduce(hull)
    }
}
