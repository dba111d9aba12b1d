//! The place and the text of a glyph that `hayro` draws.

use super::drawing::bounds_of;
use crate::layout::Glyph;
use hayro::hayro_interpret::font::{self, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro::kurbo::{Affine, Point, Rect, Vec2};

/// The units of a glyph's outline in one em.
const UNITS: f64 = 1000.0;

/// How far a glyph's box reaches above and below its baseline, in ems.
const ASCENT: f64 = 0.8;
const DESCENT: f64 = 0.2;

/// Text that is turned by less than this, in degrees, is taken to be square with the page.
const MAX_SKEW: f64 = 4.0;

/// The frame that all glyphs of a run share.
pub(super) struct RunFrame {
    /// The length on the page of one unit along the baseline.
    unit: f64,
    along: Vec2,
    size: f64,
    angle: i16,
    is_vertical: bool,
}

impl RunFrame {
    pub fn new(run: &GlyphRun<'_, '_>, transform: Affine) -> Option<Self> {
        let first = run.glyphs().first()?;
        let whole = transform * first.transform();
        let [a, b, ..] = whole.as_coeffs();
        let unit = a.hypot(b);
        let mut em = UNITS;
        // A font of drawings may have units of any size.
        if matches!(**first, font::Glyph::Type3(_)) {
            let mean = run
                .glyphs()
                .iter()
                .map(|glyph| advance_of(glyph))
                .sum::<f64>()
                / run.glyphs().len() as f64;
            if !(UNITS * 0.15..UNITS * 1.5).contains(&mean) && mean > 0.0 {
                em = mean * 2.0;
            }
        }
        let size = whole.determinant().abs() / unit * em;
        let is_vertical = run.writing_mode() == WritingMode::Vertical;
        let along = Vec2::new(a, b) / unit;
        let along = if is_vertical { along.turn_90() } else { along };
        size.is_finite().then(|| Self {
            unit,
            along,
            size,
            angle: angle_of(along),
            is_vertical,
        })
    }

    /// The points in one em, in the direction in which that is less.
    pub fn least_size(&self) -> f32 {
        self.size.min(self.unit * UNITS * 2.0) as f32
    }

    pub fn glyph(&self, drawn: &font::PositionedGlyph<'_>, transform: Affine) -> Glyph {
        let whole = transform * drawn.transform();
        let (origin, advance) = match self.is_vertical {
            true => (
                whole * Point::new(DESCENT * UNITS, ASCENT * UNITS),
                self.size,
            ),
            false => {
                let [a, b, ..] = whole.as_coeffs();
                (
                    whole * Point::ZERO,
                    advance_of(drawn) * (a * a + b * b).sqrt(),
                )
            }
        };
        placed(origin, self.along, advance, self.size, self.angle)
    }
}

/// A glyph whose baseline starts at `origin`, and runs `along` a unit vector.
pub(super) fn placed(origin: Point, along: Vec2, advance: f64, size: f64, angle: i16) -> Glyph {
    let down = along.turn_90() * size;
    let (top, bottom) = (origin - down * ASCENT, origin + down * DESCENT);
    let (start, end) = (Rect::from_points(top, bottom), along * advance);
    Glyph {
        origin: [origin.x as f32, origin.y as f32],
        advance: advance as f32,
        size: size as f32,
        angle,
        bounds: bounds_of(start.union(start + end)),
        ..Glyph::default()
    }
}

pub(super) fn angle_of(along: Vec2) -> i16 {
    let degrees = along.atan2().to_degrees();
    let square = (degrees / 90.0).round() * 90.0;
    let angle = if (degrees - square).abs() < MAX_SKEW {
        square
    } else {
        degrees.round()
    };
    angle.rem_euclid(360.0) as i16
}

fn advance_of(glyph: &font::Glyph<'_>) -> f64 {
    let advance = match glyph {
        font::Glyph::Outline(glyph) => glyph.advance_width(),
        font::Glyph::Type3(glyph) => glyph.advance_width(),
    };
    advance.map_or(UNITS / 2.0, |advance| f64::from(advance.abs()))
}

/// Sets `text` to the glyph's. One that stands for no character is U+FFFD, or a space if it has no outline.
pub(super) fn read_text(glyph: &font::Glyph<'_>, text: &mut String) {
    text.clear();
    match glyph.as_unicode() {
        Some(BfString::Char(c)) => text.push(c),
        Some(BfString::String(own)) => text.push_str(&own),
        None => {}
    }
    if text.is_empty() || text.contains(|c: char| c.is_control() && !c.is_whitespace()) {
        let is_blank = matches!(glyph, font::Glyph::Outline(glyph) if glyph.outline().is_empty());
        text.clear();
        text.push(if is_blank {
            ' '
        } else {
            char::REPLACEMENT_CHARACTER
        });
    }
}
