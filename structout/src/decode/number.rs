//! Numbers, in any spelling that loses and gains nothing.

use super::{Decoded, Input};
use crate::read::{NodeKind, flags};
use crate::report::ViolationKind;
use crate::shape::{Number, Rules};
use std::borrow::Cow;
use std::fmt::{self, LowerExp};
use std::str::FromStr;

impl<'a> Input<'a> {
    /// An integer from `min` to `max`, in two's complement.
    #[inline(always)]
    pub(crate) fn integer(self, min: i128, max: u128) -> Decoded<u128> {
        let node = self.node();
        if node.has(flags::INTEGER)
            && let Some((value, _)) = short_decimal(self.tree().bytes(node))
            && is_within(value, min, max)
        {
            if let Some(rules) = self.rules {
                self.obeys(Number::signed(value.into()), rules, "an integer")?;
            }
            return Ok(value as u128);
        }
        self.unusual_integer(min, max)
    }

    #[cold]
    fn unusual_integer(self, min: i128, max: u128) -> Decoded<u128> {
        let node = self.node();
        let is_key = node.has(flags::KEY);
        let text = if is_key {
            Some(self.text())
        } else {
            self.numeral()
        };
        // In quotes, `1.000` is as likely a thousand as one.
        let may_be_thousands =
            |text: &Cow<'_, str>| node.kind != NodeKind::Number && text.ends_with(".000");
        let text = text
            .filter(|text| !may_be_thousands(text))
            .ok_or_else(|| self.mismatch_or_wrong("an integer"))?;
        let is_whole = |number: &Number| number.exponent >= 0;
        let Some(number) = Number::parse(&text).filter(is_whole) else {
            return Err(self.wrong(ViolationKind::WrongType, "an integer"));
        };
        let rules = Rules::or_none(self.rules).and(&Rules::between(min, max));
        self.obeys(number, &rules, "an integer")?;
        let canonical = number.to_string();
        if is_key && canonical != text {
            return Err(self.wrong(ViolationKind::Pattern, "an integer key in plain digits"));
        }
        self.note_respelling(canonical);
        let size = number.whole_size().unwrap_or_default();
        Ok(if number.negative {
            size.wrapping_neg()
        } else {
            size
        })
    }

    #[inline(always)]
    pub(crate) fn double(self) -> Decoded<f64> {
        const SCALES: [f64; 16] = [
            1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
        ];
        let node = self.node();
        // Both sides of the division are exact, so it rounds as a full parse would.
        if node.kind == NodeKind::Number
            && self.rules.is_none()
            && let Some((digits, places)) = short_decimal(self.tree().bytes(node))
            && digits != 0
        {
            return Ok(digits as f64 / SCALES[places]);
        }
        self.float()
    }

    pub(crate) fn float<F: FromStr + LowerExp + Into<f64> + Copy>(self) -> Decoded<F> {
        let node = self.node();
        if node.kind == NodeKind::Number
            && self.rules.is_none()
            && !self.cx.choosing.get()
            && let Ok(value) = self.tree().raw(node).parse::<F>()
            && value.into().is_finite()
        {
            return Ok(value);
        }
        self.unusual_float()
    }

    fn unusual_float<F: FromStr + LowerExp + Into<f64> + Copy>(self) -> Decoded<F> {
        let text = self
            .numeral()
            .ok_or_else(|| self.mismatch_or_wrong("a number"))?;
        let value = text
            .parse::<F>()
            .map_err(|_| self.mismatch_or_wrong("a number"))?;
        // Rules hold for the shortest decimal that means this float, so 0.3 is a multiple of 0.1.
        let Some(held) = shortest_decimal(value) else {
            return Err(self.wrong(ViolationKind::OutOfRange, "a number of ordinary size"));
        };
        let written = Number::parse(&text);
        if let Some(rules) = self.rules {
            self.obeys(held, rules, "a number")?;
            // An `f32` may have rounded a fault away.
            if let Some(wide) = text.parse::<f64>().ok().and_then(shortest_decimal) {
                self.obeys(wide, rules, "a number")?;
            }
        }
        let is_rounded = written.is_none_or(|written| written.compare(held).is_ne());
        if is_rounded {
            self.cx.rounded.update(|count| count + 1);
        }
        if self.node().kind != NodeKind::Number {
            self.note_respelling(written.unwrap_or(held).to_string());
        }
        Ok(value)
    }

    /// The number as free-form JSON holds it, if that keeps its value to the last digit.
    pub(crate) fn exact_number(self) -> Decoded<serde_json::Number> {
        let text = self
            .numeral()
            .ok_or_else(|| self.mismatch_or_wrong("a number"))?;
        let Some(number) = hold_exactly(&text) else {
            if text.parse::<f64>().is_err() {
                return Err(self.mismatch_or_wrong("a number"));
            }
            let expected = "a 64-bit integer, or a number of at most 15 digits";
            return Err(self.wrong(ViolationKind::OutOfRange, expected));
        };
        if self.node().kind != NodeKind::Number {
            self.note_respelling(number.to_string());
        }
        Ok(number)
    }

    /// The digits of a number that may be written bare or as a string.
    #[cfg(feature = "rust_decimal")]
    pub(crate) fn decimal(self) -> Decoded<Cow<'a, str>> {
        static DIGITS: super::LazyPattern = super::LazyPattern::new(r"^-?[0-9]+(\.[0-9]+)?$");
        let is_bounded = Rules::or_none(self.rules).limits_number();
        let is_exact =
            !is_bounded && self.node().kind == NodeKind::String && DIGITS.matches(&self.text());
        let text = if is_exact {
            Some(self.text())
        } else {
            self.numeral()
        };
        let text = text.ok_or_else(|| self.mismatch_or_wrong("a number"))?;
        let number = Number::parse(&text).ok_or_else(|| self.mismatch_or_wrong("a number"))?;
        self.obeys(number, Rules::or_none(self.rules), "a number")?;
        if !is_exact && self.node().kind != NodeKind::Number {
            self.note_respelling(number.to_string());
        }
        Ok(text)
    }

    fn obeys(self, number: Number, rules: &Rules, noun: &str) -> Decoded<()> {
        let mut outcome = Ok(());
        if !rules.admits(number) {
            outcome = Err(self.wrong(
                ViolationKind::OutOfRange,
                format_args!("{noun} {}", range(rules)),
            ));
        }
        if let Some(step) = rules.multiple_of
            && !number.is_multiple_of(step)
        {
            outcome = Err(self.wrong(
                ViolationKind::OutOfRange,
                format_args!("a multiple of {step}"),
            ));
        }
        outcome
    }

    fn numeral(self) -> Option<Cow<'a, str>> {
        let kind = self.node().kind;
        if kind == NodeKind::Number {
            return Some(self.text());
        }
        let text = self.respelled()?;
        let digits = text.trim_start_matches(['+', '-']).as_bytes();
        let starts_as_number = matches!(digits, [b'0'..=b'9' | b'.', ..]);
        // Bare, `017` may be octal, and `[1,000]` one number.
        let has_leading_zero = kind == NodeKind::Word && matches!(digits, [b'0', b'0'..=b'9', ..]);
        (starts_as_number && !has_leading_zero).then_some(text)
    }
}

#[inline(always)]
fn is_within(value: i64, min: i128, max: u128) -> bool {
    i128::from(value) >= min && (value < 0 || value as u128 <= max)
}

/// `None` for a float that is not finite.
fn shortest_decimal<F: LowerExp>(float: F) -> Option<Number> {
    Number::parse(&format!("{float:e}"))
}

/// The number, unless `serde_json` would round it.
pub(crate) fn hold_exactly(text: &str) -> Option<serde_json::Number> {
    let parsed = text.parse::<serde_json::Number>().ok();
    // With its `arbitrary_precision` feature, serde_json keeps any number as it is written.
    let is_kept = |number: &serde_json::Number| !number.is_f64() || number.to_string() == text;
    if parsed.as_ref().is_some_and(is_kept) {
        return parsed;
    }
    let written = Number::parse(text)?;
    let float = text.parse().ok().and_then(serde_json::Number::from_f64);
    let respelled = written.to_string().parse().ok();
    let is_exact = |number: &serde_json::Number| {
        Number::parse(&number.to_string()).is_some_and(|held| held.compare(written).is_eq())
    };
    [parsed, respelled, float]
        .into_iter()
        .flatten()
        .find(is_exact)
}

/// The digits of a JSON number of at most 15 characters and no exponent, and how many follow the point.
#[inline]
fn short_decimal(number: &[u8]) -> Option<(i64, usize)> {
    let (sign, unsigned) = number
        .strip_prefix(b"-")
        .map_or((1, number), |unsigned| (-1, unsigned));
    if unsigned.len() > 15 {
        return None;
    }
    let mut digits = 0;
    let mut places = 0;
    for (at, byte) in unsigned.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + i64::from(byte - b'0'),
            b'.' => places = unsigned.len() - at - 1,
            _ => return None,
        }
    }
    Some((sign * digits, places))
}

fn range(rules: &Rules) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        if let Some(min) = rules.min
            && let Some(max) = rules.max
            && !min.exclusive
            && !max.exclusive
        {
            return write!(f, "from {} to {}", min.value, max.value);
        }
        if let Some(min) = rules.min {
            let relation = if min.exclusive {
                "above"
            } else {
                "of at least"
            };
            let and = if rules.max.is_some() { " and " } else { "" };
            write!(f, "{relation} {}{and}", min.value)?;
        }
        if let Some(max) = rules.max {
            let relation = if max.exclusive { "below" } else { "of at most" };
            write!(f, "{relation} {}", max.value)?;
        }
        Ok(())
    })
}
