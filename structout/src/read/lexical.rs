//! Characters and short look-aheads that the reader and the finder share.

/// The ASCII punctuation that `bytes` starts with, or that its first character stands for, and
/// that character's length. Any other byte comes back as it is, and the end of the text as 0.
#[inline]
pub(super) fn punctuation(bytes: &[u8]) -> (u8, usize) {
    match *bytes {
        [] => (0, 0),
        [0xef, 0xbc, 0x8c, ..] | [0xe3, 0x80, 0x81, ..] => (b',', 3),
        [0xef, 0xbc, 0x9a, ..] => (b':', 3),
        [0xef, 0xbc, 0xbb, ..] => (b'[', 3),
        [0xef, 0xbc, 0xbd, ..] => (b']', 3),
        [0xef, 0xbd, 0x9b, ..] => (b'{', 3),
        [0xef, 0xbd, 0x9d, ..] => (b'}', 3),
        [byte, ..] => (byte, 1),
    }
}

/// White space, and the invisible characters that act as such between tokens.
pub(super) fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}')
}

/// The quote that ends a string which starts with `opener`.
pub(crate) fn closing_quote(opener: char) -> Option<char> {
    match opener {
        '"' | '\'' | '＂' => Some(opener),
        '“' | '”' => Some('”'),
        '‘' => Some('’'),
        _ => None,
    }
}

pub(super) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '$')
}

pub(super) fn starts_with_ellipsis(text: &str) -> bool {
    text.starts_with("...") || text.starts_with('…')
}

/// Whether a code fence or a tag closes the value here.
pub(super) fn starts_with_terminator(text: &str) -> bool {
    ["```", "~~~", "</", "<|"]
        .iter()
        .any(|mark| text.starts_with(mark))
}

pub(crate) struct KeyAhead<'t> {
    pub name: &'t str,
    pub bare: bool,
    /// The text after the colon.
    pub rest: &'t str,
}

/// The key and colon that `text` starts with, on one line.
pub(super) fn key_ahead(text: &str) -> Option<KeyAhead<'_>> {
    let first = text.chars().next()?;
    let (name, after) = match closing_quote(first) {
        Some(closer) => {
            let inside = &text[first.len_utf8()..];
            let end = inside.find([closer, first, '\n'])?;
            (&inside[..end], inside[end..].strip_prefix(closer)?)
        }
        None => text.split_at(text.find(|c| !is_name_char(c))?),
    };
    let after = after.trim_start_matches(' ');
    let (mark, width) = punctuation(after.as_bytes());
    (mark == b':' && !name.is_empty()).then(|| KeyAhead {
        name,
        bare: closing_quote(first).is_none(),
        rest: &after[width..],
    })
}

/// Whatever stands before a colon or in quotes, in text that could not be read.
pub(crate) fn keys_in(text: &str) -> impl Iterator<Item = &str> {
    let quoted = text
        .split('"')
        .skip(1)
        .map(|piece| piece.trim_end_matches('\\'));
    let labels = text.split_inclusive([':', '：']).filter_map(|piece| {
        let before = piece
            .strip_suffix([':', '：'])?
            .trim_end_matches(|c| !is_name_char(c));
        before
            .rsplit(|c| !is_name_char(c) && c != ' ')
            .next()
            .map(str::trim)
    });
    labels.chain(quoted)
}

/// Whether any word of `text` is one of `words`, in any case.
pub(crate) fn has_word(text: &str, words: &[&str]) -> bool {
    text.split(|c: char| !c.is_ascii_alphabetic())
        .any(|word| words.iter().any(|known| word.eq_ignore_ascii_case(known)))
}

/// Whether a comment says that there is nothing, or nothing more.
pub(super) fn denies(comment: &str) -> bool {
    has_word(comment, &["no", "none", "nothing", "empty"])
}

/// Whether a comment speaks of data that was left out.
pub(super) fn tells_of_omission(comment: &str) -> bool {
    let has_cue = has_word(
        comment,
        &[
            "more",
            "etc",
            "omitted",
            "truncated",
            "remaining",
            "rest",
            "others",
        ],
    );
    comment.contains("...")
        || comment.contains('…')
        || comment.contains("and so on")
        || (has_cue && !denies(comment))
}
