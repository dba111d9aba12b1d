//! Word boundaries: the positions at which a quote may start or end.

use super::characters::{
    CharClass, is_apostrophe, is_binding_space, is_digit, is_hangul, is_hyphen, is_line_end,
    is_minus, is_superscript, run_at_end, run_at_start,
};
use super::gap::Gap;
use super::numbers;
use unicode_normalization::UnicodeNormalization;

/// The first syllables of the particles, titles and forms of "to be" that Korean attaches to a noun.
const KOREAN_ENDINGS: &str =
    "은는이가을를의에와과도만로으께부까처보님씨입였라랑한하나든마밖뿐조인들다예";

/// The words of one letter that Arabic and Hebrew attach to the next word.
const ARABIC_PREFIXES: &str = "وفبلك";
const HEBREW_PREFIXES: &str = "והבלמשכ";

/// The articles and pronouns that French and Italian attach to the next word with an apostrophe.
const ELIDED: &str = "l d j n s c m t qu un dell all dall nell sull quest jusqu lorsqu";

/// How a position relates to the words around it. Better places to start or end a quote sort first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Boundary {
    Free,
    /// Between parts that each keep their meaning, as in `Python/SQL`, `250mL` or `10-15`.
    InCompound,
    /// Inside a word, a number or a name, where no quote may start or end.
    Inside,
}

impl Boundary {
    pub fn at(text: &str, at: usize) -> Self {
        match without_escapes(text, at) {
            Some((near, at)) => Self::in_plain_text(&near, at),
            None => Self::in_plain_text(text, at),
        }
    }

    fn in_plain_text(text: &str, at: usize) -> Self {
        let gap = Gap::around(text, at);
        let (left, right) = gap.classes();
        let ends_word = at == gap.before.len();
        if gap.has_space() || gap.after.is_empty() {
            let breaks_word = gap.may_break_word() && gap.text.contains(is_line_end);
            let is_between_digits = (left, right) == (CharClass::Digit, CharClass::Digit);
            let splits_number = is_between_digits
                && (is_thousands_space(gap)
                    || (gap.text == " " && numbers::is_group_space(text, gap.before.len())));
            let drops_sign = ends_word && is_signed_symbol(gap);
            return Self::Inside.only_if(breaks_word || splits_number || drops_sign);
        }
        if !gap.is_empty() {
            return match left.is_in_word() && right.is_in_word() {
                true => across_dash_or_markup(gap, ends_word),
                false => Self::Free,
            };
        }
        match (left, right) {
            (CharClass::Letter, CharClass::Letter) => between_letters(gap),
            (CharClass::Letter, CharClass::Digit) => before_digit(gap),
            (CharClass::Digit, CharClass::Digit) => Self::Inside,
            (CharClass::Digit, CharClass::Letter) => before_unit(gap),
            (CharClass::Digit | CharClass::Letter, CharClass::Other) => {
                let mark_len = gap.right().map_or(0, char::len_utf8);
                let (mark, after) = gap.after.split_at(mark_len);
                beside_mark(gap.before, mark, after, true)
            }
            (CharClass::Other, CharClass::Digit | CharClass::Letter) => {
                let mark_len = gap.before.chars().next_back().map_or(0, char::len_utf8);
                let (before, mark) = gap.before.split_at(gap.before.len() - mark_len);
                beside_mark(before, mark, gap.after, false)
            }
            _ => Self::Inside.only_if(gap.before.ends_with('+') && gap.after.starts_with('+')),
        }
    }

    fn only_if(self, holds: bool) -> Self {
        if holds { self } else { Self::Free }
    }

    fn compound_if(holds: bool) -> Self {
        if holds {
            Self::InCompound
        } else {
            Self::Inside
        }
    }
}

/// The text around byte `at` without Markdown's escapes, and that position in it. `None` if no escape
/// touches the position.
fn without_escapes(text: &str, at: usize) -> Option<(String, usize)> {
    const NEAR_BYTES: usize = 64;
    let is_escape = |pair: &[u8]| matches!(pair, [b'\\', mark] if mark.is_ascii_punctuation());
    let touching = &text.as_bytes()[at.saturating_sub(2)..text.len().min(at + 2)];
    if !touching.windows(2).any(is_escape) {
        return None;
    }
    let before = &text[text.ceil_char_boundary(at.saturating_sub(NEAR_BYTES))..at];
    let after = &text[at..text.floor_char_boundary(at + NEAR_BYTES)];
    let before = before.replace('\\', "");
    let at = before.len();
    Some((before + &after.replace('\\', ""), at))
}

fn is_in_word(c: char) -> bool {
    CharClass::of(c).is_in_word()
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

/// Whether the gap starts with the minus of a grade or a blood group, such as `AB-`.
fn is_signed_symbol(gap: Gap<'_>) -> bool {
    let word = run_at_end(gap.before, is_in_word);
    let is_symbol =
        (1..=2).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_uppercase());
    is_symbol && gap.text.starts_with(is_minus)
}

/// A hyphen makes one word or code of two: `smoker` is not in `non-smoker`. The name in `Berlin-based`
/// and the ends of a range stay what they are.
fn across_dash_or_markup(gap: Gap<'_>, ends_word: bool) -> Boundary {
    let Some(dash) = gap.text.chars().find(|c| is_minus(*c)) else {
        return if gap.has_operator() {
            Boundary::compound_if(gap.text != "_")
        } else {
            Boundary::Free
        };
    };
    if !is_hyphen(dash) || gap.text.chars().nth(1).is_some() {
        return Boundary::InCompound;
    }
    let next = run_at_start(gap.after, is_in_word);
    let is_participle = next.len() > 4 && (next.ends_with("ed") || next.ends_with("ing"));
    let is_name = run_at_end(gap.before, is_in_word).contains(|c: char| c.is_uppercase())
        || next == "induced";
    let qualifies = ends_word && is_name && is_participle && next.starts_with(char::is_lowercase);
    let is_range = (gap.before.ends_with(is_digit) || gap.after.starts_with(is_digit))
        && numbers::is_range_dash(gap.before, dash, gap.after)
        && (ends_word || !next.starts_with(char::is_lowercase));
    Boundary::compound_if(qualifies || is_range)
}

fn between_letters(gap: Gap<'_>) -> Boundary {
    let is_korean = |c: Option<char>| c.is_some_and(is_hangul);
    match (is_korean(gap.left()), is_korean(gap.right())) {
        (false, false) => Boundary::compound_if(follows_prefix(gap)),
        (true, true) => {
            let syllable = gap.after.chars().take(3).nfc().next();
            Boundary::Inside.only_if(!syllable.is_some_and(|c| KOREAN_ENDINGS.contains(c)))
        }
        _ => Boundary::Free,
    }
}

/// Whether the word before the gap is an attached "and", "in" or "to". In Arabic that is only plain
/// before the article, or for "and".
fn follows_prefix(gap: Gap<'_>) -> bool {
    if gap.left().is_none_or(|c| c.is_ascii()) {
        return false;
    }
    let prefix = run_at_end(gap.before, is_in_word);
    let is_one_of = |letters: &str| prefix.chars().count() == 1 && letters.contains(prefix);
    let is_long = run_at_start(gap.after, is_in_word).chars().nth(2).is_some();
    let is_arabic = is_one_of(ARABIC_PREFIXES) && (gap.after.starts_with("ال") || prefix == "و");
    is_long && (is_arabic || is_one_of(HEBREW_PREFIXES))
}

/// The boundary between a letter and a digit: `Venn¹` has a footnote's mark, and `m²` and `B12` are one word.
fn before_digit(gap: Gap<'_>) -> Boundary {
    let is_word = run_at_end(gap.before, is_in_word).chars().nth(3).is_some();
    Boundary::compound_if(is_word && gap.after.starts_with(is_superscript))
}

/// The boundary between a digit and a letter: `250mL` has two parts, and `AB12C` has one.
fn before_unit(gap: Gap<'_>) -> Boundary {
    let mut backwards = gap.before.chars().rev().take(40);
    match backwards.find(|c| !is_digit(*c)).map(CharClass::of) {
        Some(CharClass::Letter) => Boundary::Inside,
        _ => Boundary::InCompound,
    }
}

/// The boundary on one side of a punctuation mark that is next to a letter or a digit.
fn beside_mark(before: &str, mark: &str, after: &str, is_before_mark: bool) -> Boundary {
    if numbers::is_in_number(before, mark, after) {
        return Boundary::Inside;
    }
    let (left, right) = (
        run_at_end(before, is_in_word),
        run_at_start(after, is_in_word),
    );
    if left.is_empty() || right.is_empty() {
        // `C++`, `C#` and `AB+` are names, but `10+` is ten or more.
        let is_suffix = matches!(mark, "+" | "#") && left.ends_with(char::is_alphabetic);
        let is_prefix = mark == "."
            && right.starts_with(char::is_uppercase)
            && (before.is_empty() || before.ends_with(' '));
        return Boundary::Inside
            .only_if(is_suffix || (is_prefix && !right.contains(char::is_lowercase)));
    }
    if mark.starts_with(is_apostrophe) {
        return beside_apostrophe(left, right, is_before_mark);
    }
    let is_in_token = |c: char| c.is_ascii_alphanumeric() || "._+-@".contains(c);
    let is_address = mark == "@"
        || run_at_end(before, is_in_token).contains('@')
        || run_at_start(after, is_in_token).contains('@');
    let are_digits = (left.ends_with(is_digit), right.starts_with(is_digit));
    match mark {
        "." | "+" | "@" if is_address && are_digits != (true, true) => Boundary::Inside,
        // A capital after a point starts a sentence, and a digit follows a label such as `No.`.
        "." if left.len() == 1 && right.len() == 1 => Boundary::Inside,
        "." => Boundary::compound_if(!right.starts_with(char::is_lowercase)),
        "&" => Boundary::compound_if(left.len() > 2 || right.len() > 2),
        ":" => Boundary::compound_if(are_digits != (true, true)),
        "/" if is_before_mark && is_compound_unit(before, left, right) => Boundary::Inside,
        "/" => {
            Boundary::compound_if(are_digits == (false, false) || numbers::is_ratio(before, after))
        }
        _ => Boundary::Free,
    }
}

/// Whether the words around a slash are one unit, so that `10 mg` is not in `10 mg/kg`. A dose in
/// `5 mg/day` stays one.
fn is_compound_unit(before: &str, left: &str, right: &str) -> bool {
    let unit = left.trim_start_matches(is_digit);
    let amount = before[..before.len() - unit.len()].trim_end();
    let is_symbol = |word: &str| {
        word.chars().count() <= 2 && word.starts_with(|c: char| c.is_lowercase() || c == 'L')
    };
    amount.ends_with(is_digit) && unit.contains(char::is_lowercase) && is_symbol(right)
}

/// `Neill` is not in `O'Neill`, nor `can` in `can't`. The owner in `Landlord's` and the noun in
/// `l'entreprise` are whole.
fn beside_apostrophe(left: &str, right: &str, is_before_mark: bool) -> Boundary {
    let is_elided = ELIDED
        .split(' ')
        .any(|word| word.eq_ignore_ascii_case(left));
    let is_name = left.starts_with(char::is_uppercase)
        && right.starts_with(char::is_uppercase)
        && !right.chars().skip(1).any(char::is_uppercase);
    let negates = left.ends_with(['n', 'N']) && right.eq_ignore_ascii_case("t");
    let is_ending = right.eq_ignore_ascii_case("s")
        || (right.starts_with(char::is_lowercase) && left.chars().count() > 2);
    let are_measures = left.ends_with(is_digit);
    Boundary::compound_if(match is_before_mark {
        true => (is_ending && !negates && !is_elided) || are_measures,
        false => (is_elided && !is_name) || are_measures,
    })
}
