//! Splits a source into chunks that cover it.

use super::sentences::{Break, breaks_in};
use super::text::Source;
use crate::report::Span;
use unicode_segmentation::GraphemeCursor;

/// The bounds on the overlap between chunks. Within them the overlap is an eighth of a chunk, and
/// it is never more than a quarter.
const OVERLAP_CHARS: (usize, usize) = (400, 4000);

/// The longest word that an excerpt is extended to show whole.
const MAX_WORD_BYTES: usize = 40;

/// Yields the chunks of a source one by one, so that the chunk size can change between them.
pub(crate) struct Chunker {
    source: Source,
    /// The span that the next chunk is taken from.
    rest: Span,
    has_overlap: bool,
}

impl Chunker {
    pub fn new(source: Source, has_overlap: bool) -> Self {
        Self {
            rest: source.span(),
            source,
            has_overlap,
        }
    }

    /// The span that remains to be split.
    pub fn rest(&self) -> Span {
        self.rest.clone()
    }

    /// The next chunk. It has at most `chars` characters, unless one grapheme has more.
    pub fn next(&mut self, chars: usize) -> Option<Span> {
        if self.rest.is_empty() {
            return None;
        }
        let text = &self.source.document()[..self.rest.end];
        let start = self.rest.start;
        let limit = start + bytes_of(text[start..].chars(), chars);
        if limit == text.len() {
            self.rest.start = limit;
            return Some(start..limit);
        }
        let earliest = limit - bytes_of(text[..limit].chars().rev(), chars / 3);
        let end = best_cut(text, earliest..limit).filter(|end| *end > start);
        let end = end.unwrap_or_else(|| grapheme_cut(text, start, limit));
        self.rest.start = self.next_start(start..end, chars);
        Some(start..end)
    }

    /// Where the chunk after `chunk` starts. The overlap is large enough for an item that crosses
    /// the cut to be whole in the next chunk.
    fn next_start(&self, chunk: Span, chars: usize) -> usize {
        let overlap = (chars / 8)
            .clamp(OVERLAP_CHARS.0, OVERLAP_CHARS.1)
            .min(chars / 4);
        if !self.has_overlap || overlap == 0 {
            return chunk.end;
        }
        let text = self.source.document();
        let back = |chars| chunk.end - bytes_of(text[chunk.clone()].chars().rev(), chars);
        let latest = back(overlap);
        let start = best_cut(text, back(2 * overlap)..latest);
        let start = start.unwrap_or_else(|| grapheme_cut(text, chunk.start, latest));
        if start > chunk.start {
            start.min(chunk.end)
        } else {
            chunk.end
        }
    }
}

/// Widens `span` by `margin` bytes on each side, and then to whole words.
pub(crate) fn around(source: &Source, span: Span, margin: usize) -> Span {
    let text = source.document();
    let bounds = source.span();
    let start = text.floor_char_boundary(span.start.saturating_sub(margin).max(bounds.start));
    let end = text.ceil_char_boundary((span.end + margin).min(bounds.end));
    let lead = word_len(text[bounds.start..start].chars().rev());
    let tail = word_len(text[end..bounds.end].chars());
    start - lead..end + tail
}

fn word_len(outwards: impl Iterator<Item = char>) -> usize {
    let word = outwards
        .take(MAX_WORD_BYTES)
        .take_while(|c| !c.is_whitespace());
    word.map(char::len_utf8).sum()
}

fn bytes_of(chars: impl Iterator<Item = char>, count: usize) -> usize {
    chars.take(count).map(char::len_utf8).sum()
}

/// The best place to cut within `range`: the last of the strongest breaks.
fn best_cut(text: &str, range: Span) -> Option<usize> {
    // Scan a little beyond `range`, since the words on both sides of a break determine its kind.
    let from = text.floor_char_boundary(range.start.saturating_sub(MAX_WORD_BYTES));
    let to = text.ceil_char_boundary(range.end + MAX_WORD_BYTES);
    let breaks = breaks_in(&text[from..to]).map(|(at, kind)| (kind, from + at));
    let inside: Vec<_> = breaks
        .filter(|(_, at)| (range.start..=range.end).contains(at))
        .collect();
    // If no line continues in lower case, the lines are table rows, and a line break beats a
    // sentence break.
    let wraps = |&(kind, at): &(Break, usize)| {
        kind == Break::Line && text[at..].starts_with(char::is_lowercase)
    };
    let has_rows = !inside.iter().any(wraps);
    let strength = |(kind, at)| match kind {
        Break::Line if has_rows => (Break::Sentence, true, at),
        _ => (kind, false, at),
    };
    inside.into_iter().map(strength).max().map(|(_, _, at)| at)
}

/// The last grapheme boundary up to `limit`, or else the first one after `start`.
fn grapheme_cut(text: &str, start: usize, limit: usize) -> usize {
    let rest = &text[start..];
    let mut cursor = GraphemeCursor::new(limit - start, rest.len(), true);
    if limit > start && cursor.is_boundary(rest, 0) == Ok(true) {
        return limit;
    }
    let earlier = cursor.clone().prev_boundary(rest, 0).ok().flatten();
    let later = || cursor.next_boundary(rest, 0).ok().flatten();
    start
        + earlier
            .filter(|at| *at > 0)
            .or_else(later)
            .unwrap_or(rest.len())
}
