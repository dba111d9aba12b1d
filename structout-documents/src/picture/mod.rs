//! Scans and photos, and the pictures of pages for review.

mod frames;

use crate::content::Writer;
use crate::{Error, Omitted, Reader, layout, ocr};
use frames::Frame;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{DynamicImage, EncodableLayout, ImageBuffer, PixelWithColorType, RgbImage};
use std::ops::Range;
use std::sync::Arc;

/// A file with pages, kept so that they can be drawn.
#[derive(Clone)]
pub(crate) struct PagedFile {
    /// The bytes of the document's text, and the indices of its pages, that come from the file.
    pub text: Range<usize>,
    pub pages: Range<usize>,
    pub source: PageSource,
}

#[derive(Clone)]
pub(crate) enum PageSource {
    Image(Arc<[u8]>),
    #[cfg(feature = "pdf")]
    Pdf(crate::pdf::PdfFile),
}

impl PageSource {
    /// Calls `show` with each page in turn, drawn so that its longer side has about as many `pixels` as are given for it.
    pub fn draw_pages(&self, pixels: &[u32], show: &mut dyn FnMut(Option<RgbImage>)) {
        match self {
            Self::Image(bytes) => {
                for (frame, &pixels) in frames::of(bytes).zip(pixels) {
                    show(
                        frame
                            .ok()
                            .map(|frame| shrunk(frame.image, pixels).into_rgb8()),
                    );
                }
            }
            #[cfg(feature = "pdf")]
            Self::Pdf(file) => file.draw_pages(pixels, show),
        }
    }
}

/// The longest side of a picture that an OCR is given. More only costs time.
pub(crate) const MAX_OCR_PIXELS: u32 = 5000;

/// A picture whose shorter side has fewer pixels is enlarged, since an OCR misreads small letters.
const MIN_OCR_PIXELS: u32 = 1600;

pub(crate) fn write(bytes: &[u8], reader: &Reader, writer: &mut Writer) -> Result<(), Error> {
    let mut pages = Vec::new();
    for (number, frame) in (1..).zip(frames::of(bytes)) {
        let read =
            |Frame { image, size }| ocr::read_page(reader, &for_ocr(image).into_luma8(), size);
        let text = frame
            .and_then(read)
            .map_err(|error| error.on_page(number))?;
        if text.glyphs.is_empty() {
            writer.omit(Omitted::Picture, Some(number));
        }
        pages.push(layout::PageRows::new(text, number, writer)?);
    }
    write_pages(pages, PageSource::Image(bytes.into()), writer)
}

/// Writes the text of a file's pages, which are the last that were added.
pub(crate) fn write_pages(
    pages: Vec<layout::PageRows>,
    source: PageSource,
    writer: &mut Writer,
) -> Result<(), Error> {
    let start = writer.document.text.len();
    let end_page = writer.document.pages.len();
    let first_page = end_page - pages.len();
    writer.blocks(layout::blocks(pages)?)?;
    let text = start..writer.document.text.len();
    let pages = first_page..end_page;
    writer.document.paged_files.push(PagedFile {
        text,
        pages,
        source,
    });
    Ok(())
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
