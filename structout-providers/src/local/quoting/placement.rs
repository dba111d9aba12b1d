//! Where in the source the values of a list's next item are likely to stand.
//!
//! A small model repeats a row, takes a number from another row, or goes on past a table's end. A prior on
//! places weighs against that. It forbids nothing, since items can share a heading or leave a table.

use super::tables::Tables;
use std::ops::Range;

// The log-priors of places for an item's anchor.
const AT_EARLIER_ANCHOR: f32 = -3.0;
const BEFORE_LAST_ITEM: f32 = -1.0;
const OUTSIDE_TABLE: f32 = -4.0;

/// The log-prior of a place for an item's other values.
const IN_OTHER_ROW: f32 = -4.0;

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
        let width_at = |byte| tables.row_at(byte).map(|row| row.width);
        let width = width_at(byte);
        // Of equal places, one in a table is taken.
        let mut prior = if width.is_some() { 0.0 } else { -0.01 };
        let Some(last) = self.anchors.last() else {
            return prior;
        };
        if self.has_anchor_at(byte) {
            prior += AT_EARLIER_ANCHOR;
        } else if byte < last.start {
            prior += BEFORE_LAST_ITEM;
        }
        if width_at(last.start).is_some_and(|last| width != Some(last)) {
            prior += OUTSIDE_TABLE;
        }
        prior
    }
}

/// The log-prior that another value of the item with this `anchor` starts at `byte`.
pub(super) fn field_prior(tables: &Tables, anchor: &Range<usize>, byte: usize) -> f32 {
    match tables.row_at(anchor.start) {
        Some(row) if !row.span.contains(&byte) => IN_OTHER_ROW,
        _ => 0.0,
    }
}
