//! The marks that set reasoning apart from the answer.

use std::borrow::Cow;

const TAGS: [&str; 8] =
    ["think", "thinking", "reasoning", "thought", "thoughts", "reflection", "scratchpad", "seed:think"];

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
        let end = find(text, |rest| closing(rest).or(rest.starts_with("<|end|>").then_some(7)));
        return Some(Mark::Block(end.unwrap_or(text.len())));
    }
    let (name, _) = tag(text, "")?;
    let end = find(text, |rest| tag(rest, "/").filter(|(closed, _)| *closed == name).map(|(_, len)| len));
    Some(Mark::Block(end.unwrap_or(text.len())))
}

/// The length of the reasoning that a reply starts with when its channel tokens were stripped.
pub(super) fn stripped_channel(text: &str) -> Option<usize> {
    let rest = text.strip_prefix("analysis")?;
    match text.find(STRIPPED_FINAL_CHANNEL) {
        Some(at) => Some(at + STRIPPED_FINAL_CHANNEL.len()),
        None => rest.starts_with(char::is_uppercase).then_some(text.len()),
    }
}

/// The length of the closing mark that `text` starts with.
pub(super) fn closing(text: &str) -> Option<usize> {
    tag(text, "/").map(|(_, len)| len).or(text.starts_with(FINAL_CHANNEL).then_some(FINAL_CHANNEL.len()))
}

/// The end of the first mark that `length_of` knows.
pub(super) fn find(text: &str, length_of: impl Fn(&str) -> Option<usize>) -> Option<usize> {
    memchr::memchr2_iter(b'<', b'[', text.as_bytes()).find_map(|at| Some(at + length_of(&text[at..])?))
}

/// The name and length of a reasoning tag such as `<think>` or `[/THINK]`.
fn tag(text: &str, slash: &str) -> Option<(&'static str, usize)> {
    if let Some(rest) = text.strip_prefix('[') {
        return rest.strip_prefix(slash)?.starts_with("THINK]").then_some(("think", 7 + slash.len()));
    }
    let rest = text.strip_prefix('<')?.strip_prefix(slash)?.as_bytes();
    let end = rest.iter().take(12).position(|byte| !byte.is_ascii_alphabetic() && *byte != b':')?;
    let name = TAGS.into_iter().find(|name| rest[..end].eq_ignore_ascii_case(name.as_bytes()))?;
    let attributes = rest[end..].iter().take(80).position(|byte| matches!(byte, b'>' | b'<' | b'\n'))?;
    (matches!(rest[end], b'>' | b' ') && rest[end + attributes] == b'>')
        .then_some((name, 2 + slash.len() + end + attributes))
}

/// `text` without reasoning, for formats other than JSON. Their values have no quotes to shield a
/// mark, so a mark counts only at the start or the end of a line.
pub(crate) fn without_reasoning(text: &str) -> Cow<'_, str> {
    let mut at = stripped_channel(text).unwrap_or(0);
    let mut kept = Cow::Borrowed("");
    while let Some(offset) = text.as_bytes().get(at..).and_then(|rest| memchr::memchr2(b'<', b'[', rest)) {
        let start = at + offset;
        let (before, rest) = (&text[at..start], &text[start..]);
        kept.to_mut().push_str(before);
        let starts_line = matches!(kept.trim_end_matches(' ').chars().next_back(), None | Some('\n'));
        at = match closing(rest) {
            Some(len) if starts_line || rest[len..].starts_with(['\r', '\n']) || rest.starts_with("<|") => {
                kept = Cow::Borrowed("");
                start + len
            }
            None if starts_line && let Some(Mark::Block(len)) = mark(rest) => start + len,
            _ => {
                kept.to_mut().push_str(&rest[..1]);
                start + 1
            }
        };
    }
    if kept.is_empty() { text[at..].into() } else { kept + &text[at..] }
}
