//! Reads the context of a numeral: its sign, its scale word, and where the number ends.

use super::numeral::{MAX_NUMERAL_BYTES, numeral_len, readings, separator};
use crate::report::Span;
use crate::source::characters::{
    CharClass, is_currency, is_dash, is_digit, is_hangul, is_line_end, is_minus,
};

/// Letters that may directly precede a number. After other letters, digits are part of a name such
/// as `B12`.
const PREFIXES: [&str; 16] = [
    "x", "ph", "r", "rs", "rm", "rp", "kr", "usd", "eur", "gbp", "chf", "jpy", "cny", "inr", "cad",
    "aud",
];

/// Scale words with their short forms and powers of ten. The short forms count only after a sum of money.
const SCALES: [(&str, &[&str], i32); 4] = [
    ("thousand", &["k"], 3),
    ("million", &["m", "mn", "mm"], 6),
    ("billion", &["b", "bn"], 9),
    ("trillion", &["tn"], 12),
];

/// The offset of the minus sign, if the number or sum of money at `start` has one.
pub(in crate::source) fn sign_before(text: &str, start: usize) -> Option<usize> {
    let (before, from) = text.split_at(start);
    let digits = from.strip_prefix(is_currency).unwrap_or(from);
    if !digits
        .strip_prefix('.')
        .unwrap_or(digits)
        .starts_with(is_digit)
    {
        return None;
    }
    let before = before.strip_suffix(is_currency).unwrap_or(before);
    let before = before.strip_suffix(is_minus)?;
    (!ends_term(before)).then_some(before.len())
}

/// Whether a dash after `text` is a hyphen and not a minus sign, as in `10-20`, `A-7` and `1日-3日`.
fn ends_term(text: &str) -> bool {
    let is_unit = |c| CharClass::of(c) == CharClass::Unspaced || is_currency(c);
    let mut backwards = text.chars().rev().take(4).peekable();
    let is_joined =
        |c: &char| CharClass::of(*c).is_in_word() || is_dash(*c) || matches!(c, ')' | '%' | '°');
    backwards.peek().is_some_and(is_joined)
        || backwards.find(|c| !is_unit(*c)).is_some_and(is_digit)
}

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
    }
    let after_currency = text[end..]
        .trim_start_matches([' ', '\u{a0}'])
        .strip_prefix(is_currency);
    is_certain |=
        after_currency.is_some_and(|rest| !rest.trim_start_matches(' ').starts_with(is_digit));
    let is_number = end > first.end && !readings(&text[first.start..end]).is_empty();
    is_number.then_some((end, is_certain))
}

/// Whether the numeral is in a row of CSV, outside quotes: its line has a comma that no space follows,
/// and that is in no number.
pub(super) fn is_in_csv_row(before: &str, after: &str) -> bool {
    const REACH: usize = 256;
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(REACH))..];
    let before = before.rsplit(is_line_end).next().unwrap_or_default();
    let after = &after[..after.floor_char_boundary(REACH)];
    let after = after.split(is_line_end).next().unwrap_or_default();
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

/// Whether the numeral is a token of its own, apart from a unit or a currency code.
pub(super) fn stands_alone(before: &str, after: &str) -> bool {
    let is_letter = |c| CharClass::of(c) == CharClass::Letter && !is_hangul(c);
    let prefix = &before[before.trim_end_matches(is_letter).len()..];
    let is_free = prefix.is_empty()
        || PREFIXES
            .iter()
            .any(|known| known.eq_ignore_ascii_case(prefix));
    // The `10` of `10²` and the `1` of `1½` are only parts of other numbers.
    is_free && !after.starts_with(|c| CharClass::of(c) == CharClass::Digit)
}

/// The power of ten of a scale word after a numeral, and the length of the text up to the word's end.
pub(super) fn scale(before: &str, after: &str) -> Option<(i32, usize)> {
    let from_word = after.strip_prefix([' ', '\u{a0}', '\n']).unwrap_or(after);
    let rest = from_word.trim_start_matches(char::is_alphabetic);
    let word = &from_word[..from_word.len() - rest.len()];
    let is_word = |known: &str| known.eq_ignore_ascii_case(word);
    let is_money = before.ends_with(is_currency);
    let (_, _, power) = SCALES.iter().find(|(name, short, _)| {
        is_word(name) || (is_money && short.iter().copied().any(is_word))
    })?;
    Some((*power, after.len() - rest.len()))
}
