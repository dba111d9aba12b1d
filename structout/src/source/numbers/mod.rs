//! Finds the numbers in a text. A numeral yields a value for each notation that fits it and that the
//! document does not rule out.

mod currency;
mod groups;
mod notation;
mod numeral;
mod pieces;
mod scale;
mod sign;

pub(super) use groups::{is_group_space, is_in_number};
pub(super) use notation::decimal_mark_of;
pub(super) use numeral::DecimalMark;
pub(super) use pieces::{is_range_dash, is_ratio};
pub(super) use sign::sign_before;

use super::characters::{is_currency, is_digit, is_double_quote, is_fraction};
use super::dates;
use super::occurrence::{Certainty, Token};
use crate::report::Span;
use crate::shape::Number;
use groups::{is_in_csv_row, may_precede_point, spaced_groups};
use numeral::{exponent_len, fraction_at, numeral_len, readings, separator, ungrouped};

/// Each reading of each number in `text`, given the decimal mark that the document uses.
pub(super) fn all_in(text: &str, mark: Option<DecimalMark>) -> Vec<Token> {
    let mut scan = Scan {
        text,
        mark,
        dates: dates::spans_in(text),
        found: Vec::new(),
    };
    let mut at = 0;
    while let Some(offset) = text[at..].find(|c| is_digit(c) || is_fraction(c)) {
        at = scan.read_from(at + offset);
    }
    scan.found
}

struct Scan<'t> {
    text: &'t str,
    mark: Option<DecimalMark>,
    /// The spans of the text's dates, in order.
    dates: Vec<Span>,
    found: Vec<Token>,
}

impl Scan<'_> {
    /// Reads the run of digits and separators at `start`, and returns its end.
    fn read_from(&mut self, start: usize) -> usize {
        let text = self.text;
        let end = start + numeral_len(text[start..].chars(), usize::MAX);
        if let Some(end) = self.read_with_fraction(start..end) {
            return end;
        }
        if start == end {
            return text.ceil_char_boundary(start + 1);
        }
        let mut certainty = Certainty::Sure;
        if let Some((grouped_end, is_certain)) = spaced_groups(text, start..end) {
            certainty = Certainty::sure_if(is_certain);
            self.read(start..grouped_end, certainty);
            if is_certain {
                return grouped_end;
            }
        }
        let exponent_len = exponent_len(&text[end..]);
        let is_in_row =
            text[start..end].contains(',') && is_in_csv_row(&text[..start], &text[end..]);
        // In a CSV row, `12,450` may still be one number, but `15,45` is not a decimal fraction.
        let whole_part = text[start..end].split('.').next();
        let may_be_whole = !is_in_row || whole_part.and_then(ungrouped).is_some();
        let is_one_number = may_be_whole && self.read(start..end + exponent_len, certainty);
        if !is_one_number || is_in_row {
            let parts_cells = |c| separator(c).is_some_and(|mark| mark != '.');
            let mut at = start;
            for written in text[start..end].split_inclusive(parts_cells) {
                let cell = at..at + written.trim_end_matches(parts_cells).len();
                self.read(cell, certainty);
                at += written.len();
            }
        }
        end + exponent_len
    }

    /// Reads a number such as `4½`, `1 1/2` or `24€50` that starts with the numeral at `whole`, and
    /// returns its end.
    fn read_with_fraction(&mut self, whole: Span) -> Option<usize> {
        let text = self.text;
        let after = &text[whole.end..];
        let cents = after.strip_prefix('€').filter(|rest| {
            let is_ascii = rest.starts_with(|c: char| c.is_ascii_digit());
            is_ascii && numeral_len(rest.chars(), 4) == 2 && !rest[2..].starts_with(is_currency)
        });
        let (value, end) = match cents {
            Some(rest) => {
                let numeral = format!("{},{}", &text[whole.clone()], &rest[..2]);
                let (value, _) = readings(&numeral).pop()?;
                (Some(value), text.len() - rest.len() + 2)
            }
            None => fraction_at(text, whole.clone())?,
        };
        if let Some(value) = value.filter(|_| self.certainty_of(&(whole.start..end)).is_some()) {
            self.add(value, whole.start..end, Certainty::Ambiguous);
        }
        // In `12 3/4" pipe`, the numeral may be a column of its own, but not in `1 1/2 cups`.
        if after.starts_with(' ') && text[end..].starts_with(is_double_quote) {
            self.read(whole, Certainty::Ambiguous);
        }
        Some(end)
    }

    /// How surely the numeral at `span` is a number. `None` if it is a piece of something else.
    fn certainty_of(&self, span: &Span) -> Option<Certainty> {
        let next = self.dates.partition_point(|date| date.end <= span.start);
        let is_in_date = self
            .dates
            .get(next)
            .is_some_and(|date| date.start < span.end && date != span);
        pieces::certainty(self.text, span).filter(|_| !is_in_date)
    }

    /// Adds the readings of the numeral at `span`, and returns whether the numeral is a well-formed number.
    fn read(&mut self, mut span: Span, certainty: Certainty) -> bool {
        let text = self.text;
        if text[..span.start]
            .strip_suffix('.')
            .is_some_and(may_precede_point)
        {
            span.start -= 1;
        }
        let mut numbers = readings(&text[span.clone()]);
        let is_well_formed = !numbers.is_empty();
        let Some(own) = self.certainty_of(&span) else {
            return is_well_formed;
        };
        if numbers.len() > 1
            && let Some(mark) = self.mark.or_else(|| notation::mark_of_money(text, &span))
        {
            numbers.retain(|(_, own)| *own == mark);
        }
        let certainty = certainty
            .max(own)
            .max(Certainty::sure_if(numbers.len() == 1));
        for (number, _) in numbers {
            let Some(scaled) = scale::scaled(text, &span, number) else {
                self.add(number, span.clone(), certainty);
                continue;
            };
            self.add(scaled.value, span.start..scaled.end, certainty);
            if scaled.may_be_unit {
                self.add(number, span.clone(), Certainty::Ambiguous);
            }
        }
        is_well_formed
    }

    /// Adds a number with each sign that it may have.
    fn add(&mut self, number: Number, span: Span, certainty: Certainty) {
        let signs = sign::signs_of(self.text, &span);
        let negative = Number {
            negative: number.digits != 0,
            ..number
        };
        let mut add = |value: Number, span| {
            self.found.push(Token {
                value: value.to_string(),
                span,
                certainty,
            });
        };
        if let Some(span) = signs.negative {
            add(negative, span);
        }
        if signs.may_be_positive {
            add(number, span);
        }
    }
}
