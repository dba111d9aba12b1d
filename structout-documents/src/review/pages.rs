//! The pictures of a document's pages, with a box for each quoted value.

use crate::raster::png_of;
use crate::{Document, Page, Place, Position};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, RgbImage};
use std::fmt::Write;
use structout::review::{Review, escaped};

/// The pixels of a picture's longer side: for a page with a value on it, and for any other of a long document.
const PIXELS: u32 = 1500;
const PIXELS_UNMARKED: u32 = 900;
const LONG_DOCUMENT_PAGES: usize = 10;

/// A page whose PNG has more bytes than this share of its pixels is a photo, for which JPEG is far smaller.
const PHOTO_SHARE: usize = 6;
const JPEG_QUALITY: u8 = 75;

/// How far a box stands off its text, in points.
const PADDING: f32 = 1.5;

/// The source pane: each file with pages as its pictures, and the rest as text.
pub(super) fn pane(document: &Document, review: &Review<'_>) -> String {
    let boxes = boxes_by_page(document, review);
    let mut html = String::new();
    let mut written = 0;
    for file in &document.paged_files {
        html += &review.marked_text(written..file.text.start);
        written = file.text.end;
        let (pages, boxes) = (
            &document.pages[file.pages.clone()],
            &boxes[file.pages.clone()],
        );
        let pixels =
            |boxes: &String| match boxes.is_empty() && document.pages.len() > LONG_DOCUMENT_PAGES {
                true => PIXELS_UNMARKED,
                false => PIXELS,
            };
        let mut figures = pages.iter().zip(boxes);
        file.source
            .draw_pages(&Vec::from_iter(boxes.iter().map(pixels)), &mut |picture| {
                if let Some((page, boxes)) = figures.next() {
                    write_figure(&mut html, page, picture.and_then(data_url), boxes);
                }
            });
    }
    html + &review.marked_text(written..document.text.len())
}

/// The HTML of each page's boxes. Those of short values lie on top, so that they can be clicked.
fn boxes_by_page(document: &Document, review: &Review<'_>) -> Vec<String> {
    let mut boxes = vec![String::new(); document.pages.len()];
    for quote in review.quotes() {
        for (index, line) in document.line_boxes(quote.span.clone()).enumerate() {
            let page = &document.pages[line.page as usize];
            let [left, top, right, bottom] = line.bounds;
            let across = |points: f32| f64::from(points) * 100.0 / page.width;
            let down = |points: f32| f64::from(points) * 100.0 / page.height;
            let style = format!(
                "left:{:.2}%;top:{:.2}%;width:{:.2}%;height:{:.2}%;z-index:{}",
                across(left - PADDING),
                down(top - PADDING),
                across(right - left + 2.0 * PADDING),
                down(bottom - top + 2.0 * PADDING),
                1000_usize.saturating_sub(quote.span.len()).max(1),
            );
            boxes[line.page as usize] += &quote.link("box", &style, index == 0);
        }
    }
    boxes
}

fn write_figure(html: &mut String, page: &Page, picture: Option<String>, boxes: &str) {
    let place = Place {
        position: Position::Page(page.number),
        attachment: page.attachment.clone(),
    };
    let name = place.to_string();
    let name = escaped(&name);
    let (width, height) = (page.width, page.height);
    _ = write!(
        html,
        r#"<figure><figcaption>{name}</figcaption><div class="page" style="aspect-ratio:{width}/{height}">"#
    );
    _ = match picture {
        Some(url) => write!(
            html,
            r#"<img src="{url}" alt="{name}" loading="lazy" decoding="async">"#
        ),
        None => write!(html, "This page could not be drawn."),
    };
    _ = write!(html, "{boxes}</div></figure>");
}

fn data_url(picture: RgbImage) -> Option<String> {
    let pixels = picture.len() / 3;
    let is_grey = picture
        .pixels()
        .all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2]);
    let picture = DynamicImage::from(picture);
    let png = match is_grey {
        true => png_of(&picture.to_luma8()),
        false => png_of(picture.as_rgb8()?),
    };
    let png = png.ok()?;
    let mut jpeg = Vec::new();
    if png.len() > pixels / PHOTO_SHARE {
        picture
            .write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY))
            .ok()?;
    }
    let (kind, bytes) = if (1..png.len()).contains(&jpeg.len()) {
        ("jpeg", jpeg)
    } else {
        ("png", png)
    };
    Some(format!(
        "data:image/{kind};base64,{}",
        STANDARD.encode(bytes)
    ))
}
