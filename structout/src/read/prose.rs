//! What models write around a value.

use super::lexical::{is_blank, key_ahead};
use super::marks;

/// Whether `text` starts with a line of quoted items, or one cut short, as more of a value would.
pub(super) fn is_list_line(text: &str) -> bool {
    let line = || text.split(['\n', '{', '[']).next().unwrap_or_default();
    let is_cut = || line().len() == text.len() && text.matches('"').count() == 1;
    text.starts_with(['"', '\''])
        && (line()
            .trim_end()
            .trim_end_matches(',')
            .ends_with(['"', '\''])
            || is_cut())
}

/// Whether the next bracket is a closer with data before it, as in `, "b"]` or `foo()"}`.
pub(super) fn has_orphan_closer(text: &str) -> bool {
    let Some(at) = text.find(['{', '[', '｛', '［', '}', ']']) else {
        return false;
    };
    let stretch = text[..at].trim_matches(is_blank);
    let is_data = stretch.starts_with([',', '，'])
        || stretch.ends_with(['"', '\''])
        || key_ahead(stretch).is_some_and(|key| !key.bare);
    text[at..].starts_with(['}', ']']) && stretch.len() > 1 && is_data
}

/// Whether the line above, or this line so far, reads as a member.
pub(super) fn ends_with_member(text: &str) -> bool {
    let text = text.trim_end_matches([' ', '\t']);
    let text = text.strip_suffix('\n').unwrap_or(text);
    let line = text.rsplit('\n').next().unwrap_or_default().trim();
    (line.ends_with([',', '，']) && line.contains([':', '：', '"', '}', ']']))
        || key_ahead(line)
            .is_some_and(|key| !key.rest.is_empty() && !key.rest.ends_with([':', '.', '!', '>']))
}

/// The length of the code fence, tag or emphasis that `text` starts with.
pub(crate) fn decoration(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let run = |byte| bytes.iter().take_while(|b| **b == byte).count();
    match *bytes {
        [fence @ (b'`' | b'~'), ..] if run(fence) >= 3 => {
            let after = &bytes[run(fence)..];
            let language = after
                .iter()
                .take_while(|b| b.is_ascii_alphanumeric())
                .count();
            // In "```true```" the word is the content.
            Some(
                run(fence)
                    + if after.get(language) == Some(&fence) {
                        0
                    } else {
                        language
                    },
            )
        }
        [b'`', ..] => Some(run(b'`')),
        [b'*', b'*', ..] => Some(run(b'*')),
        [b'<', b'/' | b'|' | b'a'..=b'z' | b'A'..=b'Z', ..] => {
            let end = 1 + bytes[1..]
                .iter()
                .take(80)
                .position(|b| b"<>{[\n".contains(b))?;
            (bytes[end] == b'>').then_some(end + 1)
        }
        _ => None,
    }
}

/// Whether only decoration and a full stop stand before the end of the line.
pub(super) fn ends_line(text: &str) -> bool {
    let mut rest = text.strip_prefix(['.', '。', ';']).unwrap_or(text);
    loop {
        rest = rest.trim_start_matches(|c| c != '\n' && is_blank(c));
        match decoration(rest) {
            Some(len) => rest = &rest[len..],
            None => return rest.is_empty() || rest.starts_with('\n'),
        }
    }
}

/// `text` without what may stand between two rows: separators, comments, fences, tags, bullets
/// and item numbers.
pub(super) fn after_row_gap(mut text: &str) -> &str {
    loop {
        text =
            text.trim_start_matches(|c| is_blank(c) || matches!(c, ',' | '，' | ';' | '-' | '*'));
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        text = match decoration(text).filter(|_| !marks::is_mark(text)) {
            Some(len) => &text[len..],
            None if text.starts_with("//") || text.starts_with("/*") || text.starts_with("# ") => {
                &text[text.find(['\n', '{', '<']).unwrap_or(text.len())..]
            }
            None if digits > 0 && text[digits..].starts_with(['.', ')']) => &text[digits + 1..],
            None => return text,
        };
    }
}

/// The text after a label that announces the answer.
pub(super) fn after_label<'t>(text: &'t str, own: Option<&str>) -> Option<&'t str> {
    [
        "answer",
        "final answer",
        "result",
        "output",
        "correction",
        "actually",
    ]
    .into_iter()
    .chain(own)
    .find_map(|label| {
        let rest = text
            .get(label.len()..)
            .filter(|_| text[..label.len()].eq_ignore_ascii_case(label))?;
        Some(
            rest.trim_start_matches('*')
                .strip_prefix(':')?
                .trim_start_matches([' ', '*', '`']),
        )
    })
}

/// The length of a bracket or a mark that prose only quotes, as in `a stray '{'`.
pub(super) fn mention(text: &str) -> Option<usize> {
    match *text.as_bytes() {
        [b':', b'-', b'[', ..] => Some(3),
        [
            quote @ (b'"' | b'\''),
            b'{' | b'[',
            closer,
            b' ' | b'.' | b',',
            ..,
        ] if closer == quote => Some(3),
        [b'`', b'<', ..] if marks::is_mark(&text[1..]) => text
            .bytes()
            .take(16)
            .skip(1)
            .position(|byte| byte == b'`')
            .map(|at| at + 2),
        _ => None,
    }
}
