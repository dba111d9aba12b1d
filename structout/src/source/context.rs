//! The context that a chunk is shown: what leads up to it, and how it goes on.

use super::cut::{cut_after, cut_before, cut_near};
use super::lines::lines_around;
use super::text::Source;
use crate::report::Span;

/// How many characters each part of a chunk's context may have.
#[derive(Clone, Copy)]
pub(crate) struct ContextSize {
    opening: usize,
    headings: usize,
    last_lines: usize,
    pub after: usize,
}

impl ContextSize {
    /// The context for chunks of `chars`. It comes to about a quarter of a large chunk or less.
    pub fn for_chunks_of(chars: usize) -> Self {
        let share = |divisor: usize, least: usize, most: usize| {
            (chars / divisor).clamp(least, most).min(chars / 2)
        };
        Self {
            opening: share(16, 60, 600),
            headings: share(4, 300, 2000),
            last_lines: share(24, 60, 600),
            after: share(8, 150, 2000),
        }
    }
}

impl Source {
    /// The bytes at `span` with their context. The lines at `pinned` are shown too.
    pub(crate) fn window(&self, span: Span, size: ContextSize, pinned: &[Span]) -> Self {
        let text = self.document();
        let last_lines = cut_before(text, span.start, size.last_lines)..span.start;
        let first_line = lines_around(text, &(0..0));
        let opening = 0..cut_near(text, 0, size.opening)
            .max(first_line.end)
            .min(span.start);
        let after = span.end..cut_near(text, span.end, size.after);

        let mut context = Vec::new();
        let mut room = size.headings;
        for line in self.layout().remembered_at(text, span.start) {
            let is_new = line.start < last_lines.start && !context.contains(&line);
            let left = room.checked_sub(text[line.clone()].chars().count());
            if let Some(left) = left.filter(|_| is_new) {
                room = left;
                context.push(line);
            }
        }
        let earlier = pinned.iter().filter(|line| line.start < span.start);
        context.extend(earlier.cloned());
        context.extend([opening, last_lines, after]);
        self.chunk(span, context)
    }

    /// This chunk with more passages of context.
    pub(crate) fn with_context(&self, passages: &[Span]) -> Self {
        self.chunk(self.span(), [self.shown(), passages].concat())
    }

    pub(crate) fn ends_with_sentence(&self) -> bool {
        let own = self.document()[self.span()].trim_end();
        own.ends_with(['.', '!', '?', '。'])
    }

    pub(crate) fn without_text_before(&self) -> Self {
        let start = self.span().start;
        let from_start = |passage: &Span| passage.start.max(start)..passage.end.max(start);
        self.chunk(self.span(), self.shown().iter().map(from_start).collect())
    }

    /// The line or lines of the document that hold `span`.
    pub(crate) fn lines_around(&self, span: &Span) -> Span {
        lines_around(self.document(), span)
    }

    /// A good place to cut the document, about `chars` characters after byte `at`.
    pub(crate) fn cut_after(&self, at: usize, chars: usize) -> usize {
        cut_after(self.document(), at, chars)
    }

    /// A good place to cut the document, at least `chars` characters before byte `at`.
    pub(crate) fn cut_before(&self, at: usize, chars: usize) -> usize {
        cut_before(self.document(), at, chars)
    }
}
