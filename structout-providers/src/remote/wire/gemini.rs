//! Google's Gemini API.

use super::api::Wire;
use super::ask::Ask;
use super::assembly::{Assembly, begin_part};
use super::body::{Body, base64, role};
use super::event::{Event, count, items, text};
use serde_json::{Value, json};
use structout::chat::{Attachment, Message, Output, Stop, Usage};

pub(in crate::remote) struct Gemini;

impl Wire for Gemini {
    fn encode(&self, ask: &Ask<'_>) -> Body {
        let Ask {
            target,
            request,
            streaming,
        } = *ask;
        let model = target.model.strip_prefix("models/").unwrap_or(target.model);
        let method = if streaming {
            "streamGenerateContent"
        } else {
            "generateContent"
        };
        let contents: Vec<_> = request.messages.iter().map(content).collect();
        let mut body = Body::new(
            &["models", &format!("{model}:{method}")],
            json!({"contents": contents}),
        );
        body.query = streaming.then_some(("alt", "sse"));
        body.set(
            "systemInstruction/parts",
            request
                .system
                .as_ref()
                .map(|system| json!([{"text": system}])),
        );
        body.set("generationConfig/maxOutputTokens", request.max_tokens);
        body.set("generationConfig/temperature", request.temperature);
        let is_json = matches!(request.output, Output::Json | Output::Native(_));
        body.set(
            "generationConfig/responseMimeType",
            is_json.then_some("application/json"),
        );
        match &request.output {
            Output::Text | Output::Json => {}
            Output::Native(schema) => {
                body.set_with_schema(
                    "generationConfig/responseJsonSchema",
                    Value::Null,
                    "/generationConfig/responseJsonSchema",
                    schema,
                );
            }
            Output::Tool(schema) => {
                let function = json!({"name": schema.name, "description": "Gives the answer.", "parametersJsonSchema": null});
                let pointer = "/tools/0/functionDeclarations/0/parametersJsonSchema";
                body.set_with_schema(
                    "tools",
                    json!([{"functionDeclarations": [function]}]),
                    pointer,
                    schema,
                );
                body.set(
                    "toolConfig/functionCallingConfig",
                    Some(json!({"mode": "ANY", "allowedFunctionNames": [schema.name]})),
                );
            }
        }
        body
    }

    fn absorb(&self, event: &Event<'_>, assembly: &mut Assembly) {
        let candidate = &event.json["candidates"][0];
        for (position, part) in items(&candidate["content"]["parts"])
            .iter()
            .enumerate()
            .filter(|(_, part)| part["thought"] != true)
        {
            // More text can follow a finish reason, and then needs one of its own.
            assembly.stop = assembly
                .stop
                .filter(|stop| *stop != Stop::Done || text(&part["text"]).is_empty());
            assembly.text.push_str(text(&part["text"]));
            if part["functionCall"].is_object() {
                begin_part(&mut assembly.arguments);
                let arguments = event.arguments(&format!(
                    "/candidates/0/content/parts/{position}/functionCall/args"
                ));
                assembly.arguments += if arguments.is_empty() {
                    "{}"
                } else {
                    &arguments
                };
            }
        }
        let blocked = text(&event.json["promptFeedback"]["blockReason"]);
        let reason = if blocked.is_empty() {
            text(&candidate["finishReason"])
        } else {
            blocked
        };
        assembly.stop = if blocked.is_empty() {
            stop(reason).or(assembly.stop)
        } else {
            Some(Stop::Refused)
        };
        if assembly.stop == Some(Stop::Refused) && assembly.refusal.is_empty() {
            assembly.refusal = format!("blocked for {reason}");
        }
        let usage = &event.json["usageMetadata"];
        if usage["promptTokenCount"].is_number() {
            let thoughts = count(&usage["thoughtsTokenCount"]);
            let input = count(&usage["promptTokenCount"])
                .saturating_add(count(&usage["toolUsePromptTokenCount"]));
            assembly.usage = Usage::new(
                input,
                count(&usage["candidatesTokenCount"]).saturating_add(thoughts),
            );
            assembly.usage.cached_tokens = count(&usage["cachedContentTokenCount"]);
            assembly.usage.reasoning_tokens = thoughts;
        }
    }
}

fn content(message: &Message) -> Value {
    let attachment = |attachment: &Attachment| json!({"inlineData": {"mimeType": attachment.media_type, "data": base64(attachment)}});
    let words = (!message.text.is_empty() || message.attachments.is_empty())
        .then(|| json!({"text": message.text}));
    json!({"role": role(message, "model"), "parts": message.attachments.iter().map(attachment).chain(words).collect::<Value>()})
}

fn stop(reason: &str) -> Option<Stop> {
    Some(match reason.trim_start_matches("IMAGE_") {
        "" | "FINISH_REASON_UNSPECIFIED" => return None,
        "MAX_TOKENS" | "CONTINUATION" => Stop::CutOff,
        "SAFETY"
        | "RECITATION"
        | "LANGUAGE"
        | "BLOCKLIST"
        | "PROHIBITED_CONTENT"
        | "SPII"
        | "ESCALATION"
        | "MODEL_ARMOR"
        | "PUP_LIMITED_DISABLED" => Stop::Refused,
        "MALFORMED_FUNCTION_CALL"
        | "MALFORMED_RESPONSE"
        | "UNEXPECTED_TOOL_CALL"
        | "TOO_MANY_TOOL_CALLS"
        | "MISSING_THOUGHT_SIGNATURE"
        | "NO_IMAGE"
        | "OTHER" => Stop::Malformed,
        _ => Stop::Done,
    })
}
