//! Reads CSV records, keeping the span of each cell.

use crate::report::Span;

pub(super) struct Cell {
    pub text: String,
    pub span: Span,
    pub is_quoted: bool,
}

impl Cell {
    /// Whether the cell has no text and no quotes.
    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && !self.is_quoted
    }
}

pub(super) struct Records<'t> {
    reply: &'t str,
    span: Span,
    reader: csv::Reader<&'t [u8]>,
}

impl<'t> Records<'t> {
    pub fn new(reply: &'t str, span: Span) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true);
        let reader = builder.from_reader(&reply.as_bytes()[span.clone()]);
        Self {
            reply,
            span,
            reader,
        }
    }

    /// The offset in the reply up to which records have been read.
    pub fn position(&self) -> usize {
        self.span.start + self.reader.position().byte() as usize
    }

    pub fn rest(&self) -> &'t str {
        self.reply
            .get(self.position()..self.span.end)
            .unwrap_or_default()
    }
}

impl Iterator for Records<'_> {
    type Item = Result<Vec<Cell>, String>;

    fn next(&mut self) -> Option<Self::Item> {
        let raw = self.rest().trim_start_matches(['\r', '\n']);
        let mut record = csv::StringRecord::new();
        match self.reader.read_record(&mut record) {
            Ok(true) => Some(cells(&record, raw, self.span.end)),
            Ok(false) => None,
            Err(error) => Some(Err(error.to_string())),
        }
    }
}

/// The cells of a record, checked against the `raw` text that ends at byte `end`. The check is
/// needed because the CSV reader accepts any quoting: it would drop the quotes of `"say "hi""`, or
/// swallow the rows after an unclosed quote.
fn cells(record: &csv::StringRecord, mut raw: &str, end: usize) -> Result<Vec<Cell>, String> {
    let mut cells = Vec::with_capacity(record.len());
    for text in record {
        let start = end - raw.len();
        let is_quoted = raw.starts_with('"');
        let (text, rest) = if is_quoted {
            after_quoted(text, raw)
                .ok_or("expected each quoted cell to be closed, and its inner quotes doubled")?
        } else {
            (
                text,
                raw.strip_prefix(text)
                    .ok_or("expected plain text in a cell")?,
            )
        };
        let span = start..end - rest.len();
        raw = rest.trim_start_matches(' ');
        raw = raw.strip_prefix(',').unwrap_or(raw);
        cells.push(if is_quoted {
            Cell {
                text: text.to_owned(),
                span,
                is_quoted,
            }
        } else {
            bare_cell(text, span)?
        });
    }
    Ok(cells)
}

/// Matches a quoted cell against `raw`. Returns the cell's value and the text after its closing quote.
fn after_quoted<'t, 'r>(text: &'t str, raw: &'r str) -> Option<(&'t str, &'r str)> {
    // The CSV reader appends spaces after the closing quote to the cell, so also try without them.
    [text, text.trim_end_matches(' ')]
        .into_iter()
        .find_map(|value| {
            let written = format!("\"{}\"", value.replace('"', "\"\""));
            Some((value, raw.strip_prefix(&written)?))
        })
}

fn bare_cell(text: &str, span: Span) -> Result<Cell, String> {
    let start = span.end - text.trim_start().len();
    let text = text.trim();
    let span = start..start + text.len();
    // The CSV reader treats a quote that follows a space as text, so remove such quotes here.
    let Some(inside) = text.strip_prefix('"') else {
        return Ok(Cell {
            text: text.to_owned(),
            span,
            is_quoted: false,
        });
    };
    let inside = inside
        .strip_suffix('"')
        .ok_or("expected no space before a cell's opening quote")?;
    Ok(Cell {
        text: inside.replace("\"\"", "\""),
        span,
        is_quoted: true,
    })
}
