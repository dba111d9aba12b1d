//! Classifies the breaks between words, from a plain space up to the end of a paragraph.

use super::characters::{is_apostrophe, is_double_quote, is_line_end};

/// The kind of a break between words. Stronger breaks sort last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Break {
    Word,
    /// A break after any punctuation.
    Clause,
    Line,
    Sentence,
    /// The end of a sentence that is also the end of a line.
    Both,
    Paragraph,
}

/// Each break in `text`, with the offset of the word after it. A break is white space, or a Chinese
/// or Japanese full stop.
pub(super) fn breaks_in(text: &str) -> impl Iterator<Item = (usize, Break)> {
    const STOPS: [char; 3] = ['。', '！', '？'];
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text[at..].find(|c: char| c.is_whitespace() || STOPS.contains(&c))?;
        let from_space = text[start..].trim_start_matches(STOPS);
        let has_stop = start + from_space.len() < text.len();
        let after = from_space.trim_start();
        let space = &from_space[..from_space.len() - after.len()];
        at = text.len() - after.len();
        let line_ends = space.matches(is_line_end).count() - space.matches("\r\n").count();
        let kind = match (line_ends, has_stop || ends_sentence(&text[..start], after)) {
            (2.., _) => Break::Paragraph,
            (1, true) => Break::Both,
            (1, false) => Break::Line,
            (0, true) => Break::Sentence,
            (0, false)
                if text[..start].ends_with(|c: char| c.is_ascii_punctuation() && c != '.') =>
            {
                Break::Clause
            }
            (0, false) => Break::Word,
        };
        Some((at, kind))
    })
}

/// Whether a sentence ends between `before` and `after`. A short capitalised word with a full stop,
/// such as `Dr.` or `J.`, counts as an abbreviation.
fn ends_sentence(before: &str, after: &str) -> bool {
    let before = before.trim_end_matches(|c| c == ')' || is_apostrophe(c) || is_double_quote(c));
    let Some(stem) = before.strip_suffix('.') else {
        return before.ends_with(['!', '?', ';', '।']);
    };
    let word = &stem[stem.trim_end_matches(char::is_alphabetic).len()..];
    let is_title = matches!(
        word.as_bytes(),
        [b'A'..=b'Z'] | [b'A'..=b'Z', b'a'..=b'z'] | b"Mrs" | b"Prof"
    );
    let is_dotted = word.len() == 1 && stem[..stem.len() - 1].ends_with('.');
    !is_title && !is_dotted && !after.starts_with(char::is_lowercase)
}
