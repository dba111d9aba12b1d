//! OpenAI's Responses API.

use super::api::Wire;
use super::ask::Ask;
use super::assembly::{Assembly, begin_part};
use super::body::{Body, role};
use super::chat::{data_url, fills_context, openai_usage, refuse_cut_prompt};
use super::event::{Event, items, text};
use serde_json::{Value, json};
use structout::Error;
use structout::chat::{Attachment, Message, Output, Request, Stop};

const MIN_OUTPUT_TOKENS: u32 = 16;

pub(in crate::remote) struct Responses;

impl Wire for Responses {
    fn encode(&self, ask: &Ask<'_>) -> Body {
        let Ask {
            target,
            request,
            streaming,
        } = *ask;
        let input: Vec<_> = request.messages.iter().map(message).collect();
        // By default the vendor would keep the exchange for a month.
        let mut body = Body::new(
            &["responses"],
            json!({"model": target.model, "input": input, "store": false}),
        );
        body.set("instructions", request.system.as_deref());
        body.set("max_output_tokens", output_limit(request));
        body.set("temperature", request.temperature);
        body.set("stream", streaming.then_some(true));
        match &request.output {
            Output::Text => {}
            Output::Json => body.set("text/format/type", Some("json_object")),
            Output::Native(schema) => {
                let format = json!({"type": "json_schema", "name": schema.name, "strict": true, "schema": null});
                body.set_with_schema("text/format", format, "/text/format/schema", schema);
            }
            Output::Tool(schema) => {
                let tools = json!([{"type": "function", "name": schema.name, "strict": true, "parameters": null}]);
                body.set_with_schema("tools", tools, "/tools/0/parameters", schema);
                body.set(
                    "tool_choice",
                    Some(json!({"type": "function", "name": schema.name})),
                );
            }
        }
        body
    }

    fn absorb(&self, event: &Event<'_>, assembly: &mut Assembly) {
        let (json, delta) = (event.json, text(&event.json["delta"]));
        match text(&json["type"]) {
            "response.output_item.added" if json["item"]["type"] == "function_call" => {
                begin_part(&mut assembly.arguments)
            }
            "response.output_item.added" if json["item"]["type"] == "message" => {
                assembly.notes.in_commentary = json["item"]["phase"] == "commentary";
                begin_part(&mut assembly.text);
            }
            "response.output_text.delta" if !assembly.notes.in_commentary => {
                assembly.text.push_str(delta)
            }
            "response.refusal.delta" => assembly.refusal.push_str(delta),
            "response.function_call_arguments.delta" => assembly.arguments.push_str(delta),
            "response.completed" | "response.incomplete" | "response.failed" => {
                finish(&json["response"], assembly)
            }
            _ if json["output"].is_array() || json["object"] == "response" => {
                finish(json, assembly)
            }
            _ => {}
        }
    }

    fn review(&self, ask: &Ask<'_>, assembly: &mut Assembly) -> Result<(), Error> {
        let Ask {
            target, request, ..
        } = *ask;
        if target.is_vendors_model {
            return Ok(());
        }
        // Ollama and llama-server call a reply completed even when it has hit the limit.
        if output_limit(request)
            .is_some_and(|limit| assembly.usage.output_tokens == u64::from(limit))
        {
            assembly.stop = Some(Stop::CutOff);
        }
        // Nothing here says that the server is Ollama, so only the surer of the two signs counts.
        let tokens = assembly.usage.input_tokens;
        if fills_context(tokens) {
            refuse_cut_prompt(request, tokens)
        } else {
            Ok(())
        }
    }

    fn has_version_in_base(&self) -> bool {
        true
    }
}

fn output_limit(request: &Request) -> Option<u32> {
    request.max_tokens.map(|limit| limit.max(MIN_OUTPUT_TOKENS))
}

fn message(message: &Message) -> Value {
    let attachment = |attachment: &Attachment| match (attachment.is_pdf(), data_url(attachment)) {
        (true, url) => json!({"type": "input_file", "filename": "document.pdf", "file_data": url}),
        (false, url) => json!({"type": "input_image", "image_url": url, "detail": "auto"}),
    };
    let content = match &message.attachments[..] {
        [] => json!(message.text),
        all => all
            .iter()
            .map(attachment)
            .chain([json!({"type": "input_text", "text": message.text})])
            .collect(),
    };
    json!({"role": role(message, "assistant"), "content": content})
}

/// Takes in a whole response. At the end of a stream, its text has usually come already.
fn finish(response: &Value, assembly: &mut Assembly) {
    let is_new =
        assembly.text.is_empty() && assembly.arguments.is_empty() && assembly.refusal.is_empty();
    for item in items(&response["output"])
        .iter()
        .filter(|item| is_new && item["phase"] != "commentary")
    {
        if item["type"] == "function_call" {
            begin_part(&mut assembly.arguments);
            assembly.arguments.push_str(text(&item["arguments"]));
        }
        if item["type"] == "message" {
            begin_part(&mut assembly.text);
        }
        for part in items(&item["content"])
            .iter()
            .filter(|_| item["type"] == "message")
        {
            assembly.text.push_str(if part["type"] == "output_text" {
                text(&part["text"])
            } else {
                ""
            });
            assembly.refusal.push_str(text(&part["refusal"]));
        }
    }
    assembly.stop = Some(match text(&response["status"]) {
        "incomplete" if response["incomplete_details"]["reason"] == "content_filter" => {
            Stop::Refused
        }
        "incomplete" => Stop::CutOff,
        "failed" | "cancelled" | "queued" | "in_progress" => Stop::Malformed,
        _ => Stop::Done,
    });
    assembly.usage = openai_usage(&response["usage"], "input", "output");
    assembly.is_closed = true;
}
