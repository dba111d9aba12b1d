//! Anthropic's Messages API.

use super::api::Wire;
use super::ask::Ask;
use super::assembly::{Assembly, begin_part};
use super::body::{Body, base64, role};
use super::event::{Event, count, items, text};
use serde_json::{Value, json};
use structout::chat::{Attachment, Message, Output, Stop};

/// The API demands a limit. This one leaves room for thinking, and every current model allows it.
const DEFAULT_MAX_TOKENS: u32 = 16_000;

pub(in crate::remote) struct Anthropic;

impl Wire for Anthropic {
    fn encode(&self, ask: &Ask<'_>) -> Body {
        let Ask {
            target,
            request,
            streaming,
        } = *ask;
        let messages: Vec<_> = request.messages.iter().map(message).collect();
        let max_tokens = request.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS);
        let mut body = Body::new(
            &["messages"],
            json!({"model": target.model, "max_tokens": max_tokens, "messages": messages}),
        );
        body.set("system", request.system.as_deref());
        body.set("temperature", request.temperature);
        body.set("stream", streaming.then_some(true));
        match &request.output {
            Output::Text | Output::Json => {}
            Output::Native(schema) => {
                let format = json!({"type": "json_schema", "schema": null});
                body.set_with_schema(
                    "output_config/format",
                    format,
                    "/output_config/format/schema",
                    schema,
                );
            }
            Output::Tool(schema) => {
                // Not strict, so that it also works on models that lack native output.
                body.set_with_schema(
                    "tools",
                    json!([{"name": schema.name, "input_schema": null}]),
                    "/tools/0/input_schema",
                    schema,
                );
                body.set(
                    "tool_choice",
                    Some(json!({"type": "tool", "name": schema.name})),
                );
            }
        }
        body
    }

    fn absorb(&self, event: &Event<'_>, assembly: &mut Assembly) {
        let json = event.json;
        match text(&json["type"]) {
            "message_start" => take_usage(&json["message"]["usage"], assembly),
            "content_block_start" if json["content_block"]["type"] == "tool_use" => {
                begin_part(&mut assembly.arguments)
            }
            "content_block_start" => assembly.text.push_str(text(&json["content_block"]["text"])),
            "content_block_delta" => {
                assembly.text.push_str(text(&json["delta"]["text"]));
                assembly
                    .arguments
                    .push_str(text(&json["delta"]["partial_json"]));
            }
            "message_delta" => finish(&json["delta"], &json["usage"], assembly),
            "message_stop" => assembly.is_closed = true,
            _ if json["content"].is_array() || json["type"] == "message" => {
                for (position, block) in items(&json["content"]).iter().enumerate() {
                    if block["type"] == "text" {
                        assembly.text.push_str(text(&block["text"]));
                    } else if block["type"] == "tool_use" {
                        begin_part(&mut assembly.arguments);
                        assembly.arguments +=
                            &event.arguments(&format!("/content/{position}/input"));
                    }
                }
                finish(json, &json["usage"], assembly);
                assembly.is_closed = true;
            }
            _ => {}
        }
    }
}

fn message(message: &Message) -> Value {
    let attachment = |attachment: &Attachment| {
        let source = json!({"type": "base64", "media_type": attachment.media_type, "data": base64(attachment)});
        json!({"type": if attachment.is_pdf() { "document" } else { "image" }, "source": source})
    };
    // An empty text block is an error.
    let words =
        (!message.text.trim().is_empty()).then(|| json!({"type": "text", "text": message.text}));
    let content = match &message.attachments[..] {
        [] => json!(message.text),
        all => all.iter().map(attachment).chain(words).collect(),
    };
    json!({"role": role(message, "assistant"), "content": content})
}

fn finish(outcome: &Value, usage: &Value, assembly: &mut Assembly) {
    assembly.stop = Some(match text(&outcome["stop_reason"]) {
        "max_tokens" | "model_context_window_exceeded" | "pause_turn" => Stop::CutOff,
        "refusal" => Stop::Refused,
        "schema_enforcement_failed" => Stop::Malformed,
        _ => Stop::Done,
    });
    // In a stream, a call with no arguments has no text at all.
    if outcome["stop_reason"] == "tool_use" && assembly.arguments.is_empty() {
        assembly.arguments.push_str("{}");
    }
    if assembly.stop == Some(Stop::Refused) {
        assembly
            .refusal
            .push_str(text(&outcome["stop_details"]["explanation"]));
    }
    take_usage(usage, assembly);
}

/// Counts are running totals, and a later event may leave some out.
fn take_usage(usage: &Value, assembly: &mut Assembly) {
    let cached = count(&usage["cache_read_input_tokens"]);
    let input = count(&usage["input_tokens"])
        .saturating_add(count(&usage["cache_creation_input_tokens"]))
        .saturating_add(cached);
    let all = &mut assembly.usage;
    all.input_tokens = all.input_tokens.max(input);
    all.cached_tokens = all.cached_tokens.max(cached);
    all.output_tokens = all.output_tokens.max(count(&usage["output_tokens"]));
    all.reasoning_tokens = all
        .reasoning_tokens
        .max(count(&usage["output_tokens_details"]["thinking_tokens"]));
}
