//! The marks that set reasoning apart from the answer.

use std::ops::Range;

const TAGS: [&str; 8] = [
    "think",
    "thinking",
    "reasoning",
    "thought",
    "thoughts",
    "reflection",
    "scratchpad",
    "seed:think",
];

/// gpt-oss channels, with and without their special tokens.
const CHANNEL: &str = "<|channel|>analysis";
const FINAL_CHANNEL: &str = "<|channel|>final<|message|>";
const STRIPPED_FINAL_CHANNEL: &str = "assistantfinal";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    /// Reasoning starts here, and lasts for this many bytes, its marks included.
    Block(usize),
    /// A closing mark of this length with no opening one: all that came before was reasoning.
    Close(usize),
}

/// The mark that `text` starts with.
pub(super) fn mark(text: &str) -> Option<Mark> {
    if let Some(len) = closing(text) {
        return Some(Mark::Close(len));
    }
    if text.starts_with(CHANNEL) {
        let end = find(text, |rest| {
            closing(rest).or(rest.starts_with("<|end|>").then_some(7))
        });
        return Some(Mark::Block(end.unwrap_or(text.len())));
    }
    let (name, _) = tag(text, "")?;
    let end = find(text, |rest| {
        tag(rest, "/")
            .filter(|(closed, _)| *closed == name)
            .map(|(_, len)| len)
    });
    Some(Mark::Block(end.unwrap_or(text.len())))
}

/// The length of the reasoning that a reply starts with when its channel tokens were stripped.
pub(super) fn stripped_channel(text: &str) -> Option<usize> {
    let rest = text.trim_start().strip_prefix("analysis")?;
    match text.find(STRIPPED_FINAL_CHANNEL) {
        Some(at) => Some(at + STRIPPED_FINAL_CHANNEL.len()),
        None => rest
            .starts_with(|c: char| c.is_alphanumeric() || matches!(c, '{' | '['))
            .then_some(text.len()),
    }
}

/// The length of the closing mark that `text` starts with.
pub(super) fn closing(text: &str) -> Option<usize> {
    tag(text, "/").map(|(_, len)| len).or(text
        .starts_with(FINAL_CHANNEL)
        .then_some(FINAL_CHANNEL.len()))
}

pub(super) fn is_mark(text: &str) -> bool {
    closing(text).is_some() || tag(text, "").is_some() || text.starts_with("<|")
}

/// Where the last closing mark in `text` stands.
pub(crate) fn last_closing(text: &str) -> Option<Range<usize>> {
    memchr::memrchr2_iter(b'<', b'[', text.as_bytes())
        .find_map(|at| Some(at..at + closing(&text[at..])?))
}

/// The end of the first mark that `length_of` knows.
fn find(text: &str, length_of: impl Fn(&str) -> Option<usize>) -> Option<usize> {
    memchr::memchr2_iter(b'<', b'[', text.as_bytes())
        .find_map(|at| Some(at + length_of(&text[at..])?))
}

/// The name and length of a reasoning tag such as `<think>` or `[/THINK]`.
fn tag(text: &str, slash: &str) -> Option<(&'static str, usize)> {
    if let Some(rest) = text.strip_prefix('[') {
        return rest
            .strip_prefix(slash)?
            .get(..6)?
            .eq_ignore_ascii_case("think]")
            .then_some(("think", 7 + slash.len()));
    }
    let rest = text.strip_prefix('<')?.strip_prefix(slash)?.as_bytes();
    let end = rest
        .iter()
        .take(12)
        .position(|byte| !byte.is_ascii_alphabetic() && *byte != b':')?;
    let name = TAGS
        .into_iter()
        .find(|name| rest[..end].eq_ignore_ascii_case(name.as_bytes()))?;
    let attributes = rest[end..]
        .iter()
        .take(80)
        .position(|byte| matches!(byte, b'>' | b'<' | b'\n'))?;
    (matches!(rest[end], b'>' | b' ') && rest[end + attributes] == b'>')
        .then_some((name, 2 + slash.len() + end + attributes))
}

/// `text` without reasoning, for formats other than JSON. Their values need no quotes, so a mark
/// counts only where no value would have it: at the margin, outside a quoted cell.
pub(crate) fn without_reasoning(text: &str) -> String {
    let mut rest = text[stripped_channel(text).unwrap_or(0)..].trim_start_matches(' ');
    let (mut kept, mut in_quotes) = (String::new(), false);
    while !rest.is_empty() {
        let len = match mark(rest).filter(|_| !in_quotes) {
            Some(Mark::Block(len)) => len,
            _ => {
                let line = rest.split_inclusive('\n').next().unwrap_or(rest);
                let is_free = |mark: &Range<usize>| {
                    mark.start == 0
                        || !(in_quotes
                            || line.starts_with(' ')
                            || line[..mark.start].contains(['"', ':']))
                };
                if let Some(mark) = last_closing(line).filter(is_free) {
                    (kept, in_quotes) = (String::new(), false);
                    mark.end
                } else {
                    kept.push_str(line);
                    in_quotes ^= toggles_quoted_cell(line, in_quotes);
                    line.len()
                }
            }
        };
        rest = &rest[len..];
    }
    kept
}

/// Whether a line opens a quoted cell and leaves it open, or closes the one that is open. A quote
/// that opens a cell starts the line or follows a comma, and one in prose does neither.
pub(crate) fn toggles_quoted_cell(line: &str, is_open: bool) -> bool {
    line.matches('"').count() % 2 == 1 && (is_open || line.starts_with('"') || line.contains(",\""))
}
