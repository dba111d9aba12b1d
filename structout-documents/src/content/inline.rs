//! The text of one paragraph or cell, with the boxes of its glyphs.

use crate::Position;

/// Where some bytes of a text are drawn.
#[derive(Debug, Clone, Copy)]
pub(crate) struct GlyphBox {
    pub start: u32,
    pub end: u32,
    /// The index among the document's pages.
    pub page: u32,
    /// A number that only the glyphs of one line share.
    pub line: u32,
    pub bounds: [f32; 4],
    pub is_ocr: bool,
}

impl GlyphBox {
    pub fn union(self, next: Self) -> Self {
        let ([left, top, right, bottom], other) = (self.bounds, next.bounds);
        Self {
            end: next.end,
            bounds: [
                left.min(other[0]),
                top.min(other[1]),
                right.max(other[2]),
                bottom.max(other[3]),
            ],
            is_ocr: self.is_ocr || next.is_ocr,
            ..self
        }
    }

    pub fn moved(self, bytes: usize) -> Self {
        Self {
            start: self.start + bytes as u32,
            end: self.end + bytes as u32,
            ..self
        }
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Inline {
    pub text: String,
    pub glyphs: Vec<GlyphBox>,
    /// Set if the format has its own name for the place.
    pub position: Option<Box<Position>>,
}

impl Inline {
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Adds `next`, after a `separator` if both have text.
    pub fn append(&mut self, separator: &str, next: Self) {
        if self.is_empty() {
            *self = next;
        } else if !next.is_empty() {
            self.text.push_str(separator);
            let offset = self.text.len();
            self.glyphs
                .extend(next.glyphs.iter().map(|glyph| glyph.moved(offset)));
            self.text.push_str(&next.text);
        }
    }
}

pub(crate) fn is_currency_sign(text: &str) -> bool {
    let is_sign = |c: char| matches!(c, '$' | '¢'..='¥' | '\u{20a0}'..='\u{20c0}');
    text.chars().count() <= 3 && text.ends_with(is_sign)
}

/// Whether a text is a number or a date, with at most a short unit or currency.
pub(crate) fn is_number(text: &str) -> bool {
    let Some(first_digit) = text.find(char::is_numeric) else {
        return false;
    };
    let letters = |text: &str| text.chars().filter(|c| c.is_alphabetic()).count();
    letters(&text[..first_digit]) <= 3 && letters(text) <= 5
}
