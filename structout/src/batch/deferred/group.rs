//! Rows that are read together, and whose requests share jobs.

use std::ops::Range;

pub(super) struct Group {
    pub rows: Range<usize>,
    /// Where its prompts start in the spool.
    pub offset: u64,
    /// Whether it has results that no pass has read.
    pub has_unread_results: bool,
    /// Whether an earlier run has left those, so that they are read though its jobs may be open.
    pub is_resumed: bool,
    /// Empty until the first row is delivered, and after the last.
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
