//! Numerals: runs of digits and separators, and the values that each can have.

use crate::report::Span;
use crate::shape::Number;
use crate::source::characters::{
    digit, is_apostrophe, is_binding_space, is_digit, is_fraction, is_minus,
};
use unicode_normalization::UnicodeNormalization;

/// The longest run of digits and separators that is read as a single number.
pub(super) const MAX_NUMERAL_BYTES: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::source) enum DecimalMark {
    Point,
    Comma,
}

/// The ASCII form of a numeral's separator. A separator that can only group digits maps to an apostrophe.
pub(super) fn separator(c: char) -> Option<char> {
    match c {
        '.' | '．' | '٫' => Some('.'),
        ',' => Some(','),
        _ if is_apostrophe(c) || is_binding_space(c) || matches!(c, '，' | '٬') => Some('\''),
        _ => None,
    }
}

/// The length in bytes of a run of digits with single separators between them, up to about `most`.
pub(super) fn numeral_len(chars: impl Iterator<Item = char>, most: usize) -> usize {
    let mut len = 0;
    let mut pending = 0;
    for c in chars {
        if is_digit(c) && len < most {
            len += std::mem::take(&mut pending) + c.len_utf8();
        } else if separator(c).is_some() && pending == 0 {
            pending = c.len_utf8();
        } else {
            break;
        }
    }
    len
}

/// The length of an exponent such as `e-3`.
pub(super) fn exponent_len(after: &str) -> usize {
    let Some(signed) = after.strip_prefix(['e', 'E']) else {
        return 0;
    };
    let digits = signed
        .strip_prefix(|c| c == '+' || is_minus(c))
        .unwrap_or(signed);
    let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_power = (1..=3).contains(&(digits.len() - rest.len()));
    if is_power {
        after.len() - rest.len()
    } else {
        0
    }
}

/// The values that a numeral can have, each with the decimal mark that gives it.
pub(super) fn readings(numeral: &str) -> Vec<(Number, DecimalMark)> {
    if numeral.len() > MAX_NUMERAL_BYTES {
        return Vec::new();
    }
    let in_ascii = |c| match c {
        ' ' => '\'',
        _ if is_minus(c) => '-',
        _ => digit(c).or(separator(c)).unwrap_or(c),
    };
    let numeral: String = numeral.chars().map(in_ascii).collect();
    let (size, power) = numeral.split_at(numeral.find(['e', 'E']).unwrap_or(numeral.len()));
    let reading = |&(written, mark): &(char, DecimalMark)| {
        let (whole, fraction) = size.split_once(written).unwrap_or((size, ""));
        let whole = ungrouped(whole)?;
        let is_fraction = fraction.bytes().all(|byte| byte.is_ascii_digit());
        let number = Number::parse(&format!("{whole}.{fraction}{power}"))?;
        is_fraction.then_some((number, mark))
    };
    let marks = [('.', DecimalMark::Point), (',', DecimalMark::Comma)];
    let tried = if size.contains(['.', ',']) { 2 } else { 1 };
    marks[..tried].iter().filter_map(reading).collect()
}

/// Reads a number with a common fraction, such as `4½`, `1 1/2` or `3/4`, whose first digits are at
/// `first`. Gives its value, unless that has no end as a decimal, and the byte at which it ends.
pub(super) fn fraction_at(text: &str, first: Span) -> Option<(Option<Number>, usize)> {
    let after = &text[first.end..];
    let apart = after.strip_prefix([' ', '\u{a0}']).unwrap_or(after);
    let (whole, (numerator, denominator, len), from) = match fraction_in(apart) {
        Some(fraction) => (&text[first.clone()], fraction, text.len() - apart.len()),
        None => ("", fraction_in(&text[first.start..])?, first.start),
    };
    let whole: u32 = if whole.is_empty() {
        0
    } else {
        whole.parse().ok()?
    };
    let value = f64::from(whole) + f64::from(numerator) / f64::from(denominator);
    let has_end = 10_000 % denominator == 0;
    Some((
        Number::parse(&value.to_string()).filter(|_| has_end),
        from + len,
    ))
}

/// The numerator, the denominator and the length of a common fraction at the start of `text`.
fn fraction_in(text: &str) -> Option<(u32, u32, usize)> {
    let single = text.chars().next().filter(|c| is_fraction(*c));
    let is_part = |c: char| c.is_ascii_digit() || matches!(c, '/' | '⁄');
    let len = single.map_or_else(
        || {
            text.chars()
                .take(8)
                .take_while(|c| is_part(*c))
                .map(char::len_utf8)
                .sum()
        },
        char::len_utf8,
    );
    let written: String = text[..len].nfkd().collect();
    let (numerator, denominator) = written.split_once(['/', '⁄'])?;
    let is_padded = numerator.starts_with('0') || denominator.starts_with('0');
    let (numerator, denominator) = (numerator.parse().ok()?, denominator.parse().ok()?);
    let is_common = single.is_some() || matches!(denominator, 2 | 3 | 4 | 8 | 16);
    let goes_on = text[len..]
        .strip_prefix(['.', ','])
        .is_some_and(|rest| rest.starts_with(is_digit));
    (is_common && numerator < denominator && !is_padded && !goes_on).then_some((
        numerator,
        denominator,
        len,
    ))
}

/// The digits of a whole number without its group separators. `None` unless the number is
/// ungrouped, grouped by thousands, or grouped in the Indian style.
pub(super) fn ungrouped(whole: &str) -> Option<String> {
    let Some(separator) = whole.chars().find(|c| !c.is_ascii_digit()) else {
        return Some(whole.to_owned());
    };
    let groups: Vec<_> = whole.split(separator).collect();
    let [first, middle @ .., last] = &groups[..] else {
        return None;
    };
    let have_len = |len| middle.iter().all(|group| group.len() == len);
    let is_indian = separator == ',' && first.len() < 3 && have_len(2);
    let opens = (1..=3).contains(&first.len()) && !first.starts_with('0');
    let digits = groups.concat();
    let is_grouped = opens && last.len() == 3 && (have_len(3) || is_indian);
    (is_grouped && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(digits)
}
