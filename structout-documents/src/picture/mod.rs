//! Scans and photos.

mod frames;

use crate::content::Writer;
use crate::raster::{MAX_OCR_PIXELS, PageSource};
use crate::{Error, Ocr, Omitted, layout, ocr};
use frames::Frame;
use image::{DynamicImage, RgbImage};

/// A picture whose shorter side has fewer pixels is enlarged, since an OCR misreads small letters.
const MIN_OCR_PIXELS: u32 = 1600;

struct ImageFile(Vec<u8>);

impl PageSource for ImageFile {
    fn draw_pages(&self, pixels: &[u32], show: &mut dyn FnMut(Option<RgbImage>)) {
        for (frame, &pixels) in frames::of(&self.0).zip(pixels) {
            show(
                frame
                    .ok()
                    .map(|frame| shrunk(frame.image, pixels).into_rgb8()),
            );
        }
    }
}

pub(crate) fn write(
    bytes: &[u8],
    engine: Option<&dyn Ocr>,
    writer: &mut Writer,
) -> Result<(), Error> {
    let mut pages = Vec::new();
    for (number, frame) in (1..).zip(frames::of(bytes)) {
        let read =
            |Frame { image, size }| ocr::read_page(engine, &for_ocr(image).into_luma8(), size);
        let text = frame
            .and_then(read)
            .map_err(|error| error.on_page(number))?;
        if text.glyphs.is_empty() {
            writer.omit(Omitted::Picture, Some(number));
        }
        pages.push(layout::PageRows::new(text, number, writer)?);
    }
    layout::write(pages, ImageFile(bytes.to_vec()), writer)
}

/// Whether a picture is too small to be a page, as a logo or an icon is.
pub(crate) fn is_small(bytes: &[u8]) -> bool {
    frames::pixels_of(bytes)
        .is_some_and(|(width, height)| u64::from(width) * u64::from(height) < 150_000)
}

fn for_ocr(image: DynamicImage) -> DynamicImage {
    let grey = DynamicImage::from(image.into_luma8());
    let (width, height) = (grey.width(), grey.height());
    if width.min(height) >= MIN_OCR_PIXELS || width.max(height) * 2 > MAX_OCR_PIXELS {
        return shrunk(grey, MAX_OCR_PIXELS * 2);
    }
    grey.resize_exact(
        width * 2,
        height * 2,
        image::imageops::FilterType::CatmullRom,
    )
}

fn shrunk(image: DynamicImage, pixels: u32) -> DynamicImage {
    match image.width().max(image.height()) > pixels {
        true => image.thumbnail(pixels, pixels),
        false => image,
    }
}
