//! A run: the words of a row up to a wide gap, and their text.

use super::words::{Glyphs, SPACE, Word};
use crate::content::{Inline, is_number};
use crate::place::GlyphBox;
use unicode_bidi::{BidiClass, Level, ParagraphBidiInfo, bidi_class};
use unicode_normalization::UnicodeNormalization;

#[derive(Clone)]
pub(super) struct Run {
    pub text: Inline,
    pub left: f32,
    pub right: f32,
    pub baseline: f32,
    pub size: f32,
    /// The numbers of its first and last fragments in the page's drawing order.
    pub drawn: [usize; 2],
    pub first_word_width: f32,
    pub is_number: bool,
    pub is_overlay: bool,
}

/// A glyph's text, or a space.
struct Piece<'t> {
    text: &'t str,
    glyph: Option<GlyphBox>,
}

impl Run {
    /// The run of some words, which are sorted from the left. `place` has the page and the line.
    pub fn new(
        words: &[Word],
        drawn: [usize; 2],
        glyphs: &Glyphs<'_>,
        place: GlyphBox,
    ) -> Option<Self> {
        let first = words.first()?;
        let longest = words.iter().max_by_key(|word| word.glyphs.len())?;
        let mut pieces = pieces_of(words, glyphs, place);
        if pieces.iter().any(|piece| !piece.text.is_ascii()) {
            pieces = in_reading_order(pieces);
        }
        let text = inline_of(&pieces);
        Some(Self {
            is_number: is_number(&text.text),
            text,
            left: first.left,
            right: words
                .iter()
                .map(|word| word.right)
                .fold(first.right, f32::max),
            baseline: longest.baseline,
            size: longest.size,
            drawn,
            first_word_width: first.right - first.left,
            is_overlay: glyphs.all[first.glyphs.start].is_overlay,
        })
    }

    pub fn append(&mut self, separator: &str, next: Self) {
        self.text.append(separator, next.text);
        self.right = next.right;
        self.drawn = [
            self.drawn[0].min(next.drawn[0]),
            self.drawn[1].max(next.drawn[1]),
        ];
        self.is_number = self.as_str().len() < 64 && is_number(self.as_str());
    }

    pub fn as_str(&self) -> &str {
        &self.text.text
    }

    pub fn is_ocr(&self) -> bool {
        self.text.glyphs.first().is_some_and(|glyph| glyph.is_ocr)
    }

    pub fn width(&self) -> f32 {
        self.right - self.left
    }

    pub fn starts_lowercase(&self) -> bool {
        self.as_str().starts_with(char::is_lowercase)
    }

    /// Whether it has enough words for a line of prose.
    pub fn is_wordy(&self) -> bool {
        let is_cjk = |c: &char| is_unspaced(*c);
        self.as_str().split(' ').nth(3).is_some()
            || self.as_str().chars().filter(is_cjk).nth(9).is_some()
    }
}

/// Whether the character is of a script that has no spaces between its words.
pub(super) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{0e00}'..='\u{0eff}' | '\u{3000}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}')
}

fn pieces_of<'t>(words: &[Word], glyphs: &Glyphs<'t>, place: GlyphBox) -> Vec<Piece<'t>> {
    let mut pieces = Vec::with_capacity(words.iter().map(|word| word.glyphs.len() + 1).sum());
    let extent = [words[0].left, words[words.len() - 1].right];
    let strike_mark = || Piece {
        text: "~~",
        glyph: None,
    };
    let mut was_struck = false;
    for (index, word) in words.iter().enumerate() {
        let is_struck =
            glyphs
                .rules
                .strike([word.left, word.right], extent, word.baseline, word.size);
        pieces.extend((was_struck && !is_struck).then(strike_mark));
        if let Some(previous) = words[..index].last() {
            let text = separator(previous, word, glyphs);
            pieces.extend(text.map(|text| Piece { text, glyph: None }));
        }
        pieces.extend((is_struck && !was_struck).then(strike_mark));
        was_struck = is_struck;
        let own = &glyphs.all[word.glyphs.clone()];
        let first_piece = pieces.len();
        for (index, glyph) in own.iter().enumerate() {
            let text = glyph.text(glyphs.page_text);
            let previous = own[..index].last();
            let shift = previous.map(|previous| {
                (previous.origin[0] - glyph.origin[0]).hypot(previous.origin[1] - glyph.origin[1])
            });
            let is_overprint = shift.is_some_and(|shift| shift < glyph.advance * 0.3);
            let previous_text = previous.map(|previous| previous.text(glyphs.page_text));
            // Some programs make bold by drawing each glyph twice.
            if is_overprint && previous_text == Some(text) {
                continue;
            }
            let glyph = Some(GlyphBox {
                bounds: glyph.bounds,
                is_ocr: glyph.is_ocr,
                ..place
            });
            pieces.push(Piece { text, glyph });
            if shift
                .zip(previous)
                .is_some_and(|(shift, previous)| shift < previous.advance * 0.6)
            {
                combine_accent(&mut pieces[first_piece..]);
            }
        }
    }
    pieces.extend(was_struck.then(strike_mark));
    pieces
}

fn separator(previous: &Word, word: &Word, glyphs: &Glyphs<'_>) -> Option<&'static str> {
    let gap = (word.left - previous.right) / word.size;
    let (last, first) = (
        glyphs.chars(previous).next_back()?,
        glyphs.chars(word).next()?,
    );
    let is_ocr = glyphs.all[word.glyphs.start].is_ocr && word.follows_space;
    if is_unspaced(last) && is_unspaced(first) && (is_ocr || !word.follows_space) {
        return None;
    }
    if gap >= SPACE || is_ocr || (word.follows_space && gap > 0.05) {
        return Some(" ");
    }
    // Without the mark, the 1 of a footnote would be one more digit.
    (word.is_raised && last.is_numeric() && first.is_numeric()).then_some("^")
}

/// Makes the last two glyphs, which overlap, a letter and its combining mark, if one of them is an accent.
fn combine_accent(pieces: &mut [Piece<'_>]) {
    let mark_of = |accent: &str| match accent {
        "`" => Some("\u{300}"),
        "´" => Some("\u{301}"),
        "ˆ" => Some("\u{302}"),
        "˜" => Some("\u{303}"),
        "¨" => Some("\u{308}"),
        "˚" => Some("\u{30a}"),
        "ˇ" => Some("\u{30c}"),
        "¸" => Some("\u{327}"),
        _ => None,
    };
    let [.., first, second] = pieces else { return };
    if mark_of(first.text).is_some() {
        std::mem::swap(first, second);
    }
    second.text = mark_of(second.text).unwrap_or(second.text);
}

/// Arabic and Hebrew stand on the page in the reverse of their order. The algorithm that shows them so
/// also undoes that.
fn in_reading_order(pieces: Vec<Piece<'_>>) -> Vec<Piece<'_>> {
    let count = |classes: &[BidiClass]| {
        let chars = pieces.iter().flat_map(|piece| piece.text.chars());
        chars.filter(|c| classes.contains(&bidi_class(*c))).count()
    };
    let right_to_left = count(&[BidiClass::R, BidiClass::AL]);
    if right_to_left == 0 {
        return pieces;
    }
    let base = if right_to_left >= count(&[BidiClass::L]) {
        Level::rtl()
    } else {
        Level::ltr()
    };
    // One character for each piece, so that a ligature keeps its own order.
    let shown: String = pieces
        .iter()
        .filter_map(|piece| piece.text.chars().next())
        .collect();
    let levels =
        ParagraphBidiInfo::new(&shown, Some(base)).reordered_levels_per_char(0..shown.len());
    let mut pieces: Vec<_> = pieces.into_iter().map(Some).collect();
    let order = ParagraphBidiInfo::reorder_visual(&levels);
    order
        .into_iter()
        .filter_map(|index| pieces.get_mut(index)?.take())
        .collect()
}

fn inline_of(pieces: &[Piece<'_>]) -> Inline {
    let mut inline = Inline::new(String::with_capacity(pieces.len()));
    inline.glyphs.reserve(pieces.len());
    for piece in pieces {
        let start = inline.text.len() as u32;
        // Ligatures, the shaped forms of Arabic, and the radicals that some fonts give for Chinese characters.
        match piece.text.starts_with(|c| matches!(c, '\u{2f00}'..='\u{2fdf}' | '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')) {
            true => inline.text.extend(piece.text.nfkc()),
            false => inline.text.push_str(piece.text),
        }
        let end = inline.text.len() as u32;
        inline.glyphs.extend(piece.glyph.map(|glyph| GlyphBox {
            start,
            end,
            ..glyph
        }));
    }
    inline
}
