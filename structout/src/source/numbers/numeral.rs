//! Numerals: runs of digits and separators, and the values that each can have.

use crate::shape::Number;
use crate::source::characters::{digit, is_apostrophe, is_binding_space, is_digit, is_minus};

/// The longest run of digits and separators that is read as a single number.
pub(super) const MAX_NUMERAL_BYTES: usize = 128;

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

/// The values that a numeral can have, taking a point or a comma as its decimal mark.
pub(super) fn readings(numeral: &str) -> Vec<Number> {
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
    let reading = |mark: char| {
        let (whole, fraction) = size.split_once(mark).unwrap_or((size, ""));
        let whole = ungrouped(whole)?;
        let is_fraction = fraction.bytes().all(|byte| byte.is_ascii_digit());
        Number::parse(&format!("{whole}.{fraction}{power}")).filter(|_| is_fraction)
    };
    let marks: &[char] = if size.contains(['.', ',']) {
        &['.', ',']
    } else {
        &['.']
    };
    marks.iter().copied().filter_map(reading).collect()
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
