//! Finds YAML comments, which the parser silently drops, in the gaps between the parser's events.

use crate::report::Span;

pub(super) struct Comment {
    pub span: Span,
    /// The comment's column, if the comment is alone on its line.
    pub margin: Option<usize>,
    /// Whether the comment is in a value's position and looks like a value, as in `title: #41`.
    pub may_be_value: bool,
    /// Whether the comment is on the line on which the gap starts.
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

/// The length of the quoted scalar that `text` starts with. The parser's own span for such a scalar
/// includes any comment that follows.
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
