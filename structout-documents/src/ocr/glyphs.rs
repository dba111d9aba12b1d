//! The baseline and the size of an OCR's words, which come with nothing but the boxes of their ink.

use super::OcrWord;
use crate::layout::{Glyph, PageText, median};

/// How far letters reach above and below the baseline, as a share of the font's size.
const CAPITAL_HEIGHT: f32 = 0.73;
const SMALL_HEIGHT: f32 = 0.53;
const DESCENT: f32 = 0.21;

/// A word with less confidence, and no letter or digit, is a speck or a piece of a rule.
const NOISE: f32 = 0.6;

struct Word<'w> {
    text: &'w str,
    bounds: [f32; 4],
    baseline: f32,
    /// `None` for punctuation, whose ink tells nothing.
    size: Option<f32>,
}

impl<'w> Word<'w> {
    fn of(word: &'w OcrWord) -> Option<Self> {
        // A table's rules are read as bars.
        let text = word.text.trim().trim_matches('|');
        let has_letter = text.contains(char::is_alphanumeric);
        let is_valid = word.bounds.iter().all(|edge| edge.is_finite());
        if text.is_empty() || !is_valid || (!has_letter && word.confidence < NOISE) {
            return None;
        }
        let [_, top, _, bottom] = word.bounds;
        let is_small = text.chars().all(|c| "acegmnopqrsuvwxyz.,:;-".contains(c));
        let ascent = if is_small {
            SMALL_HEIGHT
        } else {
            CAPITAL_HEIGHT
        };
        let descent = match text {
            _ if text.contains(|c| "gjpqyç()[]@_".contains(c)) => DESCENT,
            _ if text.contains([',', ';']) => DESCENT * 0.6,
            _ => 0.0,
        };
        let size = (bottom - top).max(1.0) / (ascent + descent);
        Some(Self {
            text,
            bounds: word.bounds,
            baseline: bottom - descent * size,
            size: (has_letter || text.contains(['$', '€', '£', '%', '&', '#'])).then_some(size),
        })
    }

    fn centre(&self) -> f32 {
        self.bounds[0].midpoint(self.bounds[2])
    }

    fn is_followed_by(&self, next: &Self, size: f32) -> bool {
        next.bounds[0] > self.bounds[0] && (next.baseline - self.baseline).abs() < size
    }
}

/// The words of a picture of so many `pixels`, which were read after some clockwise quarter turns.
pub(super) fn page_text(
    words: &[OcrWord],
    quarter_turns: i16,
    pixels: [f32; 2],
    size: [f32; 2],
) -> PageText {
    let mut words: Vec<_> = words.iter().filter_map(Word::of).collect();
    let usual_size = median(words.iter().filter_map(|word| word.size)).unwrap_or(1.0);
    let slope = level(&mut words, usual_size);
    let usual_size = median(words.iter().filter_map(|word| word.size)).unwrap_or(1.0);
    let spare_space = spare_space(&words, usual_size);
    let [width, height] = pixels;
    let scale = size[0] / width;
    let on_page = |x: f32, y: f32| {
        match quarter_turns {
            0 => [x, y],
            1 => [y, height - x],
            2 => [width - x, height - y],
            _ => [width - y, x],
        }
        .map(|pixels| pixels * scale)
    };
    let mut page = PageText::new(size);
    for line in words.chunk_by(|word, next| word.is_followed_by(next, usual_size)) {
        let sized = || line.iter().filter(|word| word.size.is_some());
        let line_size = median(sized().filter_map(|word| word.size)).unwrap_or(usual_size);
        let is_usual = (0.75..1.3).contains(&(line_size / usual_size));
        let line_size = if is_usual { usual_size } else { line_size };
        let line_baseline = median(sized().map(|word| word.baseline));
        for word in line {
            let [left, top, right, bottom] = word.bounds;
            let is_like_line = word
                .size
                .is_none_or(|size| (0.7..1.4).contains(&(size / line_size)));
            let size = word.size.filter(|_| !is_like_line).unwrap_or(line_size);
            let is_on_line = |baseline: &f32| {
                word.size.is_none() || (baseline - word.baseline).abs() < size * 0.35
            };
            let baseline = line_baseline.filter(is_on_line).unwrap_or(word.baseline);
            let ([x0, y0], [x1, y1]) = (on_page(left, top), on_page(right, bottom));
            let glyph = Glyph {
                origin: on_page(left + slope * baseline, baseline),
                advance: (right - left + spare_space) * scale,
                size: size * scale,
                angle: (360 - 90 * quarter_turns) % 360,
                bounds: [x0.min(x1), y0.min(y1), x0.max(x1), y0.max(y1)],
                spaces: 1,
                is_ocr: true,
                ..Glyph::default()
            };
            page.push(word.text, glyph);
        }
    }
    page
}

/// How much wider the usual gap between two words' ink is than a space, as it is in a typewriter's font.
fn spare_space(words: &[Word<'_>], size: f32) -> f32 {
    let pairs = words
        .array_windows()
        .filter(|[word, next]| word.is_followed_by(next, size));
    let gaps = pairs
        .map(|[word, next]| next.bounds[0] - word.bounds[2])
        .filter(|gap| *gap < size * 1.5);
    median(gaps).map_or(0.0, |gap| (gap - size * 0.4).max(0.0))
}

/// Takes the slope of a skewed scan out of the baselines and the sizes, and gives it.
fn level(words: &mut [Word<'_>], size: f32) -> f32 {
    let lines = words.chunk_by(|word, next| word.is_followed_by(next, size));
    let slope_of = |line: &[Word<'_>]| {
        let mut sized = line.iter().filter(|word| word.size.is_some());
        let (first, last) = (sized.next()?, sized.next_back()?);
        let length = last.centre() - first.centre();
        (length > size * 6.0).then(|| (last.baseline - first.baseline) / length)
    };
    let slope = median(lines.filter_map(slope_of)).unwrap_or(0.0);
    for word in words {
        let [left, top, right, bottom] = word.bounds;
        let rise = (slope.abs() * (right - left)).min((bottom - top) / 2.0);
        word.baseline -= slope * word.centre() + rise / 2.0;
        word.size = word
            .size
            .map(|size| size * (1.0 - rise / (bottom - top).max(1.0)));
    }
    slope
}
