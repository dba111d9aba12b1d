//! Turns with tool calls: keeping a model's turn as it came, and sending it back with the results.
#![allow(dead_code, reason = "each feature has only some of the vendors")]

use super::body::{WithVerbatim, verbatim};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use structout::chat::{Message, RawTurn, Role, ToolCall, ToolResult};

/// How an API writes a model's tool calls and their results.
pub(in crate::remote) trait ToolTurns {
    /// The API's name, since a server may move a conversation to another of its APIs.
    fn name(&self) -> &'static str;

    /// Whether a result is matched to its call by an id.
    fn needs_ids(&self) -> bool {
        true
    }

    /// The entries of a request's history that stand for a model's turn.
    fn turn(&self, turn: Turn<'_>) -> Vec<Value>;

    /// The entries for the results of one turn. `is_user_next` says that the user's words follow.
    fn results(&self, results: &[Outcome<'_>], is_user_next: bool) -> Vec<Value>;
}

#[derive(Clone, Copy)]
pub(in crate::remote) struct Turn<'a> {
    pub text: &'a str,
    pub reasoning: &'a str,
    pub calls: &'a [ToolCall],
    /// Empty for a turn that has not come from this API.
    pub state: &'a TurnState,
}

/// A tool's result or error.
pub(in crate::remote) struct Outcome<'a> {
    pub of: &'a ToolResult,
    pub text: &'a str,
}

impl Outcome<'_> {
    /// The text for an API that has no flag for an error.
    pub fn marked_text(&self) -> String {
        let mark = if self.of.is_error { "Error: " } else { "" };
        [mark, self.text].concat()
    }
}

/// The parts of a reply that must go back, such as reasoning and signatures.
#[derive(Default)]
pub(in crate::remote) struct TurnState {
    /// The blocks, items or parts of the reply, by their position.
    pub parts: BTreeMap<u64, Map<String, Value>>,
    /// What a chat completion has beside those, by its field's name.
    pub fields: Map<String, Value>,
    bytes: usize,
}

impl TurnState {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn count(&mut self, piece: &Value) {
        self.bytes += piece.to_string().len();
    }

    /// Adds a part after the others.
    pub fn push(&mut self, part: &Value) {
        let last = self.parts.last_key_value().map(|(last, _)| *last);
        self.merge(last.map_or(0, |last| last.saturating_add(1)), part);
    }

    /// Adds a part, or more of one.
    pub fn merge(&mut self, position: u64, piece: &Value) {
        self.count(piece);
        merge_piece(self.parts.entry(position).or_default(), piece);
    }
}

/// Joins a streamed piece to its part. Texts are appended, and other fields are replaced.
pub(super) fn merge_piece(part: &mut Map<String, Value>, piece: &Value) {
    const TEXTS: [&str; 5] = ["text", "thinking", "signature", "summary", "data"];
    for (key, value) in piece.as_object().into_iter().flatten() {
        match (part.get_mut(key), value) {
            (Some(Value::String(text)), Value::String(more)) if TEXTS.contains(&&**key) => {
                text.push_str(more)
            }
            (Some(Value::Array(items)), Value::Array(more)) => items.extend_from_slice(more),
            (Some(_), Value::Null) => {}
            _ => _ = part.insert(key.clone(), value.clone()),
        }
    }
}

/// The arguments as they go back. Servers parse them again, and refuse the request if they are no JSON
/// object, so they are repaired as far as they can be.
pub(super) fn arguments_of(call: &ToolCall) -> String {
    let unquoted = serde_json::from_str::<String>(&call.arguments);
    let repaired = structout::repair(unquoted.as_ref().unwrap_or(&call.arguments));
    let json = repaired.as_ref().map_or("", |repaired| repaired.json());
    let is_object = json.starts_with('{') && serde_json::from_str::<&RawValue>(json).is_ok();
    if is_object { json } else { "{}" }.to_owned()
}

pub(super) fn raw_turn(format: &dyn ToolTurns, turn: Turn<'_>) -> Option<RawTurn> {
    let entries = format.turn(turn);
    let json = serde_json::to_string(&WithVerbatim(&entries.into())).ok()?;
    Some(RawTurn::new(format.name(), json))
}

/// Encodes a conversation. `plain` encodes a message that has nothing to do with tools, given its position.
pub(super) fn encode_messages(
    format: &dyn ToolTurns,
    messages: &[Message],
    plain: impl Fn(usize, &Message) -> Value,
) -> Vec<Value> {
    let mut entries = Vec::new();
    let mut results = Vec::new();
    for (position, message) in messages.iter().enumerate() {
        if let Some(of) = &message.tool_result {
            let text = &message.text;
            results.push(Outcome { of, text });
            let next = messages.get(position + 1).map(|next| next.role);
            if next != Some(Role::Tool) {
                entries.extend(format.results(&results, next == Some(Role::User)));
                results.clear();
            }
        } else if message.tool_calls.is_empty() {
            entries.push(plain(position, message));
        } else {
            entries.extend(as_it_came(format, message).unwrap_or_else(|| rebuilt(format, message)));
        }
    }
    entries
}

fn as_it_came(format: &dyn ToolTurns, message: &Message) -> Option<Vec<Value>> {
    let raw = message
        .raw_turn
        .as_ref()
        .filter(|raw| raw.format == format.name())?;
    let entries: Vec<&RawValue> = serde_json::from_str(&raw.content).ok()?;
    Some(entries.iter().map(|entry| verbatim(entry.get())).collect())
}

fn rebuilt(format: &dyn ToolTurns, message: &Message) -> Vec<Value> {
    format.turn(Turn {
        text: &message.text,
        reasoning: "",
        calls: &message.tool_calls,
        state: &TurnState::default(),
    })
}
