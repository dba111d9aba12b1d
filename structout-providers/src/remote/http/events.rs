//! A response body as a sequence of JSON texts, within the limits on time and size.

use super::Limits;
use super::failure::Failure;
use crate::support::causes;
use reqwest::Response;
use sse_core::{SseDecoder, SseEvent};
use std::collections::VecDeque;
use std::num::NonZeroUsize;
use structout::ErrorKind;

pub(super) enum Framing {
    Whole,
    Lines,
    ServerSent(Box<SseDecoder>),
}

impl Framing {
    pub fn server_sent(limits: &Limits) -> Self {
        Self::ServerSent(Box::new(SseDecoder::with_limit(
            NonZeroUsize::new(limits.max_body_bytes).unwrap_or(NonZeroUsize::MIN),
        )))
    }
}

pub(super) struct Events {
    pub response: Response,
    pub framing: Framing,
    unframed: Vec<u8>,
    ready: VecDeque<String>,
    pub has_ended: bool,
}

impl Events {
    pub fn new(response: Response, framing: Framing) -> Self {
        Self {
            response,
            framing,
            unframed: Vec::new(),
            ready: VecDeque::new(),
            has_ended: false,
        }
    }

    pub async fn next(&mut self, limits: &Limits) -> Result<Option<String>, Failure> {
        while self.ready.is_empty() && !self.has_ended {
            let read = within_idle_limit(limits, self.response.chunk()).await?;
            self.has_ended = read.is_none();
            // At the end, line breaks bring out a last event that lacks its own.
            self.frame(read.as_deref().unwrap_or(b"\n\n"), limits)?;
            self.ready.retain(|event| !event.trim().is_empty());
        }
        Ok(self.ready.pop_front())
    }

    fn frame(&mut self, mut bytes: &[u8], limits: &Limits) -> Result<(), Failure> {
        if let Framing::ServerSent(decoder) = &mut self.framing {
            while let Some(event) = decoder.next(&mut bytes) {
                if let SseEvent::Message(message) = event.map_err(|_| too_large(limits))? {
                    self.ready.push_back(message.data);
                }
            }
            return Ok(());
        }
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            if self.unframed.len() + piece.len() > limits.max_body_bytes && !self.has_ended {
                return Err(too_large(limits));
            }
            self.unframed.extend_from_slice(piece);
            if self.has_ended || (matches!(self.framing, Framing::Lines) && piece.ends_with(b"\n"))
            {
                let text = String::from_utf8(std::mem::take(&mut self.unframed));
                self.ready.push_back(text.map_err(|_| {
                    Failure::new(ErrorKind::BadResponse, "the response is not UTF-8")
                })?);
            }
        }
        Ok(())
    }
}

pub(super) fn too_large(limits: &Limits) -> Failure {
    Failure::new(
        ErrorKind::BadResponse,
        format!(
            "the response is larger than the limit of {} bytes",
            limits.max_body_bytes
        ),
    )
}

/// A request that timed out may still be running and billed, so only one that never connected is repeated.
pub(super) async fn within_idle_limit<T>(
    limits: &Limits,
    step: impl Future<Output = reqwest::Result<T>>,
) -> Result<T, Failure> {
    match tokio::time::timeout_at(super::after(limits.idle), step).await {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => {
            let (kind, is_transient) = if error.is_timeout() {
                (ErrorKind::Timeout, error.is_connect())
            } else {
                (ErrorKind::Unavailable, true)
            };
            Err(Failure {
                is_transient,
                ..Failure::new(kind, causes(error))
            })
        }
        Err(_) => Err(Failure::new(
            ErrorKind::Timeout,
            format!("the server sent nothing for {:?}", limits.idle),
        )),
    }
}
