//! The text of one paragraph or cell, with the boxes of its glyphs.

use crate::place::{GlyphBox, Position};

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
