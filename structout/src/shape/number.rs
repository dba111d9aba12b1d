//! Exact decimal numbers, for bounds and for the values that are checked against bounds.

use super::mix;
use std::cmp::Ordering;
use std::fmt;

/// A decimal number: `digits` times ten to the power of `exponent`.
#[derive(Debug, Clone, Copy)]
#[doc(hidden)]
pub struct Number {
    pub(crate) negative: bool,
    pub(crate) digits: u128,
    pub(crate) exponent: i32,
}

/// The types that a bound may have.
#[diagnostic::on_unimplemented(message = "a bound must be an integer or a float, not `{Self}`")]
#[doc(hidden)]
pub trait Numeric {
    /// The width of a float type in bits, or zero for an integer type.
    const FLOAT_BITS: u32;
}

macro_rules! numeric {
    ($bits:literal: $($ty:ty)*) => {$(
        impl Numeric for $ty {
            const FLOAT_BITS: u32 = $bits;
        }
    )*};
}
numeric!(0: u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
numeric!(32: f32);
numeric!(64: f64);

/// Decimal spellings of the float constants that are likely bounds but too long for `constant` to compute.
const FLOAT_LIMITS: [(f64, &str); 5] = [
    (f64::MAX, "1.7976931348623157e308"),
    (f64::MIN_POSITIVE, "2.2250738585072014e-308"),
    (f64::EPSILON, "2.220446049250313e-16"),
    (f32::MAX as f64, "3.4028235e38"),
    (f32::MIN_POSITIVE as f64, "1.1754944e-38"),
];

/// The largest power of ten that an `f64` holds exactly.
const MAX_EXACT_POWER: i32 = 22;

/// The size above which an `f64` cannot hold every integer.
const EXACT_INTEGERS_END: f64 = (1u64 << 53) as f64;

impl Number {
    pub(crate) const ZERO: Self = Self::whole(false, 0);

    pub(crate) const fn whole(negative: bool, digits: u128) -> Self {
        Self {
            negative: negative && digits != 0,
            digits,
            exponent: 0,
        }
    }

    pub(crate) const fn signed(value: i128) -> Self {
        Self::whole(value < 0, value.unsigned_abs())
    }

    /// A bound that the user wrote as a literal.
    pub const fn literal(text: &str) -> Self {
        match Self::parse(text) {
            Some(number) => number,
            None => panic!("this bound has too many digits: use at most 38"),
        }
    }

    /// A bound that the user wrote as an expression. The derive passes it cast to both `i128` and `f64`.
    pub const fn constant<T: Numeric>(_: &T, integer: i128, float: f64) -> Self {
        if T::FLOAT_BITS == 0 {
            return if float < 0.0 {
                Self::signed(integer)
            } else {
                Self::whole(false, integer as u128)
            };
        }
        // A `const fn` cannot format a float, so search for the shortest decimal that round-trips.
        let size = float.abs();
        let mut limits: &[_] = &FLOAT_LIMITS;
        while let [(limit, text), rest @ ..] = limits {
            if size == *limit {
                return Self {
                    negative: float < 0.0,
                    ..Self::literal(text)
                };
            }
            limits = rest;
        }
        let mut scale = 1.0;
        let mut places = 0;
        while places <= MAX_EXACT_POWER && size * scale < EXACT_INTEGERS_END {
            let digits = (size * scale + 0.5) as u128;
            let back = digits as f64 / scale;
            let is_same_f32 = T::FLOAT_BITS == 32 && back as f32 == size as f32;
            if back == size || is_same_f32 {
                return Self {
                    exponent: -places,
                    ..Self::whole(float < 0.0, digits)
                };
            }
            scale *= 10.0;
            places += 1;
        }
        panic!("this float constant has more than 15 digits: write the bound as a literal")
    }

    /// Parses a decimal such as `-12.5e3`. `None` if `text` is not a decimal, or has too many digits.
    pub(crate) const fn parse(text: &str) -> Option<Self> {
        let (negative, mut bytes) = split_sign(text.as_bytes());
        let mut digits = 0u128;
        let mut exponent = 0i64;
        // Zeros are deferred until another digit follows, so that trailing zeros cannot overflow.
        let mut zeros = 0u32;
        let mut seen_digit = false;
        let mut seen_point = false;
        while let [byte, rest @ ..] = bytes {
            match *byte {
                b'.' if !seen_point => seen_point = true,
                b'0'..=b'9' => {
                    seen_digit = true;
                    if seen_point {
                        exponent -= 1;
                    }
                    zeros = zeros.saturating_add(1);
                    if *byte != b'0' {
                        let Some(shifted) = shift(digits, zeros) else {
                            return None;
                        };
                        let Some(sum) = shifted.checked_add((*byte - b'0') as u128) else {
                            return None;
                        };
                        digits = sum;
                        zeros = 0;
                    }
                }
                b'e' | b'E' => {
                    let Some(power) = parse_exponent(rest) else {
                        return None;
                    };
                    exponent += power;
                    break;
                }
                _ => return None,
            }
            bytes = rest;
        }
        exponent += zeros as i64;
        if !seen_digit {
            None
        } else if digits == 0 {
            Some(Self::ZERO)
        } else if exponent.unsigned_abs() > 1_000_000 {
            None
        } else {
            Some(Self {
                negative,
                digits,
                exponent: exponent as i32,
            })
        }
    }

    /// The absolute value, if the number is whole and fits a `u128`.
    pub(crate) const fn whole_size(self) -> Option<u128> {
        if self.exponent >= 0 {
            return shift(self.digits, self.exponent as u32);
        }
        match shift(1, self.exponent.unsigned_abs()) {
            Some(unit) if self.digits.is_multiple_of(unit) => Some(self.digits / unit),
            _ => None,
        }
    }

    pub(crate) const fn compare(self, other: Self) -> Ordering {
        let by_size = match self.aligned(other) {
            (Some(left), Some(right)) if left == right => Ordering::Equal,
            (Some(left), Some(right)) if left < right => Ordering::Less,
            (Some(_), None) => Ordering::Less,
            _ => Ordering::Greater,
        };
        match (self.negative, other.negative) {
            (false, false) => by_size,
            (true, true) => by_size.reverse(),
            (true, false) => Ordering::Less,
            (false, true) => Ordering::Greater,
        }
    }

    pub(crate) const fn is_multiple_of(self, step: Self) -> bool {
        match self.aligned(step) {
            (Some(size), Some(step)) => size.is_multiple_of(step),
            (Some(size), None) => size == 0,
            // Past 128 places, more powers of ten add no factor that `step` could still need.
            _ => {
                let mut needed = step.digits;
                let mut places = 0;
                while places < 128 && places < self.exponent - step.exponent {
                    if needed.is_multiple_of(2) {
                        needed /= 2;
                    }
                    if needed.is_multiple_of(5) {
                        needed /= 5;
                    }
                    places += 1;
                }
                self.digits.is_multiple_of(needed)
            }
        }
    }

    /// A hash of the number. Equal numbers may hash differently if they were written differently.
    pub(super) const fn fingerprint(self) -> u64 {
        let high_digits = (self.digits >> 64) as u64;
        let low_digits = self.digits as u64;
        let mut hash = mix(high_digits, low_digits);
        hash = mix(hash, self.exponent as u64);
        mix(hash, self.negative as u64)
    }

    /// The digits of both numbers, scaled to one exponent. `None` stands for a value too large to hold.
    const fn aligned(self, other: Self) -> (Option<u128>, Option<u128>) {
        let gap = self.exponent.abs_diff(other.exponent);
        if self.exponent > other.exponent {
            (shift(self.digits, gap), Some(other.digits))
        } else {
            (Some(self.digits), shift(other.digits, gap))
        }
    }

    /// Writes the number as JSON into the end of `buffer`, and returns that part.
    pub(crate) const fn spell(self, buffer: &mut [u8; 64]) -> &[u8] {
        let mut at = buffer.len();
        let mut digits = self.digits;
        let mut places = 0;
        let is_short_fraction = self.exponent < 0 && self.exponent > -20;
        match self.whole_size() {
            Some(size) => digits = size,
            None if is_short_fraction => places = -self.exponent,
            None => {
                at = spell_digits(buffer, at, self.exponent.unsigned_abs() as u128, 0);
                if self.exponent < 0 {
                    at -= 1;
                    buffer[at] = b'-';
                }
                at -= 1;
                buffer[at] = b'e';
            }
        }
        at = spell_digits(buffer, at, digits, places);
        if self.negative {
            at -= 1;
            buffer[at] = b'-';
        }
        buffer.split_at(at).1
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut buffer = [0; 64];
        let text = String::from_utf8_lossy(self.spell(&mut buffer));
        f.write_str(&text)
    }
}

/// Writes `digits` backwards from `at`, with a decimal point before the last `places` digits.
const fn spell_digits(
    buffer: &mut [u8; 64],
    mut at: usize,
    mut digits: u128,
    mut places: i32,
) -> usize {
    loop {
        at -= 1;
        buffer[at] = b'0' + (digits % 10) as u8;
        digits /= 10;
        places -= 1;
        if places == 0 {
            at -= 1;
            buffer[at] = b'.';
        }
        if digits == 0 && places < 0 {
            return at;
        }
    }
}

const fn shift(digits: u128, places: u32) -> Option<u128> {
    if digits == 0 || places == 0 {
        return Some(digits);
    }
    match 10u128.checked_pow(places) {
        Some(unit) => digits.checked_mul(unit),
        None => None,
    }
}

const fn split_sign(bytes: &[u8]) -> (bool, &[u8]) {
    match bytes {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, bytes),
    }
}

const fn parse_exponent(bytes: &[u8]) -> Option<i64> {
    let (negative, mut bytes) = split_sign(bytes);
    if bytes.is_empty() {
        return None;
    }
    let mut power = 0;
    while let [byte @ b'0'..=b'9', rest @ ..] = bytes {
        if power < 1 << 40 {
            power = power * 10 + (*byte - b'0') as i64;
        }
        bytes = rest;
    }
    match bytes {
        [] => Some(if negative { -power } else { power }),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_back_exactly() {
        for (text, written) in [
            ("0", "0"),
            ("-0.0", "0"),
            ("1200", "1200"),
            ("-0.050", "-0.05"),
            ("12.5e1", "125"),
            ("1e-30", "1e-30"),
            ("2.5e300", "25e299"),
        ] {
            assert_eq!(Number::literal(text).to_string(), written);
        }
    }

    #[test]
    fn comparison_and_multiples_are_exact() {
        let number = Number::literal;
        assert!(
            number("9007199254740993")
                .compare(number("9007199254740992"))
                .is_gt()
        );
        assert!(number("-1e200").compare(number("-3")).is_lt());
        assert!(number("0").compare(number("1e-200")).is_lt());
        assert!(number("0.3").is_multiple_of(number("0.1")));
        assert!(number("1e200").is_multiple_of(number("0.25")));
        assert!(!number("1e200").is_multiple_of(number("3")));
    }

    #[test]
    fn float_constants_get_their_shortest_decimal() {
        assert_eq!(
            Number::constant(&0.1f32, 0, f64::from(0.1f32)).to_string(),
            "0.1"
        );
        assert_eq!(
            Number::constant(&-99.95f64, -99, -99.95).to_string(),
            "-99.95"
        );
    }
}
