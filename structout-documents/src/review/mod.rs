//! The review page of a document: the core's page, with pictures in place of the text of pages.

#[cfg(feature = "image")]
mod pages;

use crate::Document;
use std::ops::Range;
use structout::review::{Extraction, Review};

impl Document {
    /// A review page for the `Response` of a call on this document, or for the result of `parse_from`.
    ///
    /// It shows each page as a picture, with a box around each quoted value. It is one file of HTML,
    /// with no script and no use of the network. It draws the pages, at some tens of milliseconds each.
    pub fn review_html(&self, extraction: &impl Extraction) -> String {
        self.page_for(extraction.review(self.text()))
    }

    fn page_for(&self, mut review: Review<'_>) -> String {
        if !self.omissions.is_empty() {
            review.add_note(&self.note_on_omissions());
        }
        let is_ocr = |span: &Range<usize>| self.line_boxes(span.clone()).any(|line| line.is_ocr);
        match review
            .quotes()
            .iter()
            .filter(|quote| is_ocr(&quote.span))
            .count()
        {
            0 => {}
            count => review.add_note(&format!("Read by OCR, and so perhaps misread: {count}.")),
        }
        let place = |span: &Range<usize>| {
            let place = self
                .place(span.clone())
                .map(|place| place.to_string())
                .unwrap_or_default();
            if is_ocr(span) { place + ", OCR" } else { place }
        };
        #[cfg(feature = "image")]
        let (pane, style) = (pages::pane(self, &review), include_str!("pages.css"));
        #[cfg(not(feature = "image"))]
        let (pane, style) = (review.marked_text(0..self.text.len()), "");
        review.page(&pane, style, &place)
    }

    fn note_on_omissions(&self) -> String {
        const MOST_NAMED: usize = 4;
        let named = Vec::from_iter(
            self.omissions
                .iter()
                .take(MOST_NAMED)
                .map(ToString::to_string),
        );
        match self.omissions.len().saturating_sub(MOST_NAMED) {
            0 => format!("Left out of the text: {}.", named.join("; ")),
            more => format!(
                "Left out of the text: {}; and {more} more.",
                named.join("; ")
            ),
        }
    }
}
