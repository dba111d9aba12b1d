//! The wire format of Google's Gemini API.

mod tools;

use super::api::Wire;
use super::body::{Body, base64, role, verbatim};
use super::event::{Event, count, given_count, items, text};
use super::reply_builder::{ReplyBuilder, keep_first};
use super::request::{OutputFormat, Target, ToolChoice, WireRequest};
use super::turn::{ToolTurns, encode_messages};
use crate::remote::model;
use serde_json::{Value, json};
use structout::chat::{Attachment, Effort, Message, OutputSchema, Stop, Usage};

pub(in crate::remote) struct Gemini;

impl Wire for Gemini {
    fn encode(&self, wire_request: &WireRequest<'_>) -> Body {
        let request = wire_request.request;
        let contents = encode_messages(self, &request.messages, |_, message| content(message));
        let method = match wire_request.streaming {
            true => "streamGenerateContent",
            false => "generateContent",
        };
        let mut body = Body::new(&[], json!({"contents": contents}));
        body.path = gemini_path(wire_request.target.model, method);
        if wire_request.streaming {
            body.query = Some(("alt", "sse"));
        }
        if let Some(system) = wire_request.system() {
            body.set("systemInstruction/parts", json!([{"text": system}]));
        }
        body.set_some("generationConfig/maxOutputTokens", request.max_tokens);
        body.set_some("generationConfig/temperature", wire_request.temperature());
        // Gemini's seed is a signed 32-bit integer.
        body.set_some(
            "generationConfig/seed",
            wire_request.seed().map(u32::cast_signed),
        );
        if let Some(effort) = request.reasoning_effort {
            body.set(
                "generationConfig/thinkingConfig",
                thinking(effort, &wire_request.target),
            );
        }
        if wire_request.wants_logprobs() {
            body.set("generationConfig/responseLogprobs", true);
        }
        match wire_request.output_format {
            OutputFormat::Text => {}
            OutputFormat::Json => set_json(&mut body),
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
        keep_first(&mut builder.model, &json["modelVersion"]);
        keep_first(&mut builder.request_id, &json["responseId"]);
        take_parts(event, builder);
        let tokens = &json["candidates"][0]["logprobsResult"]["chosenCandidates"];
        builder.logprobs.take(tokens, "logProbability");
        take_stop(json, builder);
        let metadata = &json["usageMetadata"];
        if given_count(&metadata["promptTokenCount"]).is_some() {
            builder.usage = usage(metadata);
        }
    }

    fn tool_turns(&self) -> &dyn ToolTurns {
        self
    }
}

/// The path segments of a model's method. The model is a bare name, or a resource's whole name.
pub(in crate::remote) fn gemini_path(model: &str, method: &str) -> Vec<String> {
    const COLLECTIONS: [&str; 3] = ["tunedModels/", "projects/", "publishers/"];
    let call = format!("{model}:{method}");
    if COLLECTIONS.iter().any(|start| model.starts_with(start)) {
        return call.split('/').map(str::to_owned).collect();
    }
    let call = call.strip_prefix("models/").unwrap_or(&call);
    vec!["models".to_owned(), call.to_owned()]
}

/// The thinking config: a token budget before Gemini 3, and a level from then on, where thinking
/// cannot be off.
fn thinking(effort: Effort, target: &Target<'_>) -> Value {
    let effort = match target.wants_inner_effort {
        true => effort.clamp(Effort::Low, Effort::High),
        false => effort,
    };
    let (level, budget) = match effort {
        Effort::Off => ("MINIMAL", 0),
        Effort::Minimal => ("MINIMAL", 512),
        Effort::Low => ("LOW", 1024),
        Effort::Medium => ("MEDIUM", 8192),
        Effort::High => ("HIGH", 24_576),
        _ => ("XHIGH", 24_576),
    };
    match model::gemini(target.model) {
        Some((..3, _)) => json!({"thinkingBudget": budget}),
        _ => json!({"thinkingLevel": level}),
    }
}

fn set_json(body: &mut Body) {
    body.set("generationConfig/responseMimeType", "application/json");
}

fn set_format(body: &mut Body, schema: &OutputSchema) {
    set_json(body);
    body.set(
        "generationConfig/responseJsonSchema",
        verbatim(&schema.json),
    );
}

fn offer_tool(body: &mut Body, schema: &OutputSchema, choice: ToolChoice) {
    let function = json!({
        "name": schema.name,
        "description": "Gives the answer.",
        "parametersJsonSchema": verbatim(&schema.json),
    });
    body.set("tools", json!([{"functionDeclarations": [function]}]));
    if choice != ToolChoice::Unforced {
        let named = json!({"mode": "ANY", "allowedFunctionNames": [schema.name]});
        body.set("toolConfig/functionCallingConfig", named);
    }
}

fn content(message: &Message) -> Value {
    let mut parts: Vec<_> = message.attachments.iter().map(attachment).collect();
    // An empty text is only sent if the turn would otherwise have no part.
    if !message.text.is_empty() || parts.is_empty() {
        parts.push(json!({"text": message.text}));
    }
    json!({"role": role(message, "model"), "parts": parts})
}

fn attachment(attachment: &Attachment) -> Value {
    json!({
        "inlineData": {
            "mimeType": attachment.media_type,
            "data": base64(attachment),
        },
    })
}

fn take_parts(event: &Event<'_>, builder: &mut ReplyBuilder) {
    let parts = items(&event.json["candidates"][0]["content"]["parts"]);
    for (position, part) in parts.iter().enumerate() {
        tools::take_part(part, builder);
        if part["thought"] == true {
            continue;
        }
        builder.write(text(&part["text"]));
        if part["functionCall"].is_object() {
            let pointer = format!("/candidates/0/content/parts/{position}/functionCall/args");
            let name = text(&part["functionCall"]["name"]);
            let id = text(&part["functionCall"]["id"]);
            builder.calls.add(id, name, &event.raw_text(&pointer));
        }
    }
}

fn take_stop(json: &Value, builder: &mut ReplyBuilder) {
    let mut reason = text(&json["promptFeedback"]["blockReason"]);
    if reason.is_empty() {
        reason = text(&json["candidates"][0]["finishReason"]);
        builder.end(reason);
    } else {
        builder.stop = Some(Stop::Refused);
    }
    let is_unexplained = builder.stop == Some(Stop::Refused) && builder.refusal.is_empty();
    if is_unexplained {
        builder.refusal = format!("blocked for {reason}");
    }
}

fn usage(metadata: &Value) -> Usage {
    let prompt = count(&metadata["promptTokenCount"]);
    let tools = count(&metadata["toolUsePromptTokenCount"]);
    let answer = count(&metadata["candidatesTokenCount"]);
    let thoughts = count(&metadata["thoughtsTokenCount"]);
    let mut usage = Usage::new(
        prompt.saturating_add(tools),
        answer.saturating_add(thoughts),
    );
    usage.cached_tokens = count(&metadata["cachedContentTokenCount"]);
    usage.reasoning_tokens = thoughts;
    usage
}
