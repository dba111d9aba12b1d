//! An evaluation as a table for the terminal.

use super::summary::{HEADINGS, table, totals};
use crate::eval::evaluation::Evaluation;
use crate::report::excerpt;
use std::fmt;

const MAX_ERROR_BYTES: usize = 200;

impl fmt::Display for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = table(self);
        rows.insert(0, HEADINGS.map(str::to_owned).into());
        let width = |column: usize| {
            rows.iter()
                .map(|row| row[column].chars().count())
                .max()
                .unwrap_or(0)
        };
        // A formatter panics on a wider column.
        let widths =
            Vec::from_iter((0..HEADINGS.len()).map(|column| width(column).min(u16::MAX.into())));
        for row in &rows {
            write!(f, "{:1$}", row[0], widths[0])?;
            for (cell, width) in row.iter().zip(&widths).skip(1) {
                write!(f, "  {cell:>width$}")?;
            }
            writeln!(f)?;
        }
        writeln!(f)?;
        for (name, figure) in totals(self) {
            writeln!(f, "{name:14}  {figure}")?;
        }
        if let Some((row, error)) = self.failures().next() {
            let error = excerpt(error.lines().next().unwrap_or_default(), MAX_ERROR_BYTES);
            writeln!(f, "{:14}  {row}: {error}", "first failure")?;
        }
        write!(f, "In brackets are 95% intervals.")
    }
}
