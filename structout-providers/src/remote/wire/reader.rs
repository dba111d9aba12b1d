//! Assembles a reply from a response's body or events, in any wire format.

use super::api::Wire;
use super::ask::Ask;
use super::assembly::Assembly;
use super::event::Event;
use super::rejection::{error_in, failed_generation, rejection};
use crate::remote::failure::Failure;
use serde_json::Value;
use structout::ErrorKind;
use structout::chat::{Stop, Usage};

/// A shorter key is a placeholder, such as `ollama`, that a model may well write.
const MIN_REAL_KEY_LEN: usize = 16;

/// Where a text stands in its response.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::remote) enum Place {
    /// It is the whole body.
    Whole,
    /// It is an event, and more may follow.
    Inner,
    /// It is an event that the end of the body brought out, so it may be cut short.
    Last,
}

/// What remains to be said of a finished reply.
pub(in crate::remote) struct Ending {
    /// The text that has not been delivered: all of it, if none was.
    pub rest: String,
    /// Whether `rest` comes from a refusal or an error, and so must be redacted.
    pub quotes_server: bool,
    pub stop: Stop,
    pub usage: Usage,
    /// As the body has it, and not redacted.
    pub model: Option<String>,
    /// As the body has it, and not redacted.
    pub request_id: Option<String>,
}

pub(in crate::remote) struct Reader<'a> {
    wire: &'static dyn Wire,
    ask: Ask<'a>,
    max_bytes: usize,
    key: Option<&'a str>,
    assembly: Assembly,
    /// Whether the text was taken from an error's body.
    is_salvaged: bool,
    /// How many bytes of the answer have been handed on.
    delivered: usize,
}

impl<'a> Reader<'a> {
    /// A reader that refuses a reply that is longer than `max_bytes` or holds `key`.
    pub fn new(
        wire: &'static dyn Wire,
        ask: Ask<'a>,
        max_bytes: usize,
        key: Option<&'a str>,
    ) -> Self {
        Self {
            wire,
            ask,
            max_bytes,
            key: key.filter(|key| key.len() >= MIN_REAL_KEY_LEN),
            assembly: Assembly::default(),
            is_salvaged: false,
            delivered: 0,
        }
    }

    /// Whether the reply is complete, and ready for [`finish`](Self::finish).
    pub fn is_closed(&self) -> bool {
        self.assembly.is_closed
    }

    pub fn has_delivered(&self) -> bool {
        self.delivered > 0
    }

    /// Takes in the body or an event of a successful response.
    pub fn take(&mut self, text: &str, place: Place) -> Result<(), Failure> {
        if text.trim() == "[DONE]" {
            self.assembly.is_closed = true;
            return Ok(());
        }
        let json = parse(text, place)?;
        let event = Event { json: &json, text };
        self.wire.absorb(&event, &mut self.assembly);

        // OpenRouter follows a cut-off with an error that only says the same.
        let is_cut_off = self.assembly.stop == Some(Stop::CutOff);
        if error_in(&json).is_some() && !is_cut_off {
            return self.take_error(None, text);
        }
        if self.assembly.bytes() > self.max_bytes {
            return Err(Failure::too_large(self.max_bytes));
        }
        // Such a reply would carry the key into violations, attempts and the next prompt.
        if self.has_gained_key(text.len()) {
            let message = "the reply holds the API key, and is withheld";
            return Err(Failure::new(ErrorKind::BadResponse, message));
        }
        if place == Place::Whole {
            if self.is_incomplete(&json) {
                let message = format!("the response holds no complete reply: {text}");
                return Err(Failure::new(ErrorKind::BadResponse, message));
            }
            self.assembly.is_closed = true;
        }
        Ok(())
    }

    /// Takes in an error, which is `Ok` if it holds the model's output. `status` is `None` for an
    /// error inside a 200.
    pub fn take_error(&mut self, status: Option<u16>, body: &str) -> Result<(), Failure> {
        let Some(output) = failed_generation(body) else {
            return Err(rejection(status, body, self.ask.is_structured()));
        };
        if !self.has_delivered() {
            self.assembly.text = output;
            self.assembly.arguments.clear();
            self.is_salvaged = true;
        }
        self.assembly.stop = Some(Stop::Malformed);
        self.assembly.is_closed = true;
        Ok(())
    }

    /// Takes in the end of a body that has not closed the reply by itself.
    pub fn take_end(&mut self) -> Result<(), Failure> {
        if self.assembly.stop.is_none() {
            let message = "the connection ended before the reply was complete";
            return Err(Failure::new(ErrorKind::Unavailable, message));
        }
        self.assembly.is_closed = true;
        Ok(())
    }

    /// The part of the answer that has come since the last delivery.
    pub fn deliver(&mut self) -> Option<String> {
        let piece = self.answer().get(self.delivered..)?.to_owned();
        if piece.is_empty() {
            return None;
        }
        self.delivered += piece.len();
        Some(piece)
    }

    pub fn finish(&mut self) -> Result<Ending, Failure> {
        if let Err(error) = self.wire.review(&self.ask, &mut self.assembly) {
            return Err(Failure::new(error.kind(), error.message()));
        }
        let is_refusal = !self.assembly.refusal.is_empty();
        let rest = if is_refusal {
            self.assembly.refusal.clone()
        } else if self.answer().is_empty() {
            self.substitute().to_owned()
        } else {
            self.deliver().unwrap_or_default()
        };
        let stop = if is_refusal {
            Stop::Refused
        } else {
            self.assembly.stop.unwrap_or_default()
        };
        Ok(Ending {
            rest,
            quotes_server: is_refusal || self.is_salvaged,
            stop,
            usage: self.assembly.usage,
            model: self.assembly.model.take(),
            request_id: self.assembly.request_id.take(),
        })
    }

    /// Drops what a failed response has given, and returns what it cost.
    pub fn discard(&mut self) -> Usage {
        self.is_salvaged = false;
        std::mem::take(&mut self.assembly).usage
    }

    /// What was asked for: a tool's arguments, or text.
    fn answer(&self) -> &str {
        if self.ask.forces_tool() {
            &self.assembly.arguments
        } else {
            &self.assembly.text
        }
    }

    /// The other of the two, which is only used if the answer stays empty.
    fn substitute(&self) -> &str {
        if self.ask.forces_tool() {
            &self.assembly.text
        } else {
            &self.assembly.arguments
        }
    }

    /// Only as far back as an event of `event_len` bytes can reach, so that a stream stays linear.
    fn has_gained_key(&self, event_len: usize) -> bool {
        let Some(key) = self.key else {
            return false;
        };
        let is_in_tail = |part: &str| {
            let start = part.len().saturating_sub(event_len + key.len());
            part[part.floor_char_boundary(start)..].contains(key)
        };
        is_in_tail(&self.assembly.text) || is_in_tail(&self.assembly.arguments)
    }

    /// Some servers give no stop reason, so a whole body may also do with some text.
    fn is_incomplete(&self, body: &Value) -> bool {
        if self.assembly.stop.is_some() {
            return false;
        }
        let is_empty = self.assembly.text.is_empty() && self.assembly.arguments.is_empty();
        is_empty || body["done"] == false
    }
}

fn parse(text: &str, place: Place) -> Result<Value, Failure> {
    let json = text.trim_start_matches('\u{feff}').trim_end();
    serde_json::from_str(json).map_err(|error| {
        let is_cut_short = error.is_eof() && place != Place::Inner;
        if is_cut_short {
            let message = "the connection ended inside the response";
            Failure::new(ErrorKind::Unavailable, message)
        } else {
            let message = format!("the response is not JSON: {text}");
            Failure::new(ErrorKind::BadResponse, message)
        }
    })
}
