//! What `calamine` does not tell of a sheet: what it hides, and what it shows beside its cells.

use super::rich::RichTexts;
use crate::content::{Block, Inline, Writer};
use crate::office::package::Package;
use crate::office::xml::{Element, is_on};
use crate::{Error, Omitted};
use std::collections::HashSet;
use std::ops::RangeInclusive;

/// The most ranges with fills of their own that are kept.
const MAX_RANGES: usize = 1000;

const MAX_COLUMNS: usize = 1 << 14;

/// A row or a column with less height in points, or width in characters, shows nothing.
const MIN_HEIGHT: f32 = 2.0;
const MIN_WIDTH: f32 = 0.3;

#[derive(Default)]
pub(super) struct Sheet {
    /// The hidden ones, from 0.
    rows: HashSet<u32>,
    columns: Vec<bool>,
    /// The rows and columns in which a table's style or a condition may fill cells, whatever their own style says.
    filled: Vec<[RangeInclusive<u32>; 2]>,
    pub text_boxes: Vec<Block>,
    /// The header and the footer of its printed pages.
    pub margins: Vec<(&'static str, Block)>,
}

impl Sheet {
    /// Also notes the sheet's rich texts, and what of it is left out.
    pub fn of(
        package: &mut Package<'_>,
        part: &str,
        rich_texts: &mut RichTexts,
        writer: &mut Writer,
    ) -> Result<Self, Error> {
        let mut sheet = Self::default();
        let mut row = 0_u32;
        Element::parse_with(&package.text(part)?, &mut |element| {
            match &*element.name {
                "row" => {
                    row = number(element, "r").unwrap_or(row.saturating_add(1));
                    sheet.rows.extend(
                        is_hidden(element, "ht", MIN_HEIGHT).then(|| row.saturating_sub(1)),
                    );
                }
                "col" if is_hidden(element, "width", MIN_WIDTH) => sheet.hide_columns(element),
                "c" if lacks_result(element) => writer.omit(Omitted::Unreadable, None),
                "is" => rich_texts.add(element),
                "conditionalFormatting" => sheet.add_filled(element.attribute("sqref")),
                "oddHeader" => sheet
                    .margins
                    .extend(margin(&element.text).map(|text| ("header", text))),
                "oddFooter" => sheet
                    .margins
                    .extend(margin(&element.text).map(|text| ("footer", text))),
                _ => {}
            }
            matches!(&*element.name, "f" | "v") || is_of_rich_text(element)
        })?;
        for link in package.relationships(part)? {
            match &*link.kind {
                "table" => sheet.add_filled(package.part(&link.part)?.attribute("ref")),
                "drawing" => sheet.add_text_boxes(&package.part(&link.part)?, writer),
                "comments" => writer.omit(Omitted::Comment, None),
                _ => {}
            }
        }
        Ok(sheet)
    }

    /// Adds ranges such as `A1:C9 E2`.
    fn add_filled(&mut self, ranges: Option<&str>) {
        let range = |text: &str| {
            let (first, last) = text.split_once(':').unwrap_or((text, text));
            let ([top, left], [bottom, right]) = (position_of(first)?, position_of(last)?);
            Some([top..=bottom, left..=right])
        };
        self.filled
            .extend(ranges.unwrap_or_default().split(' ').filter_map(range));
        self.filled.truncate(MAX_RANGES);
    }

    fn add_text_boxes(&mut self, drawing: &Element, writer: &mut Writer) {
        drawing.visit(&mut |element| {
            match &*element.name {
                "sp" if element.has(&|inner| inner.attribute("hidden").is_some_and(is_on)) => {
                    writer.omit(Omitted::HiddenText, None)
                }
                "pic" | "graphicFrame" => writer.omit(Omitted::Picture, None),
                "p" => {
                    let texts = element
                        .children
                        .iter()
                        .map(|run| run.child("t").map_or(" ", |text| &text.text));
                    let text = Inline::new(String::from_iter(texts).trim());
                    self.text_boxes
                        .extend((!text.is_empty()).then_some(Block::Paragraph(text)));
                }
                "Fallback" => {}
                _ => return true,
            }
            false
        });
    }

    pub fn may_be_filled(&self, row: u32, column: u32) -> bool {
        self.filled
            .iter()
            .any(|[rows, columns]| rows.contains(&row) && columns.contains(&column))
    }

    fn hide_columns(&mut self, columns: &Element) {
        let edge = |name| number::<usize>(columns, name).unwrap_or(0).min(MAX_COLUMNS);
        self.columns.resize(MAX_COLUMNS, false);
        if let Some(hidden) = self
            .columns
            .get_mut(edge("min").saturating_sub(1)..edge("max"))
        {
            hidden.fill(true);
        }
    }

    pub fn hides(&self, row: u32, column: u32) -> bool {
        self.rows.contains(&row) || self.columns.get(column as usize) == Some(&true)
    }
}

fn number<T: std::str::FromStr>(element: &Element, name: &str) -> Option<T> {
    element.attribute(name)?.parse().ok()
}

fn is_hidden(element: &Element, size: &str, least: f32) -> bool {
    element.attribute("hidden").is_some_and(is_on)
        || number::<f32>(element, size).is_some_and(|size| size < least)
}

/// Whether a cell has a formula that no spreadsheet program has yet worked out.
fn lacks_result(cell: &Element) -> bool {
    let is_text = cell.attribute("t") == Some("str");
    cell.child("f").is_some()
        && cell
            .child("v")
            .is_none_or(|value| value.text.is_empty() && !is_text)
}

pub(super) fn is_of_rich_text(element: &Element) -> bool {
    matches!(
        &*element.name,
        "r" | "t" | "rPr" | "strike" | "vertAlign" | "color"
    )
}

/// The row and the column of a cell such as `B4`, from 0.
fn position_of(cell: &str) -> Option<[u32; 2]> {
    let (letters, row) = cell.split_at(cell.find(|c: char| c.is_ascii_digit())?);
    let digits = letters.bytes().filter(u8::is_ascii_uppercase).take(3);
    let column = digits.fold(0, |column, letter| {
        column * 26 + u32::from(letter - b'A' + 1)
    });
    Some([
        row.parse::<u32>().ok()?.checked_sub(1)?,
        column.checked_sub(1)?,
    ])
}

/// The text of a header or a footer, without its codes for fonts, colours and the page's number.
fn margin(coded: &str) -> Option<Block> {
    let plain = |(index, piece): (usize, &str)| match piece.as_bytes() {
        _ if index == 0 => piece.to_owned(),
        [b'"', ..] => piece.splitn(3, '"').last().unwrap_or_default().to_owned(),
        [b'K', ..] => piece.get(7..).unwrap_or_default().to_owned(),
        [b'0'..=b'9', ..] => piece
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .to_owned(),
        [b'L' | b'C' | b'R', ..] => format!("\n{}", &piece[1..]),
        _ => piece.chars().skip(1).collect(),
    };
    let literals = coded
        .split("&&")
        .map(|part| String::from_iter(part.split('&').enumerate().map(plain)));
    let text = Vec::from_iter(literals).join("&");
    (!text.trim().is_empty()).then(|| Block::Paragraph(Inline::new(text.trim())))
}
