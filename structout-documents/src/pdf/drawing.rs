//! What a page draws, as far as its text and the visibility of that depend on it.

use crate::colour::Colour;
use crate::layout::{Glyph, PageText};
use hayro::kurbo::{BezPath, Point, Rect, Shape as _};

pub(super) struct Drawing {
    /// All glyphs, also the hidden ones.
    pub page: PageText,
    /// One for each glyph.
    pub inks: Vec<Ink>,
    /// In drawing order.
    pub shapes: Vec<Shape>,
    /// The curves of the filled paths. Text that was turned into outlines has many.
    pub curves: usize,
    pub lacks_font: bool,
}

/// How a glyph is painted.
#[derive(Clone, Copy)]
pub(super) struct Ink {
    pub paint: Paint,
    /// Whether it is in the mode that paints nothing, as the text over a scan is.
    pub is_invisible: bool,
    /// Whether it is off the page, clipped or too small.
    pub is_out_of_sight: bool,
    /// How many shapes were drawn before it.
    pub shapes_below: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Paint {
    /// With its opacity.
    Solid(Colour, f32),
    /// A colour within a clip whose outline is not kept, so that any point may have it or not.
    Partial(Colour),
    /// A pattern, a mask or a blend: only the rendered page can tell how it looks.
    Unknown,
}

pub(super) struct Shape {
    /// Within the clip.
    pub bounds: Rect,
    pub kind: ShapeKind,
}

pub(super) enum ShapeKind {
    /// With its outline and whether that has the even-odd rule, unless it is a rectangle.
    Fill(Paint, Option<(BezPath, bool)>),
    Picture {
        is_opaque: bool,
        /// Whether its data is so short that it may be of one colour.
        may_be_plain: bool,
    },
}

impl Shape {
    pub fn contains(&self, point: Point) -> bool {
        self.bounds.contains(point)
            && match &self.kind {
                ShapeKind::Fill(_, Some((path, true))) => path.winding(point) % 2 != 0,
                ShapeKind::Fill(_, Some((path, false))) => path.winding(point) != 0,
                _ => true,
            }
    }
}

impl Drawing {
    pub fn area(&self) -> Rect {
        Rect::new(0.0, 0.0, self.page.size[0].into(), self.page.size[1].into())
    }

    pub fn pictures(&self) -> impl Iterator<Item = Rect> {
        let pictures = self
            .shapes
            .iter()
            .filter(|shape| matches!(shape.kind, ShapeKind::Picture { .. }));
        pictures.map(|shape| shape.bounds)
    }

    /// How much of the page its pictures take up. A scan may be made of strips or layers.
    pub fn pictured_share(&self) -> f64 {
        self.pictures().map(|bounds| bounds.area()).sum::<f64>() / self.area().area()
    }

    /// Keeps the glyphs for which `keep` holds.
    pub fn retain(&mut self, keep: impl Fn(&Glyph) -> bool) {
        let mut glyphs = self.page.glyphs.iter();
        self.inks.retain(|_| glyphs.next().is_some_and(&keep));
        self.page.glyphs.retain(keep);
    }
}

pub(super) fn rect_of(bounds: [f32; 4]) -> Rect {
    let [left, top, right, bottom] = bounds.map(f64::from);
    Rect::new(left, top, right, bottom)
}

pub(super) fn bounds_of(rect: Rect) -> [f32; 4] {
    [rect.x0, rect.y0, rect.x1, rect.y1].map(|edge| edge as f32)
}
