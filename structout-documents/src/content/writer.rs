//! Writes blocks as Markdown, and notes the place of each piece.

use super::table::may_be_header;
use super::{Block, Inline, Table};
use crate::document::rounded;
use crate::limits::{MAX_PAGES, MAX_TEXT_BYTES, MAX_UNPACKED_BYTES};
use crate::{Document, Error, ErrorKind, Omission, Omitted, Page, Place, Position};
use std::collections::HashSet;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Writer {
    pub document: Document,
    file: FileState,
    omitted: HashSet<Omission>,
    unpacked_bytes: u64,
    /// What each line starts with, inside quotes.
    margin: String,
    /// How many lines the pages so far have had.
    pub page_lines: u32,
}

/// The state of the file or the attachment that is being written.
#[derive(Default)]
struct FileState {
    attachment: Option<Arc<str>>,
    depth: usize,
    /// The place of all that is written, outside the body.
    part: Option<Position>,
    paragraphs: usize,
    tables: usize,
}

impl Writer {
    pub fn finish(self) -> Result<Document, Error> {
        if !self.document.text.trim().is_empty() {
            return Ok(self.document);
        }
        let left_out = self.document.omissions.first();
        let why = left_out.map_or(String::new(), |omission| format!(" (left out: {omission})"));
        Err(Error::new(
            ErrorKind::NoText,
            format!("the file shows no text{why}"),
        ))
    }

    pub fn omit(&mut self, kind: Omitted, page: Option<usize>) {
        let attachment = self.file.attachment.clone();
        let omission = Omission {
            kind,
            page,
            attachment,
        };
        if self.omitted.insert(omission.clone()) {
            self.document.omissions.push(omission);
        }
    }

    /// How many more bytes the file may unpack to.
    pub fn unpacked_bytes_left(&self) -> u64 {
        MAX_UNPACKED_BYTES.saturating_sub(self.unpacked_bytes)
    }

    pub fn count_unpacked(&mut self, bytes: u64) -> Result<(), Error> {
        self.unpacked_bytes = self.unpacked_bytes.saturating_add(bytes);
        if self.unpacked_bytes > MAX_UNPACKED_BYTES {
            return Err(Error::too_large(format_args!(
                "it unpacks to over {} MiB",
                MAX_UNPACKED_BYTES >> 20
            )));
        }
        Ok(())
    }

    /// Adds a page of a size in points, and gives its index.
    pub fn add_page(&mut self, number: usize, [width, height]: [f32; 2]) -> Result<u32, Error> {
        let pages = &mut self.document.pages;
        if pages.len() == MAX_PAGES {
            return Err(Error::too_large(format_args!(
                "it has over {MAX_PAGES} pages"
            )));
        }
        pages.push(Page {
            number,
            width: rounded(width),
            height: rounded(height),
            attachment: self.file.attachment.clone(),
        });
        Ok(pages.len() as u32 - 1)
    }

    /// How many attachments lead to the file that is being written.
    pub fn attachment_depth(&self) -> usize {
        self.file.depth
    }

    pub fn in_attachment<T>(&mut self, name: &str, write: impl FnOnce(&mut Self) -> T) -> T {
        let inner = FileState {
            attachment: Some(name.into()),
            depth: self.file.depth + 1,
            ..FileState::default()
        };
        let outer = std::mem::replace(&mut self.file, inner);
        let outcome = write(self);
        self.file = outer;
        outcome
    }

    /// Writes blocks that stand outside the body, in the part of this name.
    pub fn part(&mut self, name: &str, blocks: Vec<Block>) -> Result<(), Error> {
        self.file.part = Some(Position::Part(name.into()));
        let outcome = self.blocks(blocks);
        self.file.part = None;
        outcome
    }

    /// Writes plain text as it is, but for its line ends.
    pub fn lines(&mut self, text: &str) -> Result<(), Error> {
        self.check_room(text.len())?;
        self.start_block();
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        for (index, line) in text.split_inclusive('\n').enumerate() {
            if line != "\n" {
                self.mark(Position::Line(index + 1));
            }
            self.push(line);
        }
        Ok(())
    }

    /// Writes paragraphs with no blank line between them.
    pub fn tight_lines(&mut self, lines: Vec<Inline>) {
        for (index, line) in lines.into_iter().enumerate() {
            match index {
                0 => self.start_block(),
                _ => self.new_line(),
            }
            self.paragraph(line);
        }
    }

    pub fn blocks(&mut self, blocks: Vec<Block>) -> Result<(), Error> {
        for block in blocks {
            match block {
                Block::Heading(level, mut text) => {
                    self.start_block();
                    self.push(&"#".repeat(level.clamp(1, 6)));
                    self.push(" ");
                    text.text = text.text.replace('\n', " ");
                    self.paragraph(text);
                }
                Block::Paragraph(text) => {
                    self.start_block();
                    self.paragraph(text);
                }
                Block::Table(table) => self.table(table)?,
                Block::Quote(blocks) => {
                    self.margin.push_str("> ");
                    self.blocks(blocks)?;
                    self.margin.truncate(self.margin.len() - 2);
                }
            }
            self.check_room(0)?;
        }
        Ok(())
    }

    fn paragraph(&mut self, text: Inline) {
        self.file.paragraphs += usize::from(self.file.part.is_none() && text.position.is_none());
        self.inline(text, Position::Paragraph(self.file.paragraphs), false);
    }

    /// Only a grid of several rows and columns is written as a table. The rest are plain lines.
    fn table(&mut self, table: Table) -> Result<(), Error> {
        self.file.tables += 1;
        let titles = table.title_rows();
        let is_form = table.is_form();
        let is_grid = table.rows.len() > titles + 1 && !is_form;
        for (index, row) in table.rows.into_iter().enumerate() {
            match index == 0 || (index == titles && is_grid) {
                true => self.start_block(),
                false => self.new_line(),
            }
            if index < titles || !is_grid {
                self.plain_row(row, index, if is_form { " " } else { " | " });
            } else if index > titles {
                self.grid_row(row, index);
            } else {
                self.first_grid_row(row, index);
            }
            self.check_room(0)?;
        }
        Ok(())
    }

    fn first_grid_row(&mut self, row: Vec<Inline>, index: usize) {
        let delimiter = "|".to_owned() + &"---|".repeat(row.len());
        if may_be_header(&row) {
            self.grid_row(row, index);
            self.new_line();
            self.push(&delimiter);
        } else {
            self.push(&delimiter.replace("---", " "));
            self.new_line();
            self.push(&delimiter);
            self.new_line();
            self.grid_row(row, index);
        }
    }

    fn grid_row(&mut self, row: Vec<Inline>, index: usize) {
        self.push("|");
        for (column, cell) in row.into_iter().enumerate() {
            if !cell.is_empty() {
                self.push(" ");
                self.inline(cell, self.cell_position(index, column), true);
            }
            self.push(" |");
        }
    }

    fn plain_row(&mut self, row: Vec<Inline>, index: usize, separator: &str) {
        let cells = row
            .into_iter()
            .enumerate()
            .filter(|(_, cell)| !cell.is_empty());
        for (count, (column, cell)) in cells.enumerate() {
            if count > 0 {
                self.push(separator);
            }
            self.inline(cell, self.cell_position(index, column), false);
        }
    }

    fn cell_position(&self, row: usize, column: usize) -> Position {
        Position::TableCell {
            table: self.file.tables,
            row: row + 1,
            column: column + 1,
        }
    }

    /// Writes a text, with what would break its line or its cell replaced.
    fn inline(&mut self, inline: Inline, position: Position, is_in_grid: bool) {
        let Inline {
            text,
            glyphs,
            position: own_position,
        } = inline;
        let page = glyphs
            .first()
            .map(|glyph| Position::Page(self.document.pages[glyph.page as usize].number));
        let position = page
            .or(own_position.map(|own| *own))
            .or(self.file.part.clone())
            .unwrap_or(position);
        self.mark(position);
        let mut glyphs = glyphs.into_iter().peekable();
        let mut at = 0;
        for piece in text.split_inclusive(|c| c == '\n' || (is_in_grid && c == '|')) {
            let shift = self.document.text.len() - at;
            at += piece.len();
            let in_piece =
                std::iter::from_fn(|| glyphs.next_if(|glyph| (glyph.start as usize) < at));
            self.document
                .glyphs
                .extend(in_piece.map(|glyph| glyph.moved(shift)));
            match (piece.strip_suffix('\n'), piece.strip_suffix('|')) {
                (Some(line), _) if is_in_grid => self.document.text.extend([line, "<br>"]),
                (Some(line), _) => {
                    self.push(line);
                    self.new_line();
                }
                (_, Some(start)) if is_in_grid => self.document.text.extend([start, "\\|"]),
                _ => self.push(piece),
            }
        }
    }

    fn mark(&mut self, position: Position) {
        let attachment = self.file.attachment.clone();
        let place = Place {
            position,
            attachment,
        };
        let places = &mut self.document.places;
        if places.last().is_none_or(|(_, last)| *last != place) {
            places.push((self.document.text.len(), place));
        }
    }

    fn start_block(&mut self) {
        let text = &mut self.document.text;
        if !text.is_empty() {
            text.push_str(if text.ends_with('\n') { "\n" } else { "\n\n" });
        }
        text.push_str(&self.margin);
    }

    fn new_line(&mut self) {
        self.document.text.extend(["\n", &self.margin]);
    }

    fn push(&mut self, text: &str) {
        self.document.text.push_str(text);
    }

    pub fn check_room(&self, more_bytes: usize) -> Result<(), Error> {
        match self.document.text.len() + more_bytes > MAX_TEXT_BYTES {
            true => Err(Error::too_large(format_args!(
                "its text has over {} MiB",
                MAX_TEXT_BYTES >> 20
            ))),
            false => Ok(()),
        }
    }
}
