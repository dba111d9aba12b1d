//! The rows and cells of the Markdown tables in a source.

use structout::chat::Source;

pub(super) struct Tables {
    /// In the source's order.
    rows: Vec<Row>,
}

struct Row {
    /// The bytes of the document at which its `|` marks stand.
    bars: Vec<usize>,
    is_header: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Cell {
    /// The row's index among those of all tables.
    pub row: usize,
    pub column: usize,
    /// The number of cells in the row. A table that goes on after a page break keeps it.
    pub width: usize,
    pub is_header: bool,
    /// The byte of the document at which the cell ends.
    pub end: usize,
}

impl Tables {
    pub fn of(source: &Source) -> Self {
        let mut rows: Vec<Row> = Vec::new();
        for (mut start, passage) in source.placed_passages() {
            for line in passage.split_inclusive('\n') {
                if is_header_rule(line) {
                    rows.last_mut()
                        .into_iter()
                        .for_each(|row| row.is_header = true);
                } else if line.trim_start().starts_with('|') {
                    rows.push(Row::new(start, line));
                }
                start += line.len();
            }
        }
        Self { rows }
    }

    pub fn cell_at(&self, byte: usize) -> Option<Cell> {
        let row = self
            .rows
            .partition_point(|row| row.bars[0] <= byte)
            .checked_sub(1)?;
        let Row { bars, is_header } = &self.rows[row];
        let next_bar = bars.partition_point(|bar| *bar <= byte);
        Some(Cell {
            row,
            column: next_bar - 1,
            width: bars.len() - 1,
            is_header: *is_header,
            end: *bars.get(next_bar)?,
        })
    }
}

impl Row {
    fn new(start: usize, line: &str) -> Self {
        let marks = line.match_indices('|').map(|(at, _)| at);
        let bars = marks.filter(|at| !line[..*at].ends_with('\\'));
        Self {
            bars: bars.map(|at| start + at).collect(),
            is_header: false,
        }
    }
}

fn is_header_rule(line: &str) -> bool {
    let is_of_rule = |c: char| c.is_whitespace() || "|-:".contains(c);
    line.contains('|') && line.contains("--") && line.chars().all(is_of_rule)
}
