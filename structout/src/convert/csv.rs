//! CSV.

use super::layout::{Body, is_remark, is_sentence, line_indices, without_closing_remark};
use super::plain::{Builder, type_text};
use super::{Converter, typed_converter};
use crate::Structured;
use crate::decode::{Spelling, declares, loosely_equal};
use crate::parse::ParseOptions;
use crate::read::{NodeKind, flags};
use crate::report::{ParseError, Parsed, Violation};
use crate::shape::Shape;
use std::borrow::Cow;

/// The header stands within this many lines of the start.
const MAX_PREAMBLE_LINES: usize = 50;

typed_converter! {
    /// CSV with a header into a `Vec<T>`, one struct a row.
    ///
    /// Cells are held to the same rules as JSON, and violations have paths such as `/0/age`. An
    /// empty cell is `null`, and `""` an empty string. A list or a nested struct is JSON in its cell.
    Csv
}

impl<T: Structured> Converter for Csv<T> {
    type Output = Vec<T>;

    fn format(&self) -> Cow<'_, str> {
        format!(
            "Answer only with CSV: this header, and then one row for each record.\n{}\n\
             Put a cell that holds a comma, a quote or a line break in double quotes. Leave a cell empty \
             for null. Write a list or an object in a cell as JSON. Each row has this type:\n{}",
            header_of(T::SHAPE),
            type_text::<T>(),
        )
        .into()
    }

    fn parse(&self, reply: &str, options: &ParseOptions) -> Result<Parsed<Vec<T>>, ParseError> {
        let body = Body::of(reply, options)?;
        let mut table = from_header(&body.text, T::SHAPE)?;
        if !body.is_fenced {
            table = without_prose(table)?;
        }
        let mut rows = Rows::new(table);
        let header = rows
            .next()
            .unwrap_or(Ok(Vec::new()))
            .map_err(ParseError::new)?;
        let header: Vec<_> = header.into_iter().map(Option::unwrap_or_default).collect();
        let mut builder = Builder::new();
        let list = builder.document.begin(NodeKind::Array);
        let (mut count, mut faults) = (0, Vec::new());
        for row in rows {
            let fault = row
                .and_then(|row| add_row(&mut builder, &header, &row))
                .err();
            faults.extend(fault.map(|fault| Violation::new(format!("/{count}"), fault)));
            count += 1;
        }
        if !faults.is_empty() {
            return Err(faults.into_iter().collect());
        }
        builder.document.end(list, count, true);
        builder.decode(options, body.repairs(table, options)?)
    }
}

fn header_of(shape: &'static Shape) -> String {
    (0..)
        .map_while(|position| shape.field_name(position))
        .collect::<Vec<_>>()
        .join(",")
}

/// A cell's text. `None` if it has nothing, not even quotes.
type Cell = Option<String>;

fn add_row(builder: &mut Builder, header: &[String], cells: &[Cell]) -> Result<(), String> {
    let row: Vec<_> = cells
        .iter()
        .map(|cell| cell.as_deref().unwrap_or_default())
        .collect();
    // Spreadsheets pad lines with empty cells that have no column.
    let columns = header
        .iter()
        .rposition(|name| !name.is_empty())
        .map_or(0, |last| last + 1);
    if row.len() < columns
        || row.len() > header.len()
        || row[columns..].iter().any(|cell| !cell.is_empty())
    {
        return Err(format!(
            "expected {columns} cells, got {} (put a cell that holds a comma in double quotes)",
            row.len()
        ));
    }
    if header.len() > 1
        && row
            .iter()
            .zip(header)
            .all(|(cell, name)| loosely_equal(cell, name))
    {
        return Err("expected one table, got a second header".into());
    }
    if row.iter().all(|cell| matches!(*cell, "" | "..." | "…")) {
        return Err("expected every row written out, got `...`".into());
    }
    let object = builder.document.begin(NodeKind::Object);
    let mut len = 0;
    for (name, cell) in header
        .iter()
        .zip(cells)
        .filter(|(name, cell)| !name.is_empty() || cell.is_some())
    {
        builder.scalar(NodeKind::String, flags::KEY, name);
        builder.scalar(
            if cell.is_some() {
                NodeKind::Plain
            } else {
                NodeKind::Null
            },
            0,
            cell.as_deref().unwrap_or_default(),
        );
        len += 1;
    }
    builder.document.end(object, len, true);
    Ok(())
}

/// The table without a closing remark. Prose has a space after each comma, which a row has only if
/// the header does too.
fn without_prose(table: &str) -> Result<&str, ParseError> {
    let header = table.lines().next().unwrap_or_default();
    let commas = |line: &str| line.matches(',').count();
    let is_spaced = |line: &str| commas(line) == line.matches(", ").count();
    let may_be_row = |line: &str| is_spaced(header) && commas(line) >= commas(header);
    let rows = without_closing_remark(table, |line| is_spaced(line) && !may_be_row(line));
    // A sentence that has the right number of cells would be read as a row.
    let (above, last) = rows.trim_end().rsplit_once('\n').unwrap_or_default();
    if is_sentence(last)
        && is_spaced(last)
        && commas(last) == commas(header)
        && (!is_spaced(header) || above.ends_with('\n'))
    {
        return Err(Violation::mismatch(
            "only rows below the header",
            "a last line that may be prose",
        )
        .into());
    }
    Ok(rows)
}

/// The text from the line that names the most fields.
fn from_header<'t>(text: &'t str, shape: &'static Shape) -> Result<&'t str, ParseError> {
    let score = |line: &str, separator| {
        let cells = line
            .split(separator)
            .map(|cell: &str| cell.trim().trim_matches('"'))
            .filter(|cell| !cell.is_empty());
        let named = cells
            .clone()
            .filter(|cell| declares(shape, cell, Spelling::Loose))
            .count();
        if named > 1 || 2 * named >= cells.count() {
            named
        } else {
            0
        }
    };
    let is_row = |line: &str| {
        !is_remark(line)
            && !line.contains(", ")
            && line.trim_end().trim_end_matches(',').contains(',')
    };
    let lines = line_indices(text).take(MAX_PREAMBLE_LINES);
    let scored = lines.flat_map(|(at, line)| {
        [',', ';', '\t', '|'].map(|separator| (score(line, separator), at, separator))
    });
    match scored.min_by_key(|(score, ..)| std::cmp::Reverse(*score)) {
        Some((1.., at, ',')) if text[..at].lines().any(is_row) => {
            Err(Violation::mismatch("the header first", "a row above it").into())
        }
        Some((1.., at, ',')) => Ok(&text[at..]),
        Some((1.., _, separator)) => Err(Violation::mismatch(
            "commas between the cells",
            format_args!("{separator:?} as the separator"),
        )
        .into()),
        _ => Err(Violation::mismatch(
            format_args!("CSV with the header {}", header_of(shape)),
            "no such header",
        )
        .into()),
    }
}

/// The rows that are not blank.
struct Rows<'t> {
    text: &'t str,
    reader: csv::Reader<&'t [u8]>,
}

impl<'t> Rows<'t> {
    fn new(text: &'t str) -> Self {
        Self {
            text,
            reader: csv::ReaderBuilder::new()
                .has_headers(false)
                .flexible(true)
                .from_reader(text.as_bytes()),
        }
    }
}

impl Iterator for Rows<'_> {
    type Item = Result<Vec<Cell>, String>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut record = csv::StringRecord::new();
        loop {
            let start = self.reader.position().byte() as usize;
            match self.reader.read_record(&mut record) {
                Ok(false) => return None,
                Ok(true) if record.iter().all(|cell| cell.trim().is_empty()) => {}
                Ok(true) => {
                    return Some(cells(
                        &record,
                        self.text
                            .get(start..self.reader.position().byte() as usize)?
                            .trim_start_matches('\n'),
                    ));
                }
                Err(error) => return Some(Err(error.to_string())),
            }
        }
    }
}

/// The cells of a record, checked against its `raw` text: the CSV reader takes any quoting, and
/// would silently drop the quotes of `"say "hi""` or swallow the rows after an unclosed one.
fn cells(record: &csv::StringRecord, mut raw: &str) -> Result<Vec<Cell>, String> {
    let cell = |text: &str| {
        let is_quoted = raw.starts_with('"');
        let written = |text: &str| {
            if is_quoted {
                format!("\"{}\"", text.replace('"', "\"\""))
            } else {
                text.to_owned()
            }
        };
        // The reader adds spaces after the closing quote to the cell.
        let (value, rest) = match (
            raw.strip_prefix(&written(text)),
            raw.strip_prefix(&written(text.trim_end_matches(' '))),
        ) {
            (Some(rest), _) => (text, rest),
            (None, Some(rest)) => (text.trim_end_matches(' '), rest.trim_start_matches(' ')),
            _ => {
                return Err(
                    "expected each quoted cell to be closed, and its inner quotes doubled"
                        .to_owned(),
                );
            }
        };
        raw = rest.strip_prefix(',').unwrap_or(rest);
        // After a space, the reader takes a quote for text.
        match (is_quoted, value.trim().strip_prefix('"')) {
            (true, _) => Ok(Some(value.to_owned())),
            (false, None) => Ok(Some(value.trim().to_owned()).filter(|text| !text.is_empty())),
            (false, Some(inside)) => inside
                .strip_suffix('"')
                .map(|inside| Some(inside.replace("\"\"", "\"")))
                .ok_or_else(|| "expected no space before a cell's opening quote".to_owned()),
        }
    };
    record.iter().map(cell).collect()
}
