//! Heuristics that recognise prose, for the formats whose values need no quotes.

/// Whether a line is a heading, or introduces what follows with a colon.
pub(super) fn is_introduction(line: &str) -> bool {
    let is_heading = line.starts_with("# ") || line.starts_with("##");
    is_heading || line.trim_end_matches('*').ends_with([':', '：'])
}

pub(super) fn ends_as_sentence(line: &str) -> bool {
    line.trim_end_matches('*')
        .ends_with(['.', '!', '?', '。', '！', '？'])
}

/// Whether a line reads as a sentence, and not as data or a title.
pub(super) fn is_sentence(line: &str) -> bool {
    let mut later_words = line.split(' ').skip(1);
    let has_three_words = later_words.clone().nth(1).is_some();
    let has_lower_case_word = later_words.any(|word| word.starts_with(char::is_lowercase));
    let has_no_spaces_by_script = line.ends_with(['。', '！', '？']);
    let is_worded = (has_three_words && has_lower_case_word) || has_no_spaces_by_script;
    line.starts_with(char::is_alphabetic) && ends_as_sentence(line) && is_worded
}

/// Whether an unquoted item or cell looks like an omission or an aside: `...and more`, `(5 others)`.
#[cfg(any(feature = "csv", feature = "yaml"))]
pub(super) fn may_stand_for_more(text: &str) -> bool {
    let has_ellipsis = ["..", "…", "⋯", "⋮"]
        .iter()
        .any(|dots| text.starts_with(dots) || text.ends_with(dots));
    let is_aside = text.starts_with(['(', '（']) && text.ends_with([')', '）']);
    has_ellipsis || is_aside || crate::words::is_et_cetera(text)
}
