//! Which glyphs a person sees.
//!
//! Solid colours settle that for nearly all text. Only where a picture or a pattern lies under or over
//! a glyph is the page rendered, to look at its pixels.

use super::drawing::{Drawing, Ink, Paint, Shape, ShapeKind, rect_of};
use super::render::{Draw, scale_within};
use crate::Omitted;
use crate::colour::Colour;
use crate::layout::{Glyph, PageText};
use hayro::kurbo::{Rect, Vec2};
use image::RgbImage;

/// The shapes are indexed in a grid of so many cells a side.
const GRID: usize = 24;

/// The most shapes of one cell that a glyph is compared with. Past that, the pixels decide.
const MAX_SHAPES: usize = 200;

/// The pixels to a point at which a page is looked at, and the most a side.
const SCALE: f32 = 2.0;
const MAX_PIXELS: u32 = 3000;

/// A page is a scan if pictures take up this share of it.
pub(super) const SCAN_SHARE: f64 = 0.5;

#[derive(Clone, Copy, PartialEq)]
enum Sight {
    Seen,
    Hidden,
    Doubtful,
    /// Unseen itself, but at a picture, as the text is that an OCR has added to a scan.
    Layer,
}

/// Takes the glyphs that are seen out of the drawing. Those of a scan's text layer count, if the scan has ink there.
pub(super) fn visible_text(
    drawing: &mut Drawing,
    draw: Draw<'_>,
    omit: &mut dyn FnMut(Omitted),
) -> PageText {
    keep_words_whole(drawing);
    let index = ShapeIndex::new(drawing);
    let glyphs = drawing.page.glyphs.iter().zip(&drawing.inks);
    let mut sights: Vec<_> = glyphs
        .map(|(glyph, ink)| sight_of(glyph, ink, &index))
        .collect();
    let count = |kind: Sight| sights.iter().filter(|sight| **sight == kind).count();
    let has_layer = drawing.pictured_share() >= SCAN_SHARE
        && count(Sight::Layer) > count(Sight::Seen) + count(Sight::Doubtful);
    if has_layer || sights.contains(&Sight::Doubtful) {
        let scale = scale_within(SCALE, drawing.page.size, MAX_PIXELS);
        look(
            &mut sights,
            drawing,
            &Pixels {
                picture: draw(scale),
                scale,
            },
        );
    }
    let empty = PageText::new(drawing.page.size);
    let mut page = std::mem::replace(&mut drawing.page, empty);
    let mut sights = sights.into_iter();
    let mut is_after_hidden = false;
    page.glyphs.retain_mut(|glyph| {
        let sight = sights.next();
        glyph.is_ocr = has_layer && sight == Some(Sight::Layer);
        let is_kept = glyph.is_ocr || sight == Some(Sight::Seen);
        if !is_kept && !is_after_hidden {
            omit(Omitted::HiddenText);
        }
        is_after_hidden = !is_kept;
        is_kept
    });
    page
}

/// A word that is mostly in sight is not cut at a clip, since the rest of a number would be another number.
fn keep_words_whole(drawing: &mut Drawing) {
    if !drawing.inks.iter().any(|ink| ink.is_out_of_sight) {
        return;
    }
    let mut inks = &mut drawing.inks[..];
    for word in drawing.page.glyphs.chunk_by(is_same_word) {
        let own = inks.split_off_mut(..word.len()).unwrap_or_default();
        if own.iter().filter(|ink| ink.is_out_of_sight).count() * 2 < word.len() {
            own.iter_mut().for_each(|ink| ink.is_out_of_sight = false);
        }
    }
}

fn is_same_word(glyph: &Glyph, next: &Glyph) -> bool {
    let distance = (next.origin[0] - glyph.origin[0]).hypot(next.origin[1] - glyph.origin[1]);
    !next.follows_space() && distance < glyph.advance + glyph.size * 0.2 && next.size == glyph.size
}

fn sight_of(glyph: &Glyph, ink: &Ink, index: &ShapeIndex<'_>) -> Sight {
    if ink.is_out_of_sight {
        return Sight::Hidden;
    }
    let centre = rect_of(glyph.bounds).center();
    let near = index.near(centre.x, centre.y);
    // `None` once something of unknown colour lies behind.
    let mut background = Some(Colour::WHITE);
    let mut is_on_photo = false;
    let mut is_at_picture = false;
    let mut is_doubtful = near.len() > MAX_SHAPES;
    for &number in near.iter().take(MAX_SHAPES) {
        let shape: &Shape = &index.shapes[number as usize];
        if !shape.contains(centre) {
            continue;
        }
        let is_below = (number as usize) < ink.shapes_below;
        // A stroke through a word leaves it readable.
        let reach = Vec2::new(0.0, f64::from(glyph.size) * 0.2);
        let covers = || shape.contains(centre + reach) && shape.contains(centre - reach);
        is_at_picture |= matches!(shape.kind, ShapeKind::Picture { .. });
        match (&shape.kind, is_below) {
            (ShapeKind::Fill(Paint::Solid(colour, opacity), _), true) => {
                let behind = background.or((*opacity > 0.95).then_some(*colour));
                background = behind.map(|behind| colour.over(behind, *opacity));
                is_on_photo &= *opacity < 0.3;
            }
            (ShapeKind::Fill(Paint::Solid(_, opacity), _), false)
                if *opacity > 0.95 && covers() =>
            {
                return Sight::Hidden;
            }
            (ShapeKind::Fill(Paint::Solid(_, opacity), _), false) => {
                is_doubtful |= *opacity > 0.5 && covers()
            }
            (
                ShapeKind::Picture {
                    is_opaque: true, ..
                },
                false,
            ) if covers() => return Sight::Layer,
            (ShapeKind::Fill(Paint::Partial(colour), _), true)
                if shows_either_way(ink, *colour, background) => {}
            (kind, true) => {
                background = None;
                is_on_photo = matches!(
                    kind,
                    ShapeKind::Picture {
                        may_be_plain: false,
                        ..
                    }
                );
            }
            (_, false) => is_doubtful |= covers(),
        }
    }
    let is_clear =
        ink.is_invisible || matches!(ink.paint, Paint::Solid(_, opacity) if opacity < 0.02);
    match (ink.paint, background) {
        _ if is_clear && is_at_picture => Sight::Layer,
        // The text may be the clip through which a pattern is painted.
        _ if ink.is_invisible && is_doubtful => Sight::Doubtful,
        _ if is_clear => Sight::Hidden,
        (Paint::Solid(colour, opacity), Some(behind))
            if !colour.over(behind, opacity).shows_on(behind) =>
        {
            Sight::Hidden
        }
        _ if is_doubtful => Sight::Doubtful,
        (Paint::Solid(..), Some(_)) => Sight::Seen,
        // Dark text on a letterhead is too common to render each such page.
        (Paint::Solid(colour, opacity), None)
            if is_on_photo && colour.over(Colour::WHITE, opacity).distance(Colour::WHITE) > 0.5 =>
        {
            Sight::Seen
        }
        _ => Sight::Doubtful,
    }
}

/// Whether the ink is plain to see both on a `colour` and on the `background` that the colour may cover.
fn shows_either_way(ink: &Ink, colour: Colour, background: Option<Colour>) -> bool {
    let Paint::Solid(own, opacity) = ink.paint else {
        return false;
    };
    let shows_on = |behind: Colour| own.over(behind, opacity).shows_on(behind);
    shows_on(colour) && background.is_some_and(shows_on)
}

/// Settles each doubtful word, and each word of a text layer, by the pixels in its box.
fn look(sights: &mut [Sight], drawing: &Drawing, pixels: &Pixels) {
    let glyphs = &drawing.page.glyphs;
    let mut start = 0;
    while let Some(&sight) = sights.get(start) {
        let is_same_word = |index: &usize| {
            sights[*index] == sight && is_same_word(&glyphs[index - 1], &glyphs[*index])
        };
        let end = (start + 1..sights.len())
            .take_while(is_same_word)
            .last()
            .map_or(start + 1, |last| last + 1);
        let bounds = || {
            glyphs[start..end]
                .iter()
                .map(|glyph| rect_of(glyph.bounds))
                .reduce(|all, next| all.union(next))
                .unwrap_or_default()
        };
        let ink = drawing.inks[start];
        let paint = if ink.is_invisible {
            Paint::Unknown
        } else {
            ink.paint
        };
        let settled = match (sight, paint) {
            (Sight::Layer, _) if pixels.have_ink(bounds(), None) => Sight::Layer,
            (Sight::Doubtful, Paint::Solid(colour, opacity))
                if opacity > 0.95 && pixels.have_ink(bounds(), Some(colour)) =>
            {
                Sight::Seen
            }
            (Sight::Doubtful, Paint::Solid(_, opacity)) if opacity > 0.95 => Sight::Hidden,
            (Sight::Doubtful, _) if pixels.have_ink(bounds(), None) => Sight::Seen,
            (Sight::Seen, _) => Sight::Seen,
            _ => Sight::Hidden,
        };
        sights[start..end].fill(settled);
        start = end;
    }
}

struct Pixels {
    picture: RgbImage,
    scale: f32,
}

impl Pixels {
    /// Whether some pixels of a box stand out from its usual colour, towards the `ink`'s if that is known.
    fn have_ink(&self, bounds: Rect, ink: Option<Colour>) -> bool {
        let Rect { x0, y0, x1, y1 } = bounds.scale_from_origin(self.scale.into());
        let columns = x0 as u32..(x1.ceil() as u32).min(self.picture.width());
        let rows = y0 as u32..(y1.ceil() as u32).min(self.picture.height());
        // A sample is enough of a huge glyph.
        let step = 1 + (columns.len() * rows.len() / 20_000).isqrt();
        let points = rows
            .step_by(step)
            .flat_map(|y| columns.clone().step_by(step).map(move |x| (x, y)));
        let mut colours: Vec<_> = points
            .map(|(x, y)| self.picture.get_pixel(x, y).0)
            .collect();
        let Some(middle) = colours.len().checked_sub(1).map(|last| last / 2) else {
            return false;
        };
        let brightness = |colour: &[u8; 3]| {
            colour
                .iter()
                .map(|channel| u16::from(*channel))
                .sum::<u16>()
        };
        let usual = Colour::from_bytes(*colours.select_nth_unstable_by_key(middle, brightness).1);
        let is_ink = |colour: Colour| {
            colour.shows_on(usual)
                && ink.is_none_or(|ink| colour.distance(ink) < usual.distance(ink) - 0.04)
        };
        colours.into_iter().map(Colour::from_bytes).any(is_ink)
    }
}

struct ShapeIndex<'d> {
    shapes: &'d [Shape],
    cell_size: [f64; 2],
    /// The numbers of the shapes that reach into each cell, in drawing order.
    cells: Vec<Vec<u32>>,
}

impl<'d> ShapeIndex<'d> {
    fn new(drawing: &'d Drawing) -> Self {
        let mut index = Self {
            shapes: &drawing.shapes,
            cell_size: drawing
                .page
                .size
                .map(|points| f64::from(points) / GRID as f64),
            cells: vec![Vec::new(); GRID * GRID],
        };
        for (number, Shape { bounds, .. }) in (0..).zip(index.shapes) {
            let ([left, top], [right, bottom]) = (
                index.cell_at(bounds.x0, bounds.y0),
                index.cell_at(bounds.x1, bounds.y1),
            );
            for row in top..=bottom {
                let cells = index.cells[row * GRID..][left..=right].iter_mut();
                cells
                    .filter(|cell| cell.len() <= MAX_SHAPES)
                    .for_each(|cell| cell.push(number));
            }
        }
        index
    }

    fn cell_at(&self, x: f64, y: f64) -> [usize; 2] {
        [x / self.cell_size[0], y / self.cell_size[1]].map(|cell| (cell as usize).min(GRID - 1))
    }

    fn near(&self, x: f64, y: f64) -> &[u32] {
        let [column, row] = self.cell_at(x, y);
        &self.cells[row * GRID + column]
    }
}
