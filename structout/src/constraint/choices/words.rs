//! Whether two spellings of a choice, which have the same letters and digits, also mean the same.

/// The most letters of a unit's symbol, in which case matters.
const MAX_UNIT_LETTERS: usize = 3;

/// A letter or other significant character, and what parts it from the one before.
struct Letter {
    written: char,
    follows_separator: bool,
    /// Whether a word starts here with no separator, as in `InProgress` or `MUG1`.
    starts_word: bool,
    /// Whether the letter is in a short word after a number, as in `5 mW`.
    is_in_unit: bool,
}

/// Whether each separator of one text is a break between words in the other too, and units have the
/// same case. `re-sign` is not `resign`, nor `5 mW` `5 MW`.
pub(super) fn has_same_words(one: &str, other: &str) -> bool {
    let is_break = |letter: &Letter| letter.follows_separator || letter.starts_word;
    let agree = |(left, right): (Letter, Letter)| {
        let are_parted_alike = match (left.follows_separator, right.follows_separator) {
            (false, false) => true,
            _ => is_break(&left) && is_break(&right),
        };
        are_parted_alike && (!left.is_in_unit || left.written == right.written)
    };
    letters_of(one)
        .into_iter()
        .zip(letters_of(other))
        .all(agree)
}

fn letters_of(text: &str) -> Vec<Letter> {
    let mut letters: Vec<Letter> = Vec::new();
    let mut follows_separator = false;
    for (at, written) in text.trim().char_indices() {
        if matches!(written, ' ' | '_' | '-') {
            follows_separator = !letters.is_empty();
            continue;
        }
        let rest = &text.trim()[at..];
        let last = letters.last();
        let starts_word = last.is_some_and(|last| starts_word(last.written, rest));
        let is_short = || {
            rest.chars()
                .take(MAX_UNIT_LETTERS + 1)
                .take_while(|c| c.is_alphabetic())
                .count()
                <= MAX_UNIT_LETTERS
        };
        let is_in_unit = last.is_some_and(|last| {
            (last.written.is_numeric() && is_short()) || (last.is_in_unit && !follows_separator)
        });
        letters.push(Letter {
            written,
            follows_separator: std::mem::take(&mut follows_separator),
            starts_word,
            is_in_unit: is_in_unit && written.is_alphabetic(),
        });
    }
    letters
}

/// Whether `rest` starts a new word after the character `last`.
fn starts_word(last: char, rest: &str) -> bool {
    let mut rest = rest.chars();
    let Some(first) = rest.next() else {
        return false;
    };
    let ends_acronym = rest.next().is_some_and(char::is_lowercase);
    let is_capital = first.is_uppercase() && (last.is_lowercase() || ends_acronym);
    is_capital || !last.is_alphabetic() || !first.is_alphabetic()
}
