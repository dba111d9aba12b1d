//! Glyphs on pages to headings, paragraphs and tables, in reading order.
//!
//! | Step | Module |
//! | --- | --- |
//! | Glyphs to words, and words to fragments of a line, in drawing order | `words` |
//! | Fragments to rows of runs. A wide gap ends a run | `rows` |
//! | Running headers and footers are set aside | `margins` |
//! | Blocks that stand side by side are put one after the other | `columns` |
//! | Rows to tables, headings and paragraphs, over pages | `flow`, `table` |
//!
//! Lengths are in points, in a frame that is turned so that the text is upright. An *em* is a font's size.

mod columns;
mod flow;
mod lines;
mod margins;
mod median;
mod page;
mod page_numbers;
mod rows;
mod rules;
mod run;
mod table;
mod words;

pub(crate) use median::median;
pub(crate) use page::{Glyph, PageText, Rule};

use crate::Error;
use crate::content::{Block, Writer};
use crate::raster::{PageSource, PagedFile};
use median::weighted_median;
use page::Frame;
use rows::Row;
use rules::Rules;
use std::collections::BTreeMap;
use std::sync::Arc;

/// One page's rows.
pub(crate) struct PageRows {
    number: usize,
    /// The text in the direction that most of it has.
    body: Vec<Row>,
    /// The text in each other direction, such as a stamp or a note up the margin.
    turned: Vec<Vec<Row>>,
    rules: Rules,
    /// The top and the bottom of the page, in the frame of its body.
    edges: [f32; 2],
}

impl PageRows {
    /// Adds the page to the document, and finds its rows.
    pub fn new(text: PageText, number: usize, writer: &mut Writer) -> Result<Self, Error> {
        let index = writer.add_page(number, text.size)?;
        writer.check_room(text.text.len())?;
        let mut by_angle: BTreeMap<i16, Vec<Glyph>> = BTreeMap::new();
        for run in text
            .glyphs
            .chunk_by(|glyph, next| glyph.angle == next.angle)
        {
            by_angle
                .entry(run[0].angle)
                .or_default()
                .extend_from_slice(run);
        }
        let most = by_angle.iter().rev().max_by_key(|(_, glyphs)| glyphs.len());
        let main_angle = most.map_or(0, |(angle, _)| *angle);
        let mut page = Self {
            number,
            body: Vec::new(),
            turned: Vec::new(),
            rules: Rules::new(&text.rules, Frame::new(main_angle)),
            edges: Frame::new(main_angle).top_and_bottom(text.size),
        };
        for (angle, glyphs) in by_angle {
            let no_rules = Rules::default();
            let rules = if angle == main_angle {
                &page.rules
            } else {
                &no_rules
            };
            let line = words::Glyphs::new(&glyphs, &text.text, Frame::new(angle), rules);
            let rows = rows::of(&line, index, &mut writer.page_lines);
            match angle == main_angle {
                true => page.body = rows,
                false => page.turned.push(rows),
            }
        }
        Ok(page)
    }
}

/// Writes the text of a file's pages, which are the last that were added.
pub(crate) fn write(
    pages: Vec<PageRows>,
    source: impl PageSource + 'static,
    writer: &mut Writer,
) -> Result<(), Error> {
    let start = writer.document.text.len();
    let end_page = writer.document.pages.len();
    let first_page = end_page - pages.len();
    writer.blocks(blocks(pages)?)?;
    let text = start..writer.document.text.len();
    let pages = first_page..end_page;
    let source = Arc::new(source);
    writer.document.paged_files.push(PagedFile {
        text,
        pages,
        source,
    });
    Ok(())
}

fn blocks(mut pages: Vec<PageRows>) -> Result<Vec<Block>, Error> {
    let runs = pages
        .iter()
        .flat_map(|page| &page.body)
        .flat_map(|row| &row.runs);
    let body_size = weighted_median(runs.map(|run| (run.size, run.text.text.len())).collect());
    let aside = margins::take(&mut pages, body_size);
    let mut flow = flow::Flow::new(body_size);
    for page in pages {
        flow.add_page(page.body, &page.rules);
    }
    for rows in aside {
        flow.add_aside(rows);
    }
    flow.finish()
}
