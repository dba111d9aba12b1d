//! Ollama's own chat API.

use super::api::Wire;
use super::ask::Ask;
use super::assembly::{Assembly, begin_part};
use super::body::{Body, base64, role};
use super::event::{Event, count, items, text};
use serde_json::{Value, json};
use structout::chat::{Message, Output, Stop, Usage};

pub(in crate::remote) struct Ollama;

impl Wire for Ollama {
    fn encode(&self, ask: &Ask<'_>) -> Body {
        let Ask {
            target,
            request,
            streaming,
        } = *ask;
        let system = request
            .system
            .iter()
            .map(|system| json!({"role": "system", "content": system}));
        let messages: Vec<_> = system.chain(request.messages.iter().map(message)).collect();
        // Left alone, Ollama silently drops what does not fit the context, before or during the
        // reply, and its repeat penalty alters names that the model copies.
        let json = json!({
            "model": target.model,
            "messages": messages,
            "stream": streaming,
            "truncate": false,
            "shift": false,
            "options": {"repeat_penalty": 1},
        });
        let mut body = Body::new(&["chat"], json);
        body.set("options/num_predict", request.max_tokens);
        body.set("options/temperature", request.temperature);
        match &request.output {
            Output::Text => {}
            Output::Json => body.set("format", Some("json")),
            Output::Native(schema) | Output::Tool(schema) => {
                body.set_with_schema("format", Value::Null, "/format", schema)
            }
        }
        body
    }

    fn absorb(&self, event: &Event<'_>, assembly: &mut Assembly) {
        let json = event.json;
        assembly.text.push_str(text(&json["message"]["content"]));
        for position in 0..items(&json["message"]["tool_calls"]).len() {
            begin_part(&mut assembly.arguments);
            assembly.arguments += &event.arguments(&format!(
                "/message/tool_calls/{position}/function/arguments"
            ));
        }
        if json["done"] == true {
            assembly.stop = Some(if json["done_reason"] == "length" {
                Stop::CutOff
            } else {
                Stop::Done
            });
            assembly.usage = Usage::new(
                count(&json["prompt_eval_count"]),
                count(&json["eval_count"]),
            );
            assembly.is_closed = true;
        }
    }

    fn streams_lines(&self) -> bool {
        true
    }
}

fn message(message: &Message) -> Value {
    let mut json = json!({"role": role(message, "assistant"), "content": message.text});
    if !message.attachments.is_empty() {
        json["images"] = message.attachments.iter().map(base64).collect();
    }
    json
}
