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

/// Appends one step to a JSON Pointer. A huge key is cut, since many paths may repeat it.
pub(crate) fn push_segment(pointer: &mut String, key: &str) {
    pointer.push('/');
    pointer.push_str(&excerpt(key, 256).replace('~', "~0").replace('/', "~1"));
}
