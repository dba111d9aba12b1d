//! The terms by which a text is searched. They need no dictionary, and so serve any language.

use std::hash::{DefaultHasher, Hash, Hasher};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

/// The length of the pieces of a word, which match its other forms and its misspellings.
const NGRAM: usize = 4;

/// The text in lower case, with its characters in one form and single spaces between its words.
pub(super) fn normalized(text: &str) -> String {
    // By way of upper case, `ß` is `ss`.
    let lower = match text.is_ascii() {
        true => text.to_ascii_lowercase(),
        false => String::from_iter(text.nfkc()).to_uppercase().to_lowercase(),
    };
    Vec::from_iter(lower.split_whitespace()).join(" ")
}

/// Adds the hash of each word, of each pair of neighbours, and of each piece of a word. In a script
/// without spaces each character is a word, so the pairs are what tell there.
pub(super) fn add_terms(text: &str, terms: &mut Vec<u64>) {
    let text = normalized(text).replace('_', " ");
    let mut previous = None;
    let mut padded = Vec::new();
    // An emoji or a currency sign counts as a word.
    let is_word = |piece: &&str| piece.chars().any(|c| c.is_alphanumeric() || !c.is_ascii());
    for word in text.split_word_bounds().filter(is_word) {
        terms.push(hash(word));
        terms.extend(
            previous
                .replace(word)
                .map(|previous| hash((previous, word))),
        );
        padded.clear();
        padded.extend(
            [" ", word, " "]
                .into_iter()
                .flat_map(str::chars)
                .map(u32::from),
        );
        terms.extend(padded.windows(NGRAM).map(hash));
    }
}

fn hash(term: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    term.hash(&mut hasher);
    hasher.finish()
}
