//! The gaps that folding removes (white space, dashes and markup), and when two gaps are equivalent.

use super::characters::{
    CharClass, SOFT_HYPHEN, is_dash, is_digit, is_fraction, is_gap, is_hyphen, is_invisible,
    is_line_end, is_markup, is_raised,
};
use crate::report::Span;
use unicode_normalization::char::is_combining_mark;

/// The most characters of a gap that are examined at either end of a quote.
const MAX_GAP_CHARS: usize = 64;

/// The gap characters between two skeleton characters, possibly none, with the text on both sides.
#[derive(Clone, Copy)]
pub(super) struct Gap<'t> {
    pub before: &'t str,
    pub text: &'t str,
    pub after: &'t str,
}

impl<'t> Gap<'t> {
    /// The empty gap inside one grapheme, such as a ligature.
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

    /// The gap that contains or touches byte `at`.
    pub fn around(text: &'t str, at: usize) -> Self {
        let start = at - gap_len(text[..at].chars().rev());
        let end = at + gap_len(text[at..].chars());
        Self::new(text, start..end)
    }

    /// The base character before the gap, skipping combining accents.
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

    /// Whether the gap is a hyphen followed by white space, as in a word hyphenated at the end of a line.
    pub fn may_break_word(self) -> bool {
        let Some(space) = self.text.strip_prefix(|c| is_hyphen(c) || c == SOFT_HYPHEN) else {
            return false;
        };
        let is_space = !space.is_empty() && space.chars().all(char::is_whitespace);
        let goes_on = space.contains(is_line_end) || self.after.starts_with(char::is_lowercase);
        is_space && goes_on && self.classes() == (CharClass::Letter, CharClass::Letter)
    }

    /// Whether the gap's `*` or `_` is an operator or part of a name, and not markup: `5 * x`, `max_len`.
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

    /// Whether the gap is between a digit and a superscript or subscript, as in `10²`, which folds
    /// to `102`.
    fn precedes_raised_digit(self) -> bool {
        self.before.ends_with(is_digit) && self.after.starts_with(is_raised)
    }

    /// Whether the gap acts as a space. The empty gap before a fraction does: `1½` is `1 1/2`.
    fn separates(self) -> bool {
        let precedes_fraction =
            self.before.ends_with(is_digit) && self.after.starts_with(is_fraction);
        self.has_space() || precedes_fraction
    }

    /// Whether this gap of a quote is equivalent to the source's gap `own`. `skeleton` is the
    /// folded text that quote and source share, split at the gap.
    pub fn may_stand_for(self, own: Gap<'_>, skeleton: (&str, &str)) -> bool {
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

/// Whether a space between `before` and `after` changes the meaning. It does in `now here`, `1 5`
/// and `2. 5`, but not in `250 mL` or around other punctuation.
fn space_matters((before, after): (&str, &str)) -> bool {
    let left = before.chars().next_back().map(CharClass::of);
    let right = after.chars().next().map(CharClass::of);
    let is_in_word = left == right && left.is_some_and(CharClass::is_in_word);
    let is_in_number = match (before.strip_suffix('.'), after.strip_prefix('.')) {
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
