//! Finds the numbers in a text. An ambiguous numeral yields a value for every notation that fits it.

mod numeral;
mod surroundings;

pub(super) use surroundings::{is_in_number, sign_before};

use super::characters::{is_currency, is_digit};
use crate::report::Span;
use crate::shape::Number;
use numeral::{exponent_len, numeral_len, readings, separator, ungrouped};
use surroundings::{is_in_csv_row, may_precede_point, scale, spaced_groups, stands_alone};

/// Each reading of each number in `text`, with its span.
pub(super) fn all_in(text: &str) -> Vec<(String, Span)> {
    let mut scan = Scan {
        text,
        found: Vec::new(),
    };
    let mut at = 0;
    while let Some(offset) = text[at..].find(is_digit) {
        let start = at + offset;
        at = scan.read_from(start);
    }
    scan.found
}

struct Scan<'t> {
    text: &'t str,
    found: Vec<(String, Span)>,
}

impl Scan<'_> {
    /// Reads the run of digits and separators at `start`, and returns its end.
    fn read_from(&mut self, start: usize) -> usize {
        let text = self.text;
        let end = start + numeral_len(text[start..].chars(), usize::MAX);
        if let Some((grouped_end, is_certain)) = spaced_groups(text, start..end) {
            self.read(start..grouped_end);
            if is_certain {
                return grouped_end;
            }
        }
        let exponent_len = exponent_len(&text[end..]);
        let is_in_row =
            text[start..end].contains(',') && is_in_csv_row(&text[..start], &text[end..]);
        // In a CSV row, `12,450` may still be one number, but `15,45` is not a decimal fraction.
        let may_be_whole = !is_in_row
            || text[start..end]
                .split('.')
                .next()
                .and_then(ungrouped)
                .is_some();
        let is_one_number = may_be_whole && self.read(start..end + exponent_len);
        if !is_one_number || is_in_row {
            let parts_cells = |c| separator(c).is_some_and(|mark| mark != '.');
            let mut at = start;
            for written in text[start..end].split_inclusive(parts_cells) {
                self.read(at..at + written.trim_end_matches(parts_cells).len());
                at += written.len();
            }
        }
        end + exponent_len
    }

    /// Adds the readings of the numeral at `span`, and returns whether the numeral is a well-formed number.
    fn read(&mut self, mut span: Span) -> bool {
        let text = self.text;
        if text[..span.start]
            .strip_suffix('.')
            .is_some_and(may_precede_point)
        {
            span.start -= 1;
        }
        let numbers = readings(&text[span.clone()]);
        if stands_alone(&text[..span.start], &text[span.end..]) {
            for number in &numbers {
                self.add_signed(*number, span.clone());
                if let Some((power, len)) = scale(&text[..span.start], &text[span.end..]) {
                    let exponent = number.exponent + power;
                    self.add_signed(
                        Number {
                            exponent,
                            ..*number
                        },
                        span.start..span.end + len,
                    );
                }
            }
        }
        !numbers.is_empty()
    }

    fn add_signed(&mut self, number: Number, span: Span) {
        let text = self.text;
        let negative = Number {
            negative: number.digits != 0,
            ..number
        };
        let Some(sign) = sign_before(text, span.start) else {
            // In accounting, an amount in parentheses is negative.
            let opening = text[..span.start]
                .trim_end_matches(is_currency)
                .strip_suffix('(');
            let is_amount = text[span.clone()].contains(['.', ','])
                || text[..span.start].ends_with(is_currency);
            if let Some(before) = opening
                && is_amount
                && text[span.end..].starts_with(')')
            {
                self.found
                    .push((negative.to_string(), before.len()..span.end + 1));
            }
            self.found.push((number.to_string(), span));
            return;
        };
        self.found.push((negative.to_string(), sign..span.end));
    }
}
