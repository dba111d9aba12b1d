//! Scale words, such as `million` and `万`, which belong to the number before them.

use super::currency;
use super::numeral::{numeral_len, readings};
use crate::report::Span;
use crate::shape::Number;
use crate::source::characters::{is_digit, is_minus};

/// Words in lower case, and their powers of ten.
const WORDS: [(&str, i32); 7] = [
    (
        "thousand tausend tsd mille mila duizend teur tys ribu тыс тысяч",
        3,
    ),
    ("lakh lakhs lac lacs", 5),
    (
        "million millions millionen mio mill millón millones milione milioni milhão milhões miljoen mln juta млн",
        6,
    ),
    ("crore crores", 7),
    (
        "billion billions milliard milliards milliarde milliarden mrd mia miliardo miliardi bilhão bilhões miljard mld miliar млрд",
        9,
    ),
    (
        "trillion trillions billionen billón billones biljoen трлн",
        12,
    ),
    ("hundred", 2),
];

/// Short forms, which count only in a sum of money.
const SHORT_FORMS: [(&str, i32); 5] = [
    ("k t", 3),
    ("m mn mm mil", 6),
    ("cr", 7),
    ("b bn md mds", 9),
    ("tn trn", 12),
];

/// The characters that Chinese, Japanese and Korean count by. Several in a row multiply.
const CHARACTERS: [(&str, i32); 5] = [
    ("百백", 2),
    ("千천", 3),
    ("万萬만", 4),
    ("億亿억", 8),
    ("兆조", 12),
];

pub(super) struct Scaled {
    pub value: Number,
    pub end: usize,
    /// Whether the word may be a unit instead, so that the bare number is a reading too.
    pub may_be_unit: bool,
}

/// The number at `span` with the scale that follows it.
pub(super) fn scaled(text: &str, span: &Span, number: Number) -> Option<Scaled> {
    let (before, after) = (&text[..span.start], &text[span.end..]);
    if let Some(scaled) = in_characters(text, span.end, number) {
        return Some(scaled);
    }
    if let Some(power) = power_of_range(before, number, after) {
        let value = times_ten_to(number, power)?;
        return Some(Scaled {
            value,
            end: span.end,
            may_be_unit: false,
        });
    }
    let (power, len, may_be_unit) = word_after(before, after)?;
    Some(Scaled {
        value: times_ten_to(number, power)?,
        end: span.end + len,
        may_be_unit,
    })
}

/// Whether a scale word follows the numeral between `before` and `after`.
pub(super) fn follows(before: &str, after: &str) -> bool {
    word_after(before, after).is_some()
}

/// Whether `before` ends in a number with a scale character, as the `1億` of `1億2000万` does.
pub(super) fn ends_larger_part(before: &str) -> bool {
    let rest = before.trim_end_matches(|c| power_of(c).is_some());
    rest.len() < before.len() && rest.ends_with(is_digit)
}

/// The scale that the start of a range such as `$45-50k` takes from its end.
fn power_of_range(before: &str, first: Number, after: &str) -> Option<i32> {
    let rest = after
        .strip_prefix(is_minus)
        .or_else(|| after.strip_prefix(" to "))?;
    let (numeral, rest) = rest.split_at(numeral_len(rest.chars(), 32));
    let (second, _) = *readings(numeral)
        .first()
        .filter(|_| numeral.starts_with(is_digit))?;
    let size = |number: Number| number.to_string().parse::<f64>().ok();
    let (power, ..) = word_after(before, rest)?;
    (size(first) < size(second)).then_some(power)
}

fn times_ten_to(number: Number, power: i32) -> Option<Number> {
    let exponent = number.exponent.checked_add(power)?;
    Some(Number { exponent, ..number })
}

/// The power of a scale word, the length of the text up to its end, and whether it may be a unit.
fn word_after(before: &str, after: &str) -> Option<(i32, usize, bool)> {
    const MAX_WORD_BYTES: usize = 24;
    let from_word = after
        .strip_prefix([' ', '\u{a0}', '\u{202f}', '\n', '-'])
        .unwrap_or(after);
    let near = &from_word[..from_word.floor_char_boundary(MAX_WORD_BYTES)];
    let written = &near[..near.len() - near.trim_start_matches(char::is_alphabetic).len()];
    let rest = &from_word[written.len()..];
    if written.is_empty() || rest.starts_with(is_digit) {
        return None;
    }
    let word = written.to_lowercase();
    let power_in = |words: &[(&str, i32)]| {
        let found = words
            .iter()
            .find(|(all, _)| all.split(' ').any(|known| known == word));
        found.map(|(_, power)| *power)
    };
    let len = after.len() - rest.len();
    if let Some(power) = power_in(&WORDS) {
        let is_abbreviation =
            word.chars().count() <= 4 && rest.starts_with(". ") && !word.starts_with('l');
        // `Mia`, `Mill` and `Mille` are names too.
        let is_name =
            ["Mia", "Mill", "Mille", "Mila", "Lac"].contains(&written) && !is_abbreviation;
        return Some((power, len + usize::from(is_abbreviation), false)).filter(|_| !is_name);
    }
    if word == "mil" && is_iberian(before, rest) {
        return Some((3, len, false));
    }
    let power = power_in(&SHORT_FORMS)?;
    let is_attached = from_word.len() == after.len();
    // The end of a range has the currency of its start.
    let start = before.strip_suffix(is_minus).map_or(before, |rest| {
        rest.trim_end_matches(|c| is_digit(c) || c == '.')
    });
    let has_currency_before = currency::strip_at_end(start).is_some();
    let has_currency_after = currency::strip_at_start(rest)
        .is_some_and(|(_, rest)| !rest.trim_start().starts_with(is_digit));
    match written {
        // A credit on a statement is not a crore, and `T` is a thousand only in `T€`.
        "CR" | "t" => None,
        "T" => Some((power, len, false)).filter(|_| rest.starts_with('€')),
        _ if has_currency_before || has_currency_after => {
            Some((power, len, !is_attached && !has_currency_after))
        }
        "k" | "bn" => Some((power, len, true)).filter(|_| is_attached),
        _ => None,
    }
}

/// Whether the text around a `mil` is Spanish or Portuguese, where that is a thousand and not a million.
fn is_iberian(before: &str, after: &str) -> bool {
    const NEAR_BYTES: usize = 60;
    const COMMON_WORDS: &str =
        "r$ de del por para con com en em el la los las os um uma una y e que reais pesos";
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(NEAR_BYTES))..];
    let after = &after[..after.floor_char_boundary(NEAR_BYTES)];
    let near = format!("{before} {after}").to_lowercase();
    let mut words = near.split(|c: char| !c.is_alphabetic() && c != '$');
    words.any(|word| COMMON_WORDS.split(' ').any(|common| common == word))
}

fn power_of(c: char) -> Option<i32> {
    let found = CHARACTERS.iter().find(|(all, _)| all.contains(c));
    found.map(|(_, power)| *power)
}

/// Reads `500万`, `3千万` or `1億2000万`, whose first numeral is `number` and ends at byte `end`.
fn in_characters(text: &str, mut end: usize, mut number: Number) -> Option<Scaled> {
    const MAX_PARTS: usize = 6;
    let after = &text[end..];
    let gap = after.len() - after.strip_prefix([' ', '\u{3000}']).unwrap_or(after).len();
    // `千克` and `千米` are units, `百分` starts a percentage, and Korean `조` also numbers a law's articles.
    let is_other_word = ["千克", "千米", "千瓦", "千卡", "百分"]
        .iter()
        .any(|word| after[gap..].starts_with(word));
    after[gap..]
        .chars()
        .next()
        .and_then(power_of)
        .filter(|_| !is_other_word)?;
    let may_be_unit = gap > 0
        || after.starts_with('조')
        || after.starts_with("百万")
        || after.starts_with("千円");
    end += gap;
    let mut sum = 0.0;
    for _ in 0..MAX_PARTS {
        let marks = text[end..]
            .chars()
            .take(2)
            .map_while(|c| Some((c, power_of(c)?)));
        let (len, power) = marks.fold((0, 0), |(len, sum), (c, power)| {
            (len + c.len_utf8(), sum + power)
        });
        sum += times_ten_to(number, power)?
            .to_string()
            .parse::<f64>()
            .ok()?;
        end += len;
        let next = &text[end..end + numeral_len(text[end..].chars(), 32)];
        match readings(next)
            .first()
            .filter(|_| len > 0 && next.starts_with(is_digit))
        {
            Some((part, _)) => (number, end) = (*part, end + next.len()),
            None => break,
        }
    }
    Some(Scaled {
        value: Number::parse(&sum.to_string())?,
        end,
        may_be_unit,
    })
}
