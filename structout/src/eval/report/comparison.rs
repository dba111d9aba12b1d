//! A comparison as text.

use super::summary::name_of;
use crate::eval::comparison::Comparison;
use crate::eval::interval::Change;
use crate::eval::row::RowName;
use std::fmt;

const MAX_NAMES: usize = 20;

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows == 0 {
            return f.write_str("The two runs have no row in common.");
        }
        write!(f, "Rows compared: {}", self.rows)?;
        if self.unpaired_rows > 0 {
            write!(f, ", without {} that only one run has", self.unpaired_rows)?;
        }
        writeln!(f)?;
        write_change(f, "F1", &self.f1)?;
        write_change(f, "whole records", &self.whole_records)?;
        for (field, change) in &self.fields {
            write_change(f, name_of(field), change)?;
        }
        write_rows(f, "fixed", &self.fixed)?;
        writeln!(f)?;
        write_rows(f, "broken", &self.broken)
    }
}

fn write_change(f: &mut fmt::Formatter<'_>, name: &str, change: &Change) -> fmt::Result {
    let verdict = if change.is_gain() {
        "a real gain"
    } else if change.is_loss() {
        "a real loss"
    } else {
        "within chance"
    };
    let Change {
        before,
        after,
        difference,
        ..
    } = change;
    write!(f, "{name:14}  {before:.3} to {after:.3}, ")?;
    writeln!(
        f,
        "by {:+.3} ({:.3}): {verdict}",
        difference.value, difference.interval
    )
}

fn write_rows(f: &mut fmt::Formatter<'_>, name: &str, rows: &[RowName]) -> fmt::Result {
    write!(f, "{:14}  {}", format!("rows {name}"), rows.len())?;
    for (index, row) in rows.iter().take(MAX_NAMES).enumerate() {
        write!(f, "{} {row}", if index == 0 { ":" } else { "," })?;
    }
    if rows.len() > MAX_NAMES {
        write!(f, " and {} more", rows.len() - MAX_NAMES)?;
    }
    Ok(())
}
