//! The device that records what a page draws.

use super::drawing::{Drawing, Ink, Paint, Shape, ShapeKind, bounds_of, rect_of};
use super::glyphs::{RunFrame, read_text};
use super::paths::{self, MAX_LINE_WIDTH, is_rectangle};
use super::strings::text_at;
use crate::Error;
use crate::colour::{Colour, MIN_TEXT_POINTS};
use crate::layout::{Glyph, PageText, Rule};
use hayro::hayro_interpret::font::GlyphRun;
use hayro::hayro_interpret::{
    self as interpret, BlendMode, CacheKey, ClipPath, Context, Device, DrawMode, DrawProps,
    FillRule, Image, ImageDrawProps, InterpreterCache, InterpreterSettings, InterpreterWarning,
    RenderContent, SoftMask, TransformExt,
};
use hayro::hayro_syntax::object::Dict;
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{BezPath, PathEl, Rect, Shape as _};
use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The most glyphs, shapes and clips of one page. Forms that draw each other could go on without end.
const MAX_STEPS: usize = 2_000_000;

/// A picture with less data may be of one colour.
const MAX_PLAIN_BYTES: usize = 1 << 15;

/// The most glyphs whose text a replacement may stand for. One for more is no longer what a person sees.
const MAX_REPLACED_GLYPHS: usize = 8;

pub(super) fn interpret<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Drawing {
    let (width, height) = page.render_dimensions();
    let drawing = Drawing {
        page: PageText::new([width, height]),
        inks: Vec::new(),
        shapes: Vec::new(),
        curves: 0,
        lacks_font: false,
    };
    let area = drawing.area();
    let mut recorder = Recorder::new(drawing);
    let lacks_font = Arc::new(AtomicBool::new(false));
    for content in [RenderContent::PAGE, RenderContent::ANNOTATIONS] {
        let lacks_font = lacks_font.clone();
        let settings = InterpreterSettings {
            render_content: content,
            warning_sink: Arc::new(move |warning| {
                lacks_font.fetch_or(
                    matches!(warning, InterpreterWarning::UnsupportedFont),
                    Relaxed,
                );
            }),
            ..InterpreterSettings::default()
        };
        let transform = page.initial_transform(true).to_kurbo();
        let mut context = Context::new(transform, area, cache, page.xref(), settings);
        recorder.is_overlay = content == RenderContent::ANNOTATIONS;
        interpret::interpret_page(page, &mut context, &mut recorder);
    }
    recorder.drawing.lacks_font = lacks_font.load(Relaxed);
    recorder.drawing
}

struct Recorder {
    drawing: Drawing,
    /// The bounds of each open clip, and whether they are all of it.
    clips: Vec<(Rect, bool)>,
    /// The opacity of each open group. `None` under a mask or a blend.
    groups: Vec<Option<f32>>,
    /// For each open marked section, the index of its first glyph and the text that replaces its glyphs.
    sections: Vec<(usize, Option<String>)>,
    spaces: u8,
    /// The masks that have been searched for text, and whether one is being searched.
    masks: HashSet<u128>,
    is_in_mask: bool,
    is_overlay: bool,
    steps: usize,
    glyph_text: String,
}

impl Recorder {
    fn new(drawing: Drawing) -> Self {
        Self {
            drawing,
            clips: Vec::new(),
            groups: Vec::new(),
            sections: Vec::new(),
            spaces: 0,
            masks: HashSet::new(),
            is_in_mask: false,
            is_overlay: false,
            steps: 0,
            glyph_text: String::new(),
        }
    }

    /// A device cannot return an error, so past the limit it unwinds to the `Reader`.
    fn count(&mut self, steps: usize) {
        self.steps += steps;
        if self.steps > MAX_STEPS {
            let error = Error::too_large(format_args!("a page draws over {MAX_STEPS} things"));
            std::panic::resume_unwind(Box::new(error));
        }
    }

    fn clip(&self) -> (Rect, bool) {
        self.clips
            .last()
            .copied()
            .unwrap_or((self.drawing.area(), true))
    }

    fn opacity(&self, mask: Option<&SoftMask<'_>>, blend: BlendMode) -> Option<f32> {
        let is_plain = !self.is_in_mask && mask.is_none() && blend == BlendMode::Normal;
        self.groups
            .last()
            .copied()
            .unwrap_or(Some(1.0))
            .filter(|_| is_plain)
    }

    fn paint(&self, props: &DrawProps<'_>) -> Paint {
        match (
            &props.paint,
            self.opacity(props.soft_mask.as_ref(), props.blend_mode),
        ) {
            (interpret::Paint::Color(colour), Some(opacity)) => {
                let [red, green, blue, alpha] = colour.to_rgba().components();
                Paint::Solid(Colour([red, green, blue]), alpha * opacity)
            }
            _ => Paint::Unknown,
        }
    }

    /// A browser fills text with a gradient by painting through a mask in which the text is drawn.
    fn add_text_of(&mut self, mask: Option<&SoftMask<'_>>) {
        if let Some(mask) =
            mask.filter(|mask| !self.is_in_mask && self.masks.insert(mask.cache_key()))
        {
            self.is_in_mask = true;
            mask.interpret(self);
            self.is_in_mask = false;
        }
    }

    fn add_shape(&mut self, bounds: Rect, kind: ShapeKind) {
        let bounds = bounds.intersect(self.clip().0);
        if bounds.area() > 0.0 && !self.is_in_mask {
            self.drawing.shapes.push(Shape { bounds, kind });
        }
    }

    fn add_rules(&mut self, rules: impl IntoIterator<Item = Rule>) {
        if !self.is_in_mask {
            self.drawing.page.rules.extend(rules);
        }
    }

    fn stroke(&mut self, path: &BezPath, width: f64) {
        self.add_rules(paths::stroked_rules(path));
        if width > MAX_LINE_WIDTH {
            for segment in path.segments() {
                let bounds = segment.bounding_box().inflate(width / 2.0, width / 2.0);
                self.add_shape(bounds, ShapeKind::Fill(Paint::Unknown, None));
            }
        }
    }

    fn fill(&mut self, mut path: BezPath, paint: Paint, rule: FillRule) {
        let (clip, is_plain_clip) = self.clip();
        let is_even_odd = rule == FillRule::EvenOdd;
        let is_coloured = match paint {
            Paint::Solid(colour, opacity) => colour.over(Colour::WHITE, opacity).is_tinted(),
            _ => true,
        };
        if is_coloured {
            self.add_rules(paths::filled_rules(&path, is_even_odd, clip));
        }
        self.drawing.curves += path.iter().filter(paths::is_curve).count();
        let bounds = path.control_box();
        if paths::is_thin(bounds) {
            return;
        }
        if path.elements().last() != Some(&PathEl::ClosePath) {
            path.close_path();
        }
        let outline = (!is_rectangle(&path)).then_some((path, is_even_odd));
        let paint = match paint {
            Paint::Solid(colour, _) if !is_plain_clip => Paint::Partial(colour),
            paint => paint,
        };
        self.add_shape(bounds, ShapeKind::Fill(paint, outline));
    }

    /// Gives the glyphs from index `first` on one text, as the PDF asks for a ligature or a syllable.
    fn replace_text(&mut self, first: usize, text: &str) {
        let page = &mut self.drawing.page;
        let glyphs = &page.glyphs[first.min(page.glyphs.len())..];
        let is_plain = |glyph: &Glyph| glyph.text(&page.text).is_ascii();
        let is_short =
            glyphs.len() <= MAX_REPLACED_GLYPHS && text.chars().count() <= glyphs.len() * 4;
        let Some(glyph) = glyphs
            .first()
            .filter(|_| is_short && !glyphs.iter().all(is_plain) && !text.trim().is_empty())
        else {
            return;
        };
        let bounds = glyphs.iter().fold(rect_of(glyph.bounds), |all, glyph| {
            all.union(rect_of(glyph.bounds))
        });
        let advance = if glyph.angle % 180 == 0 {
            bounds.width()
        } else {
            bounds.height()
        };
        let whole = Glyph {
            bounds: bounds_of(bounds),
            advance: advance as f32,
            ..*glyph
        };
        page.glyphs.truncate(first);
        page.push(text.trim(), whole);
        self.drawing.inks.truncate(first + 1);
    }
}

impl<'a> Device<'a> for Recorder {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        self.count(run.glyphs().len());
        let Some(frame) = RunFrame::new(run, props.transform) else {
            return;
        };
        let paint = self.paint(&props);
        let (clip, _) = self.clip();
        for drawn in run.glyphs() {
            read_text(drawn, &mut self.glyph_text);
            let text = self.glyph_text.trim();
            if text.is_empty() {
                self.spaces = self.spaces.saturating_add(1);
                continue;
            }
            let glyph = Glyph {
                spaces: std::mem::take(&mut self.spaces),
                is_overlay: self.is_overlay,
                ..frame.glyph(drawn, props.transform)
            };
            self.drawing.inks.push(Ink {
                paint,
                is_invisible: matches!(mode, DrawMode::Invisible),
                is_out_of_sight: !clip.contains(rect_of(glyph.bounds).center())
                    || frame.least_size() < MIN_TEXT_POINTS,
                shapes_below: self.drawing.shapes.len(),
            });
            self.drawing.page.push(text, glyph);
        }
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        self.count(1);
        self.add_text_of(props.soft_mask.as_ref());
        let path = props.transform * path;
        let scale = props.transform.determinant().abs().sqrt();
        if let DrawMode::Stroke(stroke) | DrawMode::FillAndStroke(_, stroke) = mode {
            self.stroke(&path, f64::from(stroke.line_width) * scale);
        }
        if let DrawMode::Fill(rule) | DrawMode::FillAndStroke(rule, _) = mode {
            self.fill(path, self.paint(&props), *rule);
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.count(1);
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        let is_plain =
            self.opacity(props.soft_mask.as_ref(), props.blend_mode) == Some(1.0) && self.clip().1;
        let (stream, is_stencil) = match &image {
            Image::Raster(image) => (image.stream(), false),
            Image::Stencil(image) => (image.stream(), true),
        };
        let has_mask = [&b"SMask"[..], b"Mask", b"SMaskInData"]
            .iter()
            .any(|key| stream.dict().contains_key(key));
        let kind = ShapeKind::Picture {
            is_opaque: is_plain && !is_stencil && !has_mask,
            may_be_plain: stream
                .dict()
                .get::<usize>(b"Length")
                .is_none_or(|bytes| bytes < MAX_PLAIN_BYTES),
        };
        self.add_shape(props.transform.transform_rect_bbox(pixels), kind);
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        self.count(1);
        let (outer, is_plain) = self.clip();
        let bounds = outer.intersect(clip.path.control_box());
        self.clips
            .push((bounds, is_plain && is_rectangle(&clip.path)));
    }

    fn pop_clip(&mut self) {
        self.clips.pop();
    }

    fn push_transparency_group(
        &mut self,
        opacity: f32,
        mask: Option<SoftMask<'a>>,
        blend: BlendMode,
        _: bool,
        _: bool,
    ) {
        self.count(1);
        self.add_text_of(mask.as_ref());
        let outer = self.opacity(mask.as_ref(), blend);
        self.groups.push(outer.map(|outer| outer * opacity));
    }

    fn pop_transparency_group(&mut self) {
        self.groups.pop();
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        self.count(1);
        let text = properties.and_then(|properties| text_at(properties, b"ActualText"));
        self.sections.push((self.drawing.page.glyphs.len(), text));
    }

    fn end_marked_content(&mut self) {
        if let Some((first, Some(text))) = self.sections.pop() {
            self.replace_text(first, &text);
        }
    }
}
