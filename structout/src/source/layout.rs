//! The lines that a reader would remember at each place of a document: the headings above it, the
//! header of its table, and the latest line of each kind that stands out.

use super::line_kinds::{heading_level, is_prose, is_rule, label_of, separators_of_row, shape_of};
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

/// The longest title or lead-in, which may be a sentence.
const MAX_LEAD_IN_BYTES: usize = 200;

/// A line whose shape is that of one of so many before it goes on with their pattern.
const PATTERN_LINES: usize = 6;

/// How many of the first lines that break a pattern are remembered.
const MAX_LEAD_IN_LINES: usize = 2;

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
    block_start: usize,
    is_in_block: bool,
    last_line: Span,
    /// The latest line of each shape that stands alone between blank lines.
    titles: Recent,
    /// The shapes of the last few lines.
    last_shapes: [u64; PATTERN_LINES],
    /// The lines since the last one whose shape was among those.
    new_lines: Vec<(u64, Span)>,
    /// The latest line of each shape that has broken the pattern of the lines before it.
    lead_ins: Recent,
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
        let latest_first = |mut lines: Vec<(u64, Span)>| {
            lines.sort_by_key(|(_, line)| std::cmp::Reverse(line.start));
            lines.into_iter().map(|(_, line)| line)
        };
        let titles = latest_first([memory.titles.0, memory.lead_ins.0, memory.new_lines].concat());
        let others = latest_first([memory.labelled.0, memory.shaped.0].concat());
        let lines = header
            .into_iter()
            .chain(headings)
            .chain(memory.block_opener);
        lines.chain(titles).chain(others).collect()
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
        let shape = shape_of(line);
        if opens_block {
            self.note_title(text, &last_line, line);
            self.block_start = span.start;
            self.block_opener = is_short.then(|| span.clone());
        }
        self.note_pattern(shape, &span, heading_level(line).is_none());
        if let Some(level) = heading_level(line) {
            self.add_heading(level, span);
        } else if is_rule(line) {
            self.underline(line, last_line, text);
        } else if let Some(separators) = separators_of_row(line) {
            self.add_row(line, span.clone(), separators);
            self.shaped.add(shape, span);
        } else if is_short && let Some(label) = label_of(line) {
            self.labelled.add(hash_text(label), span);
        } else if is_short && !is_prose(line) {
            self.shaped.add(shape, span);
        }
    }

    /// Notes the last block as a title if it was one line, and is not a paragraph before another.
    fn note_title(&mut self, text: &str, last_line: &Span, next: &str) {
        let title = text[last_line.clone()].trim_end();
        let stands_alone = self.block_start == last_line.start && !title.is_empty();
        let is_title = heading_level(title).is_none() && !(is_prose(title) && is_prose(next));
        if stands_alone && is_title && title.len() <= MAX_LEAD_IN_BYTES {
            self.titles.add(shape_of(title), last_line.clone());
        }
    }

    /// Notes the lines that lead into a new pattern, once a line repeats a shape.
    fn note_pattern(&mut self, shape: u64, line: &Span, may_lead_in: bool) {
        if self.last_shapes.contains(&shape) {
            for (shape, line) in self.new_lines.drain(..) {
                self.lead_ins.add(shape, line);
            }
        } else if may_lead_in
            && self.new_lines.len() < MAX_LEAD_IN_LINES
            && line.len() <= MAX_LEAD_IN_BYTES
        {
            self.new_lines.push((shape, line.clone()));
        }
        self.last_shapes.rotate_left(1);
        self.last_shapes[PATTERN_LINES - 1] = shape;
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
