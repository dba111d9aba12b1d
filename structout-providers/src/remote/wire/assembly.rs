//! A reply while it is being assembled.

use serde_json::Value;
use structout::chat::{Stop, Usage};

#[derive(Default)]
pub(in crate::remote) struct Assembly {
    pub text: String,
    pub arguments: String,
    pub refusal: String,
    /// Set once the server has said why the model stopped.
    pub stop: Option<Stop>,
    pub usage: Usage,
    /// The model that answers, by the server's name for it.
    pub model: Option<String>,
    /// Only where the body has it. Most vendors send it in a header.
    pub request_id: Option<String>,
    /// Whether the server has said that nothing more follows.
    pub is_closed: bool,
    #[cfg(feature = "openai")]
    pub(super) notes: Notes,
}

/// What OpenAI's formats must remember from one event to the next.
#[cfg(feature = "openai")]
#[derive(Default)]
pub(super) struct Notes {
    pub is_ollama: bool,
    pub call_index: u64,
    /// Whether the message being streamed is a remark on the way, and not the answer.
    pub in_commentary: bool,
}

impl Assembly {
    /// The size of all its texts.
    pub(super) fn bytes(&self) -> usize {
        self.text.len() + self.arguments.len() + self.refusal.len()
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
