//! Server quirks that are learnt from rejected requests, and their workarounds.
//!
//! Model names say little, and change. So a request is first sent as the API documents it, and is
//! adjusted if the server rejects a parameter. An adjustment is cached once it has worked.

use super::failure::{Failure, RejectedParam};
use super::wire::WireRequest;
use std::collections::HashMap;
use structout::ErrorKind;
use structout::chat::{Effort, Output, Request};

/// The quirks whose workarounds have succeeded on an endpoint.
#[derive(Default)]
pub(super) struct QuirkCache {
    /// The quirks per reasoning effort, since a model may refuse a parameter only while it reasons.
    by_effort: HashMap<Option<Effort>, Quirks>,
    ollama: OllamaDetection,
}

/// The ways in which a server departs from its API's documentation.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Quirks {
    pub refuses_temperature: bool,
    pub refuses_seed: bool,
    /// Whether logprobs are refused, indexed by whether the request is streamed.
    pub refuses_logprobs: [bool; 2],
    pub refuses_cache_marks: bool,
    pub wants_other_max_tokens_name: bool,
    pub wants_inner_effort: bool,
    pub wants_other_path: bool,
    pub refuses_forced_tool: bool,
    pub has_tools_only_on_responses: bool,
    pub ollama: OllamaDetection,
}

/// Whether an OpenAI-compatible server is Ollama, whose compatible API silently truncates long prompts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum OllamaDetection {
    #[default]
    Undetected,
    /// The server looks like Ollama, so the native API is tried next.
    Suspected,
    /// Ollama's native API is not at this address.
    Unreachable,
    /// Ollama's native API has answered.
    Confirmed,
}

impl QuirkCache {
    pub fn quirks_for(&self, request: &Request) -> Quirks {
        let known = self.by_effort.get(&request.reasoning_effort);
        Quirks {
            ollama: self.ollama,
            ..known.copied().unwrap_or_default()
        }
    }

    pub fn add(&mut self, request: &Request, quirks: Quirks) {
        self.ollama = self.ollama.max(quirks.ollama);
        let known = self.by_effort.entry(request.reasoning_effort).or_default();
        known.merge(quirks);
    }
}

impl Quirks {
    /// The quirks with which to retry a failed request, if any may help. Only finitely many changes
    /// are possible, so the retries end.
    pub fn after(mut self, failure: &Failure, wire_request: &WireRequest<'_>) -> Option<Self> {
        let before = self;
        let request = wire_request.request;
        let has_temperature = request.temperature.is_some() && !self.refuses_temperature;
        let has_tool = matches!(request.output, Output::Tool(_));
        // Cache marks and logprobs are optional, so they must not fail a call. They are dropped
        // after any error that blames the request, however the server words it.
        let blames_request = matches!(failure.status, Some(400 | 403 | 422 | 501));
        let has_other_cause = matches!(
            failure.kind,
            ErrorKind::ContextTooLong | ErrorKind::Quota | ErrorKind::Refused
        );
        let may_blame_optional = blames_request && !has_other_cause;
        // The workarounds are ordered so that the feature a user misses least is dropped first.
        match failure.rejected_param {
            Some(RejectedParam::Logprobs | RejectedParam::Unspecified)
                if wire_request.wants_logprobs() =>
            {
                self.refuses_logprobs[usize::from(wire_request.streaming)] = true;
            }
            Some(RejectedParam::ForcedTool | RejectedParam::Unspecified)
                if has_tool && !self.refuses_forced_tool =>
            {
                self.refuses_forced_tool = true;
            }
            Some(RejectedParam::Temperature | RejectedParam::Unspecified) if has_temperature => {
                self.refuses_temperature = true;
            }
            Some(RejectedParam::Seed | RejectedParam::Unspecified)
                if wire_request.seed().is_some() =>
            {
                self.refuses_seed = true;
            }
            Some(RejectedParam::MaxTokensName) if request.max_tokens.is_some() => {
                self.wants_other_max_tokens_name = true;
            }
            Some(RejectedParam::ToolsOnChat) if has_tool || !request.tools.is_empty() => {
                self.has_tools_only_on_responses = true
            }
            Some(RejectedParam::Effort) if wire_request.has_substitute_effort() => {
                self.wants_inner_effort = true;
            }
            Some(RejectedParam::Path) => self.wants_other_path = true,
            Some(RejectedParam::Unspecified) if wire_request.has_cache_mark() => {
                self.refuses_cache_marks = true;
            }
            _ if may_blame_optional && wire_request.has_cache_mark() => {
                self.refuses_cache_marks = true
            }
            _ if may_blame_optional && wire_request.wants_logprobs() => {
                // Dropping the cache marks has not helped, so restore them.
                self.refuses_cache_marks = false;
                self.refuses_logprobs[usize::from(wire_request.streaming)] = true;
            }
            _ => {}
        }
        (self != before).then_some(self)
    }

    /// The quirks after a failure of Ollama's suspected native API, which is then taken to be
    /// unreachable. A context overflow is the exception, since Ollama itself has answered.
    pub fn after_trying_ollama(self, failure: &Failure) -> Option<Self> {
        let is_ollamas_answer = failure.kind == ErrorKind::ContextTooLong;
        let is_elsewhere = self.ollama == OllamaDetection::Suspected && !is_ollamas_answer;
        is_elsewhere.then_some(Self {
            ollama: OllamaDetection::Unreachable,
            ..self
        })
    }

    /// Merges in the quirks with which another request has succeeded.
    fn merge(&mut self, other: Self) {
        for (name, known, found) in [
            (
                "temperature",
                &mut self.refuses_temperature,
                other.refuses_temperature,
            ),
            ("seed", &mut self.refuses_seed, other.refuses_seed),
        ] {
            if found && !std::mem::replace(known, true) {
                tracing::warn!(target: "structout", "the model refuses `{name}`, which is left out from now on");
            }
        }
        for (known, found) in self.refuses_logprobs.iter_mut().zip(other.refuses_logprobs) {
            *known |= found;
        }
        self.refuses_cache_marks |= other.refuses_cache_marks;
        self.wants_other_max_tokens_name |= other.wants_other_max_tokens_name;
        self.wants_inner_effort |= other.wants_inner_effort;
        self.wants_other_path |= other.wants_other_path;
        self.refuses_forced_tool |= other.refuses_forced_tool;
        self.has_tools_only_on_responses |= other.has_tools_only_on_responses;
    }
}
