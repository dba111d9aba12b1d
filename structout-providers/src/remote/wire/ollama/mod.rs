//! The wire format of Ollama's native chat API.

mod tools;

use super::api::Wire;
use super::body::{Body, base64, role, verbatim};
use super::event::{Event, count, items, text};
use super::reply_builder::{ReplyBuilder, keep_first};
use super::request::{OutputFormat, WireRequest};
use super::turn::{ToolTurns, encode_messages};
use serde_json::{Value, json};
use structout::chat::{Effort, Message, Usage};

pub(in crate::remote) struct Ollama;

impl Wire for Ollama {
    fn encode(&self, wire_request: &WireRequest<'_>) -> Body {
        let request = wire_request.request;
        // Truncation, shifting and the repeat penalty are off. By default Ollama silently drops
        // what does not fit the context, before or during the reply, and the penalty alters names
        // that the model copies.
        let json = json!({
            "model": wire_request.target.model,
            "messages": messages(wire_request),
            "stream": wire_request.streaming,
            "truncate": false,
            "shift": false,
            "options": {"repeat_penalty": 1},
        });
        let mut body = Body::new(&["chat"], json);
        body.set_some("options/num_predict", request.max_tokens);
        body.set_some("options/temperature", wire_request.temperature());
        body.set_some("options/seed", wire_request.seed());
        body.set_some("think", request.reasoning_effort.map(think));
        body.set_some("logprobs", wire_request.wants_logprobs().then_some(true));
        match wire_request.output_format {
            OutputFormat::Text => {}
            OutputFormat::Json => body.set("format", "json"),
            OutputFormat::Native(schema) | OutputFormat::Tool(schema) => {
                body.set("format", verbatim(&schema.json));
            }
        }
        tools::offer(&mut body, wire_request);
        body
    }

    fn decode(&self, event: &Event<'_>, builder: &mut ReplyBuilder) {
        let json = event.json;
        keep_first(&mut builder.model, &json["model"]);
        builder.write(text(&json["message"]["content"]));
        builder.logprobs.take(&json["logprobs"], "logprob");
        builder.reasoning += text(&json["message"]["thinking"]);
        for (position, call) in items(&json["message"]["tool_calls"]).iter().enumerate() {
            let pointer = format!("/message/tool_calls/{position}/function/arguments");
            let name = text(&call["function"]["name"]);
            builder
                .calls
                .add(text(&call["id"]), name, &event.raw_text(&pointer));
        }
        if json["done"] == true {
            finish(json, builder);
        }
    }

    fn tool_turns(&self) -> &dyn ToolTurns {
        self
    }

    fn streams_lines(&self) -> bool {
        true
    }
}

fn think(effort: Effort) -> Value {
    match effort {
        Effort::Off => false.into(),
        Effort::Minimal => "low".into(),
        Effort::XHigh => "max".into(),
        level => json!(level),
    }
}

fn messages(wire_request: &WireRequest<'_>) -> Vec<Value> {
    let mut messages = Vec::new();
    if let Some(system) = wire_request.system() {
        messages.push(json!({"role": "system", "content": system}));
    }
    messages.extend(encode_messages(
        &Ollama,
        &wire_request.request.messages,
        |_, plain| message(plain),
    ));
    messages
}

fn message(message: &Message) -> Value {
    let mut json = json!({"role": role(message, "assistant"), "content": message.text});
    if !message.attachments.is_empty() {
        json["images"] = message.attachments.iter().map(base64).collect();
    }
    json
}

fn finish(json: &Value, builder: &mut ReplyBuilder) {
    let input = count(&json["prompt_eval_count"]);
    let output = count(&json["eval_count"]);
    builder.end(text(&json["done_reason"]));
    builder.usage = Usage::new(input, output);
    builder.is_closed = true;
}
