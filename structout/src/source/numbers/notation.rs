//! Which mark a document writes before a fraction, which settles whether `1,500` is 1500 or 1.5.

use super::currency;
use super::groups::is_in_csv_row;
use super::numeral::{DecimalMark, numeral_len, readings};
use super::pieces;
use crate::report::Span;
use crate::source::characters::{is_digit, is_line_end};

/// A notation is the document's if it has this many times the other's numerals.
const CLEAR_MAJORITY: usize = 4;

/// The mark of the numerals that have only one reading, if nearly all agree.
pub(in crate::source) fn decimal_mark_of(text: &str) -> Option<DecimalMark> {
    let (mut points, mut commas) = (0, 0);
    let mut at = 0;
    while let Some(offset) = text[at..].find(is_digit) {
        let start = at + offset;
        at = start + numeral_len(text[start..].chars(), usize::MAX);
        match mark_shown_by(text, start..at) {
            Some(DecimalMark::Point) => points += 1,
            Some(DecimalMark::Comma) => commas += 1,
            None => {}
        }
    }
    match (points, commas) {
        (0, 0) => None,
        _ if points >= CLEAR_MAJORITY * commas => Some(DecimalMark::Point),
        _ if commas >= CLEAR_MAJORITY * points => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// The mark that a numeral proves. A section's number, a version, a day and month, or two cells of a
/// CSV row prove none.
fn mark_shown_by(text: &str, span: Span) -> Option<DecimalMark> {
    let (before, numeral, after) = (&text[..span.start], &text[span.clone()], &text[span.end..]);
    let (_, last_group) = numeral.rsplit_once(['.', ','])?;
    let [(_, mark)] = readings(numeral)[..] else {
        return None;
    };
    pieces::certainty(text, &span)?;
    if numeral.contains(',') && is_in_csv_row(before, after) {
        return None;
    }
    let has_groups = numeral.matches(['.', ',']).count() > 1;
    let is_heading = (before.is_empty() || before.ends_with(is_line_end)) && after.starts_with(' ');
    let is_day_and_month =
        mark == DecimalMark::Point && after.starts_with('.') && numeral.len() <= 5;
    let is_amount = last_group.len() == 2 && !is_heading && !is_day_and_month;
    let unit = after.strip_prefix([' ', '\u{a0}']).unwrap_or(after);
    let is_measure = unit.starts_with(|c: char| c == '%' || c.is_lowercase()) && !is_heading;
    let is_proof = has_groups || is_amount || is_measure || currency::is_money(before, after);
    is_proof.then_some(mark)
}

/// The mark that a sum of money implies by itself, which seldom has three decimals: `$1,500` and
/// `1.500 €` are both 1500. A price for each unit, such as `1.799 €/l`, may have three.
pub(super) fn mark_of_money(text: &str, span: &Span) -> Option<DecimalMark> {
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let leading = currency::strip_at_end(before).map(|(sign, _)| (sign, after));
    let (sign, rest) = leading.or_else(|| currency::strip_at_start(after))?;
    let has_comma = text[span.clone()].contains(',');
    if currency::has_three_decimals(sign) {
        return Some(DecimalMark::Point).filter(|_| !has_comma);
    }
    let is_rate = rest.starts_with('/') || super::scale::follows(before, after);
    match (currency::has_decimal_comma(sign), has_comma) {
        (true, _) if is_rate => None,
        // English texts put these currencies first too, but hardly the real.
        (true, true) => leading.filter(|_| sign != "R$").map(|_| DecimalMark::Point),
        (true, false) => Some(DecimalMark::Comma),
        (false, true) => Some(DecimalMark::Point),
        (false, false) => None,
    }
}
