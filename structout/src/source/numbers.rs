//! The numbers that a text states, in each notation that a token allows.

use super::characters::{
    Class, digit, is_apostrophe, is_binding_space, is_currency, is_dash, is_digit, is_hangul,
    is_line_end, is_minus,
};
use crate::report::Span;
use crate::shape::Number;

/// A longer run of digits and separators is no single number.
const MAX_NUMERAL_BYTES: usize = 128;

/// Letters that a number may follow directly. After others it is part of a name, such as `B12`.
const PREFIXES: [&str; 16] = [
    "x", "ph", "r", "rs", "rm", "rp", "kr", "usd", "eur", "gbp", "chf", "jpy", "cny", "inr", "cad",
    "aud",
];

/// Words for a power of ten, and their short forms, which count only after a sum of money.
const SCALES: [(&str, &[&str], i32); 4] = [
    ("thousand", &["k"], 3),
    ("million", &["m", "mn", "mm"], 6),
    ("billion", &["b", "bn"], 9),
    ("trillion", &["tn"], 12),
];

/// Each reading of each number, with its bytes.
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

/// Where the minus sign is, if the number or sum of money at `start` has one.
pub(super) fn sign_before(text: &str, start: usize) -> Option<usize> {
    let (before, from) = text.split_at(start);
    let digits = from.strip_prefix(is_currency).unwrap_or(from);
    if !digits
        .strip_prefix('.')
        .unwrap_or(digits)
        .starts_with(is_digit)
    {
        return None;
    }
    let before = before.strip_suffix(is_currency).unwrap_or(before);
    let before = before.strip_suffix(is_minus)?;
    (!ends_term(before)).then_some(before.len())
}

/// Whether a dash after the text joins it to what follows, as in `10-20`, `A-7` and `1日-3日`.
fn ends_term(text: &str) -> bool {
    let is_unit = |c| Class::of(c) == Class::Unspaced || is_currency(c);
    let mut backwards = text.chars().rev().take(4).peekable();
    let is_joined =
        |c: &char| Class::of(*c).is_in_word() || is_dash(*c) || matches!(c, ')' | '%' | '°');
    backwards.peek().is_some_and(is_joined)
        || backwards.find(|c| !is_unit(*c)).is_some_and(is_digit)
}

/// Whether the punctuation `mark` is part of a number, and not between two.
pub(super) fn is_in_number(before: &str, mark: &str, after: &str) -> bool {
    if !after.starts_with(is_digit) || !mark.starts_with(|c| separator(c).is_some()) {
        return false;
    }
    if !before.ends_with(is_digit) {
        return mark == "." && may_precede_point(before);
    }
    if mark.starts_with(|c| separator(c) == Some('.')) {
        return true;
    }
    let start = before.len() - numeral_len(before.chars().rev(), MAX_NUMERAL_BYTES);
    let end = numeral_len(after.chars(), MAX_NUMERAL_BYTES);
    let numeral = [&before[start..], mark, &after[..end]].concat();
    !readings(&numeral).is_empty() && !is_among_cells(&before[..start], &after[end..])
}

struct Scan<'t> {
    text: &'t str,
    found: Vec<(String, Span)>,
}

impl Scan<'_> {
    /// Reads the run of digits and separators that starts there, and gives its end.
    fn read_from(&mut self, start: usize) -> usize {
        let text = self.text;
        let end = start + numeral_len(text[start..].chars(), usize::MAX);
        if let Some((grouped_end, is_certain)) = spaced_groups(text, start..end) {
            self.read(start..grouped_end);
            if is_certain {
                return grouped_end;
            }
        }
        let power_len = power_len(&text[end..]);
        let is_in_row =
            text[start..end].contains(',') && is_among_cells(&text[..start], &text[end..]);
        // In a row, `12,450` may still be one number, but `15,45` is no fraction.
        let may_be_whole = !is_in_row
            || text[start..end]
                .split('.')
                .next()
                .and_then(ungrouped)
                .is_some();
        let is_one_number = may_be_whole && self.read(start..end + power_len);
        if !is_one_number || is_in_row {
            let parts_cells = |c| separator(c).is_some_and(|mark| mark != '.');
            let mut at = start;
            for written in text[start..end].split_inclusive(parts_cells) {
                self.read(at..at + written.trim_end_matches(parts_cells).len());
                at += written.len();
            }
        }
        end + power_len
    }

    /// Adds the readings of one numeral, and says whether it has the form of a number.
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
            // Accounts write a loss in parentheses.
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

/// The separator in ASCII. One that can only group is an apostrophe.
fn separator(c: char) -> Option<char> {
    match c {
        '.' | '．' | '٫' => Some('.'),
        ',' => Some(','),
        _ if is_apostrophe(c) || is_binding_space(c) || matches!(c, '，' | '٬') => Some('\''),
        _ => None,
    }
}

/// How far digits go on, with single separators between them.
fn numeral_len(chars: impl Iterator<Item = char>, most: usize) -> usize {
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
fn power_len(after: &str) -> usize {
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

/// The values that a numeral has with a point or a comma as its decimal mark.
fn readings(numeral: &str) -> Vec<Number> {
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

/// The digits of a whole number that has no groups, or groups of thousands, or those of India.
fn ungrouped(whole: &str) -> Option<String> {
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

/// The end of a number such as `4 500` whose first group is at `first`, and whether it is surely one
/// number and not two columns.
fn spaced_groups(text: &str, first: Span) -> Option<(usize, bool)> {
    let before = &text[..first.start];
    let before_mark = before.strip_suffix(|c| is_dash(c) || matches!(c, '/' | ':'));
    let is_attached = before.ends_with(|c: char| c.is_ascii_alphabetic())
        || before_mark.is_some_and(|rest| rest.ends_with(is_digit));
    let follows_group = before
        .strip_suffix(' ')
        .is_some_and(|rest| rest.ends_with(is_digit));
    if is_attached || first.len() > 3 || (first.len() == 3 && follows_group) {
        return None;
    }
    let mut end = first.end;
    let mut is_certain = false;
    while let Some(rest) = text[end..].strip_prefix(' ')
        && end - first.start < MAX_NUMERAL_BYTES
    {
        let group = &rest[..numeral_len(rest.chars(), MAX_NUMERAL_BYTES)];
        let (digits, fraction) = group.split_once(['.', ',']).unwrap_or((group, ""));
        // `250,000` has groups of its own.
        if digits.len() != 3 || fraction.len() >= 3 {
            break;
        }
        is_certain |= group.starts_with('0') || group.contains(',');
        end += 1 + group.len();
    }
    let after_currency = text[end..]
        .trim_start_matches([' ', '\u{a0}'])
        .strip_prefix(is_currency);
    is_certain |=
        after_currency.is_some_and(|rest| !rest.trim_start_matches(' ').starts_with(is_digit));
    let is_number = end > first.end && !readings(&text[first.start..end]).is_empty();
    is_number.then_some((end, is_certain))
}

/// Whether the numeral is in a row of CSV, outside quotes: its line has a comma that no space follows,
/// and that is in no number.
fn is_among_cells(before: &str, after: &str) -> bool {
    const REACH: usize = 256;
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(REACH))..];
    let before = before.rsplit(is_line_end).next().unwrap_or_default();
    let after = &after[..after.floor_char_boundary(REACH)];
    let after = after.split(is_line_end).next().unwrap_or_default();
    // The numeral's own ends are digits.
    let line = [before, "0", after].concat();
    let parts_cells = |(at, _): (usize, &str)| {
        let (left, right) = (&line[..at], &line[at + 1..]);
        let is_bare = right.starts_with(|c: char| c.is_alphanumeric() || c == ',');
        is_bare && !(left.ends_with(is_digit) && right.starts_with(is_digit))
    };
    let follows_date = before.strip_suffix(['-', '/']).is_some_and(|rest| {
        rest.matches(['-', '/']).count() == 1 && rest.starts_with(is_digit) && !rest.contains(' ')
    });
    let is_quoted = before.matches('"').count() % 2 == 1;
    !is_quoted && (follows_date || line.match_indices(',').any(parts_cells))
}

/// `.5` is a half, and `No.5` and `...5` are five.
fn may_precede_point(before: &str) -> bool {
    !before.ends_with(|c: char| c.is_alphanumeric() || matches!(c, '.' | ')'))
}

/// Whether the numeral is a token of its own, perhaps with a unit or a currency's code.
fn stands_alone(before: &str, after: &str) -> bool {
    let is_letter = |c| Class::of(c) == Class::Letter && !is_hangul(c);
    let prefix = &before[before.trim_end_matches(is_letter).len()..];
    let is_free = prefix.is_empty()
        || PREFIXES
            .iter()
            .any(|known| known.eq_ignore_ascii_case(prefix));
    // `10²` and `1½` are other numbers.
    is_free && !after.starts_with(|c| Class::of(c) == Class::Digit)
}

/// The power of ten that follows a numeral in words, and the length of those.
fn scale(before: &str, after: &str) -> Option<(i32, usize)> {
    let from_word = after.strip_prefix([' ', '\u{a0}', '\n']).unwrap_or(after);
    let rest = from_word.trim_start_matches(char::is_alphabetic);
    let word = &from_word[..from_word.len() - rest.len()];
    let is_word = |known: &str| known.eq_ignore_ascii_case(word);
    let is_money = before.ends_with(is_currency);
    let (_, _, power) = SCALES.iter().find(|(name, short, _)| {
        is_word(name) || (is_money && short.iter().copied().any(is_word))
    })?;
    Some((*power, after.len() - rest.len()))
}
