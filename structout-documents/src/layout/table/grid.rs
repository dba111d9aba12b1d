//! A table's columns, as the stretches of the page's width that their runs take up.

use crate::layout::rows::Row;
use crate::layout::run::{Run, is_unspaced};
use std::ops::Range;

#[derive(Default)]
pub(super) struct Grid {
    /// The left and right edges, in order.
    pub columns: Vec<[f32; 2]>,
}

/// How a row's runs lie on a grid.
pub(super) struct Fit {
    /// The runs that bridge columns, or share one.
    pub conflicts: usize,
    /// The runs that touch no column.
    pub new: usize,
}

impl Grid {
    /// The fullest rows come first, so that a cell that spans columns does not merge them.
    pub fn of(rows: &[Row]) -> Self {
        let mut by_fullness: Vec<_> = rows.iter().collect();
        by_fullness.sort_by_key(|row| std::cmp::Reverse(row.runs.len()));
        let mut grid = Self::default();
        for run in by_fullness.iter().flat_map(|row| &row.runs) {
            grid.widen(run);
        }
        grid.join_unaligned_headers(rows);
        grid
    }

    pub fn touched(&self, run: &Run) -> Range<usize> {
        let first = self
            .columns
            .partition_point(|[_, right]| *right <= run.left);
        let end = self.columns.partition_point(|[left, _]| *left < run.right);
        first..end.max(first)
    }

    /// Text that spans columns starts in the first. A number ends in the last.
    pub fn column_of(&self, run: &Run) -> usize {
        let touched = self.touched(run);
        let column = if run.is_number && !touched.is_empty() {
            touched.end - 1
        } else {
            touched.start
        };
        column.min(self.columns.len().saturating_sub(1))
    }

    /// Whether the first word of the `next` line would not have fitted after `run`, in its column.
    pub fn is_full(&self, run: &Run, next: &Run) -> bool {
        let [left, right] = self.columns[self.column_of(next)];
        let needed = match next.as_str().starts_with(is_unspaced) {
            true => next.size,
            false => next.first_word_width + next.size * 1.5,
        };
        run.width() + needed > right - left
    }

    pub fn fit(&self, row: &Row) -> Fit {
        let touched: Vec<_> = row.runs.iter().map(|run| self.touched(run)).collect();
        let shared = touched
            .array_windows()
            .filter(|[own, next]| !own.is_empty() && !next.is_empty() && own.end > next.start);
        Fit {
            conflicts: shared.count() + touched.iter().filter(|columns| columns.len() > 1).count(),
            new: touched.iter().filter(|columns| columns.is_empty()).count(),
        }
    }

    /// Adds the next row from the top. A column that it has several runs in was a header over all of them.
    pub fn add(&mut self, row: &Row) {
        let is_in_same = |run: &Run, next: &Run| {
            self.touched(run).len() == 1 && self.touched(run) == self.touched(next)
        };
        let shared: Vec<_> = row
            .runs
            .chunk_by(is_in_same)
            .filter(|runs| runs.len() > 1)
            .collect();
        let shared: Vec<_> = shared
            .iter()
            .map(|runs| self.touched(&runs[0]).start)
            .collect();
        for column in shared.into_iter().rev() {
            if column < self.columns.len() {
                self.columns.remove(column);
            }
        }
        for run in &row.runs {
            self.widen(run);
        }
    }

    fn widen(&mut self, run: &Run) {
        let touched = self.touched(run);
        match &mut self.columns[touched.clone()] {
            [] => self.columns.insert(touched.start, [run.left, run.right]),
            [[left, right]] => (*left, *right) = (left.min(run.left), right.max(run.right)),
            _ => {}
        }
    }

    /// A header at the left of its column need not reach over numbers at the right. A column with
    /// nothing but a header joins the nearer neighbour that has none.
    fn join_unaligned_headers(&mut self, rows: &[Row]) {
        let header_rows = rows
            .iter()
            .take(4)
            .position(|row| row.runs.iter().any(|run| run.is_number));
        let (header, body) = rows.split_at(header_rows.unwrap_or(1).min(rows.len()));
        let [has_header, has_body] = [header, body].map(|rows| {
            let mut has = vec![false; self.columns.len()];
            for run in rows
                .iter()
                .filter(|row| row.runs.len() > 1)
                .flat_map(|row| &row.runs)
            {
                has[self.column_of(run)] = true;
            }
            has
        });
        let is_bare = |column: &usize| has_body.get(*column) == Some(&true) && !has_header[*column];
        let mut joins_next = vec![false; self.columns.len()];
        let mut taken = None;
        for column in
            (0..self.columns.len()).filter(|column| has_header[*column] && !has_body[*column])
        {
            let distance = |other: &usize| {
                self.columns[column.max(*other)][0] - self.columns[column.min(*other)][1]
            };
            let neighbours = [column.wrapping_sub(1), column + 1].into_iter();
            let free = neighbours.filter(|other| is_bare(other) && Some(*other) != taken);
            taken = free.min_by(|one, other| distance(one).total_cmp(&distance(other)));
            if let Some(other) = taken {
                joins_next[column.min(other)] = true;
            }
        }
        for column in (0..joins_next.len())
            .rev()
            .filter(|column| joins_next[*column])
        {
            self.columns[column][1] = self.columns.remove(column + 1)[1];
        }
    }
}
