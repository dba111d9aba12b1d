//! Excel files. `calamine` reads the cells, and each sheet becomes a heading and its tables.

mod cell;
mod rich;
mod sheet;

use super::package::Package;
use super::xml::Element;
use crate::content::{Block, Inline, Table, Writer, is_number};
use crate::{Error, ErrorKind, Omitted, Position};
use calamine::{DataType, Reader as _, SheetType, SheetVisible, Xlsx};
use cell::CellFormats;
use rich::RichTexts;
use sheet::{Sheet, is_of_rich_text};
use std::collections::BTreeMap;
use std::io::Cursor;
use std::sync::Arc;

type Workbook<'b> = Xlsx<Cursor<&'b [u8]>>;

/// The cells that show text, by their row and their column.
type Cells = BTreeMap<u32, BTreeMap<usize, Inline>>;

pub(crate) fn write(bytes: &[u8], writer: &mut Writer) -> Result<(), Error> {
    let mut package = Package::open(bytes, writer)?;
    let main = package.main_part()?;
    let links = package.relationships(&main)?;
    let root = package.part(&main)?;
    let Some(entries) = root.child("sheets") else {
        return Err(Error::new(
            ErrorKind::Mislabelled,
            "the file is an Office file, but not one of Excel",
        ));
    };
    let mut rich_texts = RichTexts::default();
    // `calamine` would do without these parts, and give a date as a number.
    for link in links
        .iter()
        .filter(|link| matches!(&*link.kind, "styles" | "sharedStrings"))
    {
        Element::parse_with(&package.text(&link.part)?, &mut |element| {
            if *element.name == *"si" {
                rich_texts.add(element);
            }
            is_of_rich_text(element)
        })?;
    }
    let mut workbook = Workbook::new(Cursor::new(bytes)).map_err(damaged)?;
    for (about, entry) in workbook
        .sheets_metadata()
        .to_vec()
        .into_iter()
        .zip(&entries.children)
    {
        if about.visible != SheetVisible::Visible {
            writer.omit(Omitted::HiddenText, None);
        } else if about.typ != SheetType::WorkSheet {
            writer.omit(Omitted::Picture, None);
        } else {
            let link = links
                .iter()
                .find(|link| Some(&*link.id) == entry.attribute("id"));
            let link = link.ok_or_else(|| Error::damaged("a sheet is missing"))?;
            let sheet = Sheet::of(&mut package, &link.part, &mut rich_texts, writer)?;
            let cells = cells_of(
                &mut workbook,
                about.name.as_str().into(),
                &sheet,
                &rich_texts,
                writer,
            )?;
            write_sheet(&about.name, cells, writer)?;
            writer.part(&format!("{}, text box", about.name), sheet.text_boxes)?;
            for (kind, text) in sheet.margins {
                writer.part(&format!("{}, {kind}", about.name), vec![text])?;
            }
        }
    }
    Ok(())
}

fn cells_of(
    workbook: &mut Workbook<'_>,
    name: Arc<str>,
    sheet: &Sheet,
    rich_texts: &RichTexts,
    writer: &mut Writer,
) -> Result<Cells, Error> {
    let is_1904 = workbook.has_1904_epoch();
    let mut reader = workbook.worksheet_cells_reader(&name).map_err(damaged)?;
    let formats = CellFormats::new(reader.styles(), is_1904);
    let mut cells = Cells::new();
    let mut bytes = 0;
    while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(damaged)? {
        let (row, column) = cell.get_position();
        let rich = cell
            .get_value()
            .get_string()
            .and_then(|joined| rich_texts.get(joined));
        let text = rich.map_or_else(
            || formats.text_of(cell.get_value(), style),
            |rich| rich.shown.clone(),
        );
        if text.is_empty() {
            continue;
        }
        let is_hidden =
            sheet.hides(row, column) || formats.hides(style, || sheet.may_be_filled(row, column));
        if is_hidden || rich.is_some_and(|rich| rich.has_hidden) {
            writer.omit(Omitted::HiddenText, None);
        }
        if is_hidden {
            continue;
        }
        // Many cells may name one long string.
        bytes += text.len() + " | ".len();
        writer.check_room(bytes)?;
        let position = Position::SheetCell {
            sheet: name.clone(),
            row: row as usize + 1,
            column: column as usize + 1,
        };
        let text = Inline {
            position: Some(Box::new(position)),
            ..Inline::new(text)
        };
        cells.entry(row).or_default().insert(column as usize, text);
    }
    Ok(cells)
}

/// A new table starts after a blank row, with a title or a header. Blank rows among the data part nothing.
fn write_sheet(name: &str, cells: Cells, writer: &mut Writer) -> Result<(), Error> {
    let mut tables: Vec<Vec<Vec<(usize, Inline)>>> = Vec::new();
    let mut next_row = None;
    for (index, row) in cells {
        let row = Vec::from_iter(row);
        let is_after_blank = next_row.replace(index.saturating_add(1)) != Some(index);
        match tables.last_mut() {
            Some(table) if !(is_after_blank && starts_table(&row, table)) => table.push(row),
            _ => tables.push(vec![row]),
        }
    }
    if !tables.is_empty() {
        writer.part(name, vec![Block::Heading(1, Inline::new(name))])?;
    }
    tables
        .into_iter()
        .try_for_each(|rows| writer.blocks(vec![Block::Table(Table::new(rows)?)]))
}

fn starts_table(row: &[(usize, Inline)], table: &[Vec<(usize, Inline)>]) -> bool {
    let has_number = |row: &[(usize, Inline)]| row.iter().any(|(_, cell)| is_number(&cell.text));
    let last = table.last().map_or(&[][..], Vec::as_slice);
    let is_wider = row.len() > table.iter().rev().take(8).map(Vec::len).max().unwrap_or(0);
    !has_number(row) && (is_wider || (has_number(last) && row.len() > 1))
}

fn damaged(cause: calamine::XlsxError) -> Error {
    Error::damaged("its cells cannot be read").caused_by(cause)
}
