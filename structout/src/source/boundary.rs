//! Word boundaries: the positions at which a quote may start or end.

use super::characters::{
    CharClass, is_apostrophe, is_binding_space, is_digit, is_hangul, is_line_end, is_minus,
};
use super::gap::Gap;
use super::numbers;
use unicode_normalization::UnicodeNormalization;

/// The first syllables of the particles, titles and forms of "to be" that Korean attaches to a noun.
const KOREAN_ENDINGS: &str =
    "은는이가을를의에와과도만로으께부까처보님씨입였라랑한하나든마밖뿐조인들다예";

/// How a position relates to the words around it. Better places to start or end a quote sort first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Boundary {
    Free,
    /// Between the parts of `non-exclusive`, `mg/kg` or `250mL`.
    InCompound,
    /// Inside a word or a number, where no quote may start or end.
    Inside,
}

impl Boundary {
    pub fn at(text: &str, at: usize) -> Self {
        Self::of(Gap::around(text, at))
    }

    pub fn of(gap: Gap<'_>) -> Self {
        let (left, right) = gap.classes();
        if gap.has_space() {
            let breaks_word = gap.may_break_word() && gap.text.contains(is_line_end);
            return Self::Inside.only_if(breaks_word || is_thousands_space(gap));
        }
        if !gap.is_empty() {
            let joins = gap.text.contains(is_minus) || gap.has_operator();
            return Self::InCompound.only_if(joins && left.is_in_word() && right.is_in_word());
        }
        match (left, right) {
            (CharClass::Letter, CharClass::Letter) => between_letters(gap),
            (CharClass::Digit | CharClass::Letter, CharClass::Digit) => Self::Inside,
            (CharClass::Digit, CharClass::Letter) => before_unit(gap),
            (CharClass::Digit | CharClass::Letter, CharClass::Other) => {
                let mark_len = gap.right().map_or(0, char::len_utf8);
                let (mark, after) = gap.after.split_at(mark_len);
                beside_mark(gap.before, mark, after)
            }
            (CharClass::Other, CharClass::Digit | CharClass::Letter) => {
                let mark_len = gap.before.chars().next_back().map_or(0, char::len_utf8);
                let (before, mark) = gap.before.split_at(gap.before.len() - mark_len);
                beside_mark(before, mark, gap.after)
            }
            _ => Self::Free,
        }
    }

    fn only_if(self, holds: bool) -> Self {
        if holds { self } else { Self::Free }
    }
}

/// Whether the gap is a thousands separator, as in `4 500`. A plain space alone does not count,
/// since it may also separate two numbers.
fn is_thousands_space(gap: Gap<'_>) -> bool {
    let digits = gap.after.chars().take(4).take_while(|c| is_digit(*c));
    let is_group = digits.count() == 3 && gap.before.ends_with(is_digit);
    let is_one_space = gap.text.chars().nth(1).is_none();
    let is_bound = gap.text.starts_with(is_binding_space) || gap.after.starts_with('0');
    is_group && is_one_space && is_bound
}

fn between_letters(gap: Gap<'_>) -> Boundary {
    let is_korean = |c: Option<char>| c.is_some_and(is_hangul);
    match (is_korean(gap.left()), is_korean(gap.right())) {
        (false, false) => Boundary::Inside,
        (true, true) => {
            let syllable = gap.after.chars().take(3).nfc().next();
            Boundary::Inside.only_if(!syllable.is_some_and(|c| KOREAN_ENDINGS.contains(c)))
        }
        _ => Boundary::Free,
    }
}

/// The boundary between a digit and a letter: `250mL` has two parts, and `AB12C` has one.
fn before_unit(gap: Gap<'_>) -> Boundary {
    let mut backwards = gap.before.chars().rev().take(40);
    match backwards.find(|c| !is_digit(*c)).map(CharClass::of) {
        Some(CharClass::Letter) => Boundary::Inside,
        _ => Boundary::InCompound,
    }
}

/// The boundary on either side of a punctuation mark that is next to a letter or a digit.
fn beside_mark(before: &str, mark: &str, after: &str) -> Boundary {
    let is_in_word = |c| CharClass::of(c).is_in_word();
    let is_between_words = before.ends_with(is_in_word) && after.starts_with(is_in_word);
    let is_apostrophe = mark.starts_with(is_apostrophe);
    // `can` must not match in `can't`, which means the opposite.
    let negates = is_apostrophe && before.ends_with(['n', 'N']) && after.starts_with(['t', 'T']);
    if negates || numbers::is_in_number(before, mark, after) {
        return Boundary::Inside;
    }
    Boundary::InCompound
        .only_if(is_between_words && (is_apostrophe || ["/", ":", "."].contains(&mark)))
}
