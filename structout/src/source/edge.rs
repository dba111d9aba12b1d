//! Where a quote may start or end.

use super::characters::{
    Class, is_apostrophe, is_binding_space, is_digit, is_hangul, is_line_end, is_minus,
};
use super::joint::Joint;
use super::numbers;
use unicode_normalization::UnicodeNormalization;

/// The first syllables of the particles, titles and forms of "to be" that Korean attaches to a noun.
const KOREAN_ENDINGS: &str =
    "은는이가을를의에와과도만로으께부까처보님씨입였라랑한하나든마밖뿐조인들다예";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Edge {
    Free,
    /// Between the parts of `non-exclusive`, `mg/kg` or `250mL`.
    InCompound,
    /// Inside a word or a number.
    Inside,
}

impl Edge {
    pub fn at(text: &str, at: usize) -> Self {
        Self::of(Joint::around(text, at))
    }

    pub fn of(joint: Joint<'_>) -> Self {
        let (left, right) = joint.classes();
        if joint.has_space() {
            let breaks_word = joint.may_break_word() && joint.gap.contains(is_line_end);
            return Self::Inside.only_if(breaks_word || binds_digits(joint));
        }
        if !joint.is_empty() {
            let joins = joint.gap.contains(is_minus) || joint.has_operator();
            return Self::InCompound.only_if(joins && left.is_in_word() && right.is_in_word());
        }
        match (left, right) {
            (Class::Letter, Class::Letter) => between_letters(joint),
            (Class::Digit | Class::Letter, Class::Digit) => Self::Inside,
            (Class::Digit, Class::Letter) => before_unit(joint),
            (Class::Digit | Class::Letter, Class::Other) => {
                let mark_len = joint.right().map_or(0, char::len_utf8);
                let (mark, after) = joint.after.split_at(mark_len);
                beside_mark(joint.before, mark, after)
            }
            (Class::Other, Class::Digit | Class::Letter) => {
                let mark_len = joint.before.chars().next_back().map_or(0, char::len_utf8);
                let (before, mark) = joint.before.split_at(joint.before.len() - mark_len);
                beside_mark(before, mark, joint.after)
            }
            _ => Self::Free,
        }
    }

    fn only_if(self, holds: bool) -> Self {
        if holds { self } else { Self::Free }
    }
}

/// Whether the space is the one of `4 500`. A plain one may as well part two numbers.
fn binds_digits(joint: Joint<'_>) -> bool {
    let digits = joint.after.chars().take(4).take_while(|c| is_digit(*c));
    let is_group = digits.count() == 3 && joint.before.ends_with(is_digit);
    let is_one_space = joint.gap.chars().nth(1).is_none();
    let is_bound = joint.gap.starts_with(is_binding_space) || joint.after.starts_with('0');
    is_group && is_one_space && is_bound
}

fn between_letters(joint: Joint<'_>) -> Edge {
    let is_korean = |c: Option<char>| c.is_some_and(is_hangul);
    match (is_korean(joint.left()), is_korean(joint.right())) {
        (false, false) => Edge::Inside,
        (true, true) => {
            let syllable = joint.after.chars().take(3).nfc().next();
            Edge::Inside.only_if(!syllable.is_some_and(|c| KOREAN_ENDINGS.contains(c)))
        }
        _ => Edge::Free,
    }
}

/// `250mL` has two parts, and `AB12C` has one.
fn before_unit(joint: Joint<'_>) -> Edge {
    let mut backwards = joint.before.chars().rev().take(40);
    match backwards.find(|c| !is_digit(*c)).map(Class::of) {
        Some(Class::Letter) => Edge::Inside,
        _ => Edge::InCompound,
    }
}

/// On either side of a punctuation mark that has a letter or a digit next to it.
fn beside_mark(before: &str, mark: &str, after: &str) -> Edge {
    let is_in_word = |c| Class::of(c).is_in_word();
    let is_between_words = before.ends_with(is_in_word) && after.starts_with(is_in_word);
    let is_apostrophe = mark.starts_with(is_apostrophe);
    // `can` is not what `can't` says.
    let negates = is_apostrophe && before.ends_with(['n', 'N']) && after.starts_with(['t', 'T']);
    if negates || numbers::is_in_number(before, mark, after) {
        return Edge::Inside;
    }
    Edge::InCompound.only_if(is_between_words && (is_apostrophe || ["/", ":", "."].contains(&mark)))
}
