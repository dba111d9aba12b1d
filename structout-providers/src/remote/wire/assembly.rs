//! A reply while it is being assembled.

use structout::chat::{Stop, Usage};

#[derive(Default)]
pub(in crate::remote) struct Assembly {
    pub text: String,
    pub arguments: String,
    pub refusal: String,
    /// Set once the server has said why the model stopped.
    pub stop: Option<Stop>,
    pub usage: Usage,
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

/// Starts another tool call or message. Two stay two values, for the parser to compare.
pub(super) fn begin_part(text: &mut String) {
    if !text.is_empty() {
        text.push('\n');
    }
}
