//! The rows of the Markdown tables in a source.

use std::ops::Range;
use structout::chat::Source;

pub(super) struct Tables {
    /// In the source's order.
    rows: Vec<Row>,
}

pub(super) struct Row {
    /// The bytes of the document that it takes.
    pub span: Range<usize>,
    /// The number of its `|` marks. A table that goes on after a page break keeps it.
    pub width: usize,
}

impl Tables {
    pub fn of(source: &Source) -> Self {
        let mut rows = Vec::new();
        for (mut start, passage) in source.placed_passages() {
            for line in passage.split_inclusive('\n') {
                if line.trim_start().starts_with('|') {
                    rows.push(Row {
                        span: start..start + line.len(),
                        width: line.matches('|').count() - line.matches("\\|").count(),
                    });
                }
                start += line.len();
            }
        }
        Self { rows }
    }

    pub fn row_at(&self, byte: usize) -> Option<&Row> {
        let index = self.rows.partition_point(|row| row.span.end <= byte);
        self.rows.get(index).filter(|row| row.span.contains(&byte))
    }
}
