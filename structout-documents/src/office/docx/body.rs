//! Word's paragraphs, runs and tables to blocks.

use super::fields::Fields;
use super::numbering::Numbering;
use super::styles::{Background, Properties, Styles, colour_of, shaded};
use crate::colour::{Colour, MIN_TEXT_POINTS};
use crate::content::{Block, FlowingText, Inline, NestedCell, Writer, nested_table};
use crate::office::xml::{Element, is_on};
use crate::{Error, Omitted};

/// How many paragraphs a shape behind the text is taken to reach down.
const SHAPE_REACH: usize = 12;

pub(super) struct Note {
    pub kind: &'static str,
    pub id: String,
}

pub(super) struct Body<'b> {
    styles: &'b Styles<'b>,
    numbering: Numbering<'b>,
    fields: Fields,
    page_colour: Colour,
    /// How many more paragraphs may stand on a shape, whose colour is not known.
    paragraphs_on_shape: usize,
    /// The notes that the text has referred to, in order.
    pub notes: Vec<Note>,
    pub writer: &'b mut Writer,
}

/// A paragraph that is being read.
struct Paragraph<'p> {
    element: &'p Element,
    background: Background,
    text: &'p mut FlowingText,
    /// Its text boxes, which follow it.
    boxes: Vec<Block>,
}

impl<'b> Body<'b> {
    pub fn new(
        styles: &'b Styles<'b>,
        numbering: Numbering<'b>,
        document: &Element,
        writer: &'b mut Writer,
    ) -> Self {
        let page_colour = document
            .child("background")
            .and_then(|page| colour_of(page.attribute("color")?));
        Self {
            styles,
            numbering,
            page_colour: page_colour.unwrap_or(Colour::WHITE),
            fields: Fields::default(),
            paragraphs_on_shape: 0,
            notes: Vec::new(),
            writer,
        }
    }

    pub fn blocks(&mut self, parent: &Element) -> Result<Vec<Block>, Error> {
        let blocks = self.blocks_on(parent, Some(self.page_colour))?;
        match self.fields.is_in_instruction() {
            true => Err(Error::damaged("a field has no end")),
            false => Ok(blocks),
        }
    }

    fn blocks_on(&mut self, parent: &Element, background: Background) -> Result<Vec<Block>, Error> {
        let mut text = FlowingText::default();
        for child in self.kept(parent, &["p", "tbl", "altChunk"]) {
            match &*child.name {
                "p" => self.paragraph(child, background, &mut text)?,
                "tbl" => text.add_blocks(self.table(child, background)?),
                _ => self.writer.omit(Omitted::Unreadable, None),
            }
        }
        Ok(text.finish())
    }

    /// The elements of some `names` in `parent`, through whatever wraps them, unless that deletes them.
    fn kept<'e>(&mut self, parent: &'e Element, names: &[&str]) -> Vec<&'e Element> {
        let mut kept = Vec::new();
        let mut visit = |element: &'e Element| match &*element.name {
            name if names.contains(&name) => {
                kept.push(element);
                false
            }
            "del" | "moveFrom" => {
                self.writer.omit(Omitted::DeletedText, None);
                false
            }
            // The fallback is a second copy, for older programs.
            "Fallback" | "pPr" | "sdtPr" | "tcPr" | "trPr" | "tblPr" => false,
            _ => true,
        };
        parent
            .children
            .iter()
            .for_each(|child| child.visit(&mut visit));
        kept
    }

    fn paragraph(
        &mut self,
        element: &Element,
        mut background: Background,
        text: &mut FlowingText,
    ) -> Result<(), Error> {
        let is_behind = |shape: &Element| {
            shape.attribute("behindDoc").is_some_and(is_on)
                || shape
                    .attribute("style")
                    .is_some_and(|style| style.contains("z-index:-"))
        };
        self.paragraphs_on_shape = match element.has(&is_behind) {
            true => SHAPE_REACH,
            false => self.paragraphs_on_shape.saturating_sub(1),
        };
        background = background.filter(|_| self.paragraphs_on_shape == 0);
        let properties = self.styles.paragraph_properties(element);
        if let Some(shading) = properties.get("shd") {
            background = shaded(shading, background);
        }
        let is_end_deleted = element
            .child("pPr")
            .and_then(|own| own.child("rPr")?.child("del"))
            .is_some();
        text.heading_level = self.styles.heading_level(element);
        if !is_end_deleted {
            text.set_mark(
                properties
                    .get("numPr")
                    .and_then(|list| self.numbering.next_mark(list)),
            );
        }
        let mut paragraph = Paragraph {
            element,
            background,
            text,
            boxes: Vec::new(),
        };
        let earlier_notes = self.notes.len();
        match is_off_page(&properties) {
            true => self.writer.omit(Omitted::HiddenText, None),
            false => self.runs(element, &mut paragraph)?,
        }
        // In its own place, a note's mark would cut the sentence that a model quotes.
        for index in earlier_notes..self.notes.len() {
            paragraph.text.push(&format!(" [^{}]", index + 1), false);
        }
        if !is_end_deleted || !paragraph.boxes.is_empty() {
            paragraph.text.add_blocks(paragraph.boxes);
        }
        Ok(())
    }

    /// The runs in `parent`. An equation's are written on one line, with the signs that its layout stands for.
    fn runs(&mut self, parent: &Element, paragraph: &mut Paragraph<'_>) -> Result<(), Error> {
        for child in self.kept(parent, &["r", "num", "den", "sup", "sub", "rad", "d"]) {
            let [open, close] = match &*child.name {
                "r" => {
                    self.run(child, paragraph)?;
                    continue;
                }
                "den" => ["/(", ")"],
                "sup" => ["^(", ")"],
                "sub" => ["_(", ")"],
                "rad" => ["√(", ")"],
                _ => ["(", ")"],
            };
            if child.has(&|inner| !inner.text.is_empty()) {
                paragraph.text.push(open, false);
                self.runs(child, paragraph)?;
                paragraph.text.push(close, false);
            }
        }
        Ok(())
    }

    fn run(&mut self, run: &Element, paragraph: &mut Paragraph<'_>) -> Result<(), Error> {
        let properties = self.styles.run_properties(run, paragraph.element);
        let is_seen = properties.shows_on(paragraph.background);
        let is_struck = properties.is_on("strike") || properties.is_on("dstrike");
        let is_raised = properties
            .value_of("position")
            .and_then(|shift| shift.parse::<i32>().ok())
            > Some(2);
        if is_raised || properties.value_of("vertAlign") == Some("superscript") {
            paragraph.text.separate("^");
        }
        for child in &run.children {
            let text = &mut *paragraph.text;
            match &*child.name {
                "commentReference" => self.writer.omit(Omitted::Comment, None),
                "fldChar" => text.push(
                    self.fields
                        .pass(child)
                        .filter(|_| is_seen)
                        .unwrap_or_default(),
                    false,
                ),
                _ if self.fields.is_in_instruction() => {}
                "t" if !is_seen && child.text.trim().is_empty() => text.separate(" "),
                "t" if !is_seen => self.writer.omit(Omitted::HiddenText, None),
                _ if properties.is_on("vanish") => {}
                "t" if properties.is_on("caps") => text.push(&child.text.to_uppercase(), is_struck),
                "t" => text.push(&child.text, is_struck),
                "tab" | "ptab" => text.separate_cells(),
                "br" | "cr" => text.separate("\n"),
                "noBreakHyphen" => text.push("-", is_struck),
                "sym" => text.push(symbol(child), is_struck),
                "footnoteReference" | "endnoteReference" => {
                    let kind = if child.name.starts_with('f') {
                        "footnote"
                    } else {
                        "endnote"
                    };
                    self.notes.push(Note {
                        kind,
                        id: child.attribute("id").unwrap_or_default().to_owned(),
                    });
                }
                "drawing" | "pict" | "object" | "AlternateContent" => {
                    paragraph.boxes.extend(self.drawing(child)?)
                }
                "ruby" => {
                    for base in child.all("rubyBase").flat_map(|base| base.all("r")) {
                        self.run(base, paragraph)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The text boxes in a drawing.
    fn drawing(&mut self, drawing: &Element) -> Result<Vec<Block>, Error> {
        let is_hidden = |shape: &Element| {
            shape.attribute("hidden").is_some_and(is_on)
                || shape
                    .attribute("style")
                    .is_some_and(|style| style.contains("visibility:hidden"))
        };
        if drawing.has(&is_hidden) {
            self.writer.omit(Omitted::HiddenText, None);
            return Ok(Vec::new());
        }
        let mut blocks = Vec::new();
        for content in self.kept(
            drawing,
            &[
                "txbxContent",
                "blip",
                "imagedata",
                "chart",
                "relIds",
                "textpath",
            ],
        ) {
            match &*content.name {
                "txbxContent" => blocks.extend(self.blocks_on(content, None)?),
                "textpath" => blocks.extend(
                    content
                        .attribute("string")
                        .filter(|text| !text.is_empty())
                        .map(|text| Block::Paragraph(Inline::new(text))),
                ),
                _ => self.writer.omit(Omitted::Picture, None),
            }
        }
        Ok(blocks)
    }

    fn table(&mut self, table: &Element, mut background: Background) -> Result<Vec<Block>, Error> {
        background = background.filter(|_| !self.styles.shades_cells(table));
        if let Some(shading) = table.child("tblPr").and_then(|own| own.child("shd")) {
            background = shaded(shading, background);
        }
        let mut rows = Vec::new();
        for row in self.kept(table, &["tr"]) {
            match row
                .child("trPr")
                .is_some_and(|own| own.child("del").is_some())
            {
                true => self.writer.omit(Omitted::DeletedText, None),
                false if is_flat(row) && row.has(&|inner| *inner.name == *"t") => {
                    self.writer.omit(Omitted::HiddenText, None)
                }
                false => rows.push(self.cells(row, background)?),
            }
        }
        nested_table(rows)
    }

    fn cells(&mut self, row: &Element, background: Background) -> Result<Vec<NestedCell>, Error> {
        let count =
            |own: Option<&Element>, name| own?.value_of(name)?.parse::<u16>().ok().map(usize::from);
        let mut column = count(row.child("trPr"), "gridBefore").unwrap_or(0);
        let mut cells = Vec::new();
        for cell in self.kept(row, &["tc"]) {
            let own = cell.child("tcPr");
            let background = own
                .and_then(|own| own.child("shd"))
                .map_or(background, |shading| shaded(shading, background));
            let blocks = self.blocks_on(cell, background)?;
            // A cell that is merged into the one above shows nothing of its own.
            let is_merged = own
                .and_then(|own| own.child("vMerge"))
                .is_some_and(|merge| merge.attribute("val") != Some("restart"));
            match is_merged && !blocks.is_empty() {
                true => self.writer.omit(Omitted::HiddenText, None),
                false => cells.push(NestedCell { column, blocks }),
            }
            column += count(own, "gridSpan").unwrap_or(1).max(1);
        }
        Ok(cells)
    }
}

/// A character of a symbol font. Only the boxes and ticks of Wingdings are known.
fn symbol(symbol: &Element) -> &'static str {
    let code = symbol
        .attribute("char")
        .and_then(|code| u16::from_str_radix(code, 16).ok())
        .map(|code| code & 0xff);
    match (symbol.attribute("font"), code) {
        (Some("Wingdings"), Some(0x6f..=0x72 | 0xa8)) => "☐",
        (Some("Wingdings"), Some(0x78 | 0xfd | 0xfe)) => "☒",
        (Some("Wingdings"), Some(0xfc)) => "✓",
        _ => "\u{fffd}",
    }
}

fn is_off_page(paragraph: &Properties<'_>) -> bool {
    // In twentieths of a point.
    const ON_PAGE: std::ops::Range<i32> = -4000..30_000;
    let indent = paragraph
        .get("ind")
        .and_then(|own| own.attribute("left").or(own.attribute("start")));
    let frame = ["x", "y"].map(|offset| paragraph.get("framePr")?.attribute(offset));
    let offsets = frame.into_iter().chain([indent]).flatten();
    offsets
        .flat_map(str::parse)
        .any(|offset| !ON_PAGE.contains(&offset))
}

fn is_flat(row: &Element) -> bool {
    let height = row
        .child("trPr")
        .and_then(|own| own.child("trHeight"))
        .filter(|height| height.attribute("hRule") == Some("exact"));
    height
        .and_then(|height| height.attribute("val")?.parse::<f32>().ok())
        .is_some_and(|twentieths| twentieths / 20.0 < MIN_TEXT_POINTS)
}
