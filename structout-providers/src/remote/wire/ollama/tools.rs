//! The user's tools in Ollama's native API.

use super::Ollama;
use crate::remote::wire::body::{Body, verbatim};
use crate::remote::wire::request::WireRequest;
use crate::remote::wire::turn::{Outcome, ToolTurns, Turn, arguments_of};
use serde_json::{Value, json};
use structout::chat::{ToolCall, ToolDefinition};

pub(super) fn offer(body: &mut Body, wire_request: &WireRequest<'_>) {
    let tool = |tool: &ToolDefinition| {
        let function = json!({"name": tool.name, "description": tool.description, "parameters": verbatim(&tool.parameters)});
        json!({"type": "function", "function": function})
    };
    let tools = Vec::from_iter(wire_request.user_tools().iter().map(tool));
    body.set_some("tools", Some(tools).filter(|all| !all.is_empty()));
}

impl ToolTurns for Ollama {
    fn name(&self) -> &'static str {
        "ollama"
    }

    fn turn(&self, turn: Turn<'_>) -> Vec<Value> {
        let call = |(index, call): (usize, &ToolCall)| {
            let function = json!({"index": index, "name": call.name, "arguments": verbatim(&arguments_of(call))});
            json!({"id": call.id, "function": function})
        };
        let calls = Value::from_iter(turn.calls.iter().enumerate().map(call));
        let mut message = json!({"role": "assistant", "content": turn.text, "tool_calls": calls});
        if !turn.reasoning.is_empty() {
            message["thinking"] = turn.reasoning.into();
        }
        vec![message]
    }

    fn results(&self, results: &[Outcome<'_>], _: bool) -> Vec<Value> {
        let message = |result: &Outcome<'_>| {
            json!({
                "role": "tool",
                "tool_name": result.of.name,
                "tool_call_id": result.of.call_id,
                "content": result.marked_text(),
            })
        };
        results.iter().map(message).collect()
    }
}
