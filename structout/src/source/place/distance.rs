//! The distance between two spans of the source, in sentences, lines and bytes.

use crate::report::Span;
use crate::source::sentences::{Break, breaks_in};
use crate::source::text::Source;

/// The sorted offsets of the source's sentence and line starts, for measuring distances.
pub(super) struct DistanceIndex {
    sentence_starts: Vec<usize>,
    line_starts: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Distance {
    pub sentences: usize,
    pub lines: usize,
    pub bytes: usize,
}

/// The cost of a sentence break between two quotes of one item. `OTHER_LINE` is that of a line break.
const OTHER_SENTENCE: f32 = 3.0;
pub(super) const OTHER_LINE: f32 = 1.5;

impl Distance {
    /// The penalty for two quotes of one item being this far apart. It grows logarithmically.
    pub fn cost(self) -> f32 {
        let of_ends = match (self.sentences, self.lines) {
            (0, 0) => 0.0,
            (0, lines) => OTHER_LINE + (lines as f32).ln(),
            (sentences, _) => OTHER_SENTENCE + (sentences as f32).ln(),
        };
        of_ends + of_bytes(self.bytes)
    }
}

pub(super) fn of_bytes(bytes: usize) -> f32 {
    (bytes as f32 / 16.0).ln_1p()
}

impl DistanceIndex {
    pub fn of(source: &Source) -> Self {
        let mut sentence_starts = Vec::new();
        let mut line_starts = Vec::new();
        for passage in source.shown() {
            for (at, kind) in breaks_in(&source.document()[passage.clone()]) {
                let starts = match kind {
                    Break::Word | Break::Clause => continue,
                    Break::Line => &mut line_starts,
                    Break::Sentence | Break::Both | Break::Paragraph => &mut sentence_starts,
                };
                starts.push(passage.start + at);
            }
        }
        Self {
            sentence_starts,
            line_starts,
        }
    }

    pub fn between(&self, one: &Span, other: &Span) -> Distance {
        let from = one.end.min(other.end);
        let to = one.start.max(other.start).max(from);
        let crossed = |starts: &[usize]| {
            let up_to = |at| starts.partition_point(|start| *start <= at);
            up_to(to) - up_to(from.saturating_sub(1))
        };
        Distance {
            sentences: crossed(&self.sentence_starts),
            lines: crossed(&self.line_starts),
            bytes: to - from,
        }
    }
}
