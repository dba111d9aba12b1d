//! The marks that only lay a text out, and that a quote may therefore lack or add: a mail's `>`,
//! Markdown's escapes and entities, a comma for a line break, and a page's footer.

use super::characters::{is_comma, is_line_end};
use super::gap::Gap;
use std::borrow::Cow;

const ENTITIES: [(&str, char); 11] = [
    ("&amp;", '&'),
    ("&lt;", '<'),
    ("&gt;", '>'),
    ("&quot;", '"'),
    ("&apos;", '\''),
    ("&nbsp;", '\u{a0}'),
    ("&ndash;", '–'),
    ("&mdash;", '—'),
    ("<br>", '\n'),
    ("<br/>", '\n'),
    ("<br />", '\n'),
];

/// Whether folding removes `c`, although it is no gap between words. [`reconciled`] then compares it.
pub(super) fn is_layout_mark(c: char) -> bool {
    is_comma(c) || matches!(c, '>' | '\\')
}

/// The character that an entity or a `<br>` at the start of `text` stands for, and the entity's length.
pub(super) fn entity_in(text: &str) -> Option<(char, usize)> {
    if !text.starts_with(['&', '<']) {
        return None;
    }
    let named = ENTITIES.iter().find(|(name, _)| text.starts_with(name));
    named.map(|(name, c)| (*c, name.len())).or_else(|| {
        let (code, _) = text[..text.floor_char_boundary(10)]
            .strip_prefix("&#")?
            .split_once(';')?;
        let value = match code.strip_prefix(['x', 'X']) {
            Some(digits) => u32::from_str_radix(digits, 16),
            None => code.parse(),
        };
        Some((char::from_u32(value.ok()?)?, code.len() + "&#;".len()))
    })
}

/// What one gap holds beside its white space, dashes and markup.
#[derive(Default)]
struct Marks {
    /// The gap without the marks.
    rest: String,
    commas: usize,
    /// The `>` and backslashes that mean something, and those that may only be layout.
    needed: String,
    optional: String,
}

/// The texts of a quote's gap and of the source's without their layout marks. `None` if the marks differ
/// in meaning.
pub(super) fn reconciled<'t>(quoted: Gap<'t>, own: Gap<'t>) -> Option<[Cow<'t, str>; 2]> {
    let is_plain = |gap: Gap<'_>| {
        !gap.text
            .contains(|c: char| is_layout_mark(c) || c.is_alphanumeric())
    };
    if is_plain(quoted) && is_plain(own) {
        return Some([quoted.text.into(), own.text.into()]);
    }
    let (mut said, mut written) = (marks_of(quoted), marks_of(own));
    let stands_for_line_end =
        (said.commas, written.commas) == (1, 0) && written.rest.contains(is_line_end);
    let keeps = |one: &Marks, other: &Marks| {
        one.needed
            .chars()
            .all(|c| other.needed.contains(c) || other.optional.contains(c))
    };
    if (said.commas != written.commas && !stands_for_line_end)
        || !keeps(&said, &written)
        || !keeps(&written, &said)
    {
        return None;
    }
    // Beside a mark, a space only matters between digits: `1, 500` is not `1,500`.
    let is_in_number =
        quoted.before.ends_with(char::is_numeric) && quoted.after.starts_with(char::is_numeric);
    if (said.commas > 0 && !is_in_number) || !said.needed.is_empty() {
        said.rest.push(' ');
        written.rest.push(' ');
    }
    Some([said.rest.into(), written.rest.into()])
}

fn marks_of(gap: Gap<'_>) -> Marks {
    let mut marks = Marks::default();
    let mut is_at_line_start = false;
    let mut at = 0;
    while let Some(written) = gap.text[at..].chars().next() {
        let (c, len) = entity_in(&gap.text[at..]).unwrap_or((written, written.len_utf8()));
        at += len;
        let next = gap.text[at..].chars().next().or(gap.right());
        match c {
            // Only the footer or the header of a page leaves words in a gap.
            _ if c.is_alphanumeric() => {
                return Marks {
                    rest: "\n".into(),
                    ..commas_before_footer(gap)
                };
            }
            '>' if is_at_line_start && !is_comparison(gap) => marks.optional.push(c),
            '\\' if next.is_some_and(|next| next.is_ascii_punctuation() || is_line_end(next)) => {
                marks.optional.push(c)
            }
            '>' | '\\' => marks.needed.push(c),
            _ if is_comma(c) => marks.commas += 1,
            _ => marks.rest.push(c),
        }
        is_at_line_start = is_line_end(c) || (is_at_line_start && matches!(c, '>' | ' '));
    }
    marks
}

fn commas_before_footer(gap: Gap<'_>) -> Marks {
    Marks {
        commas: usize::from(gap.text.starts_with(is_comma)),
        ..Marks::default()
    }
}

/// Whether a `>` that starts a line may be "greater than": a number follows, and the line before has none.
fn is_comparison(gap: Gap<'_>) -> bool {
    const MAX_LINE_BYTES: usize = 256;
    let near = &gap.before[gap
        .before
        .ceil_char_boundary(gap.before.len().saturating_sub(MAX_LINE_BYTES))..];
    let line = near.rsplit(is_line_end).next().unwrap_or_default();
    gap.after.starts_with(char::is_numeric) && !line.starts_with('>')
}
