//! OpenAI's Responses API.

use super::api::Wire;
use super::ask::{Ask, Form};
use super::assembly::{Assembly, begin_part, note};
use super::body::{Body, role};
use super::chat::{data_url, fills_context, openai_usage, refuse_cut_prompt};
use super::event::{Event, items, text};
use serde_json::{Value, json};
use structout::Error;
use structout::chat::{Attachment, Message, OutputSchema, Request, Stop};

const MIN_OUTPUT_TOKENS: u32 = 16;

pub(in crate::remote) struct Responses;

impl Wire for Responses {
    fn encode(&self, ask: &Ask<'_>) -> Body {
        let request = ask.request;
        let input: Vec<_> = request.messages.iter().map(message).collect();
        // By default the vendor would keep the exchange for a month.
        let json = json!({"model": ask.target.model, "input": input, "store": false});
        let mut body = Body::new(&["responses"], json);
        body.set_some("instructions", request.system.as_deref());
        body.set_some("max_output_tokens", output_limit(request));
        body.set_some("temperature", request.temperature);
        if ask.streaming {
            body.set("stream", true);
        }
        match ask.form {
            Form::Text => {}
            Form::Json => body.set("text/format/type", "json_object"),
            Form::Native(schema) => set_format(&mut body, schema),
            Form::Tool(schema) => force_tool(&mut body, schema),
        }
        body
    }

    fn absorb(&self, event: &Event<'_>, assembly: &mut Assembly) {
        let json = event.json;
        let delta = text(&json["delta"]);
        let is_whole = json["output"].is_array() || json["object"] == "response";
        match text(&json["type"]) {
            "response.output_item.added" => begin_item(&json["item"], assembly),
            "response.output_text.delta" if !assembly.notes.in_commentary => {
                assembly.text.push_str(delta);
            }
            "response.refusal.delta" => assembly.refusal.push_str(delta),
            "response.function_call_arguments.delta" => assembly.arguments.push_str(delta),
            "response.completed" | "response.incomplete" | "response.failed" => {
                finish(&json["response"], assembly);
            }
            _ if is_whole => finish(json, assembly),
            _ => {}
        }
    }

    fn review(&self, ask: &Ask<'_>, assembly: &mut Assembly) -> Result<(), Error> {
        if ask.target.is_vendors_model {
            return Ok(());
        }
        let usage = assembly.usage;
        // Ollama and llama-server call a reply completed even when it has hit the limit.
        let limit = output_limit(ask.request).map(u64::from);
        if limit == Some(usage.output_tokens) {
            assembly.stop = Some(Stop::CutOff);
        }
        // Nothing here says that the server is Ollama, so only the surer of the two signs counts.
        if fills_context(usage.input_tokens) {
            refuse_cut_prompt(ask.request, usage.input_tokens)?;
        }
        Ok(())
    }

    fn has_version_in_base(&self) -> bool {
        true
    }
}

fn output_limit(request: &Request) -> Option<u32> {
    request.max_tokens.map(|limit| limit.max(MIN_OUTPUT_TOKENS))
}

fn set_format(body: &mut Body, schema: &OutputSchema) {
    let format = json!({
        "type": "json_schema",
        "name": schema.name,
        "strict": true,
        "schema": null,
    });
    body.set("text/format", format);
    body.put_schema("/text/format/schema", schema);
}

fn force_tool(body: &mut Body, schema: &OutputSchema) {
    let tool = json!({
        "type": "function",
        "name": schema.name,
        "strict": true,
        "parameters": null,
    });
    body.set("tools", json!([tool]));
    body.put_schema("/tools/0/parameters", schema);
    let choice = json!({"type": "function", "name": schema.name});
    body.set("tool_choice", choice);
}

fn message(message: &Message) -> Value {
    json!({"role": role(message, "assistant"), "content": content(message)})
}

fn content(message: &Message) -> Value {
    if message.attachments.is_empty() {
        return json!(message.text);
    }
    let mut parts: Vec<_> = message.attachments.iter().map(attachment).collect();
    parts.push(json!({"type": "input_text", "text": message.text}));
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

fn begin_item(item: &Value, assembly: &mut Assembly) {
    if item["type"] == "function_call" {
        begin_part(&mut assembly.arguments);
    } else if item["type"] == "message" {
        assembly.notes.in_commentary = item["phase"] == "commentary";
        begin_part(&mut assembly.text);
    }
}

/// Takes in a whole response. At the end of a stream, its text has usually come already.
fn finish(response: &Value, assembly: &mut Assembly) {
    if assembly.bytes() == 0 {
        for item in items(&response["output"]) {
            take_item(item, assembly);
        }
    }
    note(&mut assembly.model, &response["model"]);
    assembly.stop = Some(stop(response));
    assembly.usage = openai_usage(&response["usage"], "input", "output");
    assembly.is_closed = true;
}

fn take_item(item: &Value, assembly: &mut Assembly) {
    if item["phase"] == "commentary" {
        return;
    }
    if item["type"] == "function_call" {
        begin_part(&mut assembly.arguments);
        assembly.arguments.push_str(text(&item["arguments"]));
    } else if item["type"] == "message" {
        begin_part(&mut assembly.text);
        for part in items(&item["content"]) {
            if part["type"] == "output_text" {
                assembly.text.push_str(text(&part["text"]));
            }
            assembly.refusal.push_str(text(&part["refusal"]));
        }
    }
}

fn stop(response: &Value) -> Stop {
    let is_filtered = response["incomplete_details"]["reason"] == "content_filter";
    match text(&response["status"]) {
        "incomplete" if is_filtered => Stop::Refused,
        "incomplete" => Stop::CutOff,
        "failed" | "cancelled" | "queued" | "in_progress" => Stop::Malformed,
        _ => Stop::Done,
    }
}
