//! Where in the source the values of a list's next item are likely to stand.
//!
//! A small model repeats a row, takes a number from another row, or lists a table's header. A prior on
//! places weighs against that. It forbids nothing, since items can share a heading or leave a table.

use super::tables::{Cell, Tables};
use std::ops::Range;

// The log-priors of places for an item's anchor.
const IN_HEADER: f32 = -4.0;
const AT_EARLIER_ANCHOR: f32 = -3.0;
const BEFORE_LAST_ITEM: f32 = -1.0;
const OUTSIDE_TABLE: f32 = -4.0;
const IN_OTHER_COLUMN: f32 = -3.0;
const AFTER_SKIPPED_ROW: f32 = -1.0;

// The log-priors of places for an item's other values.
const INSIDE_ANCHOR: f32 = -2.0;
const IN_OTHER_ROW: f32 = -4.0;

/// The log-prior of any value that runs past the end of its cell.
const ACROSS_CELLS: f32 = -4.0;

/// What has been written of one list.
#[derive(Default)]
pub(super) struct ListState {
    /// The place of each item's anchor: its first quoted text, or else its first quoted value.
    pub anchors: Vec<Range<usize>>,
    /// The index of the last item that has an anchor.
    pub anchored_item: Option<usize>,
    /// The first values of each item, to tell a repeated item by.
    pub items: Vec<Vec<String>>,
}

impl ListState {
    pub fn has_anchor_at(&self, byte: usize) -> bool {
        self.anchors.iter().any(|anchor| anchor.contains(&byte))
    }

    /// The log-prior that the next item's anchor starts at `byte`.
    pub fn anchor_prior(&self, tables: &Tables, byte: usize) -> f32 {
        let cell = tables.cell_at(byte);
        // Of equal places, one in a table is taken.
        let mut prior = if cell.is_some() { 0.0 } else { -0.01 };
        if cell.is_some_and(|cell| cell.is_header) {
            prior += IN_HEADER;
        }
        let Some(last) = self.anchors.last() else {
            return prior;
        };
        if self.has_anchor_at(byte) {
            prior += AT_EARLIER_ANCHOR;
        } else if byte < last.start {
            prior += BEFORE_LAST_ITEM;
        }
        match tables.cell_at(last.start) {
            Some(last) => prior + next_row_prior(last, cell),
            None => prior,
        }
    }
}

/// The log-prior of a cell for an anchor, after an item that stands in the cell `last`.
fn next_row_prior(last: Cell, cell: Option<Cell>) -> f32 {
    match cell.filter(|cell| cell.width == last.width) {
        None => OUTSIDE_TABLE,
        Some(cell) if cell.column != last.column => IN_OTHER_COLUMN,
        Some(cell) if cell.row > last.row + 1 => AFTER_SKIPPED_ROW,
        Some(_) => 0.0,
    }
}

/// The log-prior that another value of the item with this `anchor` starts at `byte`.
pub(super) fn field_prior(tables: &Tables, anchor: &Range<usize>, byte: usize) -> f32 {
    if anchor.contains(&byte) {
        return INSIDE_ANCHOR;
    }
    let row_at = |byte| tables.cell_at(byte).map(|cell| cell.row);
    match row_at(anchor.start) {
        Some(row) if row_at(byte) != Some(row) => IN_OTHER_ROW,
        _ => 0.0,
    }
}

/// The log-prior of a value's extent.
pub(super) fn extent_prior(tables: &Tables, span: &Range<usize>) -> f32 {
    match tables.cell_at(span.start) {
        Some(cell) if span.end > cell.end => ACROSS_CELLS,
        _ => 0.0,
    }
}
