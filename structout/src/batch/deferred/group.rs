//! A group: rows that are run together, and whose requests share jobs.

use std::ops::Range;

pub(super) struct Group {
    pub rows: Range<usize>,
    /// The offset of the group's prompts in the spool.
    pub offset: u64,
    pub has_unread_results: bool,
    /// Whether the unread results are from an earlier run. If so, they are read even while the group has
    /// open jobs.
    pub is_resumed: bool,
    /// Which rows have been delivered. Empty before the first row and after the last.
    delivered: Vec<bool>,
    delivered_rows: usize,
}

impl Group {
    pub fn starting_at(row: usize, offset: u64) -> Self {
        Self {
            rows: row..row,
            offset,
            has_unread_results: false,
            is_resumed: false,
            delivered: Vec::new(),
            delivered_rows: 0,
        }
    }

    pub fn is_done(&self) -> bool {
        self.delivered_rows == self.rows.len()
    }

    pub fn is_waiting(&self, row: usize) -> bool {
        !self.is_done() && self.delivered.get(row - self.rows.start) != Some(&true)
    }

    pub fn note_delivered(&mut self, row: usize) {
        self.delivered.resize(self.rows.len(), false);
        self.delivered[row - self.rows.start] = true;
        self.delivered_rows += 1;
        if self.is_done() {
            self.delivered = Vec::new();
        }
    }

    pub fn into_waiting(self) -> impl Iterator<Item = usize> {
        self.rows.clone().filter(move |row| self.is_waiting(*row))
    }
}
