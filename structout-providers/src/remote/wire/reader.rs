//! Assembles a reply from a response's body or events, in any wire format.

use super::api::Wire;
use super::cost::cost_in;
use super::event::Event;
use super::rejection::{error_in, failed_generation, rejection};
use super::reply_builder::ReplyBuilder;
use super::request::WireRequest;
use super::secret_scanner::SecretScanner;
use super::stop_reason::{answer, misplaced_answer, resolve_stop};
use super::turn::{Turn, raw_turn};
use crate::remote::failure::Failure;
use serde_json::Value;
use structout::ErrorKind;
use structout::chat::{RawTurn, Stop, Token, ToolCall, Usage};

/// The position of a frame in its response.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::remote) enum EventPosition {
    /// The frame is the whole body.
    Whole,
    /// The frame is an event, and more may follow.
    Inner,
    /// The frame is an event that was flushed by the end of the body, so it may be truncated.
    Last,
}

/// The parts of a finished reply that the caller has not received yet.
pub(in crate::remote) struct FinishedReply {
    /// The text that has not been delivered, which is the whole text if nothing was streamed.
    pub rest: String,
    /// Whether `rest` must be redacted, as when it comes from a refusal or an error.
    pub needs_redaction: bool,
    /// The tokens and logprobs of the whole text, if they were requested.
    pub tokens: Option<Vec<Token>>,
    pub tool_calls: Vec<ToolCall>,
    pub raw_turn: Option<RawTurn>,
    pub stop: Stop,
    /// The finish reason from the body, not redacted.
    pub stop_reason: Option<String>,
    /// The model's name from the body, not redacted.
    pub model: Option<String>,
    /// The request id from the body, not redacted.
    pub request_id: Option<String>,
}

pub(in crate::remote) struct ReplyReader<'a> {
    wire: &'static dyn Wire,
    wire_request: WireRequest<'a>,
    max_bytes: usize,
    secrets: SecretScanner,
    builder: ReplyBuilder,
    is_from_error_body: bool,
    /// The number of bytes of the answer that have been delivered to the caller.
    delivered: usize,
}

impl<'a> ReplyReader<'a> {
    /// A reader that refuses a reply that is longer than `max_bytes` or holds a secret.
    pub fn new(
        wire: &'static dyn Wire,
        wire_request: WireRequest<'a>,
        max_bytes: usize,
        secrets: SecretScanner,
    ) -> Self {
        Self {
            wire,
            wire_request,
            max_bytes,
            secrets,
            builder: ReplyBuilder::new(
                wire_request.tool_name(),
                !wire_request.request.tools.is_empty(),
            ),
            is_from_error_body: false,
            delivered: 0,
        }
    }

    /// Whether the reply is complete, and ready for [`finish`](Self::finish).
    pub fn is_closed(&self) -> bool {
        self.builder.is_closed
    }

    pub fn has_delivered(&self) -> bool {
        self.delivered > 0
    }

    pub fn has_reasoning(&self) -> bool {
        self.builder.has_reasoning_item || !self.builder.reasoning.is_empty()
    }

    pub fn is_from_ollama(&self) -> bool {
        self.builder.is_from_ollama
    }

    /// The tokens that the server has counted.
    pub fn counted(&self) -> Usage {
        self.builder.usage
    }

    /// The usage and cost of the response so far. Nothing is estimated for a response that failed
    /// with no output.
    pub fn cost(&self) -> Usage {
        // A refusal does not count as output, since its words may be the server's or ours.
        let written = self.builder.bytes() - self.builder.refusal.len();
        let mut usage = self.counted();
        if written > 0 || self.is_closed() {
            usage = usage.or_estimate(self.wire_request.request, written);
        }
        self.builder
            .cost
            .map_or(usage, |cost| usage.with_cost(cost))
    }

    /// Consumes an event that is named `error`, whatever its content.
    pub fn take_error_event(&mut self, text: &str) -> Result<(), Failure> {
        // An error after a cut-off is ignored: OpenRouter sends an error that only repeats the cut-off.
        if self.builder.stop == Some(Stop::CutOff) {
            return Ok(());
        }
        self.take_error(None, text)
    }

    /// Consumes the body or an event of a successful response.
    pub fn take(&mut self, text: &str, position: EventPosition) -> Result<(), Failure> {
        if text.trim() == "[DONE]" {
            self.builder.is_closed = true;
            return Ok(());
        }
        let json = parse(text, position)?;
        let event = Event { json: &json, text };
        self.wire.decode(&event, &mut self.builder);
        self.builder.cost = cost_in(&json).or(self.builder.cost);

        if error_in(&json).is_some() {
            self.take_error_event(text)?;
        }
        if self.builder.bytes() + self.builder.logprobs.bytes() + self.builder.turn.bytes()
            > self.max_bytes
        {
            return Err(Failure::too_large(self.max_bytes));
        }
        if !self.is_from_error_body && self.has_gained_secret(text.len()) {
            return Err(withheld());
        }
        if position == EventPosition::Whole {
            if self.is_incomplete(&json) {
                let message = format!("the response holds no complete reply: {text}");
                return Err(Failure::new(ErrorKind::BadResponse, message));
            }
            self.builder.is_closed = true;
        }
        Ok(())
    }

    /// Consumes an error, and returns `Ok` if the error holds the model's output. `status` is
    /// `None` for an error inside a 200.
    pub fn take_error(&mut self, status: Option<u16>, body: &str) -> Result<(), Failure> {
        let Some(output) = failed_generation(body) else {
            return Err(rejection(status, body, Some(&self.wire_request)));
        };
        if !self.has_delivered() {
            self.builder.text = output;
            self.builder.calls.arguments.clear();
            self.is_from_error_body = true;
        }
        self.builder.stop = Some(Stop::Malformed);
        self.builder.is_closed = true;
        Ok(())
    }

    /// Handles the end of a body that had no closing event.
    pub fn take_end(&mut self) -> Result<(), Failure> {
        if self.builder.stop.is_none() {
            let message = "the connection ended before the reply was complete";
            return Err(Failure::new(ErrorKind::Unavailable, message));
        }
        self.builder.is_closed = true;
        Ok(())
    }

    /// The answer text that has arrived since the last delivery, except for a tail that may start a
    /// secret.
    pub fn deliver(&mut self) -> Option<String> {
        let piece = self.secrets.safe_start(self.undelivered()).to_owned();
        if piece.is_empty() {
            return None;
        }
        self.delivered += piece.len();
        Some(piece)
    }

    /// Refuses a finished turn that has a secret in its calls or in its state.
    pub fn check_turn(&self) -> Result<(), Failure> {
        let (calls, raw_turn) = self.turn();
        let of_calls = calls
            .iter()
            .flat_map(|call| [&call.id, &call.name, &call.arguments]);
        let mut texts = of_calls.chain(raw_turn.as_ref().map(|turn| &turn.content));
        match texts.any(|text| self.secrets.is_in_tail(text, text.len())) {
            true => Err(withheld()),
            false => Ok(()),
        }
    }

    /// The calls of the user's tools, and the turn that is to go back with their results.
    fn turn(&self) -> (Vec<ToolCall>, Option<RawTurn>) {
        let mut calls = Vec::from_iter(self.builder.calls.user_calls().cloned());
        if calls.is_empty() {
            return (calls, None);
        }
        let format = self.wire.tool_turns();
        if format.needs_ids() {
            ToolCall::fill_ids(&mut calls, self.wire_request.request.messages.len());
        }
        let turn = Turn {
            text: &self.builder.text,
            reasoning: &self.builder.reasoning,
            calls: &calls,
            state: &self.builder.turn,
        };
        let raw = raw_turn(format, turn);
        (calls, raw)
    }

    pub fn finish(&mut self) -> FinishedReply {
        self.wire
            .post_process(&self.wire_request, &mut self.builder);
        resolve_stop(&self.wire_request, &mut self.builder);
        let builder = &self.builder;
        let mut finished = FinishedReply {
            rest: builder.refusal.clone(),
            needs_redaction: true,
            tokens: None,
            tool_calls: Vec::new(),
            raw_turn: None,
            stop: Stop::Refused,
            stop_reason: None,
            model: builder.model.clone(),
            request_id: builder.request_id.clone(),
        };
        if builder.refusal.is_empty() {
            (finished.tool_calls, finished.raw_turn) = self.turn();
            let misplaced = misplaced_answer(&self.wire_request, builder)
                .filter(|_| finished.tool_calls.is_empty());
            finished.rest = misplaced.unwrap_or(self.undelivered()).to_owned();
            finished.stop = builder.stop.unwrap_or(Stop::Unknown);
            let full = self
                .has_filled_context()
                .then(|| "the context is full".to_owned());
            finished.stop_reason = builder.stop_reason.clone().or(full);
            // A truncated reply is redacted if it may end in most of a secret.
            finished.needs_redaction = self.is_from_error_body || self.may_end_in_secret(&finished);
            finished.tokens = self.tokens_of(&finished);
        }
        finished
    }

    /// Whether the reply was cut off before the request's own limit, so that a higher one would not help.
    fn has_filled_context(&self) -> bool {
        let written = self.counted().output_tokens;
        let limit = self.wire_request.request.max_tokens;
        let is_short = limit.is_none_or(|limit| (1..u64::from(limit)).contains(&written));
        let is_cut_off = self.builder.stop == Some(Stop::CutOff);
        self.wire_request.target.writes_until_context_ends && is_cut_off && is_short
    }

    fn tokens_of(&self, finished: &FinishedReply) -> Option<Vec<Token>> {
        if !self.wire_request.wants_logprobs() || finished.needs_redaction {
            return None;
        }
        let delivered = answer(&self.wire_request, &self.builder).get(..self.delivered)?;
        let text = [delivered, &finished.rest].concat();
        self.builder.logprobs.aligned_to(&text)
    }

    fn undelivered(&self) -> &str {
        let answer = answer(&self.wire_request, &self.builder);
        answer.get(self.delivered..).unwrap_or_default()
    }

    fn may_end_in_secret(&self, finished: &FinishedReply) -> bool {
        finished.stop != Stop::Done && self.secrets.safe_start(&finished.rest) != finished.rest
    }

    fn has_gained_secret(&self, event_len: usize) -> bool {
        let builder = &self.builder;
        [&builder.text, &builder.calls.arguments, &builder.reasoning]
            .iter()
            .any(|part| self.secrets.is_in_tail(part, event_len))
    }

    /// Whether a whole body holds no complete reply. A body that only lacks its finish reason is
    /// left to `resolve_stop`.
    fn is_incomplete(&self, body: &Value) -> bool {
        if self.builder.stop.is_some() || self.is_closed() {
            return false;
        }
        self.builder.bytes() == 0 || body["done"] == false
    }
}

fn withheld() -> Failure {
    let message = "the reply holds the API key or another credential, and is withheld";
    Failure::new(ErrorKind::BadResponse, message)
}

/// The usage that a whole response reports, read without knowing the request.
#[cfg(feature = "_jobs")]
pub(in crate::remote) fn usage_in(wire: &dyn Wire, text: &str) -> Usage {
    let json = parse(text, EventPosition::Whole).unwrap_or_default();
    let mut builder = ReplyBuilder::new(None, false);
    wire.decode(&Event { json: &json, text }, &mut builder);
    cost_in(&json).map_or(builder.usage, |cost| builder.usage.with_cost(cost))
}

fn parse(text: &str, position: EventPosition) -> Result<Value, Failure> {
    let json = text.trim_start_matches('\u{feff}').trim_end();
    serde_json::from_str(json).map_err(|error| {
        let is_cut_short = error.is_eof() && position != EventPosition::Inner;
        if is_cut_short {
            let message = "the connection ended inside the response";
            Failure::new(ErrorKind::Unavailable, message)
        } else {
            let message = format!("the response is not JSON: {text}");
            Failure::new(ErrorKind::BadResponse, message)
        }
    })
}
