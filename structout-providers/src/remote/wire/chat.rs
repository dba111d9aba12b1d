//! OpenAI's chat completions, which many other servers imitate.

use super::api::Wire;
use super::ask::Ask;
use super::assembly::{Assembly, begin_part};
use super::body::{Body, base64, role};
use super::event::{Event, count, items, text};
use serde_json::{Value, json};
use structout::chat::{Attachment, Message, Output, Request, Stop, Usage};
use structout::{Error, ErrorKind};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::remote) enum Chat {
    OpenAi,
    Compatible,
    OpenRouter,
    /// It refuses any field that it does not know.
    Mistral,
}

impl Wire for Chat {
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
        let messages: Vec<_> = system
            .chain(request.messages.iter().map(|message| self.message(message)))
            .collect();
        let mut body = Body::new(
            &["chat", "completions"],
            json!({"model": target.model, "messages": messages}),
        );
        // OpenAI's reasoning models refuse the old name, and most other servers ignore the new one.
        let has_new_name = *self == Self::OpenAi && target.is_vendors_model;
        body.set(
            if has_new_name {
                "max_completion_tokens"
            } else {
                "max_tokens"
            },
            request.max_tokens,
        );
        body.set("temperature", request.temperature);
        body.set("stream", streaming.then_some(true));
        body.set(
            "stream_options/include_usage",
            (streaming && *self != Self::Mistral).then_some(true),
        );
        body.set(
            "provider/require_parameters",
            (*self == Self::OpenRouter && request.output != Output::Text).then_some(true),
        );
        match &request.output {
            Output::Text => {}
            Output::Json => body.set("response_format/type", Some("json_object")),
            Output::Native(schema) => {
                let format = json!({"type": "json_schema", "json_schema": {"name": schema.name, "strict": true, "schema": null}});
                body.set_with_schema(
                    "response_format",
                    format,
                    "/response_format/json_schema/schema",
                    schema,
                );
            }
            Output::Tool(schema) => {
                let tools = json!([{"type": "function", "function": {"name": schema.name, "strict": true, "parameters": null}}]);
                body.set_with_schema("tools", tools, "/tools/0/function/parameters", schema);
                body.set(
                    "tool_choice",
                    Some(json!({"type": "function", "function": {"name": schema.name}})),
                );
            }
        }
        body
    }

    fn absorb(&self, event: &Event<'_>, assembly: &mut Assembly) {
        let choice = &event.json["choices"][0];
        let part = if choice["message"].is_object() {
            "message"
        } else {
            "delta"
        };
        let message = &choice[part];
        assembly.text.push_str(text(&message["content"]));
        assembly.text.extend(
            items(&message["content"])
                .iter()
                .filter(|part| part["type"] == "text")
                .map(|part| text(&part["text"])),
        );
        assembly.refusal.push_str(text(&message["refusal"]));
        for (position, call) in items(&message["tool_calls"]).iter().enumerate() {
            let index = count(&call["index"]);
            if std::mem::replace(&mut assembly.notes.call_index, index) != index
                || part == "message"
            {
                begin_part(&mut assembly.arguments);
            }
            assembly.arguments += &event.arguments(&format!(
                "/choices/0/{part}/tool_calls/{position}/function/arguments"
            ));
        }
        assembly.stop = match text(&choice["finish_reason"]) {
            "" if part == "delta" => assembly.stop,
            "length" | "model_length" | "max_tokens" => Some(Stop::CutOff),
            "content_filter" => Some(Stop::Refused),
            "error" | "abort" | "insufficient_system_resource" => Some(Stop::Malformed),
            _ => Some(Stop::Done),
        };
        if let usage @ Value::Object(_) = &event.json["usage"] {
            assembly.usage = openai_usage(usage, "prompt", "completion");
        }
        assembly.notes.is_ollama |= event.json["system_fingerprint"] == "fp_ollama";
    }

    fn review(&self, ask: &Ask<'_>, assembly: &mut Assembly) -> Result<(), Error> {
        if assembly.notes.is_ollama {
            refuse_cut_prompt(ask.request, assembly.usage.input_tokens)
        } else {
            Ok(())
        }
    }

    fn has_version_in_base(&self) -> bool {
        *self != Self::Mistral
    }
}

impl Chat {
    fn message(self, message: &Message) -> Value {
        let attachment = |attachment: &Attachment| match (attachment.is_pdf(), data_url(attachment))
        {
            (true, url) if self == Self::Mistral => {
                json!({"type": "document_url", "document_url": url})
            }
            (true, url) => {
                json!({"type": "file", "file": {"filename": "document.pdf", "file_data": url}})
            }
            (false, url) => json!({"type": "image_url", "image_url": {"url": url}}),
        };
        let content = match &message.attachments[..] {
            [] => json!(message.text),
            all => all
                .iter()
                .map(attachment)
                .chain([json!({"type": "text", "text": message.text})])
                .collect(),
        };
        json!({"role": role(message, "assistant"), "content": content})
    }
}

pub(super) fn data_url(attachment: &Attachment) -> String {
    format!(
        "data:{};base64,{}",
        attachment.media_type,
        base64(attachment)
    )
}

/// The two APIs differ only in their words for input and output.
pub(super) fn openai_usage(usage: &Value, input: &str, output: &str) -> Usage {
    let mut all = Usage::new(
        count(&usage[format!("{input}_tokens")]),
        count(&usage[format!("{output}_tokens")]),
    );
    all.cached_tokens = count(&usage[format!("{input}_tokens_details")]["cached_tokens"]);
    all.reasoning_tokens = count(&usage[format!("{output}_tokens_details")]["reasoning_tokens"])
        .min(all.output_tokens);
    all
}

/// Through this API Ollama cannot be told to refuse a long prompt, so the count must give it away:
/// a cut prompt fills the context exactly, and a dropped message leaves fewer tokens than words.
pub(super) fn refuse_cut_prompt(request: &Request, tokens: u64) -> Result<(), Error> {
    let texts = || {
        request
            .system
            .iter()
            .chain(request.messages.iter().map(|message| &message.text))
    };
    let words: usize = texts()
        .flat_map(|text| text.split_whitespace())
        .map(|word| 1 + word.chars().filter(|c| c.is_alphanumeric()).count() / 16)
        .sum();
    if tokens > 0 && (tokens < words as u64 || fills_context(tokens)) {
        let advice = "Ollama has dropped part of the prompt to fit its context: raise OLLAMA_CONTEXT_LENGTH, or send less";
        return Err(Error::new(ErrorKind::ContextTooLong, advice));
    }
    Ok(())
}

pub(super) fn fills_context(tokens: u64) -> bool {
    tokens >= 2048 && tokens.is_power_of_two()
}
