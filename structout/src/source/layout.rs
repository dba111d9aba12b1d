//! The lines that a reader would remember at each place of a document: the headings above it, the
//! header of its table, and the latest line of each kind that stands out.

use super::lines::{first_line_len, starts_with_tag};
use crate::report::Span;
use crate::shape::hash_text;

/// The distance between two saved states, which bounds the work of a look-up.
const CHECKPOINT_BYTES: usize = 4096;

/// The longest line that can be a heading in plain text, and the longest of any that is remembered.
const MAX_PLAIN_HEADING_CHARS: usize = 100;
const MAX_REMEMBERED_BYTES: usize = 2000;

/// How many kinds of labelled line, and of other lines, are remembered.
const MAX_KINDS: usize = 5;

/// A reader's memory at intervals through a document.
pub(super) struct Layout(Vec<Memory>);

#[derive(Clone, Default)]
struct Memory {
    /// The start of the next line.
    at: usize,
    /// The Markdown or HTML headings above, with their levels, outermost first.
    headings: Vec<(usize, Span)>,
    table: Option<Table>,
    /// The first line after the last blank one.
    block_opener: Option<Span>,
    is_in_block: bool,
    last_line: Span,
    /// The latest line such as `Patient: Ida` for each label.
    labelled: Recent,
    /// The latest short line of each shape.
    shaped: Recent,
}

#[derive(Clone)]
struct Table {
    header: Span,
    separators: usize,
}

/// The latest line of each kind, oldest first.
#[derive(Clone, Default)]
struct Recent(Vec<(u64, Span)>);

impl Layout {
    pub fn of(text: &str) -> Self {
        let mut memory = Memory::default();
        let mut checkpoints = Vec::new();
        let mut next_checkpoint = 0;
        while memory.at < text.len() {
            if memory.at >= next_checkpoint {
                checkpoints.push(memory.clone());
                next_checkpoint = memory.at + CHECKPOINT_BYTES;
            }
            memory.read_line(text);
        }
        Self(checkpoints)
    }

    /// The lines to remember at byte `at`, the most important first.
    pub fn remembered_at(&self, text: &str, at: usize) -> Vec<Span> {
        let earlier = self.0.partition_point(|memory| memory.at <= at);
        let mut memory = self.0[..earlier].last().cloned().unwrap_or_default();
        // A line that runs past the next checkpoint's distance is too long to be remembered.
        let limit = text.floor_char_boundary(at.min(memory.at + 2 * CHECKPOINT_BYTES));
        while memory.at < limit {
            memory.read_line(&text[..limit]);
        }
        let header = memory.table.map(|table| table.header);
        let headings = memory.headings.into_iter().rev().map(|(_, line)| line);
        let mut recent = [memory.labelled.0, memory.shaped.0].concat();
        recent.sort_by_key(|(_, line)| std::cmp::Reverse(line.start));
        let others = recent.into_iter().map(|(_, line)| line);
        let lines = header
            .into_iter()
            .chain(headings)
            .chain(memory.block_opener);
        lines.chain(others).collect()
    }
}

impl Memory {
    fn read_line(&mut self, text: &str) {
        let span = self.at..self.at + first_line_len(&text[self.at..]);
        self.at = span.end;
        let line = text[span.clone()].trim_end();
        let opens_block = !std::mem::replace(&mut self.is_in_block, !line.is_empty());
        if line.is_empty() || line.len() > MAX_REMEMBERED_BYTES {
            return;
        }
        let last_line = std::mem::replace(&mut self.last_line, span.clone());
        let is_short = line.chars().nth(MAX_PLAIN_HEADING_CHARS).is_none();
        if opens_block {
            self.block_opener = is_short.then(|| span.clone());
        }
        if let Some(level) = heading_level(line) {
            self.add_heading(level, span);
        } else if is_rule(line) {
            self.underline(line, last_line, text);
        } else if let Some(separators) = separators_of_row(line) {
            self.add_row(line, span.clone(), separators);
            self.shaped.add(shape_of(line), span);
        } else if is_short && let Some(label) = label_of(line) {
            self.labelled.add(hash_text(label), span);
        } else if is_short && !is_prose(line) {
            self.shaped.add(shape_of(line), span);
        }
    }

    fn add_heading(&mut self, level: usize, line: Span) {
        self.headings.retain(|(outer, _)| *outer < level);
        self.headings.push((level, line));
    }

    /// Notes a line such as `---` or `|---|`, which makes the line above it a heading or a header.
    fn underline(&mut self, rule: &str, above: Span, text: &str) {
        let both = above.start..self.at;
        if both.len() > MAX_REMEMBERED_BYTES {
            return;
        }
        match separators_of_row(text[above].trim_end()) {
            Some(separators) => {
                self.table = Some(Table {
                    header: both,
                    separators,
                });
            }
            None => self.add_heading(if rule.contains('=') { 1 } else { 2 }, both),
        }
    }

    /// Notes a row. Other lines, such as a page's footer, do not end a table. A row of another width does.
    fn add_row(&mut self, row: &str, span: Span, separators: usize) {
        let mut tags = row.match_indices('<');
        let opens_table = tags.any(|(at, _)| starts_with_tag(&row[at..], "table"));
        let table = self.table.as_ref();
        if opens_table || table.is_none_or(|table| table.separators != separators) {
            self.table = Some(Table {
                header: span,
                separators,
            });
        }
    }
}

impl Recent {
    fn add(&mut self, kind: u64, line: Span) {
        self.0.retain(|(known, _)| *known != kind);
        if self.0.len() == MAX_KINDS {
            self.0.remove(0);
        }
        self.0.push((kind, line));
    }
}

fn heading_level(line: &str) -> Option<usize> {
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

fn is_rule(line: &str) -> bool {
    let has_run = line.contains("---") || line.contains("===");
    has_run && line.chars().all(|c| "-=|+: ".contains(c))
}

/// How many column separators the line has, if it is a row of a table.
fn separators_of_row(line: &str) -> Option<usize> {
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
fn label_of(line: &str) -> Option<&str> {
    const MAX_WORDS: usize = 3;
    let (label, _) = line.trim_start().split_once([':', '：'])?;
    let is_short = label.split_whitespace().nth(MAX_WORDS).is_none();
    (is_short && !label.contains(char::is_numeric)).then_some(label)
}

fn is_prose(line: &str) -> bool {
    let has_columns = line.trim_start().contains("  ");
    let is_sentence = line.ends_with(['.', ',', ';', '!', '?', '。']);
    !has_columns && (is_sentence || line.starts_with(char::is_lowercase))
}

/// A hash of the line's indentation and of its first few runs of words, numbers and marks.
fn shape_of(line: &str) -> u64 {
    const MAX_RUNS: usize = 6;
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
    hash_text(&format!("{indent}{}", String::from_iter(runs)))
}
