//! Comments, which the parser drops without a word. They stand in the gaps between its events.

use crate::report::Span;

pub(super) struct Comment {
    pub span: Span,
    /// Its column, if it has the line to itself.
    pub margin: Option<usize>,
    /// Whether it stands where a value would, and reads like one, as in `title: #41`.
    pub may_be_value: bool,
    /// Whether it is on the line on which the gap starts.
    pub is_on_first_line: bool,
}

/// The comments in a stretch of `text` that holds no scalar.
pub(super) fn in_gap(text: &str, gap: Span) -> impl Iterator<Item = Comment> {
    let mut at = gap.start;
    std::iter::from_fn(move || {
        let rest = text.get(at..gap.end)?;
        let start = at + rest.find('#')?;
        let len = text[start..]
            .find(['\n', '\r'])
            .unwrap_or(text.len() - start);
        let before = text[..start].trim_end_matches([' ', '\t']);
        let starts_line = before.is_empty() || before.ends_with(['\n', '\r']);
        let is_tight = text[start + 1..].starts_with(char::is_alphanumeric);
        let is_first = at == gap.start && !text[at..start].contains(['\n', '\r']);
        at = start + len;
        Some(Comment {
            span: start..at,
            margin: starts_line.then_some(start - before.len()),
            may_be_value: is_tight && before.ends_with([':', '-']),
            is_on_first_line: is_first,
        })
    })
}

/// The length of the quoted scalar that `text` starts with. The parser's own span of it takes in
/// a comment that follows.
pub(super) fn quoted_len(text: &str) -> usize {
    let quote = text.chars().next().unwrap_or('"');
    let mut chars = text.char_indices().skip(1);
    while let Some((at, c)) = chars.next() {
        let is_escape = match quote {
            '"' => c == '\\',
            _ => text[at..].starts_with("''"),
        };
        if is_escape {
            chars.next();
        } else if c == quote {
            return at + c.len_utf8();
        }
    }
    text.len()
}
