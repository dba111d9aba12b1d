//! Where text stands in a file, and what was left out.

use serde::Serialize;
use std::fmt;
use std::sync::Arc;

/// A box on a page, around the part of a span that is on one line.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Region {
    /// The page in its file, from 1.
    pub page: usize,
    /// Left, top, right and bottom, in points from the top left of the page as it is shown.
    pub bounds: [f64; 4],
    /// Whether the text there was read from a picture, and so may be misread.
    pub is_ocr: bool,
    /// The name of the mail's attachment that has the page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attachment: Option<Arc<str>>,
}

/// A page of a PDF or of a picture.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Page {
    /// The page's number in its file, from 1.
    pub number: usize,
    /// The width in points, as the page is shown.
    pub width: f64,
    /// The height in points.
    pub height: f64,
    /// The name of the mail's attachment that has the page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attachment: Option<Arc<str>>,
}

/// Where a span starts, in any format. It displays as `page 2` or `bill.xlsx, Sheet1!B4`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The position in the file or attachment.
    pub position: Position,
    /// The name of the mail's attachment that has the text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attachment: Option<Arc<str>>,
}

/// A position in one file. All numbers count from 1.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Position {
    /// A page of a PDF or of a picture.
    Page(usize),
    /// A line of plain text.
    Line(usize),
    /// A paragraph or heading of a Word file or a web page, counting those with text outside tables.
    Paragraph(usize),
    /// A cell of a table in such a file.
    TableCell {
        /// The table, in the order of the text.
        table: usize,
        /// The row, counting those with text.
        row: usize,
        /// The column, counting those with text.
        column: usize,
    },
    /// A cell of a spreadsheet.
    SheetCell {
        /// The sheet's name.
        sheet: Arc<str>,
        /// The row.
        row: usize,
        /// The column, where 1 is `A`.
        column: usize,
    },
    /// A part outside the body, such as `header`, `footnote 2` or a mail's `Subject`.
    Part(Arc<str>),
}

/// Something in the file that is not in the text. It displays as `hidden text, page 2`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Omission {
    /// What was left out.
    pub kind: Omitted,
    /// The page that has it, if the format has pages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<usize>,
    /// The name of the mail's attachment that has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attachment: Option<Arc<str>>,
}

/// The kind of an [`Omission`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Omitted {
    /// Text that a person does not see: marked as hidden, in its background's colour, covered, tiny or off the page.
    HiddenText,
    /// Text that a tracked change deletes.
    DeletedText,
    /// A reviewer's comment.
    Comment,
    /// A picture that may have text, and was not read.
    Picture,
    /// Content that is shown but cannot be read, such as a glyph with no character or a formula with no result.
    Unreadable,
    /// An attachment in a format that is not read.
    Attachment,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.attachment {
            write!(f, "{name}, ")?;
        }
        self.position.fmt(f)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Page(number) => write!(f, "page {number}"),
            Self::Line(number) => write!(f, "line {number}"),
            Self::Paragraph(number) => write!(f, "paragraph {number}"),
            Self::TableCell { table, row, column } => {
                write!(f, "table {table}, row {row}, column {column}")
            }
            Self::SheetCell { sheet, row, column } => {
                write!(f, "{sheet}!{}{row}", column_letters(*column))
            }
            Self::Part(name) => f.write_str(name),
        }
    }
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.kind {
            Omitted::HiddenText => "hidden text",
            Omitted::DeletedText => "deleted text",
            Omitted::Comment => "comments",
            Omitted::Picture => "a picture",
            Omitted::Unreadable => "unreadable content",
            Omitted::Attachment => "an attachment",
        })?;
        if let Some(name) = &self.attachment {
            write!(f, ", {name}")?;
        }
        self.page.map_or(Ok(()), |page| write!(f, ", page {page}"))
    }
}

/// `A` for 1, and `AA` for 27.
pub(crate) fn column_letters(mut number: usize) -> String {
    let mut letters = String::new();
    while let Some(index) = number.checked_sub(1) {
        letters.insert(0, char::from(b'A' + (index % 26) as u8));
        number = index / 26;
    }
    letters
}

/// Where some bytes of a text are drawn.
#[derive(Debug, Clone, Copy)]
pub(crate) struct GlyphBox {
    pub start: u32,
    pub end: u32,
    /// The index among the document's pages.
    pub page: u32,
    /// A number that only the glyphs of one line share.
    pub line: u32,
    pub bounds: [f32; 4],
    pub is_ocr: bool,
}

impl GlyphBox {
    pub fn union(self, next: Self) -> Self {
        let ([left, top, right, bottom], other) = (self.bounds, next.bounds);
        Self {
            end: next.end,
            bounds: [
                left.min(other[0]),
                top.min(other[1]),
                right.max(other[2]),
                bottom.max(other[3]),
            ],
            is_ocr: self.is_ocr || next.is_ocr,
            ..self
        }
    }

    pub fn moved(self, bytes: usize) -> Self {
        Self {
            start: self.start + bytes as u32,
            end: self.end + bytes as u32,
            ..self
        }
    }
}
