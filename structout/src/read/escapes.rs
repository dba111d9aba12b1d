//! Classifies and decodes backslash escapes in strings.

use super::fault::Fault;

/// A summary of the escapes seen so far in one string.
#[derive(Default)]
pub(super) struct Escapes {
    has_json: bool,
    has_quote: bool,
    /// Whether a key has Markdown's `\_`, which in a key can only mean an underscore.
    has_underscore: bool,
    /// The offset of the first backslash that no language would read as an escape.
    literal_backslash: Option<usize>,
    /// The offset of the first escape that only some languages know, such as `\a` or `\_`.
    doubtful: Option<usize>,
}

impl Escapes {
    /// Records the escape at byte `at`, and returns its length. `None` if the text ends inside the escape.
    pub fn take(
        &mut self,
        text: &str,
        at: usize,
        closer: char,
        in_key: bool,
    ) -> Result<Option<usize>, Fault> {
        let rest = &text[at..];
        let Some(c) = rest[1..].chars().next() else {
            return Ok(None);
        };
        let after = &rest[1 + c.len_utf8()..];
        match c {
            '"' | '\\' | '/' | 'b' | 'f' | 'n' | 'r' | 't' => self.has_json = true,
            'u' if let Some((_, len)) = unicode_escape(rest) => {
                self.has_json = true;
                return Ok(Some(len));
            }
            'u' if is_cut_unicode_escape(rest) => return Ok(None),
            'u' if code_unit(rest).is_some() => return Err(Fault::Surrogate),
            'u' if after.starts_with(|c: char| c == '{' || c.is_ascii_digit()) => {
                return Err(Fault::Escape);
            }
            'x' | 'U' if after.starts_with(|c: char| c.is_ascii_hexdigit()) => {
                return Err(Fault::Escape);
            }
            '_' if in_key => self.has_underscore = true,
            _ if c == '\'' || c == closer => self.has_quote = true,
            _ if c.is_alphabetic() && !"aev".contains(c) => {
                self.literal_backslash.get_or_insert(at);
            }
            _ => {
                self.doubtful.get_or_insert(at);
            }
        }
        Ok(Some(1 + c.len_utf8()))
    }

    pub fn needs_unescaping(&self) -> bool {
        self.has_json || self.has_quote || self.has_underscore
    }

    pub fn is_outside_json(&self, opener: char) -> bool {
        let has_unknown = self.doubtful.is_some() || self.literal_backslash.is_some();
        has_unknown || self.has_underscore || (self.has_quote && opener == '"')
    }

    /// The offset of an escape that can be read in two ways, if there is one.
    pub fn ambiguous(&self, opener: char) -> Option<usize> {
        // A backslash is clearly literal only if nothing else in the string is an escape.
        let backslashes_are_text =
            !self.needs_unescaping() && self.literal_backslash.is_some() && opener == '"';
        if backslashes_are_text {
            return None;
        }
        self.doubtful.or(self.literal_backslash)
    }
}

fn is_cut_unicode_escape(rest: &str) -> bool {
    const PAIR_LEN: usize = 12;
    let belongs = |byte: u8| byte.is_ascii_hexdigit() || b"\\u".contains(&byte);
    rest.len() < PAIR_LEN && rest.bytes().all(belongs)
}

fn code_unit(text: &str) -> Option<u16> {
    let digits = text.strip_prefix("\\u")?.get(..4)?;
    if digits.starts_with('+') {
        return None;
    }
    u16::from_str_radix(digits, 16).ok()
}

/// Decodes the `\u` escape or surrogate pair that `text` starts with. Returns the character and the length.
fn unicode_escape(text: &str) -> Option<(char, usize)> {
    let first = code_unit(text)?;
    let units = [first].into_iter().chain(code_unit(&text[6..]));
    let c = char::decode_utf16(units).next()?.ok()?;
    Some((c, 6 * c.len_utf16()))
}

pub(super) fn unescape(mut raw: &str, is_key: bool) -> String {
    let mut text = String::with_capacity(raw.len());
    while let Some(at) = memchr::memchr(b'\\', raw.as_bytes()) {
        text.push_str(&raw[..at]);
        raw = &raw[at..];
        let (c, len) = match raw[1..].chars().next() {
            Some('b') => ('\u{8}', 2),
            Some('f') => ('\u{c}', 2),
            Some('n') => ('\n', 2),
            Some('r') => ('\r', 2),
            Some('t') => ('\t', 2),
            Some('_') if is_key => ('_', 2),
            Some(c @ ('"' | '\\' | '/' | '\'' | '`' | '”' | '’' | '＂')) => {
                (c, 1 + c.len_utf8())
            }
            _ => unicode_escape(raw).unwrap_or(('\\', 1)),
        };
        text.push(c);
        raw = &raw[len..];
    }
    text + raw
}
