//! A reply while it is being assembled.

use super::stop::{is_output_limit, stop_for};
use serde_json::Value;
use structout::chat::{Stop, Usage};

#[derive(Default)]
pub(in crate::remote) struct Assembly {
    pub text: String,
    /// Only of chat completions, where some servers put the answer there.
    pub reasoning: String,
    pub refusal: String,
    pub calls: Calls,
    /// Set once the server has said why the model stopped.
    pub stop: Option<Stop>,
    /// The server's word, where it says more than `stop` does.
    pub stop_reason: Option<String>,
    pub usage: Usage,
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
    pub(super) last_call: Option<CallHeading>,
}

/// What the first delta of a tool call says of it.
#[cfg(feature = "openai")]
pub(super) struct CallHeading {
    pub index: u64,
    pub name: String,
    pub id: String,
}

/// The tool calls of a reply. Only those of the tool that the request has named can be its answer.
#[derive(Default)]
pub(in crate::remote) struct Calls {
    wanted: Option<String>,
    /// The index, among a stream's calls, of the wanted one that was begun last.
    open: Option<u64>,
    pub arguments: String,
    /// The name of a tool that was called, and not offered.
    pub stranger: Option<String>,
}

impl Assembly {
    pub(super) fn new(tool: Option<&str>) -> Self {
        let calls = Calls {
            wanted: tool.map(str::to_owned),
            ..Calls::default()
        };
        Self {
            calls,
            ..Self::default()
        }
    }

    /// The size of all its texts.
    pub(super) fn bytes(&self) -> usize {
        self.text.len() + self.reasoning.len() + self.refusal.len() + self.calls.arguments.len()
    }

    /// Takes in the server's reason for the stop. An empty one is none.
    pub(super) fn end(&mut self, reason: &str) {
        if !reason.is_empty() {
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

impl Calls {
    /// Takes in a whole call.
    pub(super) fn add(&mut self, name: &str, arguments: &str) {
        self.begin(0, name);
        self.push(0, arguments);
    }

    pub(super) fn begin(&mut self, index: u64, name: &str) {
        if self.wanted.as_deref() == Some(name) {
            begin_part(&mut self.arguments);
            self.open = Some(index);
        } else {
            self.stranger = Some(name.to_owned());
            self.open.take_if(|open| *open == index);
        }
    }

    pub(super) fn push(&mut self, index: u64, piece: &str) {
        if self.open == Some(index) {
            self.arguments.push_str(piece);
        }
    }

    /// A call with no arguments may have no text at all.
    pub(super) fn close(&mut self) {
        if self.open.is_some() && self.arguments.is_empty() {
            self.arguments.push_str("{}");
        }
    }
}

/// Keeps the first name that is given. Events may lack it, and Azure's first has an empty one.
pub(super) fn note(slot: &mut Option<String>, name: &Value) {
    if slot.is_some() {
        return;
    }
    match name.as_str() {
        None | Some("") => {}
        Some(name) => *slot = Some(name.to_owned()),
    }
}

/// Starts another tool call or message. Two stay two values, for the parser to compare.
pub(super) fn begin_part(text: &mut String) {
    if !text.is_empty() {
        text.push('\n');
    }
}
