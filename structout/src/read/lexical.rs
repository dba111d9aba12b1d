//! Character classes and short look-aheads that the reader and the segmenter share.

/// The punctuation that `bytes` starts with, with full-width forms mapped to ASCII, and its length
/// in bytes. Any other byte is returned unchanged, and the end of the text as 0.
#[inline]
pub(crate) fn punctuation(bytes: &[u8]) -> (u8, usize) {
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

/// Whether `c` is white space, or an invisible character that acts as white space between tokens.
pub(crate) fn is_blank(c: char) -> bool {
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

pub(crate) fn is_quote(c: char) -> bool {
    closing_quote(c).is_some()
}

pub(super) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '$')
}

pub(crate) fn starts_with_ellipsis(text: &str) -> bool {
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
pub(crate) fn key_ahead(text: &str) -> Option<KeyAhead<'_>> {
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
    if mark != b':' || name.is_empty() {
        return None;
    }
    Some(KeyAhead {
        name,
        bare: !is_quote(first),
        rest: &after[width..],
    })
}
