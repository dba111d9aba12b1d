//! Ollama's own chat API.

use super::api::Wire;
use super::ask::{Ask, Form};
use super::assembly::{Assembly, note};
use super::body::{Body, base64, role};
use super::event::{Event, count, items, text};
use serde_json::{Value, json};
use structout::chat::{Effort, Message, Usage};

pub(in crate::remote) struct Ollama;

impl Wire for Ollama {
    fn encode(&self, ask: &Ask<'_>) -> Body {
        let request = ask.request;
        // Left alone, Ollama silently drops what does not fit the context, before or during the
        // reply, and its repeat penalty alters names that the model copies.
        let json = json!({
            "model": ask.target.model,
            "messages": messages(ask),
            "stream": ask.streaming,
            "truncate": false,
            "shift": false,
            "options": {"repeat_penalty": 1},
        });
        let mut body = Body::new(&["chat"], json);
        body.set_some("options/num_predict", request.max_tokens);
        body.set_some("options/temperature", ask.temperature());
        body.set_some("options/seed", ask.seed());
        body.set_some("think", request.reasoning_effort.map(think));
        body.set_some("logprobs", ask.wants_logprobs().then_some(true));
        match ask.form {
            Form::Text => {}
            Form::Json => body.set("format", "json"),
            Form::Native(schema) | Form::Tool(schema) => {
                body.set("format", Value::Null);
                body.put_schema("/format", schema);
            }
        }
        body
    }

    fn absorb(&self, event: &Event<'_>, assembly: &mut Assembly) {
        let json = event.json;
        note(&mut assembly.model, &json["model"]);
        assembly.write(text(&json["message"]["content"]));
        assembly.logprobs.take(&json["logprobs"], "logprob");
        assembly.reasoning += text(&json["message"]["thinking"]);
        for (position, call) in items(&json["message"]["tool_calls"]).iter().enumerate() {
            let pointer = format!("/message/tool_calls/{position}/function/arguments");
            let name = text(&call["function"]["name"]);
            assembly.calls.add(name, &event.written(&pointer));
        }
        if json["done"] == true {
            finish(json, assembly);
        }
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

fn messages(ask: &Ask<'_>) -> Vec<Value> {
    let mut messages = Vec::new();
    if let Some(system) = ask.system() {
        messages.push(json!({"role": "system", "content": system}));
    }
    messages.extend(ask.request.messages.iter().map(message));
    messages
}

fn message(message: &Message) -> Value {
    let mut json = json!({"role": role(message, "assistant"), "content": message.text});
    if !message.attachments.is_empty() {
        json["images"] = message.attachments.iter().map(base64).collect();
    }
    json
}

fn finish(json: &Value, assembly: &mut Assembly) {
    let input = count(&json["prompt_eval_count"]);
    let output = count(&json["eval_count"]);
    assembly.end(text(&json["done_reason"]));
    assembly.usage = Usage::new(input, output);
    assembly.is_closed = true;
}
