//! A table of any format, without the rows and columns that only make its layout.

use super::inline::{Inline, is_number};
use crate::Error;
use crate::limits::MAX_CELLS;
use std::collections::BTreeSet;

pub(crate) struct Table {
    /// Each has text, and all have one length.
    pub rows: Vec<Vec<Inline>>,
}

/// The cells of a row that have text, each after its column, in order.
pub(crate) type SparseRow = Vec<(usize, Inline)>;

impl Table {
    pub fn new(mut rows: Vec<SparseRow>) -> Result<Self, Error> {
        for row in &mut rows {
            row.retain(|(_, cell)| !cell.is_empty());
        }
        rows.retain(|row| !row.is_empty());
        let used: BTreeSet<_> = rows.iter().flatten().map(|(column, _)| *column).collect();
        let used = Vec::from_iter(used);
        if rows.len().saturating_mul(used.len()) > MAX_CELLS {
            return Err(Error::too_large(format_args!(
                "a table has over {MAX_CELLS} cells"
            )));
        }
        let filled = |row: SparseRow| {
            let mut cells = vec![Inline::default(); used.len()];
            for (column, cell) in row {
                cells[used.partition_point(|used| *used < column)].append(" ", cell);
            }
            cells
        };
        Ok(Self {
            rows: rows.into_iter().map(filled).collect(),
        })
    }

    /// Whether each row is a label with a colon, and its value.
    pub fn is_form(&self) -> bool {
        let is_field =
            |row: &Vec<Inline>| matches!(&row[..], [label, _] if label.text.ends_with([':', '：']));
        self.rows.iter().all(is_field)
    }

    /// How many rows at the top have one cell only, as a title has.
    pub fn title_rows(&self) -> usize {
        let is_title = |row: &&Vec<Inline>| row.iter().filter(|cell| !cell.is_empty()).count() == 1;
        self.rows.iter().take_while(is_title).count()
    }
}

/// Whether a row may name the columns. Years may, and other numbers not.
pub(super) fn may_be_header(row: &[Inline]) -> bool {
    let is_year = |text: &str| matches!(text.parse(), Ok(1900..2100_u16));
    let is_amount =
        |text: &str| is_number(text) && !is_year(text) && !text.contains(char::is_alphabetic);
    !row.iter()
        .any(|cell| is_amount(&cell.text) || cell.text.ends_with(':'))
}

/// Joins a number with the sign before it and the bracket after it, which reports put in cells of their own.
pub(super) fn join_signs(row: SparseRow) -> SparseRow {
    let mut joined = SparseRow::new();
    for (column, cell) in row.into_iter().filter(|(_, cell)| !cell.is_empty()) {
        match joined.last_mut() {
            Some((_, last)) if matches!(&*last.text, "$" | "£") && is_number(&cell.text) => {
                last.append(" ", cell)
            }
            Some((_, last)) if is_number(&last.text) && is_closing(&last.text, &cell.text) => {
                last.append("", cell)
            }
            _ => joined.push((column, cell)),
        }
    }
    joined
}

fn is_closing(number: &str, next: &str) -> bool {
    matches!(next, ")" | ")%") && number.contains('(')
}
