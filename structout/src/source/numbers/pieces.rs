//! Whether a numeral is a number of its own, or a piece of a date, a time, a code or a fraction.

use super::numeral::ungrouped;
use super::{currency, scale};
use crate::report::Span;
use crate::source::characters::{
    CharClass, digit, is_digit, is_hangul, is_hyphen, is_minus, run_at_end, run_at_start,
};
use crate::source::dates::is_month_name;
use crate::source::occurrence::Certainty;

/// Letters other than a currency's that may directly precede a number. After any others, digits are part
/// of a name such as `B12`.
const PREFIXES: [&str; 2] = ["x", "ph"];

/// How surely the numeral at `span` is a number. `None` if it is a piece of something else.
pub(super) fn certainty(text: &str, span: &Span) -> Option<Certainty> {
    let (before, numeral, after) = (&text[..span.start], &text[span.clone()], &text[span.end..]);
    let is_piece = !stands_alone(before, after)
        || is_in_time(before, numeral, after)
        || is_day_of_month(before, numeral, after)
        || is_in_grouped_code(before, numeral, after)
        || scale::ends_larger_part(before);
    if is_piece {
        return None;
    }
    // A capital after the digits may be a unit, as in `5L`, or part of a name, as in `4B`.
    let mut certainty = Certainty::sure_if(!after.starts_with(char::is_uppercase));
    if let Some(mark) = before.chars().next_back().filter(|mark| is_joiner(*mark)) {
        let left = &before[..before.len() - mark.len_utf8()];
        certainty = certainty.max(across(left, mark, &text[span.start..])?);
    }
    if let Some(mark) = after.chars().next().filter(|mark| is_joiner(*mark)) {
        let right = &after[mark.len_utf8()..];
        certainty = certainty.max(across(&text[..span.end], mark, right)?);
    }
    Some(certainty)
}

fn is_joiner(c: char) -> bool {
    is_minus(c) || matches!(c, '/' | '_' | '^' | '@')
}

fn is_letter(c: char) -> bool {
    CharClass::of(c) == CharClass::Letter && !is_hangul(c)
}

fn word_at_start(text: &str) -> &str {
    run_at_start(text, is_letter)
}

fn value_of(digits: &str) -> u64 {
    String::from_iter(digits.chars().filter_map(digit))
        .parse()
        .unwrap_or(u64::MAX)
}

/// Whether the numeral is a token of its own, apart from a unit or a currency code.
fn stands_alone(before: &str, after: &str) -> bool {
    let prefix = run_at_end(before, is_letter);
    let is_known = |known: &&str| known.eq_ignore_ascii_case(prefix);
    let is_free = prefix.is_empty() || PREFIXES.iter().any(is_known) || currency::is_code(prefix);
    let suffix = word_at_start(after);
    let is_unit = ["x", "X", "m", "cm", "mm", "km"].contains(&suffix);
    let is_in_code = !suffix.is_empty() && !is_unit && after[suffix.len()..].starts_with(is_digit);
    // The `10` of `10²` and the `1` of `1½` are only parts of other numbers.
    is_free && !is_in_code && !after.starts_with(|c| CharClass::of(c) == CharClass::Digit)
}

fn is_in_time(before: &str, numeral: &str, after: &str) -> bool {
    const COLONS: [char; 2] = [':', '：'];
    let count = |digits: &str| digits.chars().count();
    let is_hour = |digits: &str| (1..=2).contains(&count(digits));
    let hour_before = before
        .strip_suffix(COLONS)
        .map(|rest| run_at_end(rest, is_digit));
    let is_minute = hour_before.is_some_and(is_hour) && count(run_at_start(numeral, is_digit)) == 2;
    let minute_after = after
        .strip_prefix(COLONS)
        .map(|rest| run_at_start(rest, is_digit));
    let has_minute = is_hour(numeral) && minute_after.is_some_and(|minute| count(minute) == 2);
    let word = after.strip_prefix(' ').unwrap_or(after);
    let word = run_at_start(word, |c| is_letter(c) || c == '.').trim_end_matches('.');
    let is_clock = ["AM", "PM", "a.m", "p.m", "pm", "Uhr"].contains(&word)
        || (word == "am" && !after.starts_with(' '));
    is_minute || has_minute || (is_clock && value_of(run_at_start(numeral, is_digit)) <= 24)
}

/// Whether the numeral is in a date with no year, such as `04 Feb` or `3月18日`.
fn is_day_of_month(before: &str, numeral: &str, after: &str) -> bool {
    if numeral.chars().count() > 2 || !(1..=31).contains(&value_of(numeral)) {
        return false;
    }
    let mut endings = [".", "st", "nd", "rd", "th"].iter();
    let ordinal = endings
        .find_map(|ending| after.strip_prefix(ending))
        .unwrap_or(after);
    let next = ordinal.strip_prefix([' ', '-']).map(word_at_start);
    let last = before
        .strip_suffix(' ')
        .map(|rest| rest.strip_suffix('.').unwrap_or(rest));
    // In `04 Feb 12 pens`, the month has its day already.
    let last = last.map(|rest| (rest, run_at_end(rest, is_letter)));
    let is_after_month = last.is_some_and(|(rest, word)| {
        is_month_name(word)
            && !rest[..rest.len() - word.len()]
                .trim_end_matches([' ', '-', '.'])
                .ends_with(is_digit)
    });
    let has_day = after
        .strip_prefix(['月', '월'])
        .is_some_and(|rest| rest.trim_start().starts_with(is_digit));
    let has_month = after.starts_with(['日', '일']) && before.trim_end().ends_with(['月', '월']);
    next.is_some_and(is_month_name) || is_after_month || has_day || has_month
}

/// Whether the numeral is a group of a telephone, card or account number that is written with spaces.
fn is_in_grouped_code(before: &str, numeral: &str, after: &str) -> bool {
    const MIN_DIGITS: usize = 9;
    let is_part = |c: char| c.is_ascii_digit() || " ()-".contains(c);
    let left = run_at_end(before, is_part)
        .rsplit("  ")
        .next()
        .unwrap_or_default();
    let right = run_at_start(after, is_part)
        .split("  ")
        .next()
        .unwrap_or_default();
    if !numeral.bytes().all(|byte| byte.is_ascii_digit())
        || !(left.contains(is_digit) || right.contains(is_digit))
    {
        return false;
    }
    let all = [left, numeral, right].concat();
    let groups: Vec<_> = all
        .split(|c: char| !c.is_ascii_digit())
        .filter(|group| !group.is_empty())
        .collect();
    let opener = &before[..before.len() - left.len()];
    let lengths: Vec<_> = groups.iter().map(|group| group.len()).collect();
    let is_international = opener.ends_with('+') && left.trim_start() == left;
    let is_national = groups[0].starts_with('0') && groups[0].len() > 2;
    let has_area_code = lengths == [3, 3, 4] && all.contains(['(', '-']);
    let is_account = run_at_end(opener, is_letter).len() == 2
        && left.trim_start() == left
        && lengths.starts_with(&[2, 4, 4]);
    let is_card = lengths == [4; 4] && !groups.iter().all(|group| group.starts_with("20"));
    let is_long = lengths.iter().sum::<usize>() >= MIN_DIGITS;
    is_long && (is_international || is_national || has_area_code || is_account || is_card)
}

/// What a `mark` between `left` and `right` makes of the numeral on either side of it.
fn across(left: &str, mark: char, right: &str) -> Option<Certainty> {
    let is_word = |c| is_letter(c) || is_digit(c);
    if !left.ends_with(is_word) || !right.starts_with(is_word) {
        return Some(Certainty::Sure);
    }
    let is_apart = match mark {
        '/' => is_ratio(left, right),
        '@' => right.starts_with(is_digit),
        _ if is_minus(mark) => is_range_dash(left, mark, right) || is_signed_sum(left, right),
        _ => false,
    };
    let is_between_numbers = left.ends_with(is_digit) && right.starts_with(is_digit);
    is_apart.then_some(Certainty::sure_if(!is_between_numbers))
}

/// Whether `left` ends in a currency's code, so that the dash of `EUR-50` is a sign.
fn is_signed_sum(left: &str, right: &str) -> bool {
    let word = run_at_end(left, is_letter);
    word.len() == 3 && currency::is_code(word) && right.starts_with(is_digit)
}

/// Whether a slash parts two quantities, as in `128/82`, `8/10` and `5 mg/5 mL`, and is in no date or code.
pub(in crate::source) fn is_ratio(left: &str, right: &str) -> bool {
    let is_numeral = |c| is_digit(c) || c == '.';
    let (first, second) = (
        run_at_end(left, is_numeral),
        run_at_start(right, is_numeral).trim_end_matches('.'),
    );
    let token = run_at_end(left, |c| !c.is_whitespace());
    let goes_on = right[second.len()..]
        .strip_prefix('/')
        .is_some_and(|rest| rest.starts_with(is_digit));
    if token.contains('/') || (goes_on && !second.is_empty()) {
        return second.is_empty() && !token.contains("//");
    }
    if first.is_empty() {
        return run_at_end(left, is_letter).contains(char::is_lowercase);
    }
    if second.is_empty() {
        return true;
    }
    let is_padded =
        |digits: &str| digits.starts_with('0') && !digits.starts_with("0.") && digits.len() > 1;
    let (one, other) = (value_of(first), value_of(second));
    let is_score = one <= other && matches!(other, 5 | 10 | 20 | 100);
    let is_year = |value| (1900..2100).contains(&value);
    let may_be_date =
        (one.min(other) <= 12 && one.max(other) <= 31) || is_year(one) || is_year(other);
    let has_point = first.contains('.') || second.contains('.');
    !is_padded(first) && !is_padded(second) && (is_score || has_point || !may_be_date)
}

/// Whether the dash between two words or numerals leaves each whole, as in `10-15`, `5mg-10mg` and
/// `67-year-old`. That of `COVID-19`, `250-A` and `555-0142` joins the parts of a code.
pub(in crate::source) fn is_range_dash(left: &str, dash: char, right: &str) -> bool {
    let is_part = |c| is_letter(c) || is_digit(c) || matches!(c, '.' | ',' | ':' | '/');
    let (first, second) = (run_at_end(left, is_part), run_at_start(right, is_part));
    // After a label or a cell of text, the token starts anew.
    let first = match first.starts_with(is_letter) {
        true => first.rsplit([',', ':']).next().unwrap_or(first),
        false => first,
    };
    let earlier = left[..left.len() - first.len()].strip_suffix(is_minus);
    let has_part_before =
        earlier.is_some_and(|rest| rest.ends_with(|c| is_letter(c) || is_digit(c)));
    let later = right[second.len()..].strip_prefix(is_minus);
    let has_numeral_after = later.is_some_and(|rest| rest.starts_with(is_digit));
    if has_part_before {
        return false;
    }
    if !right.starts_with(is_digit) {
        let word = word_at_start(right);
        let is_word = word.chars().count() > 2 || word.starts_with(char::is_lowercase);
        return first.starts_with(is_digit) && is_word && !has_numeral_after;
    }
    if !first.starts_with(is_digit) {
        // A unit after a space, as in `5 mg-10 mg`.
        let is_unit = first.starts_with(char::is_lowercase) && first.chars().count() <= 3;
        let follows_number = left[..left.len() - first.len()]
            .trim_end_matches(' ')
            .ends_with(is_digit);
        return (is_unit && follows_number) || !is_hyphen(dash);
    }
    let second = second.trim_end_matches(['.', ',', ':', '/']);
    let digits = run_at_start(second, is_digit);
    let is_plain =
        first.chars().all(is_digit) && !second[digits.len()..].starts_with(['.', ':', '/']);
    if has_numeral_after || has_check_digits(first, second) {
        return false;
    }
    if !is_plain {
        return true;
    }
    let is_padded = |digits: &str| digits.len() > 1 && digits.starts_with('0');
    let is_telephone = (first.len(), second.len()) == (3, 4) && !second.ends_with('0');
    let is_score = first.len() == 1 && digits.len() == 1;
    let rises = value_of(first) < value_of(second.split(is_letter).next().unwrap_or_default());
    !is_padded(first)
        && !is_padded(digits)
        && !is_telephone
        && (rises || is_score || second.ends_with(char::is_lowercase))
}

/// Whether a grouped numeral is followed by a few digits that cannot end a range, as in `318.274.560-91`.
fn has_check_digits(first: &str, second: &str) -> bool {
    let has_groups = first.matches(['.', ',']).count() > 1 && ungrouped(first).is_some();
    has_groups && second.len() <= 2
}
