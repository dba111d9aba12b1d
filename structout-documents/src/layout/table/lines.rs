//! The lines of a table on its grid, and which of their runs are the numbers that each row has.

use super::grid::Grid;
use crate::layout::median::median;
use crate::layout::rows::Row;
use crate::layout::rules::Border;
use crate::layout::run::Run;

/// How many lines above a run its cell's last line may be. Other cells may be centred in between.
pub(super) const MAX_LINES_BETWEEN: usize = 4;

/// The most white space, in ems, between two lines of a cell, unless the drawing order joins them.
pub(super) const MAX_GAP: f32 = 0.8;

pub(super) struct Lines<'t> {
    pub rows: &'t [Row],
    pub grid: &'t Grid,
    /// Whether most of each column's runs are numbers, from its first number down.
    pub is_numeric: Vec<bool>,
    /// Whether most rows have a border above them.
    pub is_ruled: bool,
    /// The usual white space above a line with numbers.
    pub row_gap: f32,
}

impl<'t> Lines<'t> {
    pub fn new(rows: &'t [Row], grid: &'t Grid) -> Self {
        let mut lines = Self {
            rows,
            grid,
            is_numeric: numeric_columns(rows, grid),
            is_ruled: false,
            row_gap: 0.0,
        };
        let counts = |row: &&Row| lines.has_number(row) && !row.starts_page;
        let with_numbers = Vec::from_iter(rows.iter().skip(1).filter(counts));
        let ruled = rows.iter().filter(|row| row.border != Border::None).count();
        lines.is_ruled = with_numbers.len() > 1 && ruled * 10 >= with_numbers.len() * 9;
        lines.row_gap = median(with_numbers.iter().map(|row| row.gap)).unwrap_or(0.0);
        lines
    }

    /// Whether the run is a number in a column of numbers.
    pub fn is_figure(&self, run: &Run) -> bool {
        run.is_number && self.is_numeric[self.grid.column_of(run)]
    }

    pub fn has_number(&self, row: &Row) -> bool {
        row.runs.iter().any(|run| self.is_figure(run))
    }

    /// Whether the line at `index` has numbers under most of those of the row that starts at `start`.
    pub fn has_own_figures(&self, start: usize, index: usize) -> bool {
        let mut first_lines = self.rows[start..index].iter().take(MAX_LINES_BETWEEN);
        let Some(first) = first_lines.find(|line| self.has_number(line)) else {
            return false;
        };
        let figures = Vec::from_iter(first.runs.iter().filter(|run| self.is_figure(run)));
        let is_repeated = |run: &&&Run| {
            self.in_column_of(run, &self.rows[index])
                .is_some_and(|own| own.is_number)
        };
        let repeated = figures.iter().filter(is_repeated).count();
        let is_mid_sentence = self.rows[index].runs[0].starts_lowercase();
        repeated * 4 >= figures.len() * 3 && repeated > usize::from(is_mid_sentence)
    }

    /// Whether a line has nothing that marks a row of its own: a span, a label's colon or an amount.
    pub fn may_be_of_cell(&self, line: &Row) -> bool {
        line.runs.iter().all(|run| {
            let has_amount = self.is_numeric[self.grid.column_of(run)]
                && run.as_str().contains(char::is_numeric);
            self.grid.touched(run).len() <= 1 && !run.as_str().ends_with(':') && !has_amount
        })
    }

    pub fn shares_column(&self, row: &Row, other: &Row) -> bool {
        row.runs
            .iter()
            .any(|run| self.in_column_of(run, other).is_some())
    }

    fn in_column_of(&self, run: &Run, row: &'t Row) -> Option<&'t Run> {
        let column = self.grid.column_of(run);
        let index = row
            .runs
            .partition_point(|other| self.grid.column_of(other) < column);
        row.runs
            .get(index)
            .filter(|other| self.grid.column_of(other) == column)
    }

    /// The nearest run above one of the line at `index`, in its column, and no higher than the line `top`.
    pub fn above(&self, run: &Run, index: usize, top: usize) -> Option<(usize, &'t Run)> {
        let mut upper_lines = (top.max(index.saturating_sub(MAX_LINES_BETWEEN))..index).rev();
        upper_lines.find_map(|upper| Some((upper, self.in_column_of(run, &self.rows[upper])?)))
    }
}

fn numeric_columns(rows: &[Row], grid: &Grid) -> Vec<bool> {
    let mut counts = vec![(0, 0); grid.columns.len()];
    let full_rows = rows.iter().filter(|row| row.runs.len() > 1);
    for run in full_rows.flat_map(|row| &row.runs) {
        let (numbers, all) = &mut counts[grid.column_of(run)];
        *numbers += usize::from(run.is_number);
        *all += usize::from(*numbers > 0);
    }
    let is_numeric = |(numbers, all): (usize, usize)| numbers * 2 > all;
    counts.into_iter().map(is_numeric).collect()
}
