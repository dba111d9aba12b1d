//! A page's elements to blocks.

use super::display::Display;
use super::lists::ListMarks;
use super::look::Look;
use super::sheet::Sheet;
use super::style::Style;
use super::table::Columns;
use super::{controls, css};
use crate::content::{Block, FlowingText, NestedCell, Writer, nested_table};
use crate::limits::MAX_DEPTH;
use crate::{Error, Omitted};
use scraper::{ElementRef, Html, Node};

/// The elements whose content is never shown as text.
const UNSHOWN: &str = "head script style template noscript noembed noframes title desc metadata defs datalist rp audio video";

/// The elements that show another file.
const EMBEDDING: [&str; 5] = ["iframe", "frame", "object", "embed", "canvas"];

/// An element that is seen.
struct Seen<'e> {
    element: ElementRef<'e>,
    look: Look,
    style: Style,
    /// The text that a style sheet puts before and after its content.
    generated: [String; 2],
}

struct Walker<'w> {
    sheet: Sheet,
    writer: &'w mut Writer,
    depth: usize,
}

pub(super) fn blocks(page: &Html, writer: &mut Writer) -> Result<Vec<Block>, Error> {
    let mut walker = Walker {
        sheet: Sheet::of(page),
        writer,
        depth: 0,
    };
    match walker.seen(page.root_element(), Look::PAGE)? {
        Some(root) => walker.blocks_of(&root),
        None => Ok(Vec::new()),
    }
}

impl Walker<'_> {
    fn seen<'e>(
        &mut self,
        element: ElementRef<'e>,
        parent: Look,
    ) -> Result<Option<Box<Seen<'e>>>, Error> {
        let name = element.value().name();
        if UNSHOWN.split(' ').any(|unshown| unshown == name) {
            return Ok(None);
        }
        let [style, before, after] = self.sheet.styles_of(element)?;
        match parent.of_child(element, &style) {
            None if element.text().all(|text| text.trim().is_empty()) => {}
            None => self.writer.omit(Omitted::HiddenText, None),
            Some(_) if name == "del" => self.writer.omit(Omitted::DeletedText, None),
            Some(_) if EMBEDDING.contains(&name) => self.writer.omit(Omitted::Unreadable, None),
            Some(look) => {
                let is_backdrop = |own: &Style| {
                    own.get("position") == Some("absolute")
                        && own
                            .last_of(&["background", "background-color", "background-image"])
                            .is_some()
                };
                let look = if is_backdrop(&before) || is_backdrop(&after) {
                    look.on_backdrop()
                } else {
                    look
                };
                let generated = [before, after].map(|own| {
                    let content = own.get("content").filter(|_| {
                        look.of_child(element, &own)
                            .is_some_and(|own| own.shows_text())
                    });
                    content.map(css::strings).unwrap_or_default()
                });
                return Ok(Some(Box::new(Seen {
                    element,
                    look,
                    style,
                    generated,
                })));
            }
        }
        Ok(None)
    }

    fn element(&mut self, seen: &Seen<'_>, text: &mut FlowingText) -> Result<(), Error> {
        if self.depth == MAX_DEPTH {
            return Err(Error::too_deep());
        }
        self.depth += 1;
        match (
            seen.element.value().name(),
            controls::shown_by(seen.element),
        ) {
            (_, Some(shown)) => self.text(&format!(" {shown} "), seen.look, text),
            ("br", _) => text.separate("\n"),
            ("img", _) => self.writer.omit(Omitted::Picture, None),
            ("table", _) => text.add_blocks(self.table(seen)?),
            ("blockquote", _) => text.add_blocks(vec![Block::Quote(self.blocks_of(seen)?)]),
            (name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6"), _) => {
                text.end_paragraph();
                let outer = text
                    .heading_level
                    .replace(usize::from(name.as_bytes()[1] - b'0'));
                self.children(seen, Display::Block, text)?;
                text.end_paragraph();
                text.heading_level = outer;
            }
            _ => self.container(seen, text)?,
        }
        self.depth -= 1;
        Ok(())
    }

    fn container(&mut self, seen: &Seen<'_>, text: &mut FlowingText) -> Result<(), Error> {
        let name = seen.element.value().name();
        let display = Display::of(name, &seen.style);
        let part = |text: &mut FlowingText| match display {
            Display::Inline | Display::Raised => {}
            Display::InlineBox => text.separate(" "),
            // Mail programs put each line in a `div`, with no space between them.
            _ if matches!(name, "div" | "li" | "dt" | "dd") => text.separate("\n"),
            _ => text.end_paragraph(),
        };
        part(text);
        if display == Display::Raised {
            text.separate("^");
        }
        match display {
            Display::Rows(columns) => self.rows(seen, columns, text)?,
            _ => self.children(seen, display, text)?,
        }
        part(text);
        Ok(())
    }

    fn children(
        &mut self,
        seen: &Seen<'_>,
        display: Display,
        text: &mut FlowingText,
    ) -> Result<(), Error> {
        let mut marks = ListMarks::new(seen.element, &seen.style);
        let is_folded =
            seen.element.value().name() == "details" && seen.element.attr("open").is_none();
        text.push(&seen.generated[0], false);
        for child in seen.element.children() {
            let element = ElementRef::wrap(child);
            let is_summary = element.is_some_and(|child| child.value().name() == "summary");
            let look = if is_folded && !is_summary {
                seen.look.folded_away()
            } else {
                seen.look
            };
            if let Node::Text(own) = child.value() {
                self.text(own, look, text);
            }
            let Some(child) = element
                .map(|child| self.seen(child, look))
                .transpose()?
                .flatten()
            else {
                continue;
            };
            let is_item = child.element.value().name() == "li";
            if is_item {
                text.set_mark(marks.next(child.element, &child.style));
            }
            if display == Display::Stack {
                text.separate("\n");
            }
            self.element(&child, text)?;
            if is_item {
                text.set_mark(None);
            }
        }
        text.push(&seen.generated[1], false);
        Ok(())
    }

    fn text(&mut self, own: &str, look: Look, text: &mut FlowingText) {
        match look.shows_text() {
            true if look.is_verbatim => text.push_verbatim(own),
            true => text.push(own, look.is_struck),
            false if own.trim().is_empty() => text.separate(" "),
            false => {
                text.separate(" ");
                self.writer.omit(Omitted::HiddenText, None);
            }
        }
    }

    fn blocks_of(&mut self, seen: &Seen<'_>) -> Result<Vec<Block>, Error> {
        let mut text = FlowingText::default();
        self.children(seen, Display::Block, &mut text)?;
        Ok(text.finish())
    }

    /// Children that stand side by side, so many `columns` in a row.
    fn rows(
        &mut self,
        seen: &Seen<'_>,
        columns: usize,
        text: &mut FlowingText,
    ) -> Result<(), Error> {
        let mut row = Vec::new();
        for child in seen.element.children() {
            let mut cell = FlowingText::default();
            let mut is_placed = false;
            match (child.value(), ElementRef::wrap(child)) {
                (Node::Text(own), _) if !own.trim().is_empty() => {
                    self.text(own, seen.look, &mut cell)
                }
                (_, Some(child)) => {
                    let Some(child) = self.seen(child, seen.look)? else {
                        continue;
                    };
                    // A child with a place of its own in a grid leaves the columns of the next unknown.
                    is_placed = child.style.last_of(&["grid-area", "grid-column"]).is_some();
                    self.element(&child, &mut cell)?;
                }
                _ => continue,
            }
            row.push(cell.finish());
            if row.len() == columns || is_placed {
                text.add_side_by_side(std::mem::take(&mut row));
            }
        }
        text.add_side_by_side(row);
        Ok(())
    }

    fn table(&mut self, table: &Seen<'_>) -> Result<Vec<Block>, Error> {
        let mut blocks = Vec::new();
        let mut rows = Vec::new();
        let mut parts: Vec<_> = table.element.child_elements().collect();
        parts.sort_by_key(|part| {
            ["caption", "thead", "tbody", "tfoot"]
                .iter()
                .position(|name| *name == part.value().name())
        });
        for part in parts {
            let Some(part) = self.seen(part, table.look)? else {
                continue;
            };
            if part.element.value().name() == "caption" {
                blocks.extend(self.blocks_of(&part)?);
                continue;
            }
            let mut columns = Columns::default();
            for row in part.element.child_elements() {
                if let Some(row) = self.seen(row, part.look)? {
                    rows.push(self.cells(&row, &mut columns)?);
                }
            }
        }
        blocks.extend(nested_table(rows)?);
        Ok(blocks)
    }

    fn cells(&mut self, row: &Seen<'_>, columns: &mut Columns) -> Result<Vec<NestedCell>, Error> {
        columns.start_row();
        let mut cells = Vec::new();
        for cell in row.element.child_elements() {
            if let Some(cell) = self.seen(cell, row.look)? {
                let column = columns.place(cell.element);
                cells.push(NestedCell {
                    column,
                    blocks: self.blocks_of(&cell)?,
                });
            }
        }
        Ok(cells)
    }
}
