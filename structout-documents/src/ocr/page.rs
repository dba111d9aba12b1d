//! Reading one page with an OCR, whichever way up it was scanned.

use super::glyphs::page_text;
use super::{Ocr, OcrError, OcrWord};
use crate::layout::PageText;
use crate::raster::png_of;
use crate::{Error, ErrorKind};
use image::GrayImage;
use image::imageops::{rotate90, rotate180, rotate270};
use std::borrow::Cow;

/// A word with this confidence is likely to be read right.
const SURE: f32 = 0.7;

/// The page is upright if this share of its characters is in such words.
const UPRIGHT_SHARE: f32 = 0.6;

/// The words of a picture that shows a page of `size` points.
pub(crate) fn read_page(
    ocr: Option<&dyn Ocr>,
    picture: &GrayImage,
    size: [f32; 2],
) -> Result<PageText, Error> {
    let Some(ocr) = ocr else {
        return Err(needs_ocr());
    };
    let mut best = (0, 0, Vec::new());
    for quarter_turns in [0, 1, 3, 2] {
        let turned = match quarter_turns {
            0 => Cow::Borrowed(picture),
            1 => Cow::Owned(rotate90(picture)),
            2 => Cow::Owned(rotate180(picture)),
            _ => Cow::Owned(rotate270(picture)),
        };
        let words = ocr.read(&png_of(&*turned)?).map_err(ocr_error)?;
        let all: usize = words.iter().map(length).sum();
        let sure: usize = words.iter().filter(|word| is_sure(word)).map(length).sum();
        if sure > best.0 || quarter_turns == 0 {
            best = (sure, quarter_turns, words);
        }
        if sure as f32 >= all as f32 * UPRIGHT_SHARE {
            break;
        }
    }
    let (_, quarter_turns, words) = best;
    let pixels = [picture.width() as f32, picture.height() as f32];
    Ok(page_text(&words, quarter_turns, pixels, size))
}

fn length(word: &OcrWord) -> usize {
    word.text.chars().filter(|c| c.is_alphanumeric()).count()
}

/// A long word that is higher than wide lies on its side, however well it is read.
fn is_sure(word: &OcrWord) -> bool {
    let [left, top, right, bottom] = word.bounds;
    word.confidence >= SURE && (length(word) < 4 || right - left > bottom - top)
}

fn needs_ocr() -> Error {
    let why = "the page has no text that can be read without OCR: install the program `tesseract`, or set an OCR with `Reader::ocr`";
    Error::new(ErrorKind::NeedsOcr, why)
}

fn ocr_error(cause: OcrError) -> Error {
    let io_kind = cause.downcast_ref().map(std::io::Error::kind);
    match io_kind {
        Some(std::io::ErrorKind::NotFound) => needs_ocr().caused_by(cause),
        _ => Error::new(ErrorKind::Ocr, format!("the OCR has failed: {cause}")).caused_by(cause),
    }
}
