//! Tools as data: their definitions, a model's calls of them, and their results.

use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A tool as a provider offers it to the model.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolDefinition {
    /// The name: a letter, and then at most 63 letters, digits, `_` and `-`.
    pub name: String,
    /// What the tool does. It may be empty.
    pub description: String,
    /// The JSON Schema of the arguments, which are an object. Send it as it is.
    pub parameters: Arc<str>,
    /// Whether the schema is in a dialect that the vendor can enforce.
    pub is_strict: bool,
}

/// A model's call of a tool.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolCall {
    /// The vendor's id of the call. It is empty if the vendor gives none, and need not be unique.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The arguments as the model wrote them, which need not be valid.
    pub arguments: String,
}

impl ToolCall {
    /// A call with no id.
    pub fn new(name: impl Into<String>, arguments: impl Into<String>) -> Self {
        Self {
            id: String::new(),
            name: name.into(),
            arguments: arguments.into(),
        }
    }

    /// Gives each call that lacks an id one of nine letters and digits, which every API takes. `turn`
    /// is the number of messages before the calls.
    #[doc(hidden)]
    pub fn fill_ids(calls: &mut [Self], turn: usize) {
        for (position, call) in calls.iter_mut().enumerate() {
            if call.id.is_empty() {
                call.id = format!("c{:04}{:04}", turn % 10_000, position % 10_000);
            }
        }
    }
}

/// What a message of the role [`Tool`](super::Role::Tool) answers. The result is the message's text.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolResult {
    /// The [id](ToolCall::id) of the call.
    pub call_id: String,
    /// The tool's name.
    pub name: String,
    /// Whether the text tells of an error.
    pub is_error: bool,
}

/// A model's turn as its vendor sent it, with any reasoning and signatures. It goes back unchanged, and
/// only to the provider that gave it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RawTurn {
    /// The provider's own name for the form of the turn.
    pub format: String,
    /// The turn.
    pub content: String,
}

impl RawTurn {
    /// A turn in a form that only its provider reads.
    pub fn new(format: impl Into<String>, content: impl Into<String>) -> Self {
        Self {
            format: format.into(),
            content: content.into(),
        }
    }
}

/// One call of a tool, and what the model was told of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolRun {
    /// The tool's name, as the model wrote it.
    pub name: String,
    /// The arguments that the function was given, as JSON with all repairs made. If it has not run, they
    /// are as the model wrote them.
    pub arguments: String,
    /// The function's result as JSON, or as it is if it is a string. The error is the function's own, or
    /// says why it has not run or why its result was refused.
    pub result: Result<String, String>,
    /// Whether the function was called.
    pub has_run: bool,
}
