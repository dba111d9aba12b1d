//! One request from start to end, whole or streamed, with its retries.

use super::after;
use super::events::{Events, Framing, too_large, within_idle_limit};
use super::failure::{Failure, error_in, failed_generation};
use super::redact::redact;
use crate::remote::Remote;
use crate::remote::wire::{Draft, Event};
use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use std::time::Duration;
use structout::chat::{Attachment, Chunk, Output, Request, Stop, Usage};
use structout::{Error, ErrorKind};
use tokio::time::{Instant, sleep_until, timeout_at};

const MAX_MESSAGE_BYTES: usize = 2000;
const GRACE: Duration = Duration::from_millis(50);

/// A shorter key is a placeholder, such as `ollama`, that a model may well write.
const MIN_REAL_KEY_LEN: usize = 16;

pub(in crate::remote) struct Transfer<'a> {
    remote: &'a Remote,
    request: &'a Request,
    streaming: bool,
    url: Url,
    headers: HeaderMap,
    body: Vec<u8>,
    deadline: Instant,
    /// While the caller has a piece of text, the clock stands still.
    handed_over_at: Instant,
    failures: u32,
    /// What the requests that failed on the way have cost.
    lost_usage: Usage,
    events: Option<Events>,
    draft: Draft,
    /// How much of the answer has been handed on. After the first byte, a repeat would double it.
    delivered: usize,
    end: Option<Chunk>,
}

impl<'a> Transfer<'a> {
    pub fn new(remote: &'a Remote, request: &'a Request, streaming: bool) -> Result<Self, Error> {
        let target = remote.target();
        let preset = target.preset;
        if !preset.pdf
            && request
                .messages
                .iter()
                .flat_map(|message| &message.attachments)
                .any(Attachment::is_pdf)
        {
            return Err(Error::new(
                ErrorKind::BadRequest,
                format_args!(
                    "{} cannot take a PDF: send its text, or its pages as images",
                    preset.spec
                ),
            ));
        }
        let body = preset.wire.encode(&target, request, streaming);
        let mut url = remote.base()?;
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(&body.path);
        }
        if let Some((name, value)) = body.query {
            url.query_pairs_mut().append_pair(name, value);
        }
        Ok(Self {
            remote,
            request,
            streaming,
            url,
            headers: remote.connection.header_map(preset)?,
            body: body
                .into_bytes(&remote.extra_body)
                .map_err(|error| Error::new(ErrorKind::Config, error))?,
            deadline: after(remote.limits.total.saturating_sub(request.elapsed)),
            handed_over_at: Instant::now(),
            lost_usage: Usage::default(),
            failures: 0,
            events: None,
            draft: Draft::default(),
            delivered: 0,
            end: None,
        })
    }

    /// The next piece of text, or the end.
    pub async fn next(&mut self) -> Result<Chunk, Error> {
        let client = self.remote.connection.client()?;
        self.deadline += self.handed_over_at.elapsed();
        loop {
            // A caller that polls late gets a moment to collect a reply that has long arrived.
            let failure = match timeout_at(self.deadline.max(after(GRACE)), self.advance(client))
                .await
            {
                Ok(Ok(Some(chunk))) if self.draft.is_closed || Instant::now() < self.deadline => {
                    self.handed_over_at = Instant::now();
                    return Ok(chunk);
                }
                Ok(Ok(None))
                    if Instant::now() < self.deadline
                        || matches!(
                            &self.events,
                            Some(Events {
                                framing: Framing::Whole,
                                ..
                            })
                        ) =>
                {
                    continue;
                }
                Ok(Err(failure)) => failure,
                _ => Failure::new(
                    ErrorKind::Timeout,
                    format!("no complete reply within {:?}", self.remote.limits.total),
                ),
            };
            self.lost_usage += std::mem::take(&mut self.draft).usage;
            let resume_at = self.plan_retry(failure)?;
            self.events = None;
            self.failures += 1;
            sleep_until(resume_at).await;
        }
    }

    /// When to send the request again, if at all.
    fn plan_retry(&self, mut failure: Failure) -> Result<Instant, Error> {
        let limits = &self.remote.limits;
        if let Some(events) = &self.events {
            failure = failure.with_headers(events.response.headers());
        }
        let resume_at = after(
            failure
                .retry_after
                .unwrap_or_else(|| limits.backoff(self.failures)),
        );
        if failure.kind == ErrorKind::RateLimit {
            self.remote.connection.pause_until(resume_at);
        }
        if let Some(wait) = failure
            .retry_after
            .filter(|wait| *wait > limits.max_retry_after && failure.is_transient)
        {
            failure.message += &format!(" (the server asks to wait {} seconds)", wait.as_secs());
            return Err(self.error(failure));
        }
        let may_repeat =
            failure.is_transient && self.delivered == 0 && self.failures < limits.retries;
        if may_repeat && resume_at < self.deadline {
            Ok(resume_at)
        } else {
            Err(self.error(failure))
        }
    }

    fn error(&self, failure: Failure) -> Error {
        let preset = self.remote.vendor.preset();
        // Cut with room to spare, so that no key is left in half before it is recognised.
        let mut message = self
            .redact(&failure.message[..failure.message.floor_char_boundary(4 * MAX_MESSAGE_BYTES)]);
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        if failure.kind == ErrorKind::Auth && self.remote.connection.key.is_none() {
            message += &format!(" (no key was sent: set {})", preset.key_variables[0]);
        } else if failure.status.is_none() && self.events.is_none() {
            message = format!(
                "{} at {}: {message}",
                preset.spec,
                self.url.origin().ascii_serialization()
            );
        }
        let mut error = Error::new(failure.kind, message).with_usage(self.lost_usage);
        if let Some(status) = failure.status {
            error = error.with_status(status);
        }
        match failure.request_id {
            Some(id) => error.with_request_id(self.redact(&id)),
            None => error,
        }
    }

    fn redact(&self, text: &str) -> String {
        let in_url: Vec<_> = self
            .url
            .query_pairs()
            .filter(|(name, _)| name.contains("key") || name.contains("token"))
            .map(|(_, value)| value)
            .collect();
        let secrets: Vec<_> = self
            .remote
            .connection
            .secrets()
            .chain(self.url.password())
            .chain(in_url.iter().map(|value| &**value))
            .collect();
        redact(text, &secrets)
    }

    /// Sends the request or reads one event, and returns what that has made ready.
    async fn advance(&mut self, client: &reqwest::Client) -> Result<Option<Chunk>, Failure> {
        if let Some(end) = self.end.take() {
            return Ok(Some(end));
        }
        let Some(events) = &mut self.events else {
            self.events = Some(self.send(client).await?);
            return Ok(None);
        };
        let status = events.response.status();
        let event = events.next(&self.remote.limits).await;
        let (is_whole, is_last) = (matches!(events.framing, Framing::Whole), events.has_ended);
        if !status.is_success() {
            // The status says enough if the body cannot be read.
            self.take_error(
                Some(status.as_u16()),
                &event.ok().flatten().unwrap_or_else(|| status.to_string()),
            )?;
        } else if let Some(event) = event? {
            self.take(&event, is_whole, is_last)?;
        } else if self.draft.stop.is_none() {
            return Err(Failure::new(
                ErrorKind::Unavailable,
                "the connection ended before the reply was complete",
            ));
        } else {
            self.draft.is_closed = true;
        }
        if self.draft.is_closed {
            self.finish().map(Some)
        } else {
            Ok(self.streaming.then(|| self.undelivered()).flatten())
        }
    }

    async fn send(&self, client: &reqwest::Client) -> Result<Events, Failure> {
        let Remote {
            connection,
            limits,
            vendor,
            ..
        } = self.remote;
        connection
            .wait_for_turn(limits.max_retry_after.max(limits.longest_backoff))
            .await?;
        let request = client
            .post(self.url.clone())
            .headers(self.headers.clone())
            .body(self.body.clone());
        let response = within_idle_limit(limits, request.send()).await?;
        let is_plain_json = response
            .headers()
            .get(CONTENT_TYPE)
            .is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
        let framing = match self.streaming && response.status().is_success() {
            true if vendor.preset().wire.streams_lines() => Framing::Lines,
            true if !is_plain_json => Framing::server_sent(limits),
            _ => Framing::Whole,
        };
        Ok(Events::new(response, framing))
    }

    fn take(&mut self, text: &str, is_whole: bool, is_last: bool) -> Result<(), Failure> {
        if text.trim() == "[DONE]" {
            self.draft.is_closed = true;
            return Ok(());
        }
        let json = serde_json::from_str(text.trim_start_matches('\u{feff}').trim_end()).map_err(
            |error| match error.is_eof() && is_last {
                true => Failure::new(
                    ErrorKind::Unavailable,
                    "the connection ended inside the response",
                ),
                false => Failure::new(
                    ErrorKind::BadResponse,
                    format!("the response is not JSON: {text}"),
                ),
            },
        )?;
        self.remote
            .vendor
            .preset()
            .wire
            .absorb(&Event { json: &json, text }, &mut self.draft);
        // OpenRouter follows a cut-off with an error that only says the same.
        if error_in(&json).is_some() && self.draft.stop != Some(Stop::CutOff) {
            return self.take_error(None, text);
        }
        let Draft {
            text: answer,
            arguments,
            refusal,
            stop,
            ..
        } = &self.draft;
        if answer.len() + arguments.len() + refusal.len() > self.remote.limits.max_body_bytes {
            return Err(too_large(&self.remote.limits));
        }
        // Such a reply would carry the key into violations, attempts and the next prompt.
        let key = self
            .remote
            .connection
            .key
            .as_deref()
            .filter(|key| key.len() >= MIN_REAL_KEY_LEN);
        let is_in_tail = |key: &str, part: &str| {
            part[part.floor_char_boundary(part.len().saturating_sub(text.len() + key.len()))..]
                .contains(key)
        };
        if key.is_some_and(|key| is_in_tail(key, answer) || is_in_tail(key, arguments)) {
            return Err(Failure::new(
                ErrorKind::BadResponse,
                "the reply holds the API key, and is withheld",
            ));
        }
        if is_whole
            && stop.is_none()
            && (answer.is_empty() && arguments.is_empty() || json["done"] == false)
        {
            return Err(Failure::new(
                ErrorKind::BadResponse,
                format!("the response holds no complete reply: {text}"),
            ));
        }
        self.draft.is_closed |= is_whole;
        Ok(())
    }

    fn take_error(&mut self, status: Option<u16>, body: &str) -> Result<(), Failure> {
        if let Some(300..400) = status {
            let failure = Failure::new(
                ErrorKind::BadResponse,
                "the server redirects to another address, and the key is not sent there: set the base URL to it",
            );
            return Err(Failure { status, ..failure });
        }
        let output = failed_generation(body)
            .ok_or_else(|| Failure::from_body(status, body, self.request.output != Output::Text))?;
        if self.delivered == 0 {
            (self.draft.text, self.draft.arguments) = (self.redact(&output), String::new());
        }
        (self.draft.stop, self.draft.is_closed) = (Some(Stop::Malformed), true);
        Ok(())
    }

    /// What was asked for: a tool's arguments, or text. The other is only used if this stays empty.
    fn answer(&self) -> (&str, &str) {
        let Draft {
            text, arguments, ..
        } = &self.draft;
        if matches!(self.request.output, Output::Tool(_)) {
            (arguments, text)
        } else {
            (text, arguments)
        }
    }

    fn undelivered(&mut self) -> Option<Chunk> {
        let piece = self
            .answer()
            .0
            .get(self.delivered..)
            .filter(|piece| !piece.is_empty())?
            .to_owned();
        self.delivered += piece.len();
        Some(Chunk::Text(piece))
    }

    /// The last piece of text, with the end kept for the next call, or else the end.
    fn finish(&mut self) -> Result<Chunk, Failure> {
        let wire = self.remote.vendor.preset().wire;
        wire.review(&self.remote.target(), self.request, &mut self.draft)
            .map_err(|error| Failure::new(error.kind(), error.message()))?;
        let is_refusal = !self.draft.refusal.is_empty();
        let end = Chunk::End {
            stop: if is_refusal {
                Stop::Refused
            } else {
                self.draft.stop.unwrap_or_default()
            },
            usage: self.draft.usage + self.lost_usage,
        };
        let last = match self.answer() {
            _ if is_refusal => Some(Chunk::Text(self.redact(&self.draft.refusal))),
            ("", other) if !other.is_empty() => Some(Chunk::Text(other.to_owned())),
            _ => self.undelivered(),
        };
        Ok(match last {
            Some(text) => {
                self.end = Some(end);
                text
            }
            None => end,
        })
    }
}
