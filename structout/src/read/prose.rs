//! What models write around a value.

use super::lexical::is_blank;

/// Whether `text` is a quoted string and perhaps a comma, as a line of a list is.
pub(super) fn is_list_line(text: &str) -> bool {
    text.starts_with('"') && text.trim_end().trim_end_matches(',').ends_with('"')
}

/// The length of the code fence, tag or emphasis that `text` starts with.
pub(super) fn decoration(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let run = |byte| bytes.iter().take_while(|b| **b == byte).count();
    match *bytes {
        [fence @ (b'`' | b'~'), ..] if run(fence) >= 3 => {
            let after = &bytes[run(fence)..];
            let language = after.iter().take_while(|b| b.is_ascii_alphanumeric()).count();
            // In "```true```" the word is the content.
            Some(run(fence) + if after.get(language) == Some(&fence) { 0 } else { language })
        }
        [b'`', ..] => Some(run(b'`')),
        [b'*', b'*', ..] => Some(run(b'*')),
        [b'<', b'/' | b'|' | b'a'..=b'z' | b'A'..=b'Z', ..] => {
            let end = 1 + bytes[1..].iter().take(80).position(|b| b"<>{[\n".contains(b))?;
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

/// `text` without what may stand between two rows: commas, fences, bullets and item numbers.
pub(super) fn after_row_gap(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|c| is_blank(c) || matches!(c, ',' | '，' | '-' | '*'));
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        text = match decoration(text).filter(|_| !text.starts_with('<')) {
            Some(len) => &text[len..],
            None if digits > 0 && text[digits..].starts_with(['.', ')']) => &text[digits + 1..],
            None => return text,
        };
    }
}

/// The text after a label that announces the answer.
pub(super) fn after_label(text: &str) -> Option<&str> {
    ["answer", "final answer", "result", "output"].iter().find_map(|label| {
        let rest = text.get(label.len()..).filter(|_| text[..label.len()].eq_ignore_ascii_case(label))?;
        Some(rest.trim_start_matches('*').strip_prefix(':')?.trim_start_matches([' ', '*', '`']))
    })
}
