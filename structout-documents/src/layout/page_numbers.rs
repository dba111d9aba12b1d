//! The numbers in a header or a footer that may count the pages.
//!
//! Invoices are numbered one after another too, so a number that rises from page to page is not enough.

use super::rows::Row;

/// How the word before a page's number starts. After any other word, a number is content and is kept.
const PAGE_WORDS: [&str; 11] = [
    "pag", "pág", "seite", "blatt", "side", "sida", "sivu", "str", "стр", "第", "p.",
];

/// The most characters between a page's number and the count of pages, as in `2 of 7`.
const MAX_JOINING_CHARS: usize = 5;

/// The row's text with no white space and with `#` for each such number, and those numbers.
pub(super) fn without_page_numbers(row: &Row) -> (String, Vec<i64>) {
    let (mut pattern, mut numbers) = (String::new(), Vec::new());
    for run in &row.runs {
        let pieces = run
            .as_str()
            .as_bytes()
            .chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit());
        let pieces = Vec::from_iter(pieces.flat_map(str::from_utf8));
        for (index, piece) in pieces.iter().enumerate() {
            match page_number(&pieces[..index], piece, &pieces[index + 1..]) {
                Some(number) => {
                    pattern.push('#');
                    numbers.push(number.into());
                }
                None => pattern.extend(piece.split_whitespace()),
            }
        }
    }
    (pattern, numbers)
}

fn page_number(before: &[&str], piece: &str, after: &[&str]) -> Option<u16> {
    let number: u16 = piece
        .parse()
        .ok()
        .filter(|_| piece.len() <= 3 && !piece.starts_with(['0', '+']))?;
    let word = before
        .last()
        .and_then(|text| text.split_whitespace().next_back())
        .unwrap_or_default();
    let word = word.trim_start_matches(['(', '[']).to_lowercase();
    let is_named = PAGE_WORDS.iter().any(|start| word.starts_with(start));
    let is_set_off = word.is_empty() || ["|", "-", "–", "—", "•", "·"].contains(&&*word);
    let is_open_after = after.first().is_none_or(|text| {
        text.starts_with(' ') || text.starts_with([')', ']', '-']) && after.len() == 1
    });
    let is_counted = matches!(after, [joining, count, ..] if joining.chars().count() <= MAX_JOINING_CHARS
        && (*joining == "/" || joining.starts_with(' '))
        && count.parse::<u16>().is_ok_and(|count| (number..1000).contains(&count)));
    let is_in_code = before
        .last()
        .is_some_and(|text| !text.ends_with([' ', '(', '[']))
        && before.len() > 1;
    (is_named || (!is_in_code && (is_counted || (is_set_off && is_open_after)))).then_some(number)
}
