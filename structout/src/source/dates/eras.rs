//! Years that are counted from another start, and dates in Chinese numerals.

use crate::report::Span;

/// Each era, and the year before its first.
const ERAS: [(&str, u32); 6] = [
    ("令和", 2018),
    ("平成", 1988),
    ("昭和", 1925),
    ("大正", 1911),
    ("民國", 1911),
    ("民国", 1911),
];

/// The Buddhist era of Thai dates, and the years that are taken to be of it.
const BUDDHIST_OFFSET: u32 = 543;
const BUDDHIST_YEARS: std::ops::Range<u32> = 2400..2700;

const NUMERALS: &str = "〇一二三四五六七八九";

/// The era that `before` ends with: the byte at which its name starts, and the year before its first.
pub(super) fn era_at_end(before: &str) -> Option<(usize, u32)> {
    let before = before.trim_end_matches([' ', '\u{3000}']);
    ERAS.iter()
        .find_map(|(name, offset)| Some((before.strip_suffix(name)?.len(), *offset)))
}

/// A year of four digits in the common era.
pub(super) fn in_common_era(year: u32) -> u32 {
    if BUDDHIST_YEARS.contains(&year) {
        year - BUDDHIST_OFFSET
    } else {
        year
    }
}

/// The dates such as `二〇二六年五月十八日` and `令和元年5月1日`, whose year is not in digits.
pub(super) fn spelled_dates_in(text: &str) -> impl Iterator<Item = ([u32; 3], Span)> {
    let is_numeral = |c: char| NUMERALS.contains(c) || "零○十元".contains(c);
    text.match_indices('年').filter_map(move |(at, mark)| {
        let year = text[..at]
            .char_indices()
            .rev()
            .take(4)
            .take_while(|(_, c)| is_numeral(*c));
        let (start, _) = year.last()?;
        let rest = &text[at + mark.len()..];
        let rest = &rest[..rest.floor_char_boundary(32)];
        let (month, rest) = rest.split_once('月')?;
        let (day, _) = rest.split_once('日')?;
        let end = at + month.len() + day.len() + 3 * mark.len();
        let year = value_of(&text[start..at])?;
        let (start, year) = match era_at_end(&text[..start]) {
            Some((start, offset)) => (start, offset + year),
            None => (start, Some(year).filter(|year| *year >= 1000)?),
        };
        Some(([year, value_of(month)?, value_of(day)?], start..end))
    })
}

fn value_of(numeral: &str) -> Option<u32> {
    let digit = |c: char| match c {
        '零' | '○' => Some(0),
        '元' => Some(1),
        _ => crate::source::characters::digit(c)
            .and_then(|digit| digit.to_digit(10))
            .or_else(|| {
                NUMERALS
                    .chars()
                    .position(|own| own == c)
                    .map(|digit| digit as u32)
            }),
    };
    let digits = |text: &str| {
        text.chars().try_fold(0_u32, |value, c| {
            value.checked_mul(10)?.checked_add(digit(c)?)
        })
    };
    match numeral.split_once('十') {
        Some((tens, ones)) => digits(tens)?
            .max(1)
            .checked_mul(10)?
            .checked_add(digits(ones)?),
        None => digits(numeral),
    }
}
