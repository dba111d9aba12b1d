//! The lines of a text. In HTML a row, a heading or a paragraph is a line, whatever the white space.

use crate::report::Span;

/// The elements whose end is the end of a line.
const BLOCKS: [&str; 10] = [
    "tr", "li", "p", "h1", "h2", "h3", "h4", "h5", "h6", "caption",
];

/// How far the line around a byte is followed in each direction.
const MAX_LINE_BYTES: usize = 200;

/// The offset after each closing tag of a block.
pub(super) fn html_line_ends(text: &str) -> impl Iterator<Item = usize> {
    let end_of = |(at, _)| Some(at + closing_tag_len(&text[at..])?);
    text.match_indices("</").filter_map(end_of)
}

/// The length of a block's closing tag at the start of `text`, with a line end that follows it.
fn closing_tag_len(text: &str) -> Option<usize> {
    let name = text.strip_prefix("</")?;
    let rest = name.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    let name = &name[..name.len() - rest.len()];
    let rest = rest.strip_prefix('>')?;
    let line_end = rest.strip_prefix("\r\n").or(rest.strip_prefix('\n'));
    let is_block = BLOCKS.iter().any(|block| block.eq_ignore_ascii_case(name));
    is_block.then(|| text.len() - line_end.unwrap_or(rest).len())
}

/// The length of the first line of `text`, with its line end. A row of an HTML table is one line.
pub(super) fn first_line_len(text: &str) -> usize {
    /// How far the end of a row is looked for, since HTML may leave it out.
    const MAX_ROW_BYTES: usize = 2000;
    let mut row_limit = 0;
    for at in memchr::memchr2_iter(b'\n', b'<', text.as_bytes()) {
        let rest = &text[at..];
        if rest.starts_with('\n') && at >= row_limit {
            return at + 1;
        } else if let Some(len) = closing_tag_len(rest) {
            return at + len;
        } else if row_limit == 0 && starts_with_tag(rest, "tr") {
            row_limit = at + MAX_ROW_BYTES;
        }
    }
    text.len()
}

/// Whether `text` starts with an opening tag of this name.
pub(super) fn starts_with_tag(text: &str, name: &str) -> bool {
    let Some((own, rest)) = text
        .get(1..)
        .and_then(|text| text.split_at_checked(name.len()))
    else {
        return false;
    };
    text.starts_with('<') && own.eq_ignore_ascii_case(name) && rest.starts_with(['>', ' '])
}

/// The line or lines that hold `span`. Of a long line, only the part near it.
pub(super) fn lines_around(text: &str, span: &Span) -> Span {
    let from = text.floor_char_boundary(span.start.saturating_sub(MAX_LINE_BYTES));
    let to = text.ceil_char_boundary(span.end + MAX_LINE_BYTES);
    let before = &text[from..span.start];
    let after_line_end = before.rfind('\n').map(|at| at + 1);
    let start = after_line_end.max(html_line_ends(before).last());
    from + start.unwrap_or(0)..span.end + first_line_len(&text[span.end..to])
}
