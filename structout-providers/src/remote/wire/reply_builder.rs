//! A reply while it is being assembled.

use super::calls::ToolCalls;
use super::finish_reason::{is_output_limit, stop_for};
use super::logprobs::Logprobs;
use serde_json::Value;
use structout::chat::{Stop, Usage};

#[derive(Default)]
pub(in crate::remote) struct ReplyBuilder {
    pub text: String,
    /// Only where servers are known to put the answer there by mistake.
    pub reasoning: String,
    pub refusal: String,
    pub calls: ToolCalls,
    pub(super) logprobs: Logprobs,
    /// Set once the server has said why the model stopped.
    pub stop: Option<Stop>,
    /// The server's word, where it says more than `stop` does.
    pub stop_reason: Option<String>,
    pub usage: Usage,
    /// By the router's own figure.
    pub cost: Option<f64>,
    /// The model that answers, by the server's name for it.
    pub model: Option<String>,
    /// Only where the body has it. Most vendors send it in a header.
    pub request_id: Option<String>,
    /// Whether the server has said that nothing more follows.
    pub is_closed: bool,
    /// Whether the response bears the marks of Ollama's imitation of OpenAI.
    pub is_from_ollama: bool,
    /// Whether the message being streamed is a remark on the way, and not the answer.
    #[cfg(feature = "openai")]
    pub(super) in_commentary: bool,
    /// Whether the server has counted, and come to nothing.
    #[cfg(feature = "openai")]
    pub(super) has_zero_usage: bool,
    #[cfg(feature = "openai")]
    pub(super) last_call: Option<CallHeader>,
}

/// What the first delta of a tool call says of it.
#[cfg(feature = "openai")]
pub(super) struct CallHeader {
    pub index: u64,
    pub name: String,
    pub id: String,
}

impl ReplyBuilder {
    pub(super) fn new(tool: Option<&str>) -> Self {
        Self {
            calls: ToolCalls::of_tool(tool),
            ..Self::default()
        }
    }

    /// The size of all its texts.
    pub(super) fn bytes(&self) -> usize {
        self.text.len() + self.reasoning.len() + self.refusal.len() + self.calls.arguments.len()
    }

    /// Takes in more of the answer. Text that follows a finish reason needs one of its own.
    pub(super) fn write(&mut self, piece: &str) {
        let goes_on = !piece.trim().is_empty();
        self.stop.take_if(|stop| goes_on && *stop == Stop::Done);
        self.text.push_str(piece);
    }

    /// Takes in the server's reason for the stop. Some servers write out that they have none.
    pub(super) fn end(&mut self, reason: &str) {
        if !matches!(reason, "" | "null" | "FINISH_REASON_UNSPECIFIED") {
            self.end_as(stop_for(reason), reason);
        }
    }

    /// A later reason, such as a gateway's own `stop`, does not undo a failure.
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

/// Keeps the first name that is given. Events may lack it, and Azure's first has an empty one.
pub(super) fn keep_first(slot: &mut Option<String>, name: &Value) {
    if slot.is_some() {
        return;
    }
    match name.as_str() {
        None | Some("") => {}
        Some(name) => *slot = Some(name.to_owned()),
    }
}
