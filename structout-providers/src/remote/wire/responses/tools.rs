//! The user's tools in the Responses API.

use super::Responses;
use crate::remote::wire::body::{Body, verbatim};
use crate::remote::wire::event::text;
use crate::remote::wire::reply_builder::ReplyBuilder;
use crate::remote::wire::request::WireRequest;
use crate::remote::wire::turn::{Outcome, ToolTurns, Turn, arguments_of};
use serde_json::{Map, Value, json};
use structout::chat::{ToolCall, ToolDefinition};

pub(super) fn offer(body: &mut Body, wire_request: &WireRequest<'_>) {
    let tools = wire_request.user_tools();
    if tools.is_empty() {
        return;
    }
    let tool = |tool: &ToolDefinition| {
        json!({
            "type": "function",
            "name": tool.name,
            "description": tool.description,
            "strict": tool.is_strict,
            "parameters": verbatim(&tool.parameters),
        })
    };
    body.set("tools", Value::from_iter(tools.iter().map(tool)));
    body.set_some(
        "tool_choice",
        wire_request.request.forbids_tool_calls.then_some("none"),
    );
}

/// Keeps a streamed item once it is whole. Its first copy may lack the encrypted reasoning.
pub(super) fn take_done_item(index: u64, item: &Value, builder: &mut ReplyBuilder) {
    let Some(turn) = builder.turn() else {
        return;
    };
    turn.parts.remove(&index);
    turn.merge(index, item);
    if item["type"] == "function_call" {
        builder.calls.complete(index, text(&item["arguments"]));
    }
}

/// Keeps the items of a whole response, unless they have been streamed.
pub(super) fn take_output(output: &[Value], builder: &mut ReplyBuilder) {
    if let Some(turn) = builder.turn().filter(|turn| turn.parts.is_empty()) {
        output.iter().for_each(|item| turn.push(item));
    }
}

fn call_item(mut item: Map<String, Value>, call: &ToolCall) -> Value {
    item.insert("type".to_owned(), "function_call".into());
    item.insert("call_id".to_owned(), call.id.clone().into());
    item.insert("name".to_owned(), call.name.clone().into());
    item.insert("arguments".to_owned(), arguments_of(call).into());
    item.into()
}

impl ToolTurns for Responses {
    fn name(&self) -> &'static str {
        "responses"
    }

    fn turn(&self, turn: Turn<'_>) -> Vec<Value> {
        let mut calls = turn.calls.iter().peekable();
        let mut items = Vec::new();
        if turn.state.parts.is_empty() && !turn.text.is_empty() {
            items.push(json!({"role": "assistant", "content": turn.text}));
        }
        for item in turn.state.parts.values() {
            if item.get("type").is_none_or(|kind| kind != "function_call") {
                items.push(item.clone().into());
            } else if let Some(call) =
                calls.next_if(|call| item.get("name").is_some_and(|name| *name == call.name))
            {
                items.push(call_item(item.clone(), call));
            }
        }
        items.extend(calls.map(|call| call_item(Map::new(), call)));
        items
    }

    fn results(&self, results: &[Outcome<'_>], _: bool) -> Vec<Value> {
        let item = |result: &Outcome<'_>| json!({"type": "function_call_output", "call_id": result.of.call_id, "output": result.marked_text()});
        results.iter().map(item).collect()
    }
}
