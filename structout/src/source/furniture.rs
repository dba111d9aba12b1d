//! The footers and headers of pages, which may stand in the middle of a sentence.

use crate::report::Span;

/// The longest line that can be a footer or a header.
const MAX_LINE_BYTES: usize = 120;

/// How many lines with text on each side of a page break may be a footer or a header.
const MAX_LINES: usize = 2;

const PAGE_WORDS: [&str; 7] = [
    "page", "seite", "página", "pagina", "blatt", "sida", "strona",
];

/// The runs of lines in `span` that are a page's footer and the next one's header, in order.
pub(super) fn spans_in(text: &str, span: Span) -> Vec<Span> {
    let mut lines: Vec<Line<'_>> = Vec::new();
    let (mut at, mut is_apart, mut is_on_new_page) = (span.start, false, false);
    for written in text[span].split_inclusive(['\n', '\u{c}']) {
        if !written.trim().is_empty() {
            lines.push(Line {
                span: at..at + written.trim_end().len(),
                text: written.trim(),
                is_apart: std::mem::take(&mut is_apart),
                is_on_new_page: std::mem::take(&mut is_on_new_page),
            });
        } else {
            is_apart = true;
        }
        is_on_new_page |= written.ends_with('\u{c}');
        at += written.len();
    }
    let mut spans: Vec<Span> = Vec::new();
    for position in 1..lines.len() {
        let is_new = |run: &Span| spans.last().is_none_or(|last| last.end < run.start);
        spans.extend(run_at(&lines, position).filter(is_new));
    }
    spans
}

struct Line<'t> {
    span: Span,
    text: &'t str,
    /// Whether a blank line comes before this one.
    is_apart: bool,
    is_on_new_page: bool,
}

/// The footer and header at line `position`, if it has a page's number or starts a page. Lines other
/// than the number count only if a sentence plainly goes on across them.
fn run_at(lines: &[Line<'_>], position: usize) -> Option<Span> {
    let line = &lines[position];
    let next_page = lines
        .get(position + 1)
        .is_some_and(|next| next.is_on_new_page);
    let is_number = has_page_number(line, line.is_on_new_page || next_page);
    if !is_number && !line.is_on_new_page {
        return None;
    }
    let is_furniture = |line: &Line<'_>| {
        line.text.len() <= MAX_LINE_BYTES && !line.text.starts_with(char::is_lowercase)
    };
    let is_break = |line: &Line<'_>| line.is_apart || line.is_on_new_page;
    let goes_on = |end: &usize| {
        lines
            .get(*end)
            .is_some_and(|next| is_break(next) && next.text.starts_with(char::is_lowercase))
    };
    let after_number = position + usize::from(is_number);
    let mut ends = (after_number..=after_number + MAX_LINES).take_while(|end| *end < lines.len());
    let end = ends
        .find(goes_on)
        .filter(|end| lines[after_number..*end].iter().all(is_furniture));
    let Some(end) = end else {
        return is_number.then(|| line.span.clone());
    };
    let is_footer =
        |start: &usize| lines[*start].is_apart && lines[*start..position].iter().all(is_furniture);
    let start = (position.saturating_sub(MAX_LINES).max(1)..position).rfind(is_footer);
    let start = start
        .filter(|_| !(is_number && line.is_apart))
        .unwrap_or(position);
    (start < end).then(|| lines[start].span.start..lines[end - 1].span.end)
}

/// Whether the line is `- 3 -`, has `Page 3`, or is a bare number that `is_at_page_break`.
fn has_page_number(line: &Line<'_>, is_at_page_break: bool) -> bool {
    if line.text.len() > MAX_LINE_BYTES {
        return false;
    }
    let bare = line.text.trim_matches(['-', '–', '—', ' ', '[', ']']);
    let is_framed =
        bare.len() < line.text.len() && !line.text.ends_with(|c: char| c.is_ascii_digit());
    if !bare.is_empty() && bare.chars().all(|c| c.is_ascii_digit() || " /".contains(c)) {
        return is_framed || is_at_page_break;
    }
    let words: Vec<_> = bare.split_whitespace().collect();
    let names_page = |(position, [word, number]): (usize, &[&str; 2])| {
        let is_label = word.starts_with(char::is_uppercase) || position == 0;
        let is_at_an_end = position == 0 || words.len() - position <= 4;
        is_label
            && is_at_an_end
            && PAGE_WORDS.contains(&&*word.to_lowercase())
            && number.starts_with(|c: char| c.is_ascii_digit())
    };
    let is_alone = line.is_apart || is_at_page_break || words.len() <= 4;
    is_alone && words.array_windows().enumerate().any(names_page)
}
