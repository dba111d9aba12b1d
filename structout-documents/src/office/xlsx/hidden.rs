//! What a sheet does not show, which `calamine` does not tell.

use crate::content::Writer;
use crate::office::package::Package;
use crate::office::xml::{Element, is_on};
use crate::{Error, Omitted};
use std::collections::HashSet;

const MAX_COLUMNS: usize = 1 << 14;

/// A row or a column with less height in points, or width in characters, shows nothing.
const MIN_HEIGHT: f32 = 2.0;
const MIN_WIDTH: f32 = 0.3;

#[derive(Default)]
pub(super) struct Hidden {
    /// Both from 0.
    rows: HashSet<u32>,
    columns: Vec<bool>,
    /// Whether a table's style or a condition may fill cells, whatever their own style says.
    pub has_own_fills: bool,
}

impl Hidden {
    /// Also notes what else of the sheet's `part` is left out.
    pub fn of(package: &mut Package<'_>, part: &str, writer: &mut Writer) -> Result<Self, Error> {
        let mut hidden = Self::default();
        let mut row = 0_u32;
        Element::parse_with(&package.text(part)?, &mut |element| {
            match &*element.name {
                "row" => {
                    row = number(element, "r").unwrap_or(row.saturating_add(1));
                    hidden.rows.extend(
                        is_hidden(element, "ht", MIN_HEIGHT).then(|| row.saturating_sub(1)),
                    );
                }
                "col" if is_hidden(element, "width", MIN_WIDTH) => hidden.hide_columns(element),
                "c" if lacks_result(element) => writer.omit(Omitted::Unreadable, None),
                "tablePart" | "conditionalFormatting" => hidden.has_own_fills = true,
                "drawing" => writer.omit(Omitted::Picture, None),
                "legacyDrawing" => writer.omit(Omitted::Comment, None),
                _ => {}
            }
            matches!(&*element.name, "f" | "v")
        })?;
        Ok(hidden)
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

    pub fn contains(&self, row: u32, column: u32) -> bool {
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
