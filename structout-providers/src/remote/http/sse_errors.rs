//! Errors among server-sent events that the standard has ignored: JSON with no `data:` before it, as
//! Gemini sends, a field named `error`, and an event of that name with no data.

use super::frame::Frame;
use serde_json::value::RawValue;

#[derive(Default)]
pub(super) struct SseErrorScanner {
    /// The line so far. Of one with data, only the start.
    line: Vec<u8>,
    /// The lines since the last field.
    bare: String,
    is_error_event: bool,
}

impl SseErrorScanner {
    /// Takes in a line or a part of one, and gives what that brings out.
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

    /// What has gathered, now that its event or the body is over.
    pub fn take(&mut self) -> Option<Frame> {
        let text = std::mem::take(&mut self.bare);
        if std::mem::take(&mut self.is_error_event) {
            return Some(Frame::error(text));
        }
        // An object that is cut short may have been an error too.
        let is_list = text.starts_with('[') && serde_json::from_str::<&RawValue>(&text).is_ok();
        (text.starts_with('{') || is_list).then(|| text.into())
    }

    pub fn len(&self) -> usize {
        self.bare.len() + self.line.len()
    }
}
