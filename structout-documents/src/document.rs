//! A file's text, and the map from its bytes to places.

use crate::place::{GlyphBox, Omission, Page, Place, Position, Region};
use std::fmt;
use std::ops::Range;

/// The text that a person sees in a file, and where each byte of it stands.
///
/// Pass it wherever `structout` takes a source. Its `Debug` form holds none of the text.
#[derive(Clone, Default)]
pub struct Document {
    pub(crate) text: String,
    /// In the order of the text.
    pub(crate) glyphs: Vec<GlyphBox>,
    /// Each place that is no page, after the byte at which it starts.
    pub(crate) places: Vec<(usize, Place)>,
    pub(crate) pages: Vec<Page>,
    pub(crate) omissions: Vec<Omission>,
    #[cfg(feature = "image")]
    pub(crate) paged_files: Vec<crate::raster::PagedFile>,
}

impl Document {
    /// The text that the model reads, as Markdown.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The boxes around a span of the text, one for each line that it covers. There are none where the
    /// format has no pages: see [`place`](Self::place).
    pub fn regions(&self, span: Range<usize>) -> Vec<Region> {
        let region = |line: GlyphBox| {
            let page = &self.pages[line.page as usize];
            Region {
                page: page.number,
                bounds: line.bounds.map(rounded),
                is_ocr: line.is_ocr,
                attachment: page.attachment.clone(),
            }
        };
        self.line_boxes(span).map(region).collect()
    }

    /// The page, paragraph, cell, line or part in which a span starts. `None` for a span outside the text.
    pub fn place(&self, span: Range<usize>) -> Option<Place> {
        self.text.get(span.clone())?;
        if let Some(glyph) = self.glyphs_in(span.clone()).first() {
            let page = &self.pages[glyph.page as usize];
            return Some(Place {
                position: Position::Page(page.number),
                attachment: page.attachment.clone(),
            });
        }
        let after = self
            .places
            .partition_point(|(start, _)| *start <= span.start);
        let (_, place) = self.places.get(after.saturating_sub(1))?;
        Some(place.clone())
    }

    /// The pages, with those of attachments. There are none where the format has no pages.
    pub fn pages(&self) -> &[Page] {
        &self.pages
    }

    /// What the file has and the text lacks.
    pub fn omissions(&self) -> &[Omission] {
        &self.omissions
    }

    /// The box of each line that the span covers.
    pub(crate) fn line_boxes(&self, span: Range<usize>) -> impl Iterator<Item = GlyphBox> {
        let is_one_line = |left: &GlyphBox, right: &GlyphBox| left.line == right.line;
        let lines = self.glyphs_in(span).chunk_by(is_one_line);
        lines.filter_map(|line| line.iter().copied().reduce(GlyphBox::union))
    }

    fn glyphs_in(&self, span: Range<usize>) -> &[GlyphBox] {
        if span.is_empty() {
            return &[];
        }
        let first = self
            .glyphs
            .partition_point(|glyph| glyph.end as usize <= span.start);
        let rest = &self.glyphs[first..];
        &rest[..rest.partition_point(|glyph| (glyph.start as usize) < span.end)]
    }
}

/// To a hundredth of a point, so that it prints short.
pub(crate) fn rounded(points: f32) -> f64 {
    (f64::from(points) * 100.0).round() / 100.0
}

impl AsRef<str> for Document {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document")
            .field("bytes", &self.text.len())
            .field("pages", &self.pages.len())
            .field("omissions", &self.omissions)
            .finish_non_exhaustive()
    }
}
