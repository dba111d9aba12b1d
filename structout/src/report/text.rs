//! Places in a reply, and quotations from it.

use std::borrow::Cow;
use std::ops::Range;

/// Bytes of a reply, as the model wrote it.
pub(crate) type Span = Range<usize>;

/// The start of `text`, for messages that must stay short whatever the model wrote.
pub(crate) fn excerpt(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(max_bytes)]).into()
}
