//! Pages whose text is in a picture, in outlines, or in glyphs that name no characters.

use super::drawing::{Drawing, rect_of};
use super::render::{Draw, scale_within};
use super::visibility::SCAN_SHARE;
use crate::layout::{Glyph, PageText};
use crate::raster::MAX_OCR_PIXELS;
use crate::{Error, ErrorKind, Ocr, Omitted, ocr};
use image::DynamicImage;

/// The pixels to a point for OCR: 300 to the inch.
const SCALE: f32 = 300.0 / 72.0;

/// With fewer glyphs, a page's text may be no more than a scanner's stamp or a picture's title.
const FEW_GLYPHS: usize = 200;

/// A picture of this share of a page may be a document itself, such as a receipt.
const LARGE_SHARE: f64 = 0.15;

/// The curves of a few words that are drawn as outlines, and those of a page of them.
const CURVES_OF_WORDS: usize = 60;
const CURVES_OF_PAGE: usize = 3000;

/// Adds what only an OCR can read to the page's `text`.
pub(super) fn complete(
    text: &mut PageText,
    drawing: &Drawing,
    engine: Option<&dyn Ocr>,
    draw: Draw<'_>,
    omit: &mut dyn FnMut(Omitted),
) -> Result<(), Error> {
    let is_unknown = |glyph: &&Glyph| {
        glyph
            .text(&text.text)
            .starts_with(|c| matches!(c, char::REPLACEMENT_CHARACTER | '\u{e000}'..='\u{f8ff}'))
    };
    let unknown = text.glyphs.iter().filter(is_unknown).count();
    let is_garbled = unknown > 10 && unknown * 5 > text.glyphs.len();
    let share = drawing.pictured_share();
    let has_few = text.glyphs.len() < FEW_GLYPHS && !text.glyphs.iter().any(|glyph| glyph.is_ocr);
    let has_content = share > 0.0 || drawing.curves > CURVES_OF_WORDS || drawing.lacks_font;
    let needs_ocr =
        is_garbled || (text.glyphs.is_empty() && has_content) || (has_few && share >= SCAN_SHARE);
    let gains_by_ocr = has_few && (share >= LARGE_SHARE || drawing.curves > CURVES_OF_PAGE);
    if !needs_ocr && !gains_by_ocr {
        if text.glyphs.iter().any(|glyph| {
            glyph
                .text(&text.text)
                .starts_with(char::REPLACEMENT_CHARACTER)
        }) {
            omit(Omitted::Unreadable);
        }
        if has_unread_picture(text, drawing) {
            omit(Omitted::Picture);
        }
        return Ok(());
    }
    let picture = match engine {
        Some(_) => {
            DynamicImage::from(draw(scale_within(SCALE, text.size, MAX_OCR_PIXELS))).into_luma8()
        }
        None => image::GrayImage::default(),
    };
    match ocr::read_page(engine, &picture, text.size) {
        Ok(read) if !read.glyphs.is_empty() => {
            if is_garbled {
                text.glyphs.clear();
            }
            add_new_words(text, &read);
        }
        Err(error) if needs_ocr || error.kind() != ErrorKind::NeedsOcr => return Err(error),
        _ => omit(Omitted::Picture),
    }
    Ok(())
}

/// Whether a large picture has no text on it, as a letterhead or a scan with a text layer has.
fn has_unread_picture(text: &PageText, drawing: &Drawing) -> bool {
    let mut large = drawing
        .pictures()
        .filter(|picture| picture.area() >= drawing.area().area() * LARGE_SHARE / 2.0);
    large.any(|picture| {
        !text
            .glyphs
            .iter()
            .any(|glyph| picture.contains(rect_of(glyph.bounds).center()))
    })
}

/// Adds the words that the OCR has `read` where the page has no glyphs of its own.
fn add_new_words(text: &mut PageText, read: &PageText) {
    let own: Vec<_> = text
        .glyphs
        .iter()
        .map(|glyph| rect_of(glyph.bounds).center())
        .collect();
    for word in &read.glyphs {
        let bounds = rect_of(word.bounds).inflate(0.0, f64::from(word.size) * 0.2);
        if !own.iter().any(|centre| bounds.contains(*centre)) {
            text.push(word.text(&read.text), *word);
        }
    }
}
