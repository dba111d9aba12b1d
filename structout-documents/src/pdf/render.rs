//! Draws a page.

use hayro::hayro_interpret::InterpreterSettings;
use hayro::hayro_syntax::page::Page;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use image::RgbImage;

/// Draws the page at hand, with so many pixels to a point.
pub(super) type Draw<'d> = &'d dyn Fn(f32) -> RgbImage;

#[derive(Default)]
pub(super) struct Renderer<'a>(RenderCache<'a>);

impl<'a> Renderer<'a> {
    pub fn draw(&self, page: &'a Page<'a>, scale: f32) -> RgbImage {
        let size = PixmapSettings {
            x_scale: scale,
            y_scale: scale,
            bg_color: WHITE,
        };
        let pixmap = hayro::render(
            page,
            &self.0,
            &InterpreterSettings::default(),
            &RenderSettings::default(),
            &size,
        );
        let mut picture = RgbImage::new(pixmap.width().into(), pixmap.height().into());
        for (own, drawn) in picture.as_chunks_mut().0.iter_mut().zip(pixmap.data()) {
            *own = [drawn.r, drawn.g, drawn.b];
        }
        picture
    }
}

/// The `wanted` scale, or a smaller one at which a page of `size` points has no more than `pixels` a side.
pub(super) fn scale_within(wanted: f32, size: [f32; 2], pixels: u32) -> f32 {
    wanted.min(pixels as f32 / size[0].max(size[1]))
}
