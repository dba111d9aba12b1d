//! The user's tools in the Gemini API.

use super::Gemini;
use crate::remote::wire::body::{Body, verbatim};
use crate::remote::wire::reply_builder::ReplyBuilder;
use crate::remote::wire::request::WireRequest;
use crate::remote::wire::turn::{Outcome, ToolTurns, Turn, arguments_of};
use serde_json::{Map, Value, json};
use structout::chat::{ToolCall, ToolDefinition};

const CALL: &str = "functionCall";

pub(super) fn offer(body: &mut Body, wire_request: &WireRequest<'_>) {
    let tools = wire_request.user_tools();
    if tools.is_empty() {
        return;
    }
    let function = |tool: &ToolDefinition| {
        // A function must have a description.
        let description = if tool.description.is_empty() {
            &tool.name
        } else {
            &tool.description
        };
        json!({"name": tool.name, "description": description, "parametersJsonSchema": verbatim(&tool.parameters)})
    };
    let functions = Value::from_iter(tools.iter().map(function));
    body.set("tools", json!([{"functionDeclarations": functions}]));
    let mode = wire_request.request.forbids_tool_calls.then_some("NONE");
    body.set_some("toolConfig/functionCallingConfig/mode", mode);
}

/// Keeps a part with its signature. A stream ends in an empty part, which the API would refuse.
pub(super) fn take_part(part: &Value, builder: &mut ReplyBuilder) {
    if let Some(turn) = builder.turn().filter(|_| *part != json!({"text": ""})) {
        turn.push(part);
    }
}

/// Gemini 2.5 gives no ids, and gets none back.
fn with_id(mut json: Value, id: &str) -> Value {
    if !id.is_empty() {
        json["id"] = id.into();
    }
    json
}

fn call_part(mut part: Map<String, Value>, call: &ToolCall) -> Value {
    let function = json!({"name": call.name, "args": verbatim(&arguments_of(call))});
    part.insert(CALL.to_owned(), with_id(function, &call.id));
    part.into()
}

impl ToolTurns for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn needs_ids(&self) -> bool {
        false
    }

    fn turn(&self, turn: Turn<'_>) -> Vec<Value> {
        let mut calls = turn.calls.iter().peekable();
        let mut parts = Vec::new();
        if turn.state.parts.is_empty() && !turn.text.is_empty() {
            parts.push(json!({"text": turn.text}));
        }
        for part in turn.state.parts.values() {
            let Some(function) = part.get(CALL) else {
                parts.push(part.clone().into());
                continue;
            };
            let call = calls.next_if(|call| function["name"] == call.name);
            parts.extend(call.map(|call| call_part(part.clone(), call)));
        }
        parts.extend(calls.map(|call| call_part(Map::new(), call)));
        vec![json!({"role": "model", "parts": parts})]
    }

    fn results(&self, results: &[Outcome<'_>], _: bool) -> Vec<Value> {
        let part = |result: &Outcome<'_>| {
            let key = if result.of.is_error {
                "error"
            } else {
                "output"
            };
            let response = json!({"name": result.of.name, "response": {key: result.text}});
            json!({"functionResponse": with_id(response, &result.of.call_id)})
        };
        let parts = Value::from_iter(results.iter().map(part));
        vec![json!({"role": "user", "parts": parts})]
    }
}
