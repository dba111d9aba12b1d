//! Bytes to text.

use crate::{Error, ErrorKind};
use encoding_rs::Encoding;
use std::borrow::Cow;

/// Decodes by the byte-order mark, or else as `encoding`.
pub(crate) fn decode<'b>(
    bytes: &'b [u8],
    encoding: &'static Encoding,
) -> Result<Cow<'b, str>, Error> {
    let (text, used, has_errors) = encoding.decode(bytes);
    if has_errors {
        let why = format!(
            "the text is not valid {}: save the file as UTF-8",
            used.name()
        );
        return Err(Error::new(ErrorKind::Encoding, why));
    }
    Ok(text)
}
