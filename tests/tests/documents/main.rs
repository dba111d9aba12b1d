//! Files to text with places: each format, bad files, and the review page.

mod bad_files;
mod files;
mod html;
mod labelled;
mod mail;
mod office;
mod pdf_layout;
mod pdf_sight;
mod review;
mod scans;

use std::ops::Range;
use structout_documents::{Document, Omitted, Reader};

/// With no OCR, so that no test depends on what is installed.
fn read(bytes: impl AsRef<[u8]>) -> Document {
    Reader::new().without_ocr().read(bytes).unwrap()
}

fn span_of(document: &Document, text: &str) -> Range<usize> {
    let start = document.text().find(text);
    let start = start.unwrap_or_else(|| panic!("no {text:?} in:\n{}", document.text()));
    start..start + text.len()
}

fn place_of(document: &Document, text: &str) -> String {
    document.place(span_of(document, text)).unwrap().to_string()
}

fn omitted(document: &Document) -> Vec<Omitted> {
    document
        .omissions()
        .iter()
        .map(|omission| omission.kind)
        .collect()
}
