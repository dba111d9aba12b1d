//! The columns of an HTML table's cells, which may span columns and rows.

use scraper::ElementRef;

/// The most columns that a cell may span, as the standard has it.
const MAX_SPAN: usize = 1000;

#[derive(Default)]
pub(super) struct Columns {
    /// The columns that cells from above take up, each with the last row in which one does.
    taken: Vec<(std::ops::Range<usize>, usize)>,
    row: usize,
    next: usize,
}

impl Columns {
    pub fn start_row(&mut self) {
        self.row += 1;
        self.next = 0;
        self.taken.retain(|(_, last_row)| *last_row >= self.row);
        self.taken.sort_by_key(|(columns, _)| columns.start);
    }

    /// The column in which the row's next cell starts.
    pub fn place(&mut self, cell: ElementRef<'_>) -> usize {
        for (columns, _) in &self.taken {
            if columns.contains(&self.next) {
                self.next = columns.end;
            }
        }
        let span = |name| {
            cell.attr(name)
                .and_then(|span| span.trim().parse().ok())
                .unwrap_or(1_usize)
                .clamp(1, MAX_SPAN)
        };
        let columns = self.next..self.next + span("colspan");
        self.next = columns.end;
        if span("rowspan") > 1 && self.taken.len() < MAX_SPAN {
            self.taken
                .push((columns.clone(), self.row + span("rowspan") - 1));
        }
        columns.start
    }
}
