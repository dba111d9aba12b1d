//! Pages as pixels, for an OCR and for the review page.

use crate::Error;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{EncodableLayout, ImageBuffer, PixelWithColorType, RgbImage};
use std::ops::Range;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

/// The longest side of a picture that an OCR is given. More only costs time.
pub(crate) const MAX_OCR_PIXELS: u32 = 5000;

/// A file with pages, kept so that they can be drawn.
#[derive(Clone)]
pub(crate) struct PagedFile {
    /// The bytes of the document's text, and the indices of its pages, that come from the file.
    pub text: Range<usize>,
    pub pages: Range<usize>,
    pub source: Arc<dyn PageSource>,
}

pub(crate) trait PageSource: Send + Sync + RefUnwindSafe {
    /// Calls `show` with each page in turn, drawn so that its longer side has as many `pixels` as are given for it.
    fn draw_pages(&self, pixels: &[u32], show: &mut dyn FnMut(Option<RgbImage>));
}

pub(crate) fn png_of<P>(picture: &ImageBuffer<P, Vec<P::Subpixel>>) -> Result<Vec<u8>, Error>
where
    P: PixelWithColorType,
    [P::Subpixel]: EncodableLayout,
{
    let mut png = Vec::new();
    let encoder = PngEncoder::new_with_quality(&mut png, CompressionType::Level(2), FilterType::Up);
    picture
        .write_with_encoder(encoder)
        .map_err(|cause| Error::damaged("a page has no area").caused_by(cause))?;
    Ok(png)
}
