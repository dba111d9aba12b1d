//! What a provider answers.

use super::message::Message;
use super::patch::Patched;
use super::request::Mode;
use super::token::Token;
use super::tool::{RawTurn, ToolCall};
use super::usage::Usage;
use crate::report::Violation;
use serde::{Deserialize, Serialize};

/// One answer of a model.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reply {
    /// The answer or the refusal, without any reasoning that the provider sets apart.
    pub text: String,
    /// Why the model stopped.
    pub stop: Stop,
    /// Details of why the model stopped, mostly in the vendor's own word. `None` for a normal end, for
    /// the plain limit on output, and for a refusal that the text explains.
    pub stop_reason: Option<String>,
    /// The reply's tokens and cost.
    pub usage: Usage,
    /// The model that answered, as the vendor names it. An [`Attempt`] always has one: if the vendor
    /// names none, it is the model that was asked.
    pub model: Option<String>,
    /// The vendor's id of the request, for its support.
    pub request_id: Option<String>,
    /// The text's tokens, if they were asked for and the provider has them. They count only if they
    /// spell the text exactly.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tokens: Vec<Token>,
    /// The model's calls of the request's tools, in order. The text beside them is not the answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// The turn as it came, if it has calls and the provider needs it back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub raw_turn: Option<Box<RawTurn>>,
    /// What the reply cost when it was first given, if it now comes from a cache.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) first_usage: Option<Box<Usage>>,
    /// The follow-up question that the reply answers. It travels with the reply, so that a cache can
    /// give a confirmed answer again.
    pub(crate) question: Option<Question>,
    #[serde(rename = "mended", default, skip_serializing_if = "Option::is_none")]
    pub(crate) patched: Option<Patched>,
}

/// A follow-up question that has offered the model `NO_ANSWER`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Question {
    /// The doubtful answer that the question was about, if any.
    pub about: Option<String>,
}

impl Reply {
    /// A reply that ended normally and cost nothing.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// A reply that calls a tool with these arguments.
    pub fn tool_call(name: impl Into<String>, arguments: impl Into<String>) -> Self {
        Self::default().and_tool_call(name, arguments)
    }

    /// Adds a parallel call.
    #[must_use]
    pub fn and_tool_call(mut self, name: impl Into<String>, arguments: impl Into<String>) -> Self {
        self.tool_calls.push(ToolCall::new(name, arguments));
        self
    }

    /// The bytes that the model has written, as far as they are known.
    pub(crate) fn written_bytes(&self) -> usize {
        let arguments = self.tool_calls.iter().map(|call| call.arguments.len());
        self.text.len() + arguments.sum::<usize>()
    }

    /// Sets why the model stopped.
    #[must_use]
    pub fn with_stop(self, stop: Stop) -> Self {
        Self { stop, ..self }
    }

    /// Sets what the reply cost.
    #[must_use]
    pub fn with_usage(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }

    /// Sets the tokens that spell the text.
    #[must_use]
    pub fn with_tokens(self, tokens: impl IntoIterator<Item = Token>) -> Self {
        Self {
            tokens: tokens.into_iter().collect(),
            ..self
        }
    }
}

/// The model's turn, with its tool calls.
impl From<Reply> for Message {
    fn from(reply: Reply) -> Self {
        Self {
            tool_calls: reply.tool_calls,
            raw_turn: reply.raw_turn,
            ..Self::assistant(reply.text)
        }
    }
}

impl From<&str> for Reply {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

/// Why a model stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// The model finished its reply.
    #[default]
    Done,
    /// The model reached a limit on its output.
    CutOff,
    /// The model declined, or a filter stopped it.
    Refused,
    /// The provider itself found the output broken. It counts as an invalid reply.
    Malformed,
    /// The provider does not say that the model finished. The reply only counts if it is one JSON object
    /// or array that the model has closed.
    Unknown,
}

/// One reply that a call received, and what was wrong with it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Attempt {
    /// The raw text in the vendor's form, with the model that answered and the request's id.
    pub reply: Reply,
    /// The answer, valid or not, as strict JSON of the type's schema and with all repairs made. `parse`
    /// reads it alike whatever the vendor was. `None` if no answer could be read, or if a converter of
    /// your own has no schema. After a patch request, it is the whole answer with the new parts put in.
    pub answer: Option<String>,
    /// The reply's violations. Empty if it was valid, cut off or refused, or if it called tools.
    pub violations: Vec<Violation>,
    /// The mode of the request.
    pub mode: Mode,
}
