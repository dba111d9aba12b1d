//! The text strings of a PDF's dictionaries.

use hayro::hayro_syntax::object::{Dict, Object};

/// The characters from 0x80 to 0xA0 in PDFDocEncoding. The others are those of Latin-1.
const UPPER_CHARS: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{fffd}€";

pub(super) fn text_at(dict: &Dict<'_>, key: &[u8]) -> Option<String> {
    text_of(&dict.get(key)?)
}

pub(super) fn text_of(object: &Object<'_>) -> Option<String> {
    match object {
        Object::String(string) => Some(decode(string.as_bytes())),
        Object::Stream(stream) => Some(decode(&stream.decoded().ok()?)),
        _ => None,
    }
}

fn decode(bytes: &[u8]) -> String {
    if let Some((encoding, _)) = encoding_rs::Encoding::for_bom(bytes) {
        return encoding.decode(bytes).0.into_owned();
    }
    let char_of = |byte: &u8| {
        let upper = byte
            .checked_sub(0x80)
            .and_then(|index| UPPER_CHARS.chars().nth(index.into()));
        upper.unwrap_or(char::from(*byte))
    };
    bytes.iter().map(char_of).collect()
}
