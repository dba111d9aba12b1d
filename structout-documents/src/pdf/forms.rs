//! The fields of a form whose values a viewer draws by itself, and its check boxes.

use super::drawing::{Drawing, Ink, Paint, rect_of};
use super::glyphs::{angle_of, placed};
use super::strings::{text_at, text_of};
use crate::Omitted;
use crate::colour::{Colour, MIN_TEXT_POINTS};
use crate::layout::Glyph;
use hayro::hayro_interpret::{RectExt, TransformExt};
use hayro::hayro_syntax::object::{self, Array, Dict, Name, Object};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, Rect, Vec2};

/// An annotation's flags `Hidden` and `NoView`.
const UNSEEN: u32 = 1 << 1 | 1 << 5;

/// A field's flags.
const PASSWORD: u32 = 1 << 13;
const PUSH_BUTTON: u32 = 1 << 16;

/// How many parents a field may inherit from.
const MAX_ANCESTORS: usize = 32;

/// The size of a value's text, unless its field is too small for that.
const TEXT_POINTS: f64 = 10.0;

pub(super) fn add_fields(page: &Page<'_>, drawing: &mut Drawing, omit: &mut dyn FnMut(Omitted)) {
    let Some(annotations) = page.raw().get::<Array<'_>>(b"Annots") else {
        return;
    };
    let transform = page.initial_transform(true).to_kurbo();
    let is_redrawn = needs_appearances(page);
    let overlays = drawing.page.glyphs.iter().filter(|glyph| glyph.is_overlay);
    let drawn: Vec<_> = overlays
        .map(|glyph| rect_of(glyph.bounds).center())
        .collect();
    let mut fields = Vec::new();
    for annotation in annotations.filter_iter::<Dict<'_>>() {
        let kind = annotation.get::<Name<'_>>(b"Subtype");
        let kind = kind.as_ref().map_or("", Name::as_str);
        if !matches!(kind, "Widget" | "FreeText" | "Link")
            && text_at(&annotation, b"Contents").is_some_and(|text| !text.is_empty())
        {
            omit(Omitted::Comment);
        }
        let Some((area, value)) = annotation
            .get::<object::Rect>(b"Rect")
            .zip(value_of(&annotation, kind))
        else {
            continue;
        };
        let area = transform.transform_rect_bbox(area.to_kurbo());
        let is_drawn = || drawn.iter().any(|centre| area.contains(*centre));
        if annotation.get::<u32>(b"F").unwrap_or(0) & UNSEEN != 0 {
            omit(Omitted::HiddenText);
        } else if is_box(&annotation) || (is_redrawn && kind == "Widget") || !is_drawn() {
            let turn = annotation
                .get::<Dict<'_>>(b"MK")
                .and_then(|look| look.get::<f64>(b"R"));
            fields.push((area, value, direction(transform, turn.unwrap_or(0.0))));
        }
    }
    if !fields.is_empty() {
        drawing.retain(|glyph| {
            !glyph.is_overlay
                || !fields
                    .iter()
                    .any(|(area, ..)| area.contains(rect_of(glyph.bounds).center()))
        });
    }
    for (area, value, along) in fields {
        add_value(drawing, area, &value, along);
    }
}

/// Whether the form asks viewers to draw its values anew.
fn needs_appearances(page: &Page<'_>) -> bool {
    let catalog = page.xref().get::<Dict<'_>>(page.xref().root_id());
    let form = catalog.and_then(|catalog| catalog.get::<Dict<'_>>(b"AcroForm"));
    form.and_then(|form| form.get(b"NeedAppearances"))
        .unwrap_or(false)
}

fn inherited<'a>(widget: &Dict<'a>, key: &[u8]) -> Option<Object<'a>> {
    let ancestors = std::iter::successors(Some(widget.clone()), |field| field.get(b"Parent"));
    ancestors
        .take(MAX_ANCESTORS)
        .find_map(|field| field.get(key))
}

fn is_box(widget: &Dict<'_>) -> bool {
    matches!(inherited(widget, b"FT"), Some(Object::Name(kind)) if kind.as_str() == "Btn")
}

fn value_of(annotation: &Dict<'_>, kind: &str) -> Option<String> {
    if kind != "Widget" {
        return text_at(annotation, b"Contents").filter(|_| kind == "FreeText");
    }
    let flags = inherited(annotation, b"Ff")
        .and_then(Object::into_number)
        .map_or(0, |flags| flags.as_i64() as u32);
    let value = inherited(annotation, b"V");
    if flags & (PASSWORD | PUSH_BUTTON) != 0 {
        return None;
    }
    if is_box(annotation) {
        let state = annotation
            .get::<Name<'_>>(b"AS")
            .or(value.and_then(Object::into_name));
        let is_on = state.is_some_and(|state| !matches!(state.as_str(), "Off" | ""));
        return Some(if is_on { "☒" } else { "☐" }.to_owned());
    }
    let values = match value? {
        Object::Array(values) => values
            .filter_iter::<Object<'_>>()
            .filter_map(|value| text_of(&value))
            .collect(),
        value => vec![text_of(&value)?],
    };
    let shown = Vec::from_iter(
        values
            .into_iter()
            .map(|value| shown_option(annotation, &value).unwrap_or(value)),
    );
    Some(shown.join(", ")).filter(|text| !text.trim().is_empty())
}

/// A list stores a code for the option that it shows.
fn shown_option(widget: &Dict<'_>, value: &str) -> Option<String> {
    let options = inherited(widget, b"Opt")?.into_array()?;
    options.filter_iter::<Array<'_>>().find_map(|pair| {
        let mut texts = pair
            .filter_iter::<Object<'_>>()
            .filter_map(|text| text_of(&text));
        texts.next().filter(|code| code == value).and(texts.next())
    })
}

/// The direction on the shown page of text that is turned by so many degrees, against the clock.
fn direction(page_transform: Affine, degrees: f64) -> Vec2 {
    let [x, y, ..] = (page_transform * Affine::rotate(degrees.to_radians())).as_coeffs();
    Vec2::new(x, y).normalize()
}

/// Sets a value's lines in its field, with each character equally wide.
fn add_value(drawing: &mut Drawing, area: Rect, value: &str, along: Vec2) {
    let lines = Vec::from_iter(
        value
            .split(['\r', '\n'])
            .filter(|line| !line.trim().is_empty()),
    );
    let (width, height) = match along.x.abs() > 0.5 {
        true => (area.width(), area.height()),
        false => (area.height(), area.width()),
    };
    let size = TEXT_POINTS.min(height / (lines.len() as f64 * 1.15));
    let down = along.turn_90();
    let top = if lines.len() == 1 {
        -size / 2.0
    } else {
        -height / 2.0
    };
    for (number, line) in (0..).zip(lines) {
        let start = area.center() - along * (width / 2.0)
            + down * (top + size * (0.8 + 1.15 * f64::from(number)));
        let advance = (size * 0.5).min(width / line.chars().count() as f64);
        let mut follows_space = true;
        for (column, c) in (0..).zip(line.chars()) {
            if c.is_whitespace() || c.is_control() {
                follows_space = true;
                continue;
            }
            let glyph = Glyph {
                spaces: std::mem::take(&mut follows_space).into(),
                is_overlay: true,
                ..placed(
                    start + along * (advance * f64::from(column)),
                    along,
                    advance,
                    size,
                    angle_of(along),
                )
            };
            drawing.inks.push(Ink {
                paint: Paint::Solid(Colour::BLACK, 1.0),
                is_invisible: false,
                is_out_of_sight: !drawing.area().contains(area.center())
                    || size < MIN_TEXT_POINTS.into()
                    || advance < 0.5,
                shapes_below: usize::MAX,
            });
            drawing.page.push(c.encode_utf8(&mut [0; 4]), glyph);
        }
    }
}
