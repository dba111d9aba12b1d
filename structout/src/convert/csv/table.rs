//! Reads a CSV header and its rows as a list of objects.

use super::records::{Cell, Records};
use super::strays::{HeaderStyle, RowHistory, looks_like_row, spaces_commas};
use crate::decode::loosely_equal;
use crate::draft::{Block, Form, Found, Line, Lines, ValueError};
use crate::read::{Document, Node, NodeKind, flags};
use crate::report::{ParseError, RepairKind, Span, Violation, ViolationKind};

/// Reads the table that begins in the block's first line. `None` if that line is prose.
pub(super) fn read(
    block: &Block<'_>,
    document: &mut Document,
    format: &dyn Lines,
    fields: usize,
) -> Option<Found> {
    let first = block.lines().next()?;
    let error = match separator_of_header(first, block) {
        Some(',') => return read_table(block, first, document, fields),
        Some(other) => {
            let found = format_args!("{other:?} as the separator");
            ParseError::mismatch(ViolationKind::Syntax, "commas between the cells", found)
        }
        None if looks_like_row(first.text) => ParseError::mismatch(
            ViolationKind::Syntax,
            format.expected(),
            "a row that is not below it",
        ),
        None => return None,
    };
    let last = block
        .lines()
        .take_while(|line| !line.is_blank())
        .last()
        .unwrap_or(first);
    Some(Found {
        root: document.next_index(),
        span: first.start..last.end(),
        form: Form::Lines,
        flaw: Some(ValueError::Invalid(error)),
    })
}

/// Reads a comma-separated table. A header with no rows must name the fields exactly, since a
/// sentence can name some fields too.
fn read_table(
    block: &Block<'_>,
    first: Line<'_>,
    document: &mut Document,
    fields: usize,
) -> Option<Found> {
    let start = document.next_index();
    let table = Table::begin(block, first, document)?;
    let names = &table.header[..table.style.columns];
    let is_exact =
        names.len() >= fields && names.iter().all(|name| (block.target.declares)(&name.text));
    let found = table.read();
    let has_rows = found.flaw.is_some() || document.nodes[found.root as usize].len() > 0;
    if !has_rows && !is_exact {
        document.truncate(start);
        return None;
    }
    Some(found)
}

/// The separator that splits the line into the most field names. `None` if the line is not a header.
fn separator_of_header(line: Line<'_>, block: &Block<'_>) -> Option<char> {
    let score = |separator: char| {
        let cells = line
            .text
            .split(separator)
            .map(|cell| cell.trim().trim_matches('"'));
        let cells = cells.filter(|cell| !cell.is_empty());
        let named = cells
            .clone()
            .filter(|cell| (block.target.declares)(cell))
            .count();
        let is_header = named > 1 || (named == 1 && cells.count() <= 2);
        is_header.then_some((named, separator))
    };
    // The comma is last because `max_by_key` takes the last of equal scores.
    let scores = ['|', '\t', ';', ','].into_iter().filter_map(score);
    scores
        .max_by_key(|(named, _)| *named)
        .map(|(_, separator)| separator)
}

struct Table<'a> {
    block: &'a Block<'a>,
    document: &'a mut Document,
    records: Records<'a>,
    header: Vec<Cell>,
    /// The key node of each column, which every row reuses.
    keys: Vec<Node>,
    style: HeaderStyle,
    span: Span,
}

impl<'a> Table<'a> {
    fn begin(block: &'a Block<'a>, first: Line<'_>, document: &'a mut Document) -> Option<Self> {
        let mut records = Records::new(block.reply, first.start..block.span.end);
        let header = records.next()?.ok()?;
        // Spreadsheets pad lines with empty cells that have no column.
        let columns = header.iter().rposition(|name| !name.is_empty())? + 1;
        let first_key = document.next_index() as usize;
        for name in &header[..columns] {
            document.push_text(
                NodeKind::String,
                flags::KEY,
                &name.text,
                block.reply,
                name.span.clone(),
            );
        }
        Some(Self {
            block,
            keys: document.nodes[first_key..].to_vec(),
            document,
            records,
            header,
            style: HeaderStyle {
                columns,
                spaces_commas: spaces_commas(first.text),
            },
            span: first.start..first.end(),
        })
    }

    fn read(mut self) -> Found {
        let list = self.document.begin(NodeKind::Array, self.span.start);
        let mut len = 0;
        let mut faults = Vec::new();
        let mut rows = RowHistory::default();
        let mut next = self.next_row();
        while let Some(row) = next {
            next = self.next_row();
            let node = self.document.next_index();
            match self.checked(row.cells, row.line) {
                Ok(cells) => {
                    let is_apart = row.follows_blank && len > 0;
                    if rows.add(&self.style, row.line, &cells, next.is_none()) || is_apart {
                        self.document
                            .note_repair(RepairKind::StrayRow, node, row.span.clone());
                    }
                    self.add(&cells, row.span);
                    len += 1;
                }
                Err(why) => {
                    let path = format!("/{}", len as usize + faults.len());
                    let fault = Violation::worded(ViolationKind::Syntax, why);
                    faults.push(fault.at_path(path).at_span(row.span));
                }
            }
        }

        self.document.end(list, len, self.span.end, true);
        let has_faults = !faults.is_empty();
        Found {
            root: list.node,
            span: self.span,
            form: Form::Lines,
            flaw: has_faults.then(|| ValueError::Invalid(faults.into_iter().collect())),
        }
    }

    /// The next record that is not blank. `None` if prose comes first.
    fn next_row(&mut self) -> Option<RawRow<'a>> {
        let reply = self.block.reply;
        let rest = self
            .records
            .rest()
            .trim_start_matches(|c: char| c.is_whitespace());
        let start = self.block.span.end - rest.len();
        let line = rest
            .split(['\n', '\r'])
            .next()
            .unwrap_or_default()
            .trim_end();
        let follows_blank = reply.get(self.span.end..start).is_some_and(has_blank_line);
        if follows_blank && self.style.is_prose(line) {
            return None;
        }
        let cells = self.records.find(|cells| !is_blank_record(cells))?;
        let end = reply[..self.records.position()].trim_end().len().max(start);
        self.span.end = end;
        Some(RawRow {
            cells,
            line,
            span: start..end,
            follows_blank,
        })
    }

    fn checked(&self, cells: Result<Vec<Cell>, String>, line: &str) -> Result<Vec<Cell>, String> {
        let cells = cells?;
        let columns = self.style.columns;
        let has_surplus = cells.len() > self.header.len()
            || cells.iter().skip(columns).any(|cell| !cell.is_empty());
        if cells.len() < columns || has_surplus {
            let advice = "put a cell that holds a comma in double quotes";
            return Err(format!(
                "expected {columns} cells, got {} ({advice})",
                cells.len()
            ));
        }
        let mut named = cells.iter().zip(&self.header);
        if columns > 1 && named.all(|(cell, name)| loosely_equal(&cell.text, &name.text)) {
            return Err("expected one table, got a second header".into());
        }
        if cells
            .iter()
            .all(|cell| matches!(&*cell.text, "" | "..." | "…"))
        {
            return Err("expected every row written out, got `...`".into());
        }
        if self.style.is_remark(line) {
            return Err("expected only rows below the header, got a line that may be prose".into());
        }
        Ok(cells)
    }

    fn add(&mut self, cells: &[Cell], span: Span) {
        let object = self.document.begin(NodeKind::Object, span.start);
        let mut len = 0;
        for ((cell, key), name) in cells.iter().zip(&self.keys).zip(&self.header) {
            if name.is_empty() && cell.is_empty() {
                continue;
            }
            self.document.set_span(cell.span.clone());
            self.document.nodes.push(*key);
            // Quotes make `null` and the like a string, but not a number or a boolean, which many
            // writers quote too.
            let is_text = cell.is_quoted && !is_number_or_boolean(&cell.text);
            let kind = if is_text {
                NodeKind::String
            } else {
                NodeKind::Plain
            };
            self.document
                .push_text(kind, 0, &cell.text, self.block.reply, cell.span.clone());
            len += 1;
        }
        self.document.end(object, len, span.end, true);
    }
}

struct RawRow<'a> {
    cells: Result<Vec<Cell>, String>,
    /// The record's first line.
    line: &'a str,
    span: Span,
    follows_blank: bool,
}

fn has_blank_line(gap: &str) -> bool {
    gap.matches('\n').count() > 1 || gap.matches('\r').count() > 1
}

fn is_blank_record(cells: &Result<Vec<Cell>, String>) -> bool {
    cells
        .as_ref()
        .is_ok_and(|cells| cells.iter().all(Cell::is_empty))
}

fn is_number_or_boolean(text: &str) -> bool {
    let is_boolean = text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false");
    is_boolean || text.parse::<f64>().is_ok()
}
