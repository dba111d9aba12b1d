//! The sign of a number, as invoices and statements write it.

use super::currency;
use crate::report::Span;
use crate::source::characters::{CharClass, is_currency, is_dash, is_digit, is_line_end, is_minus};

/// The signs that a number may have.
pub(super) struct Signs {
    /// The number's span with its mark, if it may be negative.
    pub negative: Option<Span>,
    pub may_be_positive: bool,
}

impl Signs {
    fn negative(span: Span, may_be_positive: bool) -> Option<Self> {
        Some(Self {
            negative: Some(span),
            may_be_positive,
        })
    }
}

/// The signs of the number at `span`.
pub(super) fn signs_of(text: &str, span: &Span) -> Signs {
    let marked = leading(text, span)
        .or_else(|| in_brackets(text, span))
        .or_else(|| trailing_minus(text, span))
        .or_else(|| debit_or_credit(text, span));
    marked.unwrap_or(Signs {
        negative: None,
        may_be_positive: true,
    })
}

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
    let is_tolerance = before.ends_with('+') || before.ends_with("+/");
    (!ends_term(before) && !is_tolerance).then_some(before.len())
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

fn leading(text: &str, span: &Span) -> Option<Signs> {
    if let Some(sign) = sign_before(text, span.start) {
        return Signs::negative(sign..span.end, false);
    }
    let before = &text[..span.start];
    // `EUR-50`, where the dash is no hyphen although it follows a word.
    if let Some(rest) = before.strip_suffix(is_minus)
        && let Some((code, rest)) = currency::strip_at_end(rest)
    {
        let is_code = code.len() == 3 && code.is_ascii() && !rest.trim_end().ends_with(is_digit);
        return Signs::negative(span.start - 1..span.end, false)
            .filter(|_| is_code && before.ends_with('-'));
    }
    let before = currency::strip_at_end(before).map_or(before, |(_, rest)| rest);
    if let Some(rest) = before.strip_suffix(is_minus) {
        let has_currency = before.len() < span.start;
        return Signs::negative(rest.len()..span.end, false)
            .filter(|_| has_currency && !ends_term(rest));
    }
    // Japanese accounts mark a loss with a triangle. Elsewhere, one that points up is a gain.
    let unspaced = before.trim_end_matches([' ', '\u{3000}']);
    if let Some(rest) = unspaced.strip_suffix(['△', '▲']) {
        let near = rest
            .chars()
            .rev()
            .take(80)
            .chain(text[span.end..].chars().take(40));
        let is_japanese = near
            .map(CharClass::of)
            .any(|class| class == CharClass::Unspaced);
        return Signs::negative(rest.len()..span.end, false)
            .filter(|_| is_japanese || unspaced.ends_with('△'));
    }
    if let Some(rest) = before.strip_suffix("minus ") {
        return Signs::negative(rest.len()..span.end, rest.trim_end().ends_with(is_digit));
    }
    // A dash that stands apart is a sign only at the start of a column, and may still be a bullet.
    let spaced = before.strip_suffix([' ', '\u{a0}'])?;
    let rest = spaced.strip_suffix(is_minus)?;
    let label = rest.trim_end_matches([' ', '\t']);
    let has_label = !label.is_empty() && !label.ends_with(is_line_end);
    let opens_column = has_label
        && follows_column_gap(rest)
        && !(label.ends_with(is_digit) && rest.len() - label.len() < 2);
    let is_minus_sign = spaced.ends_with('−') && !label.ends_with(is_digit);
    Signs::negative(rest.len()..span.end, !is_minus_sign).filter(|_| opens_column || is_minus_sign)
}

fn follows_column_gap(before: &str) -> bool {
    let label = before.trim_end_matches(' ');
    before.len() - label.len() > 1 || label.ends_with(['\t', '|', ':', ';'])
}

/// Whether nothing but another column follows.
fn ends_column(after: &str) -> bool {
    let rest = after.trim_start_matches(' ');
    let is_last = rest.is_empty() || rest.starts_with(is_line_end);
    is_last || after.len() - rest.len() > 1 || rest.starts_with(['\t', '|', ';'])
}

fn is_amount(text: &str, span: &Span) -> bool {
    text[span.clone()].contains(['.', ','])
        || currency::is_money(&text[..span.start], &text[span.end..])
}

fn is_year(numeral: &str) -> bool {
    numeral.len() == 4 && (numeral.starts_with("19") || numeral.starts_with("20"))
}

/// In accounts, an amount in brackets is negative. In a sentence it may be an aside.
fn in_brackets(text: &str, span: &Span) -> Option<Signs> {
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let before = currency::strip_at_end(before).map_or(before, |(_, rest)| rest);
    let opening = before
        .trim_end_matches(' ')
        .strip_suffix(['(', '（', '<'])?;
    let after = currency::strip_at_start(after).map_or(after, |(_, rest)| rest);
    let is_percentage = after.starts_with('%') || after.starts_with(")%");
    let closing = after.strip_prefix('%').unwrap_or(after);
    // A table's closing bracket may hang in a cell of its own.
    let rest = closing.trim_start().strip_prefix([')', '）', '>'])?;
    let is_whole = !closing.starts_with(char::is_whitespace);
    let end = if is_whole {
        text.len() - rest.len()
    } else {
        span.end
    };

    let rest = rest.strip_prefix('%').unwrap_or(rest);
    let next = rest.trim_start_matches(' ');
    let is_last = ends_column(rest) || next.starts_with('(') || next.starts_with(is_currency);
    let has_currency = currency::strip_at_end(opening).is_some();
    let is_column =
        follows_column_gap(opening) || has_currency || opening.trim_end().ends_with(')');
    let marked = opening.len()..end;
    match (is_amount(text, span) || has_currency, is_percentage) {
        // After a count, as in `45 (12.5%)`, a percentage is its share.
        (_, true) => Signs::negative(marked, true)
            .filter(|_| is_last && (is_column || after.starts_with(")%"))),
        (true, false) => Signs::negative(
            marked,
            !(is_last || has_currency || (is_column && next.starts_with(is_digit))),
        ),
        (false, false) => Signs::negative(marked, false)
            .filter(|_| is_column && is_last && !is_year(&text[span.clone()])),
    }
}

/// A minus after the amount, as in `143,80-`. The dash of `10- or 20-year` or of `2019-` is none.
fn trailing_minus(text: &str, span: &Span) -> Option<Signs> {
    let after = &text[span.end..];
    let after = currency::strip_at_start(after).map_or(after, |(_, rest)| rest);
    let is_amount = is_amount(text, span);
    if let Some(rest) = after.strip_prefix(" -") {
        let end = text.len() - rest.len();
        return Signs::negative(span.start..end, true).filter(|_| is_amount && ends_column(rest));
    }
    let rest = after.strip_prefix(is_minus)?;
    let end = text.len() - rest.len();
    let has_currency = currency::strip_at_start(rest)
        .is_some_and(|(_, rest)| !rest.trim_start().starts_with(is_digit));
    let next = rest.trim_start();
    let may_be_range =
        next.starts_with(is_digit) || (next.starts_with(is_currency) && !has_currency);
    let is_apart =
        rest.is_empty() || rest.starts_with(|c: char| c.is_whitespace() || "|;,.)".contains(c));
    if !is_apart && !has_currency {
        return None;
    }
    if is_amount {
        let may_be_prefix = !ends_column(rest)
            && !has_currency
            && (may_be_range || next.starts_with(char::is_lowercase));
        return Signs::negative(span.start..end, may_be_prefix);
    }
    let wraps = may_be_range && rest.trim_start_matches(' ').starts_with(is_line_end);
    let goes_on = wraps || next.starts_with(char::is_lowercase) || is_year(&text[span.clone()]);
    Signs::negative(span.start..end, false)
        .filter(|_| has_currency || (ends_column(rest) && !goes_on))
}

/// `DR` and `CR` are signs too, but which is negative depends on whose account it is.
fn debit_or_credit(text: &str, span: &Span) -> Option<Signs> {
    let after = &text[span.end..];
    let word = after.strip_prefix(' ').unwrap_or(after);
    let rest = word.trim_start_matches(char::is_alphabetic);
    let mark = &word[..word.len() - rest.len()];
    let is_german = mark == "S" && text[span.clone()].contains(',');
    let is_mark = is_german || ["DR", "CR", "Dr", "Cr", "DB", "OD"].contains(&mark);
    Signs::negative(span.start..text.len() - rest.len(), true)
        .filter(|_| is_mark && is_amount(text, span))
}
