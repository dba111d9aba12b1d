//! Where a number ends: which spaces and commas group its digits, and which part two numbers.

use super::currency;
use super::numeral::{MAX_NUMERAL_BYTES, numeral_len, readings, separator};
use crate::report::Span;
use crate::source::characters::{is_dash, is_digit, is_line_end, run_at_end};

/// Whether the punctuation `mark` is part of one number, and not a separator between two.
pub(in crate::source) fn is_in_number(before: &str, mark: &str, after: &str) -> bool {
    if !after.starts_with(is_digit) || !mark.starts_with(|c| separator(c).is_some()) {
        return false;
    }
    if !before.ends_with(is_digit) {
        return mark == "." && may_precede_point(before);
    }
    if mark.starts_with(|c| separator(c) == Some('.')) {
        return true;
    }
    let start = before.len() - numeral_len(before.chars().rev(), MAX_NUMERAL_BYTES);
    let end = numeral_len(after.chars(), MAX_NUMERAL_BYTES);
    let numeral = [&before[start..], mark, &after[..end]].concat();
    !readings(&numeral).is_empty() && !is_in_csv_row(&before[..start], &after[end..])
}

/// Reads a space-grouped number such as `4 500`, whose first group is at `first`. Returns its end,
/// and whether it is certainly one number and not two columns.
pub(super) fn spaced_groups(text: &str, first: Span) -> Option<(usize, bool)> {
    let before = &text[..first.start];
    let before_mark = before.strip_suffix(|c| is_dash(c) || matches!(c, '/' | ':'));
    let is_attached = before.ends_with(|c: char| c.is_ascii_alphabetic())
        || before_mark.is_some_and(|rest| rest.ends_with(is_digit));
    let follows_group = before
        .strip_suffix(' ')
        .is_some_and(|rest| rest.ends_with(is_digit));
    if is_attached || first.len() > 3 || (first.len() == 3 && follows_group) {
        return None;
    }
    let mut end = first.end;
    let mut is_certain = false;
    let mut groups = 0;
    while let Some(rest) = text[end..].strip_prefix(' ')
        && end - first.start < MAX_NUMERAL_BYTES
    {
        let group = &rest[..numeral_len(rest.chars(), MAX_NUMERAL_BYTES)];
        let (digits, fraction) = group.split_once(['.', ',']).unwrap_or((group, ""));
        // A numeral such as `250,000` has its own separators, so it is not a group.
        if digits.len() != 3 || fraction.len() >= 3 {
            break;
        }
        is_certain |= group.starts_with('0') || group.contains(',');
        end += 1 + group.len();
        groups += 1;
        if !fraction.is_empty() {
            break;
        }
    }
    let has_point = text[first.end..end].contains('.');
    let is_last = |(_, rest): (_, &str)| !rest.trim_start_matches(' ').starts_with(is_digit);
    is_certain |= currency::strip_at_end(before).is_some() || (groups > 1 && !has_point);
    is_certain |= currency::strip_at_start(&text[end..]).is_some_and(is_last);
    // Where the line groups other numbers with commas, a space parts two columns.
    let are_columns = !is_certain && has_comma_groups(text, first.start);
    let is_number = groups > 0 && !are_columns && !readings(&text[first.start..end]).is_empty();
    is_number.then_some((end, is_certain))
}

/// The text on the line of a numeral before it and after it, as far as that is examined.
fn line_around<'t>(before: &'t str, after: &'t str) -> (&'t str, &'t str) {
    const REACH: usize = 256;
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(REACH))..];
    let after = &after[..after.floor_char_boundary(REACH)];
    let before = before.rsplit(is_line_end).next().unwrap_or_default();
    (before, after.split(is_line_end).next().unwrap_or_default())
}

fn has_comma_groups(text: &str, at: usize) -> bool {
    let (before, after) = line_around(&text[..at], &text[at..]);
    let is_grouped =
        |word: &str| word.contains(',') && word.contains('.') && !readings(word).is_empty();
    let mut words = before.split(' ').chain(after.split(' '));
    words.any(|word| is_grouped(word.trim_matches(|c| !is_digit(c))))
}

/// Whether the numeral is in a row of CSV, outside quotes: its line has a comma that no space follows,
/// and that is in no number.
pub(super) fn is_in_csv_row(before: &str, after: &str) -> bool {
    let (before, after) = line_around(before, after);
    // Stand in `0` for the numeral, which starts and ends with a digit.
    let line = [before, "0", after].concat();
    let parts_cells = |(at, _): (usize, &str)| {
        let (left, right) = (&line[..at], &line[at + 1..]);
        let is_bare = right.starts_with(|c: char| c.is_alphanumeric() || c == ',');
        is_bare && !(left.ends_with(is_digit) && right.starts_with(is_digit))
    };
    let follows_date = before.strip_suffix(['-', '/']).is_some_and(|rest| {
        rest.matches(['-', '/']).count() == 1 && rest.starts_with(is_digit) && !rest.contains(' ')
    });
    let is_quoted = before.matches('"').count() % 2 == 1;
    !is_quoted && (follows_date || line.match_indices(',').any(parts_cells))
}

/// Whether a point after `before` can be a decimal point: `.5` is a half, but `No.5` and `...5` are five.
pub(super) fn may_precede_point(before: &str) -> bool {
    !before.ends_with(|c: char| c.is_alphanumeric() || matches!(c, '.' | ')'))
}

/// Whether the plain space at byte `at` surely groups the digits of one number, as in `1 500 €`.
pub(in crate::source) fn is_group_space(text: &str, at: usize) -> bool {
    let run = run_at_end(&text[..at], |c| c.is_ascii_digit() || c == ' ');
    let from = at - run.len();
    let mut starts = (from..at).filter(|start| {
        text.as_bytes()[*start].is_ascii_digit()
            && (*start == from || text.as_bytes()[start - 1] == b' ')
    });
    starts.any(|start| {
        let first = start..start + numeral_len(text[start..].chars(), MAX_NUMERAL_BYTES);
        spaced_groups(text, first).is_some_and(|(end, is_certain)| is_certain && end > at)
    })
}
