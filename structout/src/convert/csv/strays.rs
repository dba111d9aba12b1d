//! Lines in or below a table that may be no record.

use super::records::Cell;
use crate::convert::prose::{ends_as_sentence, is_introduction, is_sentence};

/// How a table's header is written, which its rows share and prose does not.
pub(super) struct Style {
    pub columns: usize,
    pub spaces_commas: bool,
}

pub(super) fn spaces_commas(line: &str) -> bool {
    line.contains(',') && line.matches(',').count() == line.matches(", ").count()
}

/// Whether a line that no header precedes has cells.
pub(super) fn looks_like_row(line: &str) -> bool {
    let has_cells = line.trim_end_matches(',').contains(',') && !line.contains(", ");
    has_cells && !ends_as_sentence(line) && !is_introduction(line)
}

impl Style {
    /// Whether a line below a blank one ends the table.
    pub fn is_prose(&self, line: &str) -> bool {
        let is_one_cell = !line.contains(',');
        let is_worded = is_sentence(line) || is_introduction(line);
        if is_one_cell {
            return self.columns > 1 || is_worded;
        }
        let may_be_row = self.spaces_commas && line.matches(',').count() + 1 >= self.columns;
        is_worded && spaces_commas(line) && !may_be_row
    }

    /// Whether a line that has the right number of cells is still a comment or a sentence.
    pub fn is_remark(&self, line: &str) -> bool {
        let is_comment = line.starts_with("# ") || line.starts_with("// ");
        is_comment || (is_sentence(line) && spaces_commas(line) && !self.spaces_commas)
    }

    /// Whether a row could as well be words about the table.
    pub fn is_doubtful(&self, line: &str, cells: &[Cell]) -> bool {
        let is_data = |cell: &Cell| cell.is_quoted || number(cell).is_some();
        if cells.iter().any(is_data) {
            return false;
        }
        let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
        let is_one_phrase = filled == 1 && line.split(' ').nth(2).is_some();
        let is_spaced_like_prose =
            spaces_commas(line) && (!self.spaces_commas || ends_as_sentence(line));
        self.columns == 1 || is_one_phrase || is_spaced_like_prose
    }
}

/// The sums of the columns so far, to know a total in any language.
#[derive(Default)]
pub(super) struct Totals {
    sums: Vec<f64>,
    rows: usize,
}

impl Totals {
    /// Takes in a row, and says whether each of its numbers is the sum of those above it.
    pub fn add(&mut self, cells: &[Cell]) -> bool {
        self.sums.resize(self.sums.len().max(cells.len()), 0.0);
        let mut is_total = self.rows >= 2;
        let mut has_sum = false;
        for (sum, cell) in self.sums.iter_mut().zip(cells) {
            let Some(number) = number(cell) else { continue };
            is_total &= (*sum - number).abs() <= number.abs() * 1e-9;
            // Rows that are numbered 1, 2, 3 add up by chance.
            has_sum |= number != 0.0 && number != self.rows as f64 + 1.0;
            *sum += number;
        }
        self.rows += 1;
        is_total && has_sum
    }
}

fn number(cell: &Cell) -> Option<f64> {
    cell.text
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
}
