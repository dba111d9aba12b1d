//! A page's elements to blocks.

use super::controls;
use super::look::Look;
use super::sheet::{Sheet, Style};
use super::table::Columns;
use crate::content::{Block, FlowingText, NestedCell, Writer, nested_table};
use crate::limits::MAX_DEPTH;
use crate::{Error, Omitted};
use scraper::{ElementRef, Html, Node};

/// The elements whose content is never shown as text.
const UNSHOWN: [&str; 15] = [
    "head", "script", "style", "template", "noscript", "noembed", "noframes", "title", "desc",
    "metadata", "defs", "datalist", "rp", "audio", "video",
];

/// The elements that show another file.
const EMBEDDING: [&str; 5] = ["iframe", "frame", "object", "embed", "canvas"];

const BLOCKS: [&str; 32] = [
    "address",
    "article",
    "aside",
    "body",
    "caption",
    "center",
    "dd",
    "details",
    "dialog",
    "div",
    "dl",
    "dt",
    "fieldset",
    "figcaption",
    "figure",
    "footer",
    "form",
    "header",
    "hr",
    "legend",
    "li",
    "main",
    "menu",
    "nav",
    "ol",
    "p",
    "pre",
    "section",
    "summary",
    "text",
    "textarea",
    "ul",
];

/// How an element is laid out.
#[derive(Clone, Copy, PartialEq)]
enum Display {
    Inline,
    /// A box of its own within a line.
    InlineBox,
    Block,
    /// A block whose children stand side by side.
    Row,
    /// A block whose children are blocks.
    Stack,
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
    let mut text = FlowingText::default();
    walker.element(page.root_element(), Look::PAGE, &mut text)?;
    Ok(text.finish())
}

impl Walker<'_> {
    /// The look and the style of an element, unless it is not seen.
    fn seen(&mut self, element: ElementRef<'_>, parent: Look) -> Option<(Look, Style)> {
        let name = element.value().name();
        if UNSHOWN.contains(&name) {
            return None;
        }
        let style = self.sheet.style_of(element);
        let look = parent.of_child(element, &style);
        let has_text = || element.text().any(|text| !text.trim().is_empty());
        match look {
            None if has_text() => self.writer.omit(Omitted::HiddenText, None),
            Some(_) if name == "del" => self.writer.omit(Omitted::DeletedText, None),
            Some(_) if EMBEDDING.contains(&name) => self.writer.omit(Omitted::Unreadable, None),
            _ => return Some((look?, style)),
        }
        None
    }

    fn element(
        &mut self,
        element: ElementRef<'_>,
        parent: Look,
        text: &mut FlowingText,
    ) -> Result<(), Error> {
        let Some((look, style)) = self.seen(element, parent) else {
            return Ok(());
        };
        if self.depth == MAX_DEPTH {
            return Err(Error::too_deep());
        }
        self.depth += 1;
        let name = element.value().name();
        match (name, controls::shown_by(element)) {
            (_, Some(shown)) => self.text(&format!(" {shown} "), look, text),
            ("br", _) => text.separate("\n"),
            ("img", _) => self.writer.omit(Omitted::Picture, None),
            ("table", _) => text.add_blocks(self.table(element, look)?),
            ("blockquote", _) => {
                text.add_blocks(vec![Block::Quote(self.blocks_of(element, look)?)])
            }
            ("h1" | "h2" | "h3" | "h4" | "h5" | "h6", _) => {
                text.end_paragraph();
                let outer = text
                    .heading_level
                    .replace(usize::from(name.as_bytes()[1] - b'0'));
                self.children(element, look, Display::Block, text)?;
                text.end_paragraph();
                text.heading_level = outer;
            }
            _ => self.container(element, look, display_of(name, &style), text)?,
        }
        self.depth -= 1;
        Ok(())
    }

    fn container(
        &mut self,
        element: ElementRef<'_>,
        look: Look,
        display: Display,
        text: &mut FlowingText,
    ) -> Result<(), Error> {
        let name = element.value().name();
        let part = |text: &mut FlowingText| match display {
            Display::Inline if name == "sup" => text.separate("^"),
            Display::Inline => {}
            Display::InlineBox => text.separate(" "),
            // Mail programs put each line in a `div`, with no space between them.
            _ if matches!(name, "div" | "li" | "dt" | "dd") => text.separate("\n"),
            _ => text.end_paragraph(),
        };
        part(text);
        match display {
            Display::Row => self.row(element, look, text)?,
            _ => self.children(element, look, display, text)?,
        }
        if name != "sup" {
            part(text);
        }
        Ok(())
    }

    fn children(
        &mut self,
        element: ElementRef<'_>,
        look: Look,
        display: Display,
        text: &mut FlowingText,
    ) -> Result<(), Error> {
        let is_numbered = element.value().name() == "ol";
        let mut number: i64 = element
            .attr("start")
            .and_then(|start| start.parse().ok())
            .unwrap_or(1);
        for child in element.children() {
            if let Node::Text(own) = child.value() {
                self.text(own, look, text);
            }
            let Some(child) = ElementRef::wrap(child) else {
                continue;
            };
            let is_item = child.value().name() == "li";
            if is_item {
                text.set_mark(Some(if is_numbered {
                    format!("{number}.")
                } else {
                    "•".to_owned()
                }));
                number = number.saturating_add(1);
            }
            if display == Display::Stack {
                text.separate("\n");
            }
            self.element(child, look, text)?;
            if is_item {
                text.set_mark(None);
            }
        }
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

    fn blocks_of(&mut self, element: ElementRef<'_>, look: Look) -> Result<Vec<Block>, Error> {
        let mut text = FlowingText::default();
        self.children(element, look, Display::Block, &mut text)?;
        Ok(text.finish())
    }

    /// Children that stand side by side make one line if each is one, and else follow one another.
    fn row(
        &mut self,
        element: ElementRef<'_>,
        look: Look,
        text: &mut FlowingText,
    ) -> Result<(), Error> {
        let mut blocks = Vec::new();
        let mut is_one_line = true;
        for child in element.children() {
            let mut cell = FlowingText::default();
            match (child.value(), ElementRef::wrap(child)) {
                (Node::Text(own), _) => self.text(own, look, &mut cell),
                (_, Some(child)) => self.element(child, look, &mut cell)?,
                _ => {}
            }
            let cell = cell.finish();
            is_one_line &= cell.is_empty()
                || matches!(&cell[..], [Block::Paragraph(line)] if !line.text.contains('\n'));
            blocks.extend(cell);
        }
        if !is_one_line {
            text.add_blocks(blocks);
            return Ok(());
        }
        for block in blocks {
            if let Block::Paragraph(line) = block {
                text.push(&line.text, false);
                text.separate_cells();
            }
        }
        Ok(())
    }

    fn table(&mut self, table: ElementRef<'_>, look: Look) -> Result<Vec<Block>, Error> {
        let mut blocks = Vec::new();
        let mut rows = Vec::new();
        let mut parts: Vec<_> = table.child_elements().collect();
        parts.sort_by_key(|part| {
            ["caption", "thead", "tbody", "tfoot"]
                .iter()
                .position(|name| *name == part.value().name())
        });
        for part in parts {
            let Some((look, _)) = self.seen(part, look) else {
                continue;
            };
            if part.value().name() == "caption" {
                blocks.extend(self.blocks_of(part, look)?);
                continue;
            }
            let mut columns = Columns::default();
            for row in part.child_elements() {
                if let Some((look, _)) = self.seen(row, look) {
                    rows.push(self.cells(row, look, &mut columns)?);
                }
            }
        }
        blocks.extend(nested_table(rows)?);
        Ok(blocks)
    }

    fn cells(
        &mut self,
        row: ElementRef<'_>,
        look: Look,
        columns: &mut Columns,
    ) -> Result<Vec<NestedCell>, Error> {
        columns.start_row();
        let mut cells = Vec::new();
        for cell in row.child_elements() {
            if let Some((look, _)) = self.seen(cell, look) {
                let column = columns.place(cell);
                cells.push(NestedCell {
                    column,
                    blocks: self.blocks_of(cell, look)?,
                });
            }
        }
        Ok(cells)
    }
}

fn display_of(name: &str, style: &Style) -> Display {
    let is_column = style
        .get("flex-direction")
        .is_some_and(|direction| direction.starts_with("column"));
    match style.get("display") {
        Some("flex") if is_column => Display::Stack,
        Some("flex" | "table-row") => Display::Row,
        Some("grid") => Display::Stack,
        Some("inline" | "contents") => Display::Inline,
        Some(value) if value.starts_with("inline") => Display::InlineBox,
        Some(_) => Display::Block,
        None if BLOCKS.contains(&name) => Display::Block,
        None if style.get("float").is_some() || matches!(name, "button" | "label" | "svg") => {
            Display::InlineBox
        }
        None => Display::Inline,
    }
}
