//! The user's tools in chat completions.

use super::Chat;
use crate::remote::wire::body::{Body, verbatim};
use crate::remote::wire::event::{given_count, items, text};
use crate::remote::wire::reply_builder::ReplyBuilder;
use crate::remote::wire::request::WireRequest;
use crate::remote::wire::turn::{Outcome, ToolTurns, Turn, arguments_of, merge_piece};
use serde_json::{Value, json};
use structout::chat::{ToolCall, ToolDefinition};

/// The fields in which servers give reasoning as text. Each wants it back under its own name.
const REASONING: [&str; 2] = ["reasoning_content", "reasoning"];
/// OpenRouter's reasoning, with the upstream's signatures.
const DETAILS: &str = "reasoning_details";
/// Mistral's content, where it is a list with reasoning in it.
const CONTENT: &str = "content";
/// The field of a call in which Gemini gives its signature.
const EXTRA: &str = "extra_content";

pub(super) fn offer(body: &mut Body, wire_request: &WireRequest<'_>) {
    let tools = wire_request.user_tools();
    if tools.is_empty() {
        return;
    }
    let tool = |tool: &ToolDefinition| {
        let function = json!({
            "name": tool.name,
            "description": tool.description,
            "strict": tool.is_strict,
            "parameters": verbatim(&tool.parameters),
        });
        json!({"type": "function", "function": function})
    };
    body.set("tools", Value::from_iter(tools.iter().map(tool)));
    body.set_some(
        "tool_choice",
        wire_request.request.forbids_tool_calls.then_some("none"),
    );
}

/// Keeps the state of the call that has just been taken.
pub(super) fn take_call_state(call: &Value, builder: &mut ReplyBuilder) {
    let position = builder.calls.user_calls().len().checked_sub(1);
    if let Some((turn, position)) = builder.turn().zip(position)
        && !call[EXTRA].is_null()
    {
        turn.merge(position as u64, &json!({EXTRA: call[EXTRA]}));
    }
}

/// Keeps the state of a message or of a delta.
pub(super) fn take_state(message: &Value, builder: &mut ReplyBuilder) {
    let Some(turn) = builder.turn() else {
        return;
    };
    for name in REASONING
        .into_iter()
        .filter(|name| message[name].is_string())
    {
        turn.fields.insert(name.to_owned(), true.into());
    }
    // Once the content has been a list, text that follows as a string belongs to that list.
    let content = &message[CONTENT];
    let is_listed = turn.fields.contains_key(CONTENT) && !text(content).is_empty();
    let as_part = is_listed.then(|| json!({"type": "text", "text": content}));
    let parts = items(content)
        .iter()
        .chain(&as_part)
        .map(|part| (CONTENT, part));
    let details = items(&message[DETAILS])
        .iter()
        .map(|detail| (DETAILS, detail));
    for (name, piece) in parts.chain(details) {
        turn.count(piece);
        if let Value::Array(list) = turn.fields.entry(name).or_insert_with(|| json!([])) {
            join(list, piece, name == CONTENT);
        }
    }
}

/// Adds a piece to the last entry if it goes on from that, and else as an entry of its own.
fn join(list: &mut Vec<Value>, piece: &Value, is_content: bool) {
    let goes_on = |last: &&mut Value| {
        let index = given_count(&piece["index"]);
        let has_same_index = index.is_some() && index == given_count(&last["index"]);
        // An encrypted entry comes whole.
        let is_whole = piece["data"].is_string() || !text(&last["signature"]).is_empty();
        last["type"] == piece["type"] && (is_content || has_same_index) && !is_whole
    };
    match list
        .last_mut()
        .filter(goes_on)
        .and_then(Value::as_object_mut)
    {
        Some(last) => merge_piece(last, piece),
        None => list.push(piece.clone()),
    }
}

impl ToolTurns for Chat {
    fn name(&self) -> &'static str {
        "chat"
    }

    fn turn(&self, turn: Turn<'_>) -> Vec<Value> {
        let call = |(position, call): (usize, &ToolCall)| {
            let function = json!({"name": call.name, "arguments": arguments_of(call)});
            let mut call = json!({"id": call.id, "type": "function", "function": function});
            if let Some(state) = turn.state.parts.get(&(position as u64)) {
                call[EXTRA] = state.get(EXTRA).cloned().into();
            }
            call
        };
        let calls = Value::from_iter(turn.calls.iter().enumerate().map(call));
        let mut message = json!({"role": "assistant", "content": turn.text, "tool_calls": calls});
        for (name, value) in &turn.state.fields {
            message[name] = match REASONING.contains(&name.as_str()) {
                true => turn.reasoning.into(),
                false => value.clone(),
            };
        }
        vec![message]
    }

    fn results(&self, results: &[Outcome<'_>], is_user_next: bool) -> Vec<Value> {
        let message = |result: &Outcome<'_>| json!({"role": "tool", "tool_call_id": result.of.call_id, "content": result.marked_text()});
        let mut messages = Vec::from_iter(results.iter().map(message));
        // Mistral refuses a user's turn straight after a tool's.
        if is_user_next && *self == Self::Mistral {
            messages.push(json!({"role": "assistant", "content": "OK"}));
        }
        messages
    }
}
