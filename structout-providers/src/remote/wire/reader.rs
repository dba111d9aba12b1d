//! Assembles a reply from a response's body or events, in any wire format.

use super::api::Wire;
use super::ask::Ask;
use super::assembly::Assembly;
use super::conclusion::{answer, misplaced_answer, settle_stop};
use super::cost::cost_in;
use super::event::Event;
use super::leak::Watch;
use super::rejection::{error_in, failed_generation, rejection};
use crate::remote::failure::Failure;
use serde_json::Value;
use structout::ErrorKind;
use structout::chat::{Stop, Token, Usage};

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
    /// Those of the whole text, if they were asked for.
    pub tokens: Option<Vec<Token>>,
    pub stop: Stop,
    /// As the body has it, and not redacted.
    pub stop_reason: Option<String>,
    /// As the body has it, and not redacted.
    pub model: Option<String>,
    /// As the body has it, and not redacted.
    pub request_id: Option<String>,
}

pub(in crate::remote) struct Reader<'a> {
    wire: &'static dyn Wire,
    ask: Ask<'a>,
    max_bytes: usize,
    secrets: Watch,
    assembly: Assembly,
    /// Whether the text was taken from an error's body.
    is_salvaged: bool,
    /// How many bytes of the answer have been handed on.
    delivered: usize,
}

impl<'a> Reader<'a> {
    /// A reader that refuses a reply that is longer than `max_bytes` or holds a secret.
    pub fn new(wire: &'static dyn Wire, ask: Ask<'a>, max_bytes: usize, secrets: Watch) -> Self {
        Self {
            wire,
            ask,
            max_bytes,
            secrets,
            assembly: Assembly::new(ask.tool_name()),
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

    pub fn is_from_ollama(&self) -> bool {
        self.assembly.is_from_ollama
    }

    /// The tokens that the server has counted.
    pub fn counted(&self) -> Usage {
        self.assembly.usage
    }

    /// What the response has cost so far. Nothing is estimated for one that has failed with no output.
    pub fn cost(&self) -> Usage {
        // A refusal may be in the server's words, or in ours.
        let written = self.assembly.bytes() - self.assembly.refusal.len();
        let mut usage = self.counted();
        if written > 0 || self.is_closed() {
            usage = usage.or_estimate(self.ask.request, written);
        }
        self.assembly
            .cost
            .map_or(usage, |cost| usage.with_cost(cost))
    }

    /// Takes in an event that is named `error`, whatever it holds.
    pub fn take_error_event(&mut self, text: &str) -> Result<(), Failure> {
        // OpenRouter follows a cut-off with an error that only says the same.
        if self.assembly.stop == Some(Stop::CutOff) {
            return Ok(());
        }
        self.take_error(None, text)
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
        self.assembly.cost = cost_in(&json).or(self.assembly.cost);

        if error_in(&json).is_some() {
            self.take_error_event(text)?;
        }
        if self.assembly.bytes() + self.assembly.logprobs.bytes() > self.max_bytes {
            return Err(Failure::too_large(self.max_bytes));
        }
        if !self.is_salvaged && self.has_gained_secret(text.len()) {
            let message = "the reply holds the API key or another credential, and is withheld";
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
            return Err(rejection(status, body, Some(&self.ask)));
        };
        if !self.has_delivered() {
            self.assembly.text = output;
            self.assembly.calls.arguments.clear();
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

    /// The part of the answer that has come since the last delivery, and cannot be part of a secret.
    pub fn deliver(&mut self) -> Option<String> {
        let piece = self.secrets.safe_start(self.undelivered()).to_owned();
        if piece.is_empty() {
            return None;
        }
        self.delivered += piece.len();
        Some(piece)
    }

    pub fn finish(&mut self) -> Ending {
        self.wire.review(&self.ask, &mut self.assembly);
        settle_stop(&self.ask, &mut self.assembly);
        let assembly = &self.assembly;
        let mut ending = Ending {
            rest: assembly.refusal.clone(),
            quotes_server: true,
            tokens: None,
            stop: Stop::Refused,
            stop_reason: None,
            model: assembly.model.clone(),
            request_id: assembly.request_id.clone(),
        };
        if assembly.refusal.is_empty() {
            let rest = misplaced_answer(&self.ask, assembly).unwrap_or(self.undelivered());
            ending.rest = rest.to_owned();
            ending.stop = assembly.stop.unwrap_or(Stop::Unknown);
            ending.stop_reason = assembly.stop_reason.clone();
            // A reply that is cut short may end in most of a secret.
            ending.quotes_server = self.is_salvaged || self.may_end_in_secret(&ending);
            ending.tokens = self.tokens_of(&ending);
        }
        ending
    }

    fn tokens_of(&self, ending: &Ending) -> Option<Vec<Token>> {
        if !self.ask.wants_logprobs() || ending.quotes_server {
            return None;
        }
        let delivered = answer(&self.ask, &self.assembly).get(..self.delivered)?;
        let text = [delivered, &ending.rest].concat();
        self.assembly.logprobs.spelling(&text)
    }

    fn undelivered(&self) -> &str {
        let answer = answer(&self.ask, &self.assembly);
        answer.get(self.delivered..).unwrap_or_default()
    }

    fn may_end_in_secret(&self, ending: &Ending) -> bool {
        ending.stop != Stop::Done && self.secrets.safe_start(&ending.rest) != ending.rest
    }

    fn has_gained_secret(&self, event_len: usize) -> bool {
        let assembly = &self.assembly;
        [
            &assembly.text,
            &assembly.calls.arguments,
            &assembly.reasoning,
        ]
        .iter()
        .any(|part| self.secrets.is_in_tail(part, event_len))
    }

    /// Whether a whole body is no reply at all. One that only lacks its reason is judged later.
    fn is_incomplete(&self, body: &Value) -> bool {
        if self.assembly.stop.is_some() || self.is_closed() {
            return false;
        }
        self.assembly.bytes() == 0 || body["done"] == false
    }
}

/// The tokens that a whole response counts, whatever was asked.
#[cfg(feature = "_jobs")]
pub(in crate::remote) fn usage_in(wire: &dyn Wire, text: &str) -> Usage {
    let json = parse(text, Place::Whole).unwrap_or_default();
    let mut assembly = Assembly::new(None);
    wire.absorb(&Event { json: &json, text }, &mut assembly);
    cost_in(&json).map_or(assembly.usage, |cost| assembly.usage.with_cost(cost))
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
