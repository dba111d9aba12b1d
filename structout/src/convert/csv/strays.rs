//! Heuristics for lines in or below a CSV table that may not be records, such as prose and totals.

use super::records::Cell;
use crate::convert::prose::{ends_as_sentence, is_introduction, is_sentence, may_stand_for_more};
use crate::words::{NO_ANSWER, cues};

/// The style of a table's header. Rows share that style, and prose does not.
pub(super) struct HeaderStyle {
    pub columns: usize,
    pub spaces_commas: bool,
}

pub(super) fn spaces_commas(line: &str) -> bool {
    line.contains(',') && line.matches(',').count() == line.matches(", ").count()
}

/// Whether a line with no header above it looks like a row of cells.
pub(super) fn looks_like_row(line: &str) -> bool {
    let has_cells = line.trim_end_matches(',').contains(',') && !line.contains(", ");
    has_cells && !ends_as_sentence(line) && !is_introduction(line)
}

impl HeaderStyle {
    /// Whether a line that follows a blank line is prose, and so ends the table.
    pub fn is_prose(&self, line: &str) -> bool {
        let is_one_cell = !line.contains(',');
        let is_worded = is_sentence(line) || is_introduction(line);
        if is_one_cell {
            return self.columns > 1 || is_worded;
        }
        let may_be_row = self.spaces_commas && line.matches(',').count() + 1 >= self.columns;
        is_worded && spaces_commas(line) && !may_be_row
    }

    /// Whether a line is a comment or a sentence, even though it has the right number of cells.
    pub fn is_remark(&self, line: &str) -> bool {
        let is_comment = line.starts_with("# ") || line.starts_with("// ");
        is_comment || (is_sentence(line) && spaces_commas(line) && !self.spaces_commas)
    }
}

/// Statistics of the rows so far, used to spot a row that is really a remark or a total.
#[derive(Default)]
pub(super) struct RowHistory {
    totals: Totals,
    max_first_cell_words: usize,
}

impl RowHistory {
    /// Records a row, and returns whether the row may not be a record.
    pub fn add(&mut self, style: &HeaderStyle, line: &str, cells: &[Cell], is_last: bool) -> bool {
        let is_only_row = is_last && self.totals.rows == 0;
        let is_total = self.totals.add(cells);
        let start = cells.first().map_or("", |cell| &cell.text);
        let words = start.split(' ').count();
        let is_bare = !line.starts_with('"');
        let is_wordy =
            is_bare && words >= 3 && words > self.max_first_cell_words + 1 && !is_name(start);
        self.max_first_cell_words = self.max_first_cell_words.max(words);

        is_total
            || cues::names_total(start)
            || (is_last && is_wordy)
            || reads_as_prose(style, line)
            || is_one_remark(style, cells, is_only_row)
            || cells.iter().any(is_marked)
    }
}

fn reads_as_prose(style: &HeaderStyle, line: &str) -> bool {
    let is_spaced = spaces_commas(line) && !line.contains('"');
    let is_spaced_otherwise = is_spaced && (!style.spaces_commas || ends_as_sentence(line));
    // Some scripts put no space after a comma, so a non-Latin sentence counts as prose without one.
    let has_latin = line.contains(|c: char| c.is_ascii_alphanumeric() || c == '"');
    is_spaced_otherwise || (ends_as_sentence(line) && !has_latin)
}

/// Whether the row is a single remark, padded with empty cells to the width of the table.
fn is_one_remark(style: &HeaderStyle, cells: &[Cell], is_only_row: bool) -> bool {
    let mut filled = cells.iter().filter(|cell| !cell.is_empty());
    let Some(cell) = filled.next().filter(|_| filled.next().is_none()) else {
        return false;
    };
    if number(cell).is_some() {
        return false;
    }
    if style.columns == 1 {
        return !cell.is_quoted;
    }
    is_only_row || !is_name(&cell.text)
}

fn is_name(text: &str) -> bool {
    let is_capitalized = |word: &str| word.starts_with(char::is_uppercase);
    text.split(' ').all(is_capitalized) && !ends_as_sentence(text)
}

fn is_marked(cell: &Cell) -> bool {
    !cell.is_quoted && (may_stand_for_more(&cell.text) || cell.text.starts_with(NO_ANSWER))
}

/// The running sum of each column, used to recognise a total row in any language.
#[derive(Default)]
struct Totals {
    sums: Vec<f64>,
    rows: usize,
}

impl Totals {
    /// Records a row, and returns whether each of its numbers is the sum of the numbers above it.
    fn add(&mut self, cells: &[Cell]) -> bool {
        self.sums.resize(self.sums.len().max(cells.len()), 0.0);
        let mut is_total = self.rows >= 2;
        let mut has_sum = false;
        for (sum, cell) in self.sums.iter_mut().zip(cells) {
            let Some(number) = number(cell) else { continue };
            is_total &= (*sum - number).abs() <= number.abs() * 1e-9;
            // Ignore row numbers, since 1, 2, 3 add up by chance.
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
