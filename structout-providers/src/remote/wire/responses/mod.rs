//! The wire format of OpenAI's Responses API.

mod tools;

use super::api::Wire;
use super::body::{Body, verbatim};
use super::chat::{data_url, effort_name, openai_usage, set_tool_choice};
use super::event::{Event, begin_part, count, items, text};
use super::prompt_cache::CacheMarks;
use super::reply_builder::{ReplyBuilder, keep_first};
use super::request::{OutputFormat, ToolChoice, WireRequest};
use super::turn::{ToolTurns, encode_messages};
use serde_json::{Value, json};
use structout::chat::{Attachment, Message, OutputSchema, Request, Role, Stop};

const MIN_OUTPUT_TOKENS: u32 = 16;
const TEXT: &str = "input_text";

pub(in crate::remote) struct Responses;

impl Wire for Responses {
    fn encode(&self, wire_request: &WireRequest<'_>) -> Body {
        let request = wire_request.request;
        let mut input = turns(wire_request);
        let mut instructions = wire_request.system();
        // `instructions` cannot carry a cache mark, so a marked system prompt becomes a developer
        // message.
        if let Some(content) = instructions
            .as_ref()
            .and_then(|text| wire_request.marks.system(text, TEXT))
        {
            input.insert(0, json!({"role": "developer", "content": content}));
            instructions = None;
        }
        // `store` is off, since by default the vendor keeps the exchange for a month.
        let json = json!({"model": wire_request.target.model, "input": input, "store": false});
        let mut body = Body::new(&["responses"], json);
        body.set_some("instructions", instructions);
        body.set_some("max_output_tokens", output_limit(request));
        body.set_some("temperature", wire_request.temperature());
        body.set_some(
            "reasoning/effort",
            request.reasoning_effort.map(effort_name),
        );
        wire_request.marks.set_options(&mut body);
        let included = [
            wire_request
                .wants_logprobs()
                .then_some("message.output_text.logprobs"),
            request
                .may_call_tools()
                .then_some("reasoning.encrypted_content"),
        ];
        let included = Vec::from_iter(included.into_iter().flatten());
        body.set_some("include", Some(included).filter(|all| !all.is_empty()));
        if wire_request.streaming {
            body.set("stream", true);
        }
        match wire_request.output_format {
            OutputFormat::Text => {}
            OutputFormat::Json => body.set("text/format/type", "json_object"),
            OutputFormat::Native(schema) => set_format(&mut body, schema),
            OutputFormat::Tool(schema) => {
                offer_tool(&mut body, schema, wire_request.target.tool_choice)
            }
        }
        tools::offer(&mut body, wire_request);
        body
    }

    fn decode(&self, event: &Event<'_>, builder: &mut ReplyBuilder) {
        let json = event.json;
        let delta = text(&json["delta"]);
        let is_whole = json["output"].is_array() || json["object"] == "response";
        let index = count(&json["output_index"]);
        builder.is_from_ollama |= is_ollamas(json) || is_ollamas(&json["response"]);
        match text(&json["type"]) {
            "response.output_item.added" => begin_item(index, &json["item"], builder),
            "response.output_item.done" => tools::take_done_item(index, &json["item"], builder),
            "response.output_text.delta" if !builder.in_commentary => {
                builder.write(delta);
                builder.logprobs.take(&json["logprobs"], "logprob");
            }
            "response.refusal.delta" => builder.refusal.push_str(delta),
            "response.function_call_arguments.delta" => builder.calls.push(index, delta),
            kind @ ("response.completed" | "response.incomplete" | "response.failed") => {
                finish(&json["response"], builder);
                builder.end(kind.trim_start_matches("response."));
            }
            _ if is_whole => finish(json, builder),
            _ => {}
        }
    }

    fn tool_turns(&self) -> &dyn ToolTurns {
        self
    }

    /// Infers a cut-off or a failure from the usage: Ollama and llama-server report `completed`
    /// however a reply ended.
    fn post_process(&self, wire_request: &WireRequest<'_>, builder: &mut ReplyBuilder) {
        let limit = output_limit(wire_request.request).map(u64::from);
        if !wire_request.target.is_vendors_model && limit == Some(builder.usage.output_tokens) {
            builder.end_as(Stop::CutOff, "");
        }
        if wire_request.target.may_omit_reason && builder.has_zero_usage && builder.bytes() > 0 {
            builder.end_as(Stop::Malformed, "a usage of zero");
        }
    }
}

/// Whether a response is from Ollama, which uses a small number as the id and echoes the request's
/// settings.
fn is_ollamas(response: &Value) -> bool {
    let number = text(&response["id"]).strip_prefix("resp_");
    let is_numbered =
        number.is_some_and(|digits| digits.len() <= 6 && digits.parse::<u32>().is_ok());
    is_numbered && response["truncation"].is_string()
}

fn output_limit(request: &Request) -> Option<u32> {
    request.max_tokens.map(|limit| limit.max(MIN_OUTPUT_TOKENS))
}

fn set_format(body: &mut Body, schema: &OutputSchema) {
    let format = json!({
        "type": "json_schema",
        "name": schema.name,
        "strict": true,
        "schema": verbatim(&schema.json),
    });
    body.set("text/format", format);
}

fn offer_tool(body: &mut Body, schema: &OutputSchema, choice: ToolChoice) {
    let tool = json!({
        "type": "function",
        "name": schema.name,
        "strict": true,
        "parameters": verbatim(&schema.json),
    });
    body.set("tools", json!([tool]));
    let named = json!({"type": "function", "name": schema.name});
    set_tool_choice(body, choice, named);
}

fn turns(wire_request: &WireRequest<'_>) -> Vec<Value> {
    let messages = &wire_request.request.messages;
    // An assistant turn cannot carry a cache mark, so the mark moves to the user turn before it.
    let on_users_turn = |(position, bytes): (usize, usize)| {
        if messages[position].role == Role::User {
            return Some((position, bytes));
        }
        let before = position.checked_sub(1)?;
        let turn = &messages[before];
        let can_have_mark = turn.role == Role::User && turn.attachments.is_empty();
        can_have_mark.then_some((before, turn.text.len()))
    };
    let marks = CacheMarks {
        in_message: wire_request.marks.in_message.and_then(on_users_turn),
        ..wire_request.marks
    };
    let plain = |position, message: &Message| marks.turn(position, message, TEXT, content);
    encode_messages(&Responses, messages, plain)
}

fn content(message: &Message) -> Value {
    if message.attachments.is_empty() {
        return json!(message.text);
    }
    let mut parts: Vec<_> = message.attachments.iter().map(attachment).collect();
    parts.push(json!({"type": TEXT, "text": message.text}));
    Value::Array(parts)
}

fn attachment(attachment: &Attachment) -> Value {
    let url = data_url(attachment);
    if attachment.is_pdf() {
        json!({"type": "input_file", "filename": "document.pdf", "file_data": url})
    } else {
        json!({"type": "input_image", "image_url": url, "detail": "auto"})
    }
}

fn begin_item(index: u64, item: &Value, builder: &mut ReplyBuilder) {
    builder.has_reasoning_item |= item["type"] == "reasoning";
    if item["type"] == "function_call" {
        builder
            .calls
            .begin(index, text(&item["call_id"]), text(&item["name"]));
    } else if item["type"] == "message" {
        builder.in_commentary = item["phase"] == "commentary";
        begin_part(&mut builder.text);
    }
}

/// Decodes a complete response object. At the end of a stream, the text has usually arrived already.
fn finish(response: &Value, builder: &mut ReplyBuilder) {
    if builder.bytes() == 0 {
        for item in items(&response["output"]) {
            take_item(item, builder);
        }
    }
    tools::take_output(items(&response["output"]), builder);
    keep_first(&mut builder.model, &response["model"]);
    take_status(response, builder);
    builder.usage = openai_usage(&response["usage"], "input", "output");
    builder.has_zero_usage = response["usage"].is_object() && builder.usage.total_tokens() == 0;
    builder.is_closed = true;
}

fn take_item(item: &Value, builder: &mut ReplyBuilder) {
    if item["phase"] == "commentary" {
        return;
    }
    builder.has_reasoning_item |= item["type"] == "reasoning";
    if item["type"] == "function_call" {
        builder.calls.add(
            text(&item["call_id"]),
            text(&item["name"]),
            text(&item["arguments"]),
        );
    } else if item["type"] == "message" {
        begin_part(&mut builder.text);
        for part in items(&item["content"]) {
            if part["type"] == "output_text" {
                builder.text.push_str(text(&part["text"]));
                builder.logprobs.take(&part["logprobs"], "logprob");
            }
            builder.refusal.push_str(text(&part["refusal"]));
        }
    }
}

fn take_status(response: &Value, builder: &mut ReplyBuilder) {
    let reason = text(&response["incomplete_details"]["reason"]);
    let status = text(&response["status"]);
    let mut output = items(&response["output"]).iter();
    let is_item_cut = output.any(|item| item["status"] == "incomplete");
    if reason == "content_filter" {
        builder.end(reason);
    } else if status == "incomplete" || is_item_cut || !reason.is_empty() {
        builder.end_as(Stop::CutOff, reason);
    } else {
        builder.end(status);
    }
}
