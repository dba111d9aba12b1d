//! Splits a source into chunks, so that each byte is in one of them.

use super::boundary::Boundary;
use super::lines::html_line_ends;
use super::sentences::{Break, breaks_in};
use super::text::Source;
use crate::report::Span;
use unicode_segmentation::GraphemeCursor;

/// The bounds on the overlap between chunks. Within them the overlap is an eighth of a chunk, and
/// it is never more than a quarter.
const OVERLAP_CHARS: (usize, usize) = (400, 4000);

/// The longest word that an excerpt is extended to show whole, or that a cut is moved out of.
const MAX_WORD_BYTES: usize = 40;

/// How chunks meet.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Seams {
    /// Each byte is in one chunk, which is shown its context.
    Framed,
    /// As in a deferred batch's folder from before chunks had a context, whose results must still be found.
    Bare { has_overlap: bool },
}

/// Yields the chunks of a source one by one, so that the chunk size can change between them.
pub(crate) struct Chunker {
    source: Source,
    /// The span that the next chunk is taken from.
    rest: Span,
    seams: Seams,
}

impl Chunker {
    pub fn new(source: &Source, span: Span, seams: Seams) -> Self {
        Self {
            source: source.clone(),
            rest: span,
            seams,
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
        let mut end = cut_after(text, start, chars);
        self.rest.start = end;
        match self.seams {
            _ if end == text.len() => {}
            Seams::Framed => {
                end = record_start(text, start..end).unwrap_or(end);
                self.rest.start = end;
            }
            Seams::Bare { has_overlap: true } => {
                self.rest.start = overlap_start(text, start..end, chars)
            }
            Seams::Bare { has_overlap: false } => {}
        }
        Some(start..end)
    }
}

/// Where the last record of a form starts, if `chunk` ends inside one. The chunk is taken to start with
/// a record, so a line that starts with the same word as one of its first lines starts another.
fn record_start(text: &str, chunk: Span) -> Option<usize> {
    /// How many lines at each end of the chunk are compared.
    const MAX_LINES: usize = 24;
    let own = &text[chunk.clone()];
    let ends_paragraph = own.ends_with("\n\n") || own.ends_with("\n\r\n");
    if !own.ends_with('\n') || ends_paragraph {
        return None;
    }
    let first_word = |at: usize| {
        let start = &text[at..text.floor_char_boundary(at + MAX_WORD_BYTES)];
        start.split(char::is_whitespace).next().unwrap_or_default()
    };
    let line_starts = || own.match_indices('\n').map(|(at, _)| chunk.start + at + 1);
    let last_third = chunk.end - chunk.len() / 3;
    let late = line_starts()
        .rev()
        .take(MAX_LINES)
        .take_while(|at| *at >= last_third);
    let late: Vec<_> = late.map(|at| (first_word(at), at)).collect();
    let early = [chunk.start]
        .into_iter()
        .chain(line_starts())
        .take(MAX_LINES);
    let mut labels = early.take_while(|at| *at < last_third).map(first_word);
    labels.find_map(|label| {
        let again = late
            .iter()
            .find(|(word, _)| *word == label && !label.is_empty());
        again.map(|(_, at)| *at)
    })
}

/// The best place to cut at most `chars` characters after `start`, in the last third of them.
pub(super) fn cut_after(text: &str, start: usize, chars: usize) -> usize {
    let limit = start + bytes_of(text[start..].chars(), chars);
    if limit == text.len() {
        return limit;
    }
    let earliest = limit - bytes_of(text[start..limit].chars().rev(), chars / 3);
    let end = best_cut(text, earliest..limit).filter(|end| *end > start);
    end.unwrap_or_else(|| grapheme_cut(text, start, limit))
}

/// The best place to cut from half of `chars` characters after `start` to half as many again.
pub(super) fn cut_near(text: &str, start: usize, chars: usize) -> usize {
    let ahead = |chars| start + bytes_of(text[start..].chars(), chars);
    let (earliest, latest) = (ahead(chars / 2), ahead(chars + chars / 2));
    if latest == text.len() {
        return latest;
    }
    let line_end = text[ahead(chars)..latest]
        .find('\n')
        .map(|at| ahead(chars) + at + 1);
    let best = line_end.or_else(|| best_cut(text, earliest..latest));
    best.filter(|end| *end > start)
        .unwrap_or_else(|| grapheme_cut(text, start, ahead(chars)))
}

/// The best place to cut between `chars` characters before `end` and twice as many.
pub(super) fn cut_before(text: &str, end: usize, chars: usize) -> usize {
    let back = |chars| end - bytes_of(text[..end].chars().rev(), chars);
    let (earliest, latest) = (back(2 * chars), back(chars));
    if earliest == 0 {
        return 0;
    }
    best_cut(text, earliest..latest)
        .unwrap_or_else(|| grapheme_cut(text, earliest, latest).min(end))
}

/// Where the chunk that overlaps `chunk` starts.
fn overlap_start(text: &str, chunk: Span, chars: usize) -> usize {
    let overlap = (chars / 8)
        .clamp(OVERLAP_CHARS.0, OVERLAP_CHARS.1)
        .min(chars / 4);
    if overlap == 0 {
        return chunk.end;
    }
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

/// Widens `span` by `margin` bytes on each side, and then to whole words, within the passage that holds it.
pub(crate) fn around(source: &Source, span: Span, margin: usize) -> Span {
    let text = source.document();
    let mut passages = source.shown().iter();
    let bounds = passages.find(|passage| passage.contains(&span.start));
    let bounds = bounds.unwrap_or(&span);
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
    let near = &text[from..to];
    let of_html = html_line_ends(near).map(|at| (at, Break::Paragraph));
    let breaks = breaks_in(near).chain(of_html);
    let inside: Vec<_> = breaks
        .map(|(at, kind)| (kind, from + at))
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

/// The last grapheme boundary up to `limit`, or else the first one after `start`. It is in no short
/// word or number.
fn grapheme_cut(text: &str, start: usize, limit: usize) -> usize {
    let near = (start + 1..=limit).rev().take(MAX_WORD_BYTES);
    let mut near = near.filter(|at| text.is_char_boundary(*at));
    let between_words = near.find(|at| Boundary::at(text, *at) != Boundary::Inside);
    let limit = between_words.unwrap_or(limit);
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
