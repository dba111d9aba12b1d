//! Glyphs to words, and words to the fragments of a line that were drawn in one go.

use super::page::{Frame, Glyph};
use super::rules::Rules;
use std::ops::Range;

/// A gap of so many ems is a space.
pub(super) const SPACE: f32 = 0.15;

/// A gap up to this wide is no more than a space.
pub(super) const WIDE_SPACE: f32 = 0.45;

/// The widest space of a justified line in a narrow column.
const MAX_STRETCH: f32 = 6.0;

/// The glyphs of one direction on a page.
pub(super) struct Glyphs<'p> {
    pub all: &'p [Glyph],
    pub page_text: &'p str,
    pub rules: &'p Rules,
    frame: Frame,
    /// Whether the page draws its spaces. A gap without one is then a jump to another cell.
    draws_spaces: bool,
}

#[derive(Clone)]
pub(super) struct Word {
    pub glyphs: Range<usize>,
    pub left: f32,
    pub right: f32,
    pub baseline: f32,
    pub size: f32,
    pub follows_space: bool,
    /// Whether it is raised above the word before it.
    pub is_raised: bool,
}

impl<'p> Glyphs<'p> {
    pub fn new(all: &'p [Glyph], page_text: &'p str, frame: Frame, rules: &'p Rules) -> Self {
        let spaces = all.iter().filter(|glyph| glyph.follows_space()).count();
        Self {
            all,
            page_text,
            rules,
            frame,
            draws_spaces: spaces * 20 > all.len(),
        }
    }

    /// Each fragment's words, in drawing order.
    pub fn fragments(&self) -> Vec<Vec<Word>> {
        let mut words = self.join_spaced_letters(self.words());
        words.retain(|word| !self.is_leader(word));
        let mut fragments: Vec<Vec<Word>> = Vec::new();
        for (index, word) in words.iter().enumerate() {
            match fragments.last_mut() {
                Some(last)
                    if self.continues(&words[index - 1], word)
                        || self.is_stretched(&words, index) =>
                {
                    last.push(word.clone())
                }
                _ => fragments.push(vec![word.clone()]),
            }
        }
        fragments
    }

    /// Whether the gap before the word at `index` is one space of a justified line: the sentence plainly
    /// goes on, or the gap beside it is just as wide.
    fn is_stretched(&self, words: &[Word], index: usize) -> bool {
        let space_before = |index: usize| {
            let (word, next) = (words.get(index.checked_sub(1)?)?, words.get(index)?);
            let first = &self.all[next.glyphs.start];
            let is_level =
                (next.baseline - word.baseline).abs() < word.size * 0.05 && next.left > word.right;
            let is_space = first.spaces == 1
                && !first.is_ocr
                && is_level
                && self.is_space(word, next, MAX_STRETCH);
            is_space.then_some((next.left - word.right) / word.size)
        };
        let Some(gap) = space_before(index) else {
            return false;
        };
        let is_like =
            |other: usize| space_before(other).is_some_and(|other| (other - gap).abs() < 0.02);
        let is_lowercase = |index: usize| {
            words
                .get(index)
                .is_some_and(|word| self.chars(word).next().is_some_and(char::is_lowercase))
        };
        let follows_digit = self
            .chars(&words[index - 1])
            .next_back()
            .is_some_and(char::is_numeric);
        let is_among_words = [index - 1, index + 1]
            .into_iter()
            .any(|other| is_like(other) && is_lowercase(other));
        is_among_words || (is_lowercase(index) && !follows_digit)
    }

    pub fn chars(&self, word: &Word) -> impl DoubleEndedIterator<Item = char> + use<'p> {
        let text = self.page_text;
        self.all[word.glyphs.clone()]
            .iter()
            .flat_map(move |glyph| glyph.text(text).chars())
    }

    /// Whether the gap between two words on one baseline is a space in a text, and no more than `widest` ems.
    pub fn is_space(&self, word: &Word, next: &Word, widest: f32) -> bool {
        let size = word.size.max(next.size);
        let gap = next.left - word.right;
        let is_ruled = || {
            self.rules
                .part_words([word.right, next.left], word.baseline, size)
        };
        gap <= size * widest && (gap < size * SPACE || !is_ruled())
    }

    fn words(&self) -> Vec<Word> {
        let mut words: Vec<Word> = Vec::new();
        for (index, glyph) in self.all.iter().enumerate() {
            let [left, baseline] = self.frame.point(glyph.origin);
            let mut next = Word {
                glyphs: index..index + 1,
                left,
                right: left + glyph.advance,
                baseline,
                size: glyph.size,
                follows_space: glyph.follows_space(),
                is_raised: false,
            };
            if let Some(word) = words.last_mut() {
                let gap = (left - word.right) / word.size;
                let shift = (word.baseline - baseline) / word.size;
                let is_script = glyph.size < word.size * 0.9
                    && (0.12..0.6).contains(&shift.abs())
                    && gap.abs() < 0.3;
                let last_baseline = self.frame.point(self.all[index - 1].origin)[1];
                let is_level = (last_baseline - baseline).abs() < word.size * 0.12;
                // An accent is drawn over its letter.
                let touches = gap < SPACE && gap > -1.0 && left > word.left - word.size * 0.3;
                if is_level && touches && !(glyph.follows_space() && (gap > 0.05 || glyph.is_ocr)) {
                    word.glyphs.end = index + 1;
                    word.right = word.right.max(next.right);
                    continue;
                }
                if is_script {
                    (next.baseline, next.size, next.is_raised) =
                        (word.baseline, word.size, shift > 0.0);
                }
            }
            words.push(next);
        }
        words
    }

    /// Joins the letters of a title that are set apart evenly, with no space drawn between them.
    fn join_spaced_letters(&self, words: Vec<Word>) -> Vec<Word> {
        let is_letter =
            |word: &Word| word.glyphs.len() == 1 && self.chars(word).all(char::is_alphabetic);
        let is_spaced = |word: &Word, next: &Word| {
            let gap = (next.left - word.right) / word.size;
            let is_level = (next.baseline - word.baseline).abs() < word.size * 0.1;
            !next.follows_space
                && (0.0..WIDE_SPACE).contains(&gap)
                && is_level
                && is_letter(word)
                && is_letter(next)
        };
        let mut joined = Vec::with_capacity(words.len());
        for letters in words.chunk_by(is_spaced) {
            match letters {
                [first, _, .., last] => joined.push(Word {
                    glyphs: first.glyphs.start..last.glyphs.end,
                    right: last.right,
                    ..first.clone()
                }),
                _ => joined.extend_from_slice(letters),
            }
        }
        joined
    }

    /// Whether the word is a row of dots that leads to a value, or a blank to write on.
    fn is_leader(&self, word: &Word) -> bool {
        word.glyphs.len() >= 5 && self.chars(word).all(|c| matches!(c, '.' | '_' | '…' | '·'))
    }

    fn continues(&self, word: &Word, next: &Word) -> bool {
        let size = word.size.max(next.size);
        let is_level = (next.baseline - word.baseline).abs() < size * 0.3;
        let is_digit = |c: Option<char>| c.is_some_and(char::is_numeric);
        let is_between_digits =
            is_digit(self.chars(word).next_back()) && is_digit(self.chars(next).next());
        let widest = match (next.follows_space, is_between_digits) {
            // An OCR only estimates a font's size.
            (true, true) if self.all[next.glyphs.start].is_ocr => 0.9,
            // The space of a typewriter's font is 0.6 ems.
            (true, true) => 0.7,
            (true, false) => 1.0,
            (false, false) if !self.draws_spaces => 0.8,
            (false, _) => WIDE_SPACE,
        };
        is_level && next.left > word.right - size * 0.3 && self.is_space(word, next, widest)
    }
}
