//! The glyphs and rules of one page, as a PDF or an OCR gives them.

/// A glyph, or a whole word where nothing finer is known. Lengths are in points, on the page as it is shown.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Glyph {
    /// Its bytes in the page's text.
    pub start: u32,
    pub end: u32,
    /// Where its baseline starts.
    pub origin: [f32; 2],
    pub advance: f32,
    pub size: f32,
    /// The baseline's direction, in degrees clockwise, from 0 to 359.
    pub angle: i16,
    pub bounds: [f32; 4],
    /// How many spaces were drawn since the glyph before it.
    pub spaces: u8,
    pub is_ocr: bool,
    /// Whether it is drawn over the finished page, as a form's value is. Its drawing order then tells nothing.
    pub is_overlay: bool,
}

/// A straight line on a page.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rule {
    pub ends: [[f32; 2]; 2],
    /// Whether it is only the edge of a shaded area.
    pub is_edge: bool,
}

pub(crate) struct PageText {
    pub size: [f32; 2],
    pub text: String,
    /// In drawing order.
    pub glyphs: Vec<Glyph>,
    pub rules: Vec<Rule>,
}

impl PageText {
    pub fn new(size: [f32; 2]) -> Self {
        Self {
            size,
            text: String::new(),
            glyphs: Vec::new(),
            rules: Vec::new(),
        }
    }

    pub fn push(&mut self, text: &str, glyph: Glyph) {
        let start = self.text.len() as u32;
        self.text.push_str(text);
        let end = self.text.len() as u32;
        self.glyphs.push(Glyph {
            start,
            end,
            ..glyph
        });
    }
}

impl Glyph {
    pub fn follows_space(&self) -> bool {
        self.spaces > 0
    }

    pub fn text<'t>(&self, page_text: &'t str) -> &'t str {
        &page_text[self.start as usize..self.end as usize]
    }
}

/// The coordinates in which text of some direction is upright.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    sin: f32,
    cos: f32,
}

impl Frame {
    pub fn new(angle: i16) -> Self {
        let (sin, cos) = f32::from(angle).to_radians().sin_cos();
        Self { sin, cos }
    }

    pub fn point(self, [x, y]: [f32; 2]) -> [f32; 2] {
        [x * self.cos + y * self.sin, y * self.cos - x * self.sin]
    }

    pub fn top_and_bottom(self, size: [f32; 2]) -> [f32; 2] {
        let [_, far] = self.point(size);
        [far.min(0.0), far.max(0.0)]
    }
}
