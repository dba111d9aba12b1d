//! What kind of line a line is, by its layout alone.

use super::lines::starts_with_tag;
use crate::shape::hash_text;

pub(super) fn heading_level(line: &str) -> Option<usize> {
    let title = line.trim_start_matches('#');
    let hashes = line.len() - title.len();
    if (1..=6).contains(&hashes) && title.starts_with(' ') {
        return Some(hashes);
    }
    match line.as_bytes() {
        [.., b'<', b'/', b'h' | b'H', level @ b'1'..=b'6', b'>'] => Some(usize::from(level - b'0')),
        _ => None,
    }
}

pub(super) fn is_rule(line: &str) -> bool {
    let has_run = line.contains("---") || line.contains("===");
    has_run && line.chars().all(|c| "-=|+: ".contains(c))
}

/// How many column separators the line has, if it is a row of a table.
pub(super) fn separators_of_row(line: &str) -> Option<usize> {
    let is_cell = |(at, _): &(usize, &str)| {
        starts_with_tag(&line[*at..], "td") || starts_with_tag(&line[*at..], "th")
    };
    // In prose a space follows a comma or a semicolon, and in a number a digit precedes one.
    let is_bare = |(at, _): &(usize, &str)| {
        let next = line[at + 1..].chars().next();
        next.is_some_and(|next| next != ' ')
    };
    let counts = [
        line.match_indices('<').filter(is_cell).count(),
        line.trim_start().matches(['|', '\t']).count(),
        line.match_indices(';').filter(is_bare).count(),
        unquoted_commas(line),
    ];
    counts.into_iter().find(|count| *count > 0)
}

/// The commas outside double quotes, if the line may be a row of CSV: no space follows any of them,
/// and not all are inside numbers.
fn unquoted_commas(line: &str) -> usize {
    let mut count = 0;
    let mut are_all_in_numbers = true;
    for unquoted in line.split('"').step_by(2) {
        for (at, _) in unquoted.match_indices(',') {
            let (before, after) = (&unquoted[..at], &unquoted[at + 1..]);
            if after.starts_with(' ') {
                return 0;
            }
            count += 1;
            are_all_in_numbers &=
                before.ends_with(char::is_numeric) && after.starts_with(char::is_numeric);
        }
    }
    if are_all_in_numbers && line.contains(' ') {
        0
    } else {
        count
    }
}

/// The words before the colon of a line such as `Patient: Ida`. A label with a digit in it names a record.
pub(super) fn label_of(line: &str) -> Option<&str> {
    const MAX_WORDS: usize = 3;
    let (label, _) = line.trim_start().split_once([':', '：'])?;
    let is_short = label.split_whitespace().nth(MAX_WORDS).is_none();
    (is_short && !label.contains(char::is_numeric)).then_some(label)
}

pub(super) fn is_prose(line: &str) -> bool {
    let has_columns = line.trim_start().contains("  ");
    let is_sentence = line.ends_with(['.', ',', ';', '!', '?', '。']);
    !has_columns && (is_sentence || line.starts_with(char::is_lowercase))
}

/// A hash of the line's indentation, its case, and its first few runs of words, numbers and marks.
pub(super) fn shape_of(line: &str) -> u64 {
    const MAX_RUNS: usize = 6;
    if is_prose(line) && !line.contains(char::is_numeric) {
        return hash_text("prose");
    }
    let words = line.trim_start();
    let class_of = |token: &str| match token.chars().next() {
        Some(first) if first.is_alphabetic() => 'a',
        Some(first) if first.is_numeric() => '0',
        first => first.unwrap_or(' '),
    };
    let tokens = words.split([' ', '\t', '|', ',', ';']);
    let mut runs: Vec<_> = tokens
        .filter(|token| !token.is_empty())
        .map(class_of)
        .collect();
    runs.dedup();
    runs.truncate(MAX_RUNS);
    let indent = line.len() - words.len();
    let is_in_capitals = !line.contains(char::is_lowercase);
    hash_text(&format!(
        "{indent}{is_in_capitals}{}",
        String::from_iter(runs)
    ))
}
