//! Accumulates a reply as its events are decoded.

use super::calls::ToolCalls;
use super::finish_reason::{is_output_limit, is_tool_call, stop_for};
use super::logprobs::Logprobs;
use super::turn::TurnState;
use serde_json::Value;
use structout::chat::{Stop, Usage};

#[derive(Default)]
pub(in crate::remote) struct ReplyBuilder {
    pub text: String,
    /// The reasoning text, collected only where servers are known to put the answer there by mistake.
    pub reasoning: String,
    /// Whether the Responses API has given reasoning, whose text is not collected.
    pub has_reasoning_item: bool,
    pub refusal: String,
    pub calls: ToolCalls,
    pub(super) turn: TurnState,
    pub(super) logprobs: Logprobs,
    /// Why the model stopped, once the server has said so.
    pub stop: Option<Stop>,
    /// The server's finish reason, if it says more than `stop` does.
    pub stop_reason: Option<String>,
    /// Whether the finish reason says that the model has called a tool.
    pub announces_call: bool,
    pub usage: Usage,
    /// The cost in dollars, as the router reports it.
    pub cost: Option<f64>,
    /// The server's name for the model that answers.
    pub model: Option<String>,
    /// The request id, if the body has it. Most vendors send the id in a header.
    pub request_id: Option<String>,
    /// Whether the server has said that nothing more follows.
    pub is_closed: bool,
    /// Whether the response has the fingerprint of Ollama's OpenAI-compatible API.
    pub is_from_ollama: bool,
    /// Whether the message being streamed is interim commentary rather than the answer.
    #[cfg(feature = "openai")]
    pub(super) in_commentary: bool,
    /// Whether the server has reported a usage of zero tokens.
    #[cfg(feature = "openai")]
    pub(super) has_zero_usage: bool,
    #[cfg(feature = "openai")]
    pub(super) last_call: Option<CallHeader>,
}

/// The identity of a tool call, from its first delta.
#[cfg(feature = "openai")]
pub(super) struct CallHeader {
    pub index: u64,
    pub name: String,
    pub id: String,
}

impl ReplyBuilder {
    pub(super) fn new(tool: Option<&str>, has_user_tools: bool) -> Self {
        Self {
            calls: ToolCalls::new(tool, has_user_tools),
            ..Self::default()
        }
    }

    /// The state that must go back with a turn, which is only collected for a request with tools.
    #[cfg(any(feature = "anthropic", feature = "gemini", feature = "openai"))]
    pub(super) fn turn(&mut self) -> Option<&mut TurnState> {
        self.calls.has_user_tools().then_some(&mut self.turn)
    }

    /// The total size of the reply's texts.
    pub(super) fn bytes(&self) -> usize {
        self.text.len() + self.reasoning.len() + self.refusal.len() + self.calls.bytes()
    }

    /// Appends to the answer. Text after a successful finish reason clears that reason, so the
    /// reply needs another.
    pub(super) fn write(&mut self, piece: &str) {
        let goes_on = !piece.trim().is_empty();
        self.stop.take_if(|stop| goes_on && *stop == Stop::Done);
        self.text.push_str(piece);
    }

    /// Records the server's finish reason, ignoring the placeholders that some servers send for no
    /// reason.
    pub(super) fn end(&mut self, reason: &str) {
        self.announces_call |= is_tool_call(reason);
        if !matches!(reason, "" | "null" | "FINISH_REASON_UNSPECIFIED") {
            self.end_as(stop_for(reason), reason);
        }
    }

    /// Records a stop. A later reason, such as a gateway's own `stop`, does not undo a failure.
    pub(super) fn end_as(&mut self, stop: Stop, reason: &str) {
        let has_failed = match self.stop {
            None | Some(Stop::Done) => false,
            Some(Stop::Unknown) => stop == Stop::Done,
            Some(_) => true,
        };
        if has_failed {
            return;
        }
        let says_more = stop != Stop::Done && !reason.is_empty() && !is_output_limit(reason);
        self.stop = Some(stop);
        self.stop_reason = says_more.then(|| reason.to_owned());
    }
}

/// Stores the first non-empty name in `slot`. Events may lack the name, and Azure's first event has
/// an empty name.
pub(super) fn keep_first(slot: &mut Option<String>, name: &Value) {
    if slot.is_some() {
        return;
    }
    match name.as_str() {
        None | Some("") => {}
        Some(name) => *slot = Some(name.to_owned()),
    }
}
