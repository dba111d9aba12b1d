//! A row that is no part of a table: a line of a paragraph or of a heading.

use super::rows::Row;
use crate::content::Inline;

/// The least size of each level of heading, relative to the body's.
pub(super) const HEADING_SIZES: [f32; 3] = [1.7, 1.4, 1.18];
pub(super) const MAX_HEADING_BYTES: usize = 160;

pub(super) fn heading_level(row: &Row, body_size: f32) -> Option<usize> {
    let [run] = &row.runs[..] else { return None };
    let level = HEADING_SIZES
        .iter()
        .position(|least| run.size >= body_size * least)?;
    (run.as_str().len() <= MAX_HEADING_BYTES && !run.is_number && !run.starts_lowercase())
        .then_some(level + 1)
}

/// A row outside a table. Its runs are parted as cells are, unless a label leads to its value.
pub(super) fn line_of(row: Row) -> Inline {
    let mut line = Inline::default();
    let mut right = f32::MIN;
    for run in row.runs {
        let is_between_digits =
            line.text.ends_with(char::is_numeric) && run.as_str().starts_with(char::is_numeric);
        let is_near = (0.0..run.size * 2.0).contains(&(run.left - right)) && !is_between_digits;
        right = run.right;
        line.append(
            if is_near || line.text.ends_with([':', '：']) {
                " "
            } else {
                " | "
            },
            run.text,
        );
    }
    line
}
