//! Splits a response body into frames, within the idle timeout and the size limit.

use super::frame::Frame;
use super::limits::Limits;
use super::sse_errors::SseErrorScanner;
use crate::remote::failure::Failure;
use reqwest::header::HeaderMap;
use reqwest::{Response, StatusCode};
use sse_core::{SseDecoder, SseEvent};
use std::collections::VecDeque;
use std::num::NonZeroUsize;
use structout::ErrorKind;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::remote) enum Framing {
    Whole,
    Lines,
    /// Lines that each stand alone. One that is too large or is not UTF-8 is an error frame.
    Records,
    ServerSent,
}

pub(in crate::remote) struct Events {
    response: Response,
    framing: Framing,
    /// The decoder for server-sent events. The other framings collect their bytes in `unframed`.
    decoder: Option<Box<SseDecoder>>,
    error_scanner: SseErrorScanner,
    unframed: Vec<u8>,
    ready: VecDeque<Frame>,
    has_ended: bool,
}

impl Events {
    pub(super) fn new(response: Response, framing: Framing, limits: &Limits) -> Self {
        let limit = NonZeroUsize::new(limits.max_body_bytes).unwrap_or(NonZeroUsize::MIN);
        let decoder = match framing {
            Framing::ServerSent => Some(Box::new(SseDecoder::with_limit(limit))),
            Framing::Whole | Framing::Lines | Framing::Records => None,
        };
        Self {
            response,
            framing,
            decoder,
            error_scanner: SseErrorScanner::default(),
            unframed: Vec::new(),
            ready: VecDeque::new(),
            has_ended: false,
        }
    }

    pub fn status(&self) -> StatusCode {
        self.response.status()
    }

    pub fn headers(&self) -> &HeaderMap {
        self.response.headers()
    }

    pub fn is_whole(&self) -> bool {
        self.framing == Framing::Whole
    }

    /// Whether the body's last byte has been read.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    pub async fn next(&mut self, limits: &Limits) -> Result<Option<Frame>, Failure> {
        while self.ready.is_empty() && !self.has_ended {
            let is_streamed = !self.is_whole();
            let read = match limits
                .with_idle_timeout(is_streamed, self.response.chunk())
                .await
            {
                Ok(read) => read,
                // A buffered error wins over the transport failure, since a server may hang up
                // right after an error.
                Err(failure) => {
                    self.has_ended = true;
                    return self.error_scanner.take().map(Some).ok_or(failure);
                }
            };
            self.has_ended = read.is_none();
            // At the end of the body, added line breaks flush a last event that is not terminated.
            self.frame(read.as_deref().unwrap_or(b"\n\n"), limits.max_body_bytes)?;
            self.ready
                .retain(|frame| frame.is_error || !frame.text.trim().is_empty());
        }
        Ok(self.ready.pop_front())
    }

    fn frame(&mut self, bytes: &[u8], max_bytes: usize) -> Result<(), Failure> {
        if self.framing == Framing::Records {
            self.frame_records(bytes, max_bytes);
            return Ok(());
        }
        let Some(decoder) = &mut self.decoder else {
            return self.frame_plain(bytes, max_bytes);
        };
        for mut line in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.ready.extend(self.error_scanner.push(line));
            if self.error_scanner.len() > max_bytes {
                return Err(Failure::too_large(max_bytes));
            }
            while let Some(event) = decoder.next(&mut line) {
                let event = event.map_err(|_| Failure::too_large(max_bytes))?;
                if let SseEvent::Message(message) = event {
                    self.ready.push_back(Frame {
                        is_error: message.event == "error",
                        text: message.data,
                    });
                }
            }
        }
        Ok(())
    }

    fn frame_records(&mut self, bytes: &[u8], max_bytes: usize) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            // One byte past the limit is kept, which marks the line as too large.
            let room = max_bytes.saturating_add(1) - self.unframed.len();
            let content = piece.strip_suffix(b"\n").unwrap_or(piece);
            self.unframed
                .extend_from_slice(&content[..content.len().min(room)]);
            if !piece.ends_with(b"\n") {
                continue;
            }
            let line = std::mem::take(&mut self.unframed);
            self.ready.push_back(match String::from_utf8(line) {
                Ok(text) if text.len() <= max_bytes => text.into(),
                Ok(text) => Frame::error(text),
                Err(error) => Frame::error(String::from_utf8_lossy(error.as_bytes()).into_owned()),
            });
        }
    }

    fn frame_plain(&mut self, bytes: &[u8], max_bytes: usize) -> Result<(), Failure> {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let is_too_large = self.unframed.len() + piece.len() > max_bytes;
            // The line breaks that are added at the end do not count towards the limit.
            if is_too_large && !self.has_ended {
                return Err(Failure::too_large(max_bytes));
            }
            self.unframed.extend_from_slice(piece);
            let ends_line = self.framing == Framing::Lines && piece.ends_with(b"\n");
            if ends_line || self.has_ended {
                let text = String::from_utf8(std::mem::take(&mut self.unframed));
                let not_text =
                    |_| Failure::new(ErrorKind::BadResponse, "the response is not UTF-8");
                self.ready.push_back(text.map_err(not_text)?.into());
            }
        }
        Ok(())
    }
}
