//! Finds the complete dates in a text. An ambiguous date yields every valid order of day, month and year.

use super::characters::{digit, is_dash, is_digit, is_invisible};
use crate::report::Span;
use chrono::NaiveDate;
use unicode_normalization::UnicodeNormalization;

/// Month names in English, German, French, Spanish, Italian, Portuguese and Dutch, without accents.
/// A prefix of three or more letters also matches.
const MONTHS: [&str; 12] = [
    "january januar janner janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz maerz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
];

/// Words that may appear between the parts of a date, as in `3rd day of March` and `3 de marzo de 2026`.
const FILLERS: [&str; 11] = [
    "st", "nd", "rd", "th", "er", "o", "day", "of", "the", "de", "del",
];

const MAX_SEPARATOR_BYTES: usize = 32;

struct DateToken {
    span: Span,
    kind: TokenKind,
}

#[derive(Clone, Copy, PartialEq)]
enum TokenKind {
    Digits {
        value: u32,
        len: usize,
    },
    Month(u32),
    /// Any other word. A date cannot span one.
    Word,
}

/// Each reading of each date in `text`, as YYYY-MM-DD, with its span.
pub(super) fn all_in(text: &str) -> Vec<(String, Span)> {
    let tokens = tokens_of(text);
    let mut found = Vec::new();
    for token in &tokens {
        if let TokenKind::Digits { value, len: 8 } = token.kind {
            let date = [value / 10_000, value / 100 % 100, value % 100];
            found.extend(iso_date(date).map(|date| (date, token.span.clone())));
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
            if leads_with_year == may_lead_with_year && !own.contains(&true) {
                let dates = dates_of(text, three);
                own.fill(!dates.is_empty());
                found.extend(dates);
            }
        }
    }
    found
}

fn dates_of(text: &str, [first, second, third]: &[DateToken; 3]) -> Vec<(String, Span)> {
    let separators = [between(text, first, second), between(text, second, third)];
    let kinds = [first.kind, second.kind, third.kind];
    let mut span = first.span.start..third.span.end;
    let is_compact = is_same_mark(separators[0], separators[1]);
    let dates = if let ["年", "月"] | ["년", "월"] = separators.map(str::trim) {
        let rest = text[span.end..].trim_start_matches(['日', '일']);
        span.end = text.len() - rest.len();
        in_digits(kinds)
    } else if is_compact && !has_month(kinds) {
        in_digits(kinds)
    } else if separators.into_iter().all(is_date_separator) {
        with_name(kinds, is_compact)
    } else {
        Vec::new()
    };
    let dates = dates
        .into_iter()
        .filter(|_| is_whole(text, &span, separators[0]));
    dates
        .filter_map(iso_date)
        .map(|date| (date, span.clone()))
        .collect()
}

fn tokens_of(text: &str) -> Vec<DateToken> {
    let is_letter =
        |c: char| (c.is_alphabetic() && c < '\u{2000}') || matches!(c, '\u{300}'..='\u{36f}');
    let mut tokens = Vec::new();
    let mut at = 0;
    while let Some(offset) = text[at..].find(|c| is_digit(c) || is_letter(c)) {
        let start = at + offset;
        let is_number = text[start..].starts_with(is_digit);
        let goes_on = if is_number { is_digit } else { is_letter };
        at = text.len() - text[start..].trim_start_matches(goes_on).len();
        let written = &text[start..at];
        let kind = if is_number {
            Some(digits(written))
        } else if is_near_digit(text, start..at) {
            word(written)
        } else {
            Some(TokenKind::Word)
        };
        let last = tokens.last().map(|token: &DateToken| token.kind);
        if let Some(kind) =
            kind.filter(|kind| *kind != TokenKind::Word || last != Some(TokenKind::Word))
        {
            tokens.push(DateToken {
                span: start..at,
                kind,
            });
        }
    }
    tokens
}

/// Whether the word at `span` is short and near a digit. Most words are not, and skip the month lookup.
fn is_near_digit(text: &str, span: Span) -> bool {
    let from = text.floor_char_boundary(span.start.saturating_sub(MAX_SEPARATOR_BYTES));
    let to = text.ceil_char_boundary(span.end + MAX_SEPARATOR_BYTES);
    span.len() <= 12 && text[from..to].contains(is_digit)
}

fn digits(written: &str) -> TokenKind {
    let ascii: String = written.chars().filter_map(digit).collect();
    let len = ascii.len();
    ascii
        .parse()
        .map_or(TokenKind::Word, |value| TokenKind::Digits { value, len })
}

/// Classifies a word as a month or another word. `None` for one of the `FILLERS`.
fn word(written: &str) -> Option<TokenKind> {
    let letters = written.nfkd().filter(|c| c.is_alphabetic());
    let word: String = letters.flat_map(char::to_lowercase).collect();
    if FILLERS.contains(&&*word) {
        return None;
    }
    let is_named = |names: &&str| {
        let starts = names.match_indices(&word).map(|(at, _)| at);
        starts
            .into_iter()
            .any(|at| at == 0 || names[..at].ends_with(' '))
    };
    let mut months = (1..)
        .zip(MONTHS)
        .filter(|(_, names)| word.len() >= 3 && is_named(names));
    Some(match (months.next(), months.next()) {
        (Some((month, _)), None) => TokenKind::Month(month),
        _ => TokenKind::Word,
    })
}

fn between<'t>(text: &'t str, left: &DateToken, right: &DateToken) -> &'t str {
    &text[left.span.end..right.span.start]
}

fn has_month(kinds: [TokenKind; 3]) -> bool {
    kinds.iter().any(|kind| matches!(kind, TokenKind::Month(_)))
}

fn is_same_mark(one: &str, other: &str) -> bool {
    let is_mark = |c| is_dash(c) || matches!(c, '.' | '/' | '／' | '．');
    one == other && one.trim().strip_prefix(is_mark) == Some("")
}

/// Whether `separator` can appear between the parts of a date that has a month name.
fn is_date_separator(separator: &str) -> bool {
    let is_allowed = |c: char| {
        let is_mark = is_dash(c) || matches!(c, '.' | ',' | '/' | '°' | '*' | '_');
        is_mark || c.is_whitespace() || is_invisible(c) || (c.is_alphabetic() && c < '\u{2000}')
    };
    separator.len() <= MAX_SEPARATOR_BYTES && separator.chars().all(is_allowed)
}

/// The readings of an all-digit date, each as year, month and day.
fn in_digits(kinds: [TokenKind; 3]) -> Vec<[u32; 3]> {
    let [first, second, third] = kinds;
    let mut dates = Vec::new();
    if let (Some(month), Some(day)) = (day_or_month(second), day_or_month(third)) {
        dates.extend(years(first, false).map(|year| [year, month, day]));
    }
    if let (Some(one), Some(other)) = (day_or_month(first), day_or_month(second)) {
        dates.extend(years(third, true).flat_map(|year| [[year, other, one], [year, one, other]]));
    }
    dates
}

/// The readings of a date with a month name. A two-digit year counts only in the form `03-Mar-26`.
fn with_name(kinds: [TokenKind; 3], is_compact: bool) -> Vec<[u32; 3]> {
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
    years(year, is_compact)
        .map(|year| [year, month, day])
        .collect()
}

fn day_or_month(kind: TokenKind) -> Option<u32> {
    match kind {
        TokenKind::Digits { value, len: 1 | 2 } => Some(value),
        _ => None,
    }
}

fn years(kind: TokenKind, may_be_short: bool) -> impl Iterator<Item = u32> {
    let years = match kind {
        TokenKind::Digits { value, len: 4 } => [Some(value), None],
        TokenKind::Digits { value, len: 2 } if may_be_short => {
            [Some(1900 + value), Some(2000 + value)]
        }
        _ => [None, None],
    };
    years.into_iter().flatten()
}

/// Whether the date at `span` stands alone, and is not part of a longer run such as `10.3.5.26` or
/// a name such as `v1.2.26`.
fn is_whole(text: &str, span: &Span, separator: &str) -> bool {
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let is_chained = separator.trim() == separator && !separator.starts_with(is_dash);
    let goes_on = before
        .strip_suffix(separator)
        .is_some_and(|rest| rest.ends_with(is_digit))
        || after
            .strip_prefix(separator)
            .is_some_and(|rest| rest.starts_with(is_digit));
    let is_in_name = before.ends_with(|c: char| c.is_ascii_alphabetic());
    !(is_in_name || (is_chained && goes_on))
}

fn iso_date([year, month, day]: [u32; 3]) -> Option<String> {
    NaiveDate::from_ymd_opt(year as i32, month, day).map(|date| date.to_string())
}
