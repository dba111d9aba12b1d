//! Rows in reading order to headings, paragraphs and tables.

use super::columns::{Lane, lanes};
use super::lines::{HEADING_SIZES, MAX_HEADING_BYTES, heading_level, line_of};
use super::rows::Row;
use super::rules::{Border, Rules};
use super::run::Run;
use super::table;
use crate::Error;
use crate::content::{Block, Inline};

/// White space of so many ems starts a new paragraph.
const PARAGRAPH_GAP: f32 = 0.75;

/// The gap that a row at the top of a page is taken to have.
const GAP_AT_PAGE_BREAK: f32 = 0.3;

pub(super) struct Flow {
    body_size: f32,
    lanes: Vec<Lane>,
}

impl Flow {
    pub fn new(body_size: f32) -> Self {
        Self {
            body_size,
            lanes: Vec::new(),
        }
    }

    /// Adds a page. Its first lane goes on with the last one, so that a table can.
    pub fn add_page(&mut self, rows: Vec<Row>, rules: &Rules) {
        for (index, mut lane) in lanes(rows, rules).into_iter().enumerate() {
            lane.rows = measured(lane.rows, rules, self.body_size);
            match (self.lanes.last_mut(), lane.rows.first_mut()) {
                (Some(last), Some(first))
                    if index == 0 && last.is_full_width && lane.is_full_width =>
                {
                    (first.gap, first.starts_page) = (GAP_AT_PAGE_BREAK, true);
                    last.rows.append(&mut lane.rows);
                }
                _ => self.lanes.push(lane),
            }
        }
    }

    /// Adds rows that go on with nothing.
    pub fn add_aside(&mut self, rows: Vec<Row>) {
        self.lanes.push(Lane {
            rows: Vec::new(),
            is_full_width: false,
        });
        self.add_page(rows, &Rules::default());
    }

    pub fn finish(self) -> Result<Vec<Block>, Error> {
        let mut blocks = Vec::new();
        for lane in self.lanes {
            let mut rest = lane.rows.into_iter();
            let mut previous_size = None;
            while !rest.as_slice().is_empty() {
                let table_rows = table::length(rest.as_slice(), self.body_size);
                if table_rows > 1 {
                    blocks.extend(table::blocks(rest.by_ref().take(table_rows).collect())?);
                    previous_size = None;
                } else if let Some(row) = rest.next() {
                    let size = row.size();
                    add_line(&mut blocks, row, previous_size, self.body_size);
                    previous_size = Some(size);
                }
            }
        }
        Ok(blocks)
    }
}

/// Sets each row's gap and border. A row of dashes becomes the next one's border.
fn measured(rows: Vec<Row>, rules: &Rules, body_size: f32) -> Vec<Row> {
    let mut measured: Vec<Row> = Vec::with_capacity(rows.len());
    let mut dashes: Option<Row> = None;
    for mut row in rows {
        let is_dashes = |run: &Run| {
            run.as_str().chars().all(|c| "-=─━═+ ".contains(c))
                && run.as_str().chars().nth(3).is_some()
        };
        if row.runs.iter().all(is_dashes) {
            dashes = Some(row);
            continue;
        }
        join_prose(&mut row, body_size);
        if let Some(upper) = measured.last() {
            let width = [upper.left().min(row.left()), upper.right().max(row.right())];
            (row.gap, row.border) = match &dashes {
                Some(dashes) => (dashes.gap_to(&row), Border::Line),
                None => (upper.gap_to(&row), upper.border_to(&row, width, rules)),
            };
        }
        dashes = None;
        measured.push(row);
    }
    measured
}

/// Makes one run of a list's mark and its text, of a heading's words, and of a justified line whose spaces are all wide.
fn join_prose(row: &mut Row, body_size: f32) {
    let gaps = || {
        row.runs
            .array_windows()
            .map(|[run, next]| (next.left - run.right) / run.size)
    };
    let is_item =
        matches!(&row.runs[..], [mark, text] if is_list_mark(mark.as_str()) && !text.is_number);
    let is_stretched = gaps()
        .next()
        .is_some_and(|first| first < 3.0 && gaps().all(|gap| (gap - first).abs() < 0.1));
    let lowercase = row.runs.iter().filter(|run| run.starts_lowercase()).count();
    let is_large = |run: &Run| run.size >= body_size * HEADING_SIZES[1];
    let is_heading =
        row.runs.iter().all(is_large) && gaps().all(|gap| gap < 1.5) && !row.runs[0].is_number;
    if is_item
        || is_heading
        || (is_stretched && row.runs.len() > 2 && lowercase * 2 >= row.runs.len())
    {
        let mut runs = std::mem::take(&mut row.runs).into_iter();
        row.runs.extend(runs.next());
        runs.for_each(|run| row.runs[0].append(" ", run));
    }
}

fn is_list_mark(text: &str) -> bool {
    let label = text.trim_start_matches('(').strip_suffix(['.', ')']);
    let is_count = |label: &str| {
        label.len() == 1
            || label.chars().all(|c| "ivxl".contains(c))
            || label.chars().all(|c| c.is_ascii_digit() || c == '.')
    };
    let is_bullet = text.chars().count() == 1 && !text.starts_with(char::is_alphanumeric);
    is_bullet || label.is_some_and(|label| label.len() <= 6 && is_count(label))
}

/// Adds a row to the last paragraph or heading, or starts a new one. `previous_size` is that of the line above in its lane.
fn add_line(blocks: &mut Vec<Block>, row: Row, previous_size: Option<f32>, body_size: f32) {
    let level = heading_level(&row, body_size);
    let is_like_previous =
        previous_size.is_some_and(|size| (0.87..1.15).contains(&(size / row.size())));
    let is_tight = is_like_previous
        && row.gap < PARAGRAPH_GAP
        && row.border != Border::Line
        && !row.starts_page;
    let starts_lowercase = row.runs[0].starts_lowercase();
    let line = line_of(row);
    let is_mid_sentence = |text: &Inline| {
        starts_lowercase
            && text
                .text
                .ends_with(|c: char| c.is_alphanumeric() || ",-".contains(c))
    };
    // Several lines that are only a little larger than the body are a paragraph, such as an address.
    let level = level.filter(|level| *level < HEADING_SIZES.len() || !is_tight);
    if is_tight
        && let Some(Block::Heading(_, text)) = blocks
            .pop_if(|last| matches!(last, Block::Heading(own, _) if *own == HEADING_SIZES.len()))
    {
        blocks.push(Block::Paragraph(text));
    }
    match (blocks.last_mut(), level) {
        (Some(Block::Heading(_, text)), Some(_))
            if is_tight && text.text.len() < MAX_HEADING_BYTES =>
        {
            text.append(" ", line)
        }
        (Some(Block::Paragraph(text)), None) if is_tight || is_mid_sentence(text) => {
            text.append("\n", line)
        }
        (_, Some(level)) => blocks.push(Block::Heading(level, line)),
        (_, None) => blocks.push(Block::Paragraph(line)),
    }
}
