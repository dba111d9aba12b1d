//! The user's tools in the Messages API.

use super::Anthropic;
use crate::remote::wire::body::{Body, verbatim};
use crate::remote::wire::event::{count, text};
use crate::remote::wire::reply_builder::ReplyBuilder;
use crate::remote::wire::request::WireRequest;
use crate::remote::wire::turn::{Outcome, ToolTurns, Turn, arguments_of};
use serde_json::{Map, Value, json};
use structout::chat::{ToolCall, ToolDefinition};

/// The tools stay once they may not be called, since Claude's thinking is bound to them. None is strict,
/// since the limits on strict schemas count the answer's too.
pub(super) fn offer(body: &mut Body, wire_request: &WireRequest<'_>) {
    let request = wire_request.request;
    let tool = |tool: &ToolDefinition| json!({"name": tool.name, "description": tool.description, "input_schema": verbatim(&tool.parameters)});
    let mut tools = Vec::from_iter(request.tools.iter().map(tool));
    let Some(last) = tools.last_mut() else {
        return;
    };
    if wire_request.marks.after_schema {
        *last = wire_request.marks.mark(last.take());
    }
    body.set("tools", tools);
    body.set_some(
        "tool_choice/type",
        request.forbids_tool_calls.then_some("none"),
    );
}

/// Joins a stream's blocks from their events.
pub(super) fn take_stream_state(event: &Value, builder: &mut ReplyBuilder) {
    let Some(turn) = builder.turn() else {
        return;
    };
    let index = count(&event["index"]);
    match text(&event["type"]) {
        "content_block_start" => turn.merge(index, &event["content_block"]),
        "content_block_delta" => {
            for key in ["text", "thinking", "signature"] {
                if let Some(piece) = event["delta"].get(key) {
                    turn.merge(index, &json!({key: piece}));
                }
            }
        }
        // A gateway may put the whole input into the block's start.
        "content_block_stop" => {
            let input = turn.parts.get(&index).and_then(|block| block.get("input"));
            if let Some(input) = input.map(Value::to_string) {
                builder.calls.complete(index, &input);
            }
        }
        _ => {}
    }
}

fn call_block(mut block: Map<String, Value>, call: &ToolCall) -> Value {
    block.insert("type".to_owned(), "tool_use".into());
    block.insert("id".to_owned(), call.id.clone().into());
    block.insert("name".to_owned(), call.name.clone().into());
    block.insert("input".to_owned(), verbatim(&arguments_of(call)));
    block.into()
}

impl ToolTurns for Anthropic {
    fn name(&self) -> &'static str {
        "messages"
    }

    fn turn(&self, turn: Turn<'_>) -> Vec<Value> {
        let mut calls = turn.calls.iter().peekable();
        let mut blocks = Vec::new();
        if turn.state.parts.is_empty() {
            blocks.push(json!({"type": "text", "text": turn.text}));
        }
        for block in turn.state.parts.values() {
            if block.get("type").is_none_or(|kind| kind != "tool_use") {
                blocks.push(block.clone().into());
            } else if let Some(call) =
                calls.next_if(|call| block.get("name").is_some_and(|name| *name == call.name))
            {
                blocks.push(call_block(block.clone(), call));
            }
        }
        blocks.extend(calls.map(|call| call_block(Map::new(), call)));
        // The API rejects a blank text block, also one that it has sent.
        blocks.retain(|block| block["type"] != "text" || !text(&block["text"]).trim().is_empty());
        vec![json!({"role": "assistant", "content": blocks})]
    }

    fn results(&self, results: &[Outcome<'_>], _: bool) -> Vec<Value> {
        let block = |result: &Outcome<'_>| {
            // The API rejects an error that has no text.
            let is_blank_error = result.of.is_error && result.text.trim().is_empty();
            json!({
                "type": "tool_result",
                "tool_use_id": result.of.call_id,
                "content": if is_blank_error { "Error" } else { result.text },
                "is_error": result.of.is_error,
            })
        };
        let blocks = Value::from_iter(results.iter().map(block));
        vec![json!({"role": "user", "content": blocks})]
    }
}
