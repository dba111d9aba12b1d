//! The wire format of Anthropic's Messages API.

mod tools;

use super::api::Wire;
use super::body::{Body, base64, verbatim};
use super::event::{Event, count, items, text};
use super::reply_builder::{ReplyBuilder, keep_first};
use super::request::{OutputFormat, ToolChoice, WireRequest};
use super::turn::{ToolTurns, encode_messages};
use crate::remote::model;
use serde_json::{Value, json};
use structout::chat::{Attachment, Effort, Message, OutputSchema, Stop, Usage};

/// The default output limit, since the API requires a limit. It leaves room for thinking, and every
/// current model allows it.
const DEFAULT_MAX_TOKENS: u32 = 16_000;

const LEAST_THINKING_TOKENS: u32 = 1024;

pub(in crate::remote) struct Anthropic;

impl Wire for Anthropic {
    fn encode(&self, wire_request: &WireRequest<'_>) -> Body {
        let request = wire_request.request;
        let max_tokens = request.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS);
        let plain = |position, message: &Message| {
            wire_request.marks.turn(position, message, "text", content)
        };
        let json = json!({
            "model": wire_request.target.model,
            "max_tokens": max_tokens,
            "messages": encode_messages(self, &request.messages, plain),
        });
        let mut body = Body::new(&["messages"], json);
        if let Some(system) = wire_request.system() {
            let marked = wire_request.marks.system(&system, "text");
            body.set("system", marked.unwrap_or(system.into()));
        }
        if let Some(effort) = request.reasoning_effort {
            set_effort(&mut body, effort, wire_request.target.model, max_tokens);
        }
        body.set_some("temperature", wire_request.temperature());
        if wire_request.streaming {
            body.set("stream", true);
        }
        match wire_request.output_format {
            OutputFormat::Text | OutputFormat::Json => {}
            OutputFormat::Native(schema) => set_format(&mut body, schema),
            OutputFormat::Tool(schema) => offer_tool(&mut body, schema, wire_request),
        }
        tools::offer(&mut body, wire_request);
        body
    }

    fn decode(&self, event: &Event<'_>, builder: &mut ReplyBuilder) {
        let json = event.json;
        let block = &json["content_block"];
        let delta = &json["delta"];
        let index = count(&json["index"]);
        let is_whole = json["content"].is_array() || json["type"] == "message";
        tools::take_stream_state(json, builder);
        match text(&json["type"]) {
            "message_start" => begin(&json["message"], builder),
            "content_block_start" if block["type"] == "tool_use" => {
                builder
                    .calls
                    .begin(index, text(&block["id"]), text(&block["name"]));
            }
            "content_block_start" => builder.text.push_str(text(&block["text"])),
            "content_block_delta" => {
                builder.write(text(&delta["text"]));
                builder.calls.push(index, text(&delta["partial_json"]));
            }
            "message_delta" => finish(delta, &json["usage"], builder),
            "message_stop" => builder.is_closed = true,
            _ if is_whole => take_whole(event, builder),
            _ => {}
        }
    }

    fn tool_turns(&self) -> &dyn ToolTurns {
        self
    }
}

/// The Messages API on Vertex AI, which has the model in the path and the version in the body.
#[cfg(feature = "vertex")]
pub(in crate::remote) struct ClaudeOnVertex;

#[cfg(feature = "vertex")]
impl Wire for ClaudeOnVertex {
    fn encode(&self, wire_request: &WireRequest<'_>) -> Body {
        let method = if wire_request.streaming {
            "streamRawPredict"
        } else {
            "rawPredict"
        };
        let mut body = Anthropic.encode(wire_request);
        body.path = vec![
            "models".to_owned(),
            format!("{}:{method}", wire_request.target.model),
        ];
        body.set("anthropic_version", "vertex-2023-10-16");
        if let Some(fields) = body.json.as_object_mut() {
            fields.remove("model");
        }
        body
    }

    fn decode(&self, event: &Event<'_>, builder: &mut ReplyBuilder) {
        Anthropic.decode(event, builder);
    }

    fn tool_turns(&self) -> &dyn ToolTurns {
        &Anthropic
    }
}

/// Sets the thinking and effort fields for the model's version. A name with no version counts as a
/// current model.
fn set_effort(body: &mut Body, effort: Effort, name: &str, max_tokens: u32) {
    let version = model::claude(name).unwrap_or((5, 0));
    if effort == Effort::Off {
        let is_sonnet_5_5 = name.contains("sonnet") && version == (5, 5);
        let kind = if is_sonnet_5_5 {
            "between_tools"
        } else {
            "disabled"
        };
        return body.set("thinking/type", kind);
    }
    if version >= (4, 6) || (name.contains("opus") && version == (4, 5)) {
        body.set("output_config/effort", json!(effort.max(Effort::Low)));
    }
    if version < (4, 6) {
        // The API refuses a budget that is not below the output limit, so a short reply has no thinking.
        let budget =
            Some(thinking_budget(effort, max_tokens)).filter(|budget| *budget < max_tokens);
        let thinking = budget.map(|budget| json!({"type": "enabled", "budget_tokens": budget}));
        body.set_some("thinking", thinking);
    } else if version < (5, 0) {
        body.set("thinking/type", "adaptive");
    }
}

/// The thinking budget, which leaves a quarter of `max_tokens` for the answer where possible.
fn thinking_budget(effort: Effort, max_tokens: u32) -> u32 {
    let wanted = match effort {
        Effort::Off | Effort::Minimal => LEAST_THINKING_TOKENS,
        Effort::Low => 2048,
        Effort::Medium => 4096,
        Effort::High => 8192,
        _ => 32_768,
    };
    wanted.min(max_tokens / 4 * 3).max(LEAST_THINKING_TOKENS)
}

fn set_format(body: &mut Body, schema: &OutputSchema) {
    let format = json!({"type": "json_schema", "schema": verbatim(&schema.json)});
    body.set("output_config/format", format);
}

fn offer_tool(body: &mut Body, schema: &OutputSchema, wire_request: &WireRequest<'_>) {
    // The tool is not strict, so that it also works on models that lack native output.
    let mut tool = json!({"name": schema.name, "input_schema": verbatim(&schema.json)});
    if wire_request.marks.after_schema {
        tool = wire_request.marks.mark(tool);
    }
    body.set("tools", json!([tool]));
    if wire_request.target.tool_choice != ToolChoice::Unforced {
        body.set("tool_choice", json!({"type": "tool", "name": schema.name}));
    }
}

fn content(message: &Message) -> Value {
    if message.attachments.is_empty() {
        return json!(message.text);
    }
    let mut blocks: Vec<_> = message.attachments.iter().map(attachment).collect();
    // The API rejects an empty text block.
    if !message.text.trim().is_empty() {
        blocks.push(json!({"type": "text", "text": message.text}));
    }
    Value::Array(blocks)
}

fn attachment(attachment: &Attachment) -> Value {
    let kind = if attachment.is_pdf() {
        "document"
    } else {
        "image"
    };
    json!({
        "type": kind,
        "source": {
            "type": "base64",
            "media_type": attachment.media_type,
            "data": base64(attachment),
        },
    })
}

fn begin(message: &Value, builder: &mut ReplyBuilder) {
    keep_first(&mut builder.model, &message["model"]);
    take_usage(&message["usage"], &mut builder.usage);
}

fn take_whole(event: &Event<'_>, builder: &mut ReplyBuilder) {
    let json = event.json;
    keep_first(&mut builder.model, &json["model"]);
    for (position, block) in items(&json["content"]).iter().enumerate() {
        if let Some(turn) = builder.turn() {
            turn.merge(position as u64, block);
        }
        if block["type"] == "text" {
            builder.text.push_str(text(&block["text"]));
        } else if block["type"] == "tool_use" {
            let arguments = event.raw_text(&format!("/content/{position}/input"));
            builder
                .calls
                .add(text(&block["id"]), text(&block["name"]), &arguments);
        }
    }
    finish(json, &json["usage"], builder);
    builder.is_closed = true;
}

fn finish(outcome: &Value, usage: &Value, builder: &mut ReplyBuilder) {
    builder.end(text(&outcome["stop_reason"]));
    if builder.stop == Some(Stop::Refused) {
        let explanation = text(&outcome["stop_details"]["explanation"]);
        builder.refusal.push_str(explanation);
    }
    take_usage(usage, &mut builder.usage);
}

/// Merges an event's usage into `all`. Counts are running totals, and a later event may omit some.
fn take_usage(usage: &Value, all: &mut Usage) {
    let cached = count(&usage["cache_read_input_tokens"]);
    let written = count(&usage["cache_creation_input_tokens"]);
    let input = count(&usage["input_tokens"])
        .saturating_add(written)
        .saturating_add(cached);
    let output = count(&usage["output_tokens"]);
    let reasoning = count(&usage["output_tokens_details"]["thinking_tokens"]);
    all.input_tokens = all.input_tokens.max(input);
    all.cached_tokens = all.cached_tokens.max(cached);
    all.cache_write_tokens = all.cache_write_tokens.max(written);
    all.output_tokens = all.output_tokens.max(output);
    all.reasoning_tokens = all.reasoning_tokens.max(reasoning);
}
