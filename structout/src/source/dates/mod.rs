//! Finds the complete dates in a text. A date in digits yields each order of day, month and year that is
//! valid, and that the document does not rule out.

mod eras;
mod months;
mod tokens;

pub(super) use months::is_month_name;

use super::characters::{
    CharClass, is_apostrophe, is_dash, is_digit, is_hangul, is_invisible, run_at_end, run_at_start,
};
use super::occurrence::{Certainty, Token};
use crate::report::Span;
use chrono::NaiveDate;
use tokens::{DateToken, MAX_SEPARATOR_BYTES, TokenKind, is_letter, tokens_of};

/// The order of a date's day, month and year.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum DateOrder {
    Dmy,
    Mdy,
    Ymd,
}

/// How forms name each order, in lower case and with a slash for the separator.
const FORMATS: [(&str, DateOrder); 6] = [
    ("dd/mm/y", DateOrder::Dmy),
    ("dd/mm/a", DateOrder::Dmy),
    ("tt/mm/j", DateOrder::Dmy),
    ("jj/mm/a", DateOrder::Dmy),
    ("mm/dd/y", DateOrder::Mdy),
    ("yy/mm/dd", DateOrder::Ymd),
];

/// The two-digit years that may be of the twentieth century, and of the twenty-first.
const SHORT_YEARS: [(std::ops::Range<u32>, u32); 2] = [(30..100, 1900), (0..56, 2000)];

/// The labels after which three short numerals are a code and no date, in lower case.
const CODE_LABELS: &str = "code version ver release build firmware section clause article § no nr ref \
    tel phone fax account id sku part model";

/// One date as it is written, with its valid readings.
struct WrittenDate {
    span: Span,
    /// Each reading, with its order if the date is in digits and does not start with a full year.
    readings: Vec<(NaiveDate, Option<DateOrder>)>,
    /// The order that the date's own marks imply.
    usual_order: Option<DateOrder>,
}

impl WrittenDate {
    /// Whether the date may start with a short year, as it does in Chinese, Japanese and Korean.
    fn may_be_year_first(&self, text: &str) -> bool {
        let mut near = text[..self.span.start].chars().rev().take(40);
        let is_asian = near.any(|c| CharClass::of(c) == CharClass::Unspaced || is_hangul(c));
        is_asian && self.has_order(DateOrder::Ymd)
    }

    fn has_order(&self, order: DateOrder) -> bool {
        self.readings.iter().any(|(_, own)| *own == Some(order))
    }
}

/// Each reading of each date in `text`, as YYYY-MM-DD, given the order that the document uses.
pub(super) fn all_in(text: &str, order: Option<DateOrder>) -> Vec<Token> {
    let mut found = Vec::new();
    for mut date in dates_in(text) {
        let usual_order = date.usual_order.filter(|_| !date.may_be_year_first(text));
        let mut known = [usual_order, order].into_iter().flatten();
        if let Some(order) = known.find(|order| date.has_order(*order)) {
            date.readings.retain(|(_, own)| *own == Some(order));
        } else if date.has_order(DateOrder::Dmy) || date.has_order(DateOrder::Mdy) {
            let may_be_year_first = date.may_be_year_first(text);
            date.readings
                .retain(|(_, own)| may_be_year_first || *own != Some(DateOrder::Ymd));
        }
        let certainty = Certainty::sure_if(
            date.readings
                .iter()
                .all(|(own, _)| *own == date.readings[0].0),
        );
        found.extend(date.readings.iter().map(|(value, _)| Token {
            value: value.to_string(),
            span: date.span.clone(),
            certainty,
        }));
    }
    found
}

/// The spans of the dates in `text`, in order.
pub(super) fn spans_in(text: &str) -> Vec<Span> {
    let mut spans: Vec<_> = dates_in(text).into_iter().map(|date| date.span).collect();
    spans.sort_by_key(|span| span.start);
    spans
}

/// The order that a document names, or that all its dates with only one reading have.
pub(super) fn order_of(text: &str) -> Option<DateOrder> {
    let formats = text
        .to_ascii_lowercase()
        .replace(['.', '-'], "/")
        .replace("yyyy/mm/dd", "");
    let named = FORMATS
        .iter()
        .filter(|(format, _)| formats.contains(format));
    let mut orders: Vec<_> = named.map(|(_, order)| *order).collect();
    if orders.is_empty() {
        let is_telling =
            |date: &WrittenDate| date.usual_order.is_none() && !date.may_be_year_first(text);
        for date in dates_in(text).into_iter().filter(is_telling) {
            let orders_of_date =
                [DateOrder::Dmy, DateOrder::Mdy].map(|order| date.has_order(order));
            orders.extend(match orders_of_date {
                [true, false] => Some(DateOrder::Dmy),
                [false, true] => Some(DateOrder::Mdy),
                _ => None,
            });
        }
    }
    orders
        .first()
        .copied()
        .filter(|first| orders.iter().all(|order| order == first))
}

fn dates_in(text: &str) -> Vec<WrittenDate> {
    let tokens = tokens_of(text);
    let sure = |(date, span)| WrittenDate {
        span,
        readings: Vec::from_iter(valid(date).map(|date| (date, None))),
        usual_order: None,
    };
    let mut found: Vec<_> = eras::spelled_dates_in(text).map(sure).collect();
    for token in &tokens {
        if let TokenKind::Digits {
            value: value @ 19_000_101..21_000_101,
            len: 8,
        } = token.kind
        {
            found.push(sure((
                [value / 10_000, value / 100 % 100, value % 100],
                token.span.clone(),
            )));
        }
    }
    // A token belongs to at most one date. Year-first dates with a month name are tried last, so
    // that `2026 - March 3, 2027` takes 2027 as its year.
    let mut is_taken = vec![false; tokens.len()];
    for may_lead_with_year in [false, true] {
        for (position, three) in tokens.array_windows().enumerate() {
            let leads_with_year = matches!(
                three.each_ref().map(|token| token.kind),
                [TokenKind::Digits { len: 4, .. }, TokenKind::Month(_), _]
            );
            let own = &mut is_taken[position..position + 3];
            if leads_with_year == may_lead_with_year
                && !own.contains(&true)
                && let Some(date) = date_of(text, three)
            {
                own.fill(true);
                found.push(date);
            }
        }
    }
    found.retain(|date| !date.readings.is_empty());
    found
}

fn date_of(text: &str, [first, second, third]: &[DateToken; 3]) -> Option<WrittenDate> {
    let kinds = [first.kind, second.kind, third.kind];
    if kinds.contains(&TokenKind::Word) {
        return None;
    }
    let separators = [between(text, first, second), between(text, second, third)];
    let mut span = first.span.start..third.span.end;
    let is_compact = is_same_mark(separators[0], separators[1]);
    let has_month = kinds.iter().any(|kind| matches!(kind, TokenKind::Month(_)));
    let era = eras::era_at_end(&text[..span.start]);
    let mut usual_order = None;
    let readings = if let ["年", "月"] | ["년", "월"] = separators.map(str::trim) {
        let rest = text[span.end..]
            .trim_start_matches(' ')
            .strip_prefix(['日', '일', '号']);
        span.end = rest.map_or(span.end, |rest| text.len() - rest.len());
        span.start = era.map_or(span.start, |(start, _)| start);
        year_first(kinds, era.map(|(_, offset)| offset))
    } else if is_compact && !has_month {
        // No country writes the month first between points.
        usual_order = Some(DateOrder::Dmy).filter(|_| separators[0].trim() == ".");
        if is_labelled_code(&text[..span.start], kinds) {
            return None;
        }
        in_digits(kinds)
    } else if separators.into_iter().all(is_date_separator) {
        let may_be_short = is_compact || ends_in_short_year(kinds, separators, &text[span.end..]);
        with_name(kinds, may_be_short)
    } else {
        return None;
    };
    let valid = |(date, order)| Some((valid(date)?, order));
    let readings: Vec<_> = readings.into_iter().filter_map(valid).collect();
    let is_date = !readings.is_empty() && is_whole(text, &span, separators[0]);
    is_date.then_some(WrittenDate {
        span,
        readings,
        usual_order,
    })
}

/// A year, a month and a day that may not be valid, and the order in which they were read.
type Reading = ([u32; 3], Option<DateOrder>);

fn between<'t>(text: &'t str, left: &DateToken, right: &DateToken) -> &'t str {
    &text[left.span.end..right.span.start]
}

fn is_same_mark(one: &str, other: &str) -> bool {
    let is_mark = |c| is_dash(c) || matches!(c, '.' | '/' | '／' | '．');
    one == other && one.trim().strip_prefix(is_mark) == Some("")
}

/// Whether numerals with no full year follow a label such as `Sort code:` or `Version`.
fn is_labelled_code(before: &str, kinds: [TokenKind; 3]) -> bool {
    let is_short = |kind: &TokenKind| day_or_month(*kind).is_some();
    let marks = run_at_end(before, |c| matches!(c, ' ' | ':' | '.' | '#'));
    let label = run_at_end(&before[..before.len() - marks.len()], |c| {
        c.is_alphabetic() || c == '§'
    });
    let mut labels = CODE_LABELS.split(' ');
    kinds.iter().all(is_short) && labels.any(|known| known.eq_ignore_ascii_case(label))
}

/// Whether `separator` can appear between the parts of a date that has a month name.
fn is_date_separator(separator: &str) -> bool {
    let is_allowed = |c: char| {
        let is_mark =
            is_dash(c) || is_apostrophe(c) || matches!(c, '.' | ',' | '/' | '°' | '*' | '_');
        is_mark || c.is_whitespace() || is_invisible(c) || is_letter(c)
    };
    separator.len() <= MAX_SEPARATOR_BYTES && separator.chars().all(is_allowed)
}

/// Whether a date such as `28 Feb '26`, `07MAR26` or `4 Feb 26` ends in a year, and not in a count or a time.
fn ends_in_short_year(kinds: [TokenKind; 3], separators: [&str; 2], after: &str) -> bool {
    let is_day_first = matches!(kinds[1], TokenKind::Month(_));
    let mut next = after.chars().skip(1);
    let goes_on = next.next().is_some_and(|c| match after.starts_with(' ') {
        true => c.is_lowercase(),
        false => is_digit(c) && after.starts_with([':', '.', ',']),
    });
    let is_plain = is_day_first && separators[0] == separators[1] && separators[0].len() <= 1;
    separators[1].ends_with(is_apostrophe)
        || (is_plain && !goes_on && !after.starts_with(['%', '-']))
}

fn year_first([year, month, day]: [TokenKind; 3], era_offset: Option<u32>) -> Vec<Reading> {
    let (Some(month), Some(day)) = (day_or_month(month), day_or_month(day)) else {
        return Vec::new();
    };
    let years = match (year, era_offset) {
        (TokenKind::Digits { value, len: ..=3 }, Some(offset)) => vec![offset + value],
        _ => years(year, true),
    };
    let order = Some(DateOrder::Ymd).filter(|_| day_or_month(year).is_some());
    years
        .into_iter()
        .map(|year| ([year, month, day], order))
        .collect()
}

fn in_digits(kinds: [TokenKind; 3]) -> Vec<Reading> {
    let [first, second, third] = kinds;
    let mut readings = year_first(kinds, None);
    // A short year comes first only in a date whose parts all have two digits.
    let is_padded = |kind: &TokenKind| matches!(kind, TokenKind::Digits { len: 2, .. });
    readings.retain(|(_, order)| order.is_none() || kinds.iter().all(is_padded));
    if let (Some(one), Some(other)) = (day_or_month(first), day_or_month(second)) {
        for year in years(third, true) {
            readings.push(([year, other, one], Some(DateOrder::Dmy)));
            readings.push(([year, one, other], Some(DateOrder::Mdy)));
        }
    }
    readings
}

/// The readings of a date with a month name.
fn with_name(kinds: [TokenKind; 3], may_be_short: bool) -> Vec<Reading> {
    let (year, month, day) = match kinds {
        [
            year @ TokenKind::Digits { len: 4, .. },
            TokenKind::Month(month),
            day,
        ]
        | [day, TokenKind::Month(month), year]
        | [TokenKind::Month(month), day, year] => (year, month, day),
        _ => return Vec::new(),
    };
    let Some(day) = day_or_month(day) else {
        return Vec::new();
    };
    let years = years(year, may_be_short).into_iter();
    years.map(|year| ([year, month, day], None)).collect()
}

fn day_or_month(kind: TokenKind) -> Option<u32> {
    match kind {
        TokenKind::Digits { value, len: 1 | 2 } => Some(value),
        _ => None,
    }
}

fn years(kind: TokenKind, may_be_short: bool) -> Vec<u32> {
    match kind {
        TokenKind::Digits { value, len: 4 } => vec![eras::in_common_era(value)],
        TokenKind::Digits { value, len: 2 } if may_be_short => {
            let centuries = SHORT_YEARS
                .iter()
                .filter(|(years, _)| years.contains(&value));
            centuries.map(|(_, century)| century + value).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether the date at `span` stands alone, and is not part of a longer run such as `10.3.5.26` or
/// a name such as `v1.2.26`.
fn is_whole(text: &str, span: &Span, separator: &str) -> bool {
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let is_chained =
        !separator.is_empty() && separator.trim() == separator && !separator.starts_with(is_dash);
    let goes_on = before
        .strip_suffix(separator)
        .is_some_and(|rest| rest.ends_with(is_digit))
        || after
            .strip_prefix(separator)
            .is_some_and(|rest| rest.starts_with(is_digit));
    let counter = after
        .strip_prefix('-')
        .filter(|_| separator == "-")
        .map(|rest| run_at_start(rest, |c| is_digit(c) || c == ':'));
    let has_counter = counter.is_some_and(|digits| {
        (1..=3).contains(&digits.len()) && !after[1 + digits.len()..].starts_with('-')
    });
    let is_in_name = before.ends_with(|c: char| c.is_ascii_alphabetic()) || has_counter;
    !(is_in_name || (is_chained && goes_on))
}

fn valid([year, month, day]: [u32; 3]) -> Option<NaiveDate> {
    NaiveDate::from_ymd_opt(year.try_into().ok()?, month, day)
}
