//! Decodes the pages of an image file, as a viewer shows them.

use crate::Error;
use crate::limits::{MAX_PAGES, MAX_PIXELS};
use image::{
    DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits, Rgba, RgbaImage,
};
use std::borrow::Cow;
use std::io::Cursor;
use tiff::tags::Tag;

/// The resolution of a picture that states none, at which a pixel is a point.
const POINTS_AN_INCH: f32 = 72.0;

pub(super) struct Frame {
    pub image: DynamicImage,
    /// In points.
    pub size: [f32; 2],
}

/// Each page. Only a TIFF has more than one.
pub(super) fn of(bytes: &[u8]) -> Box<dyn Iterator<Item = Result<Frame, Error>> + '_> {
    if image::guess_format(bytes).ok() != Some(ImageFormat::Tiff) {
        return Box::new(std::iter::once(decode(bytes)));
    }
    match tiff_directories(bytes) {
        Ok(offsets) => Box::new(
            offsets
                .into_iter()
                .map(|offset| decode(&starting_at(bytes, offset))),
        ),
        Err(error) => Box::new(std::iter::once(Err(error))),
    }
}

pub(super) fn pixels_of(bytes: &[u8]) -> Option<(u32, u32)> {
    ImageReader::new(Cursor::new(bytes))
        .with_guessed_format()
        .ok()?
        .into_dimensions()
        .ok()
}

fn decode(bytes: &[u8]) -> Result<Frame, Error> {
    let format = image::guess_format(bytes).map_err(image_error)?;
    // The decoder paints the rest of a JPEG that is cut off grey. The scan's own data has no markers.
    let last_marker = |marker: u8| bytes.windows(2).rposition(|pair| pair == [0xff, marker]);
    if format == ImageFormat::Jpeg && last_marker(0xd9) < last_marker(0xda) && !has_trailer(bytes) {
        return Err(Error::damaged("the picture is cut off"));
    }
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(Limits::no_limits());
    let mut decoder = reader.into_decoder().map_err(image_error)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        return Err(Error::too_large(format_args!(
            "a picture has over {MAX_PIXELS} pixels"
        )));
    }
    let orientation = decoder.orientation().map_err(image_error)?;
    let mut image = on_white(DynamicImage::from_decoder(decoder).map_err(image_error)?);
    let is_usable = |dpi: &[f32; 2]| dpi.iter().all(|dpi| (30.0..5000.0).contains(dpi));
    let [across, down] = dots_an_inch(bytes, format)
        .filter(is_usable)
        .unwrap_or([POINTS_AN_INCH; 2]);
    // A fax has half as many lines as columns to the inch.
    if (1.1..4.0).contains(&(across / down)) {
        let height = (height as f32 * across / down) as u32;
        image = image.resize_exact(width, height, image::imageops::FilterType::Triangle);
    }
    image.apply_orientation(orientation);
    let size =
        [image.width(), image.height()].map(|pixels| pixels as f32 * POINTS_AN_INCH / across);
    Ok(Frame { image, size })
}

/// Whether a JPEG has ended before other data, such as the video that a phone adds to a photo.
fn has_trailer(bytes: &[u8]) -> bool {
    // A thumbnail ends within the first segment.
    const THUMBNAIL_BYTES: usize = 1 << 16;
    bytes
        .windows(2)
        .skip(THUMBNAIL_BYTES)
        .any(|pair| pair == [0xff, 0xd9])
}

fn on_white(image: DynamicImage) -> DynamicImage {
    if !image.has_alpha() {
        return image;
    }
    let mut page = RgbaImage::from_pixel(image.width(), image.height(), Rgba([255; 4]));
    image::imageops::overlay(&mut page, &image.into_rgba8(), 0, 0);
    page.into()
}

fn dots_an_inch(bytes: &[u8], format: ImageFormat) -> Option<[f32; 2]> {
    const CENTIMETRES: f32 = 2.54;
    let (dots, units_an_inch) = match (format, bytes.get(6..18)?) {
        (ImageFormat::Png, _) => {
            let dims = png::Decoder::new(Cursor::new(bytes))
                .read_info()
                .ok()?
                .info()
                .pixel_dims?;
            ([dims.xppu as f32, dims.yppu as f32], CENTIMETRES / 100.0)
        }
        (
            ImageFormat::Jpeg,
            &[
                b'J',
                b'F',
                b'I',
                b'F',
                _,
                _,
                _,
                unit @ 1..=2,
                x0,
                x1,
                y0,
                y1,
            ],
        ) => {
            let dots = [[x0, x1], [y0, y1]].map(u16::from_be_bytes).map(f32::from);
            (dots, if unit == 1 { 1.0 } else { CENTIMETRES })
        }
        (ImageFormat::Tiff, _) => {
            let mut decoder = tiff::decoder::Decoder::new(Cursor::new(bytes)).ok()?;
            let is_metric = decoder.get_tag_u32(Tag::ResolutionUnit).ok() == Some(3);
            let mut dots = |tag| match decoder.get_tag(tag).ok()? {
                tiff::decoder::ifd::Value::Rational(dots, units) => {
                    Some(dots as f32 / units as f32)
                }
                _ => None,
            };
            (
                [dots(Tag::XResolution)?, dots(Tag::YResolution)?],
                if is_metric { CENTIMETRES } else { 1.0 },
            )
        }
        _ => return None,
    };
    Some(dots.map(|dots| dots * units_an_inch))
}

/// The offset of each page's directory.
fn tiff_directories(bytes: &[u8]) -> Result<Vec<u32>, Error> {
    let damaged = |cause| Error::damaged("a page of the picture cannot be found").caused_by(cause);
    let mut decoder = tiff::decoder::Decoder::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut offsets = Vec::new();
    loop {
        offsets.extend(decoder.ifd_pointer().map(|pointer| pointer.0 as u32));
        if !decoder.more_images() || offsets.len() > MAX_PAGES {
            return Ok(offsets);
        }
        decoder.next_image().map_err(damaged)?;
    }
}

/// The TIFF with another page as its first, which is the only one that `image` decodes.
fn starting_at(bytes: &[u8], directory: u32) -> Cow<'_, [u8]> {
    let pointer = match bytes[0] {
        b'I' => directory.to_le_bytes(),
        _ => directory.to_be_bytes(),
    };
    let mut bytes = Cow::Borrowed(bytes);
    if bytes[4..8] != pointer {
        bytes.to_mut()[4..8].copy_from_slice(&pointer);
    }
    bytes
}

fn image_error(cause: ImageError) -> Error {
    match cause {
        ImageError::Unsupported(_) => Error::new(crate::ErrorKind::Unsupported, cause.to_string()),
        _ => Error::damaged(&cause),
    }
}
