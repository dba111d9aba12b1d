//! Places in a reply, and quotations from it.

use std::borrow::Cow;
use std::ops::Range;

/// Bytes of a reply as the model wrote it, or of a source.
pub(crate) type Span = Range<usize>;

/// Sorts the spans, and merges those that overlap or touch.
pub(crate) fn united(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    spans
}

/// The start of `text`, for messages that must stay short whatever the model wrote.
pub(crate) fn excerpt(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(max_bytes)]).into()
}
