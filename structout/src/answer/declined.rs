//! A reply in which the model says that it has no answer.

use crate::draft::{Draft, SegmentKind, Target};
use crate::read::Reader;
use crate::report::{Span, excerpt};
use crate::scope::ParseOptions;
use crate::words::{self, NO_ANSWER};

/// The spellings of the `NO_ANSWER` mark. Markdown escapes the underscore, and small models drop it.
const SPELLINGS: [&str; 3] = [NO_ANSWER, "NO\\_ANSWER", "NO ANSWER"];

pub(crate) struct Declined {
    pub reason: String,
    /// Whether the mark is the first thing said, and has a reason or nothing after it. Elsewhere it
    /// may be data, such as the outcome of a phone call.
    pub is_whole_reply: bool,
    /// Whether a colon follows the mark directly, so that it is no quoted key.
    pub has_colon: bool,
}

/// Finds the first `NO_ANSWER` mark outside the reasoning.
pub(crate) fn declined(reply: &str, options: &ParseOptions) -> Option<Declined> {
    options.admit(reply).ok()?;
    memchr::memmem::find(reply.as_bytes(), b"ANSWER")?;
    let draft = Draft::read(
        Reader::new(reply, options.max_depth),
        &Target::unknown(),
        None,
    );
    in_draft(&draft)
}

pub(super) fn starts_with_mark(draft: &Draft<'_>) -> bool {
    let first = start_of_content(draft).unwrap_or_default();
    let opening = draft.reply[first..].trim_start_matches(|c: char| "*`#-> ".contains(c));
    let has_mark = SPELLINGS.iter().any(|mark| opening.starts_with(mark));
    has_mark
        && in_draft(draft).is_some_and(|declined| declined.is_whole_reply && declined.has_colon)
}

pub(crate) fn has_mark(text: &str) -> bool {
    find_mark(text).is_some()
}

/// Where the mark first stands as a word of its own.
fn find_mark(text: &str) -> Option<Span> {
    let is_word = |mark: &Span| {
        !text[..mark.start].ends_with(char::is_uppercase)
            && !text[mark.end..].starts_with(char::is_alphanumeric)
    };
    let first_of = |spelling: &&str| {
        let mut all = text
            .match_indices(spelling)
            .map(|(at, mark)| at..at + mark.len());
        all.find(is_word)
    };
    SPELLINGS
        .iter()
        .filter_map(first_of)
        .min_by_key(|mark| mark.start)
}

/// Where the first prose or data starts.
fn start_of_content(draft: &Draft<'_>) -> Option<usize> {
    let first = draft.segments.iter().find(|segment| segment.is_content())?;
    Some(first.span.start)
}

fn in_draft(draft: &Draft<'_>) -> Option<Declined> {
    let first = start_of_content(draft)?;
    let outside_reasoning = draft
        .segments
        .iter()
        .filter(|segment| segment.kind != SegmentKind::Reasoning);
    let mut marks = outside_reasoning.filter_map(|segment| {
        let mark = find_mark(draft.text(segment))?;
        Some(segment.span.start + mark.start..segment.span.start + mark.end)
    });
    let mark = marks.next()?;
    let lead = draft.reply.get(first..mark.start).unwrap_or_default();
    let mut lead_words = lead.split(|c: char| !c.is_alphanumeric());
    let is_first = lead_words.all(|word| word.is_empty() || words::is_wrapper(word));

    let rest = draft.reply[mark.end..].trim_start_matches(['*', '`', ' ']);
    let is_dress = |c: char| " \"'`*]}.".contains(c);
    let after = rest.trim_start_matches(is_dress);
    let reason = after.strip_prefix([':', '：', '-', '—']);
    let line = reason.unwrap_or_default().trim_start().lines().next();
    let line = line.unwrap_or_default().trim_start_matches(is_dress);
    let line = line.split("<|").next().unwrap_or_default();
    let ends_line = after.is_empty() || after.starts_with(['\r', '\n', '<']);
    Some(Declined {
        reason: excerpt(line.trim_end_matches(|c| c != '.' && is_dress(c)), 400).into_owned(),
        is_whole_reply: is_first && (reason.is_some() || ends_line),
        has_colon: rest.starts_with([':', '：']),
    })
}
