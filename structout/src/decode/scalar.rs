//! Booleans, numbers and strings, in any spelling that loses and gains nothing.

use super::expected::{between, counted};
use super::{Decoded, Edit, Input, Invalid};
use crate::read::{NodeKind, flags};
use crate::report::{RepairKind, ViolationKind, excerpt};
use crate::shape::{Number, Rules};
use std::borrow::Cow;
use std::fmt::{self, LowerExp};
use std::str::FromStr;

impl<'a> Input<'a> {
    #[inline]
    pub(crate) fn boolean(self) -> Decoded<bool> {
        let node = self.node();
        if node.kind == NodeKind::Bool {
            return Ok(self.tree().is_true(node));
        }
        let text = self.respelled().unwrap_or_default();
        let value = text.eq_ignore_ascii_case("true");
        if !value && !text.eq_ignore_ascii_case("false") {
            return Err(self.mismatch_or_wrong("a boolean"));
        }
        self.note_respelling(value.to_string());
        Ok(value)
    }

    /// An integer from `min` to `max`, in two's complement.
    #[inline(always)]
    pub(crate) fn integer(self, min: i128, max: u128) -> Decoded<u128> {
        let node = self.node();
        if node.has(flags::INTEGER)
            && let Some((value, _)) = short_decimal(self.tree().bytes(node))
            && i128::from(value) >= min
            && (value < 0 || value as u128 <= max)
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
        let Some(number) = Number::parse(&text).filter(|number| number.exponent >= 0) else {
            return Err(self.wrong(ViolationKind::WrongType, "an integer"));
        };
        self.obeys(
            number,
            &Rules::or_none(self.rules).and(&Rules::between(min, max)),
            "an integer",
        )?;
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

    #[inline]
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
        let Some(held) = Number::parse(&format!("{value:e}")) else {
            return Err(self.wrong(ViolationKind::OutOfRange, "a number of ordinary size"));
        };
        let written = Number::parse(&text);
        if let Some(rules) = self.rules {
            self.obeys(held, rules, "a number")?;
            // An `f32` may have rounded a fault away.
            let wide = text
                .parse::<f64>()
                .ok()
                .and_then(|wide| Number::parse(&format!("{wide:e}")));
            wide.map_or(Ok(()), |wide| self.obeys(wide, rules, "a number"))?;
        }
        if written.is_none_or(|written| written.compare(held).is_ne()) {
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
        let number = text.as_deref().and_then(Number::parse);
        let (Some(text), Some(number)) = (text, number) else {
            return Err(self.mismatch_or_wrong("a number"));
        };
        self.obeys(number, Rules::or_none(self.rules), "a number")?;
        if !is_exact && self.node().kind != NodeKind::Number {
            self.note_respelling(number.to_string());
        }
        Ok(text)
    }

    #[inline]
    pub(crate) fn string(self) -> Decoded<Cow<'a, str>> {
        if self.node().kind != NodeKind::String {
            self.unquoted_string()?;
        }
        let text = self.text();
        match self.rules {
            Some(rules) => self.string_obeys(&text, rules).map(|()| text),
            None => Ok(text),
        }
    }

    #[cold]
    fn unquoted_string(self) -> Decoded<()> {
        let node = self.node();
        let is_phrase = node.kind == NodeKind::Word && node.has(flags::GUESSED);
        let is_text = match node.kind {
            NodeKind::Plain => return self.plain_string(),
            NodeKind::Word if is_phrase => {
                node.has(flags::AFTER_BARE_KEY) && self.cx.words_are_text
            }
            NodeKind::Word | NodeKind::Number | NodeKind::Bool => true,
            _ => false,
        };
        if !is_text || !self.is_tolerant() {
            return Err(self.mismatch("a string"));
        }
        let kind = if is_phrase {
            RepairKind::BareText
        } else {
            RepairKind::Scalar
        };
        self.repaired(kind, Edit::AsString);
        Ok(())
    }

    /// A bare cell or scalar is text, unless it may be something else or a part of more.
    fn plain_string(self) -> Decoded<()> {
        if self.is_null() {
            return Err(self.mismatch("a string"));
        }
        let text = self.text();
        let is_rule = text.contains("---") && text.chars().all(|c| matches!(c, '-' | ':'));
        let after_type = text.strip_prefix("string");
        let is_type = after_type
            .is_some_and(|rest| rest.is_empty() || rest.trim_start().starts_with(['|', '[', '(']));
        if is_rule || is_type {
            let expected = "a real value, or quotes if this text is meant";
            return Err(self.wrong(ViolationKind::NoAnswer, expected));
        }
        if self.node().has(flags::GUESSED) {
            let expected = "quotes around a value that ` #` follows";
            return Err(self.wrong(ViolationKind::Ambiguous, expected));
        }
        if self.index == self.cx.top {
            self.repaired(RepairKind::BareText, Edit::None);
        }
        Ok(())
    }

    fn string_obeys(self, text: &str, rules: &Rules) -> Decoded<()> {
        let mut outcome = Ok(());
        if rules.limits_len() {
            outcome = self.len_obeys(text.chars().count(), rules, "character");
        }
        if let Some(pattern) = rules.pattern.filter(|pattern| !(pattern.matches)(text)) {
            outcome = Err(self.wrong(
                ViolationKind::Pattern,
                format_args!("a string that matches {}", pattern.source),
            ));
        }
        if let Some(format) = rules.format.filter(|format| !format.admits(text)) {
            outcome = Err(self.wrong(ViolationKind::Format, format.description()));
        }
        outcome
    }

    #[inline]
    pub(super) fn len_obeys(self, len: usize, rules: &Rules, unit: &str) -> Decoded<()> {
        if (rules.min_len..=rules.max_len).contains(&len) {
            return Ok(());
        }
        Err(self.differs(
            ViolationKind::Length,
            between(rules.min_len, rules.max_len, unit),
            counted(len, unit),
        ))
    }

    fn obeys(self, number: Number, rules: &Rules, noun: &str) -> Decoded<()> {
        let mut outcome = Ok(());
        if !rules.admits(number) {
            outcome = Err(self.wrong(
                ViolationKind::OutOfRange,
                format_args!("{noun} {}", range(rules)),
            ));
        }
        if let Some(step) = rules
            .multiple_of
            .filter(|step| !number.is_multiple_of(*step))
        {
            outcome = Err(self.wrong(
                ViolationKind::OutOfRange,
                format_args!("a multiple of {step}"),
            ));
        }
        outcome
    }

    /// The text of a scalar that may stand for a number or a boolean.
    fn respelled(self) -> Option<Cow<'a, str>> {
        match self.node().kind {
            NodeKind::Plain => {}
            NodeKind::String | NodeKind::Word if self.is_tolerant() => {}
            _ => return None,
        }
        Some(match self.text() {
            Cow::Borrowed(text) => text.trim().into(),
            Cow::Owned(text) => text.trim().to_owned().into(),
        })
    }

    fn numeral(self) -> Option<Cow<'a, str>> {
        let kind = self.node().kind;
        if kind == NodeKind::Number {
            return Some(self.text());
        }
        self.respelled().filter(|text| {
            let digits = text.trim_start_matches(['+', '-']).as_bytes();
            // Bare, `017` may be octal, and `[1,000]` one number.
            let has_leading_zero =
                kind == NodeKind::Word && matches!(digits, [b'0', b'0'..=b'9', ..]);
            !has_leading_zero && matches!(digits, [b'0'..=b'9' | b'.', ..])
        })
    }

    fn note_respelling(self, json: String) {
        let node = self.node();
        let is_own_spelling =
            matches!(node.kind, NodeKind::Number | NodeKind::Plain) || node.has(flags::KEY);
        self.cx.fix(
            self.index,
            (!is_own_spelling).then_some(RepairKind::Scalar),
            Edit::Json(json),
        );
    }

    /// Quotes the value, unless its kind alone is the fault.
    #[cold]
    fn mismatch_or_wrong(self, expected: &str) -> Invalid {
        if self.node().kind == NodeKind::String && !self.node().has(flags::KEY) {
            let text = self.text();
            return self.differs(
                ViolationKind::WrongType,
                expected,
                format_args!("a string ({:?})", excerpt(&text, 60)),
            );
        }
        self.wrong(ViolationKind::WrongType, expected)
    }
}

fn hold_exactly(text: &str) -> Option<serde_json::Number> {
    let parsed = text.parse::<serde_json::Number>().ok();
    // With its `arbitrary_precision` feature, serde_json keeps any number as it is written.
    if let Some(kept) = parsed
        .as_ref()
        .filter(|number| !number.is_f64() || number.to_string() == text)
    {
        return Some(kept.clone());
    }
    let written = Number::parse(text)?;
    let float = text.parse().ok().and_then(serde_json::Number::from_f64);
    let respelled = written.to_string().parse().ok();
    let is_exact = |number: &serde_json::Number| {
        Number::parse(&number.to_string()).is_some_and(|held| held.compare(written).is_eq())
    };
    [parsed, float, respelled]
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
    let (mut digits, mut places) = (0, 0);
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
        if let (Some(min), Some(max)) = (rules.min, rules.max)
            && !min.exclusive
            && !max.exclusive
        {
            return write!(f, "from {} to {}", min.value, max.value);
        }
        if let Some(min) = rules.min {
            let and = if rules.max.is_some() { " and " } else { "" };
            write!(
                f,
                "{} {}{and}",
                if min.exclusive {
                    "above"
                } else {
                    "of at least"
                },
                min.value
            )?;
        }
        match rules.max {
            Some(max) => write!(
                f,
                "{} {}",
                if max.exclusive { "below" } else { "of at most" },
                max.value
            ),
            None => Ok(()),
        }
    })
}
