//! What stands between two characters that are compared.

use super::characters::{
    CharClass, SOFT_HYPHEN, is_dash, is_digit, is_fraction, is_gap, is_hyphen, is_invisible,
    is_line_end, is_markup, is_raised,
};
use crate::report::Span;
use unicode_normalization::char::is_combining_mark;

/// At the end of a quote, no more of a gap is looked at.
const MAX_GAP_CHARS: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Gap<'t> {
    pub before: &'t str,
    pub text: &'t str,
    pub after: &'t str,
}

impl<'t> Gap<'t> {
    /// Inside one grapheme, such as a ligature.
    pub const NONE: Self = Self {
        before: "",
        text: "",
        after: "",
    };

    pub fn new(text: &'t str, span: Span) -> Self {
        Self {
            before: &text[..span.start],
            after: &text[span.end..],
            text: &text[span],
        }
    }

    /// The one that the byte `at` is in or next to.
    pub fn around(text: &'t str, at: usize) -> Self {
        let start = at - gap_len(text[..at].chars().rev());
        let end = at + gap_len(text[at..].chars());
        Self::new(text, start..end)
    }

    /// The character before it, without its accents.
    pub fn left(self) -> Option<char> {
        let mut near = self.before.chars().rev().take(MAX_GAP_CHARS);
        near.find(|c| !is_combining_mark(*c))
    }

    pub fn right(self) -> Option<char> {
        self.after.chars().next()
    }

    pub fn classes(self) -> (CharClass, CharClass) {
        let class = |c: Option<char>| c.map_or(CharClass::Other, CharClass::of);
        (class(self.left()), class(self.right()))
    }

    pub fn is_empty(self) -> bool {
        self.text.chars().all(is_invisible)
    }

    pub fn has_space(self) -> bool {
        self.text.contains(char::is_whitespace)
    }

    pub fn has_dash(self) -> bool {
        self.text.contains(is_dash)
    }

    pub fn has_markup(self) -> bool {
        self.text.contains(is_markup)
    }

    /// Whether it is a hyphen and then white space, as a word is left that was broken at a line's end.
    pub fn may_break_word(self) -> bool {
        let Some(space) = self.text.strip_prefix(|c| is_hyphen(c) || c == SOFT_HYPHEN) else {
            return false;
        };
        let is_space = !space.is_empty() && space.chars().all(char::is_whitespace);
        let goes_on = space.contains(is_line_end) || self.after.starts_with(char::is_lowercase);
        is_space && goes_on && self.classes() == (CharClass::Letter, CharClass::Letter)
    }

    /// Whether its `*` or `_` is no markup, as in `5 * x` and `max_len`.
    pub fn has_operator(self) -> bool {
        let (left, right) = self.classes();
        let mark = self.text.trim();
        let is_one_mark = mark.len() == 1 && self.has_markup();
        let is_inside_word = mark == self.text && left.is_in_word() && right.is_in_word();
        let stands_apart =
            self.text.starts_with(char::is_whitespace) && self.text.ends_with(char::is_whitespace);
        let is_between_digits =
            self.has_markup() && (left, right) == (CharClass::Digit, CharClass::Digit);
        is_between_digits || (is_one_mark && (is_inside_word || stands_apart))
    }

    /// As in `10²`, which folds to `102`.
    fn precedes_raised_digit(self) -> bool {
        self.before.ends_with(is_digit) && self.after.starts_with(is_raised)
    }

    /// `1½` is `1 1/2`.
    fn separates(self) -> bool {
        let precedes_fraction =
            self.before.ends_with(is_digit) && self.after.starts_with(is_fraction);
        self.has_space() || precedes_fraction
    }

    /// Whether a quote may have this where its source has `own`. `skeleton` is the text of both,
    /// split at the joint.
    pub fn may_stand_for(self, own: Self, skeleton: (&str, &str)) -> bool {
        if self.precedes_raised_digit() != own.precedes_raised_digit() {
            return false;
        }
        let adds_markup = self.has_markup() && !own.has_markup();
        let drops_operator = own.has_operator() && !self.has_markup();
        if adds_markup || drops_operator {
            return false;
        }
        if self.is_empty() && own.may_break_word() {
            return true;
        }
        if self.has_dash() || own.has_dash() {
            return self.has_dash() && own.has_dash();
        }
        self.separates() == own.separates() || !space_matters(skeleton)
    }
}

/// It does in `now here`, `1 5` and `2, 5`. It does not in `250 mL`, or around other punctuation.
fn space_matters((before, after): (&str, &str)) -> bool {
    const SEPARATORS: [char; 2] = ['.', ','];
    let left = before.chars().next_back().map(CharClass::of);
    let right = after.chars().next().map(CharClass::of);
    let is_in_word = left == right && left.is_some_and(CharClass::is_in_word);
    let is_in_number = match (
        before.strip_suffix(SEPARATORS),
        after.strip_prefix(SEPARATORS),
    ) {
        (Some(whole), _) => whole.ends_with(is_digit) && after.starts_with(is_digit),
        (_, Some(fraction)) => before.ends_with(is_digit) && fraction.starts_with(is_digit),
        (None, None) => false,
    };
    is_in_word || is_in_number
}

fn gap_len(outwards: impl Iterator<Item = char>) -> usize {
    let gap = outwards.take(MAX_GAP_CHARS).take_while(|c| is_gap(*c));
    gap.map(char::len_utf8).sum()
}
