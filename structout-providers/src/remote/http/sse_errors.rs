//! Finds errors in a server-sent event stream that a standard decoder ignores: JSON without
//! `data:`, as Gemini sends, a field named `error`, and an `error` event with no data.

use super::frame::Frame;
use serde_json::value::RawValue;

#[derive(Default)]
pub(super) struct SseErrorScanner {
    /// The current line so far. Only the start of a `data:` line is kept.
    line: Vec<u8>,
    /// The lines without a field name since the last field.
    bare: String,
    is_error_event: bool,
}

impl SseErrorScanner {
    /// Consumes a line or part of a line, and returns the frame that it completes, if any.
    pub fn push(&mut self, piece: &[u8]) -> Option<Frame> {
        if !self.line.starts_with(b"data:") {
            self.line.extend_from_slice(piece);
        }
        if !piece.ends_with(b"\n") {
            return None;
        }
        let line = std::mem::take(&mut self.line);
        if line.starts_with(b"data:") {
            self.is_error_event = false;
            return self.take();
        }
        let line = String::from_utf8_lossy(&line);
        match line.trim_end().split_once(':') {
            Some(("error", text)) => Some(Frame::error(text.trim().to_owned())),
            Some(("event", name)) => {
                let earlier = self.take();
                self.is_error_event = name.trim() == "error";
                earlier
            }
            Some(("" | "id" | "retry", _)) => None,
            None if line.trim().is_empty() => self.take(),
            _ => {
                self.bare += &line;
                None
            }
        }
    }

    /// Flushes the buffered text as a frame, at the end of an event or of the body.
    pub fn take(&mut self) -> Option<Frame> {
        let text = std::mem::take(&mut self.bare);
        if std::mem::take(&mut self.is_error_event) {
            return Some(Frame::error(text));
        }
        // An object need not parse, since a truncated object may have been an error too.
        let is_list = text.starts_with('[') && serde_json::from_str::<&RawValue>(&text).is_ok();
        (text.starts_with('{') || is_list).then(|| text.into())
    }

    pub fn len(&self) -> usize {
        self.bare.len() + self.line.len()
    }
}
