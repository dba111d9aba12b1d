//! OpenAI's chat completions, which many other servers imitate.

use super::api::Wire;
use super::ask::{Ask, Form};
use super::assembly::{Assembly, begin_part, note};
use super::body::{Body, base64, role};
use super::event::{Event, count, items, text};
use serde_json::{Value, json};
use structout::chat::{Attachment, Message, OutputSchema, Request, Stop, Usage};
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
        let request = ask.request;
        let json = json!({"model": ask.target.model, "messages": self.messages(request)});
        let mut body = Body::new(&["chat", "completions"], json);
        body.set_some(self.limit_field(ask), request.max_tokens);
        body.set_some("temperature", request.temperature);
        if ask.streaming {
            body.set("stream", true);
            if *self != Self::Mistral {
                body.set("stream_options/include_usage", true);
            }
        }
        if *self == Self::OpenRouter && ask.is_structured() {
            body.set("provider/require_parameters", true);
        }
        match ask.form {
            Form::Text => {}
            Form::Json => body.set("response_format/type", "json_object"),
            Form::Native(schema) => set_format(&mut body, schema),
            Form::Tool(schema) => force_tool(&mut body, schema),
        }
        body
    }

    fn absorb(&self, event: &Event<'_>, assembly: &mut Assembly) {
        let json = event.json;
        let choice = &json["choices"][0];
        let is_whole = choice["message"].is_object();
        let field = if is_whole { "message" } else { "delta" };
        let message = &choice[field];

        note(&mut assembly.model, &json["model"]);
        take_content(&message["content"], assembly);
        assembly.refusal.push_str(text(&message["refusal"]));
        for (position, call) in items(&message["tool_calls"]).iter().enumerate() {
            let index = count(&call["index"]);
            let is_new_call = is_whole || index != assembly.notes.call_index;
            if is_new_call {
                begin_part(&mut assembly.arguments);
            }
            assembly.notes.call_index = index;
            let pointer = format!("/choices/0/{field}/tool_calls/{position}/function/arguments");
            assembly.arguments += &event.arguments(&pointer);
        }

        let reason = text(&choice["finish_reason"]);
        if is_whole || !reason.is_empty() {
            assembly.stop = Some(stop(reason));
        }
        if json["usage"].is_object() {
            assembly.usage = openai_usage(&json["usage"], "prompt", "completion");
        }
        if json["system_fingerprint"] == "fp_ollama" {
            assembly.notes.is_ollama = true;
        }
    }

    fn review(&self, ask: &Ask<'_>, assembly: &mut Assembly) -> Result<(), Error> {
        if assembly.notes.is_ollama {
            refuse_cut_prompt(ask.request, assembly.usage.input_tokens)?;
        }
        Ok(())
    }

    fn has_version_in_base(&self) -> bool {
        *self != Self::Mistral
    }
}

impl Chat {
    /// OpenAI's reasoning models refuse the old name, and most other servers ignore the new one.
    fn limit_field(self, ask: &Ask<'_>) -> &'static str {
        if self == Self::OpenAi && ask.target.is_vendors_model {
            "max_completion_tokens"
        } else {
            "max_tokens"
        }
    }

    fn messages(self, request: &Request) -> Vec<Value> {
        let mut messages = Vec::new();
        if let Some(system) = &request.system {
            messages.push(json!({"role": "system", "content": system}));
        }
        for message in &request.messages {
            let content = self.content(message);
            messages.push(json!({"role": role(message, "assistant"), "content": content}));
        }
        messages
    }

    fn content(self, message: &Message) -> Value {
        if message.attachments.is_empty() {
            return json!(message.text);
        }
        let mut parts = Vec::new();
        for attachment in &message.attachments {
            parts.push(self.attachment(attachment));
        }
        parts.push(json!({"type": "text", "text": message.text}));
        Value::Array(parts)
    }

    fn attachment(self, attachment: &Attachment) -> Value {
        let url = data_url(attachment);
        if !attachment.is_pdf() {
            json!({"type": "image_url", "image_url": {"url": url}})
        } else if self == Self::Mistral {
            json!({"type": "document_url", "document_url": url})
        } else {
            json!({"type": "file", "file": {"filename": "document.pdf", "file_data": url}})
        }
    }
}

fn set_format(body: &mut Body, schema: &OutputSchema) {
    let format = json!({
        "type": "json_schema",
        "json_schema": {
            "name": schema.name,
            "strict": true,
            "schema": null,
        },
    });
    body.set("response_format", format);
    body.put_schema("/response_format/json_schema/schema", schema);
}

fn force_tool(body: &mut Body, schema: &OutputSchema) {
    let tool = json!({
        "type": "function",
        "function": {
            "name": schema.name,
            "strict": true,
            "parameters": null,
        },
    });
    body.set("tools", json!([tool]));
    body.put_schema("/tools/0/function/parameters", schema);
    let choice = json!({"type": "function", "function": {"name": schema.name}});
    body.set("tool_choice", choice);
}

/// Content is a string, or from Mistral's reasoning models a list of parts.
fn take_content(content: &Value, assembly: &mut Assembly) {
    assembly.text.push_str(text(content));
    for part in items(content) {
        if part["type"] == "text" {
            assembly.text.push_str(text(&part["text"]));
        }
    }
}

fn stop(reason: &str) -> Stop {
    match reason {
        "length" | "model_length" | "max_tokens" => Stop::CutOff,
        "content_filter" => Stop::Refused,
        "error" | "abort" | "insufficient_system_resource" => Stop::Malformed,
        _ => Stop::Done,
    }
}

pub(super) fn data_url(attachment: &Attachment) -> String {
    let data = base64(attachment);
    format!("data:{};base64,{data}", attachment.media_type)
}

/// The two APIs differ only in their words for input and output.
pub(super) fn openai_usage(usage: &Value, input: &str, output: &str) -> Usage {
    let input_tokens = count(&usage[format!("{input}_tokens")]);
    let output_tokens = count(&usage[format!("{output}_tokens")]);
    let input_details = &usage[format!("{input}_tokens_details")];
    let output_details = &usage[format!("{output}_tokens_details")];
    let mut all = Usage::new(input_tokens, output_tokens);
    all.cached_tokens = count(&input_details["cached_tokens"]);
    all.reasoning_tokens = count(&output_details["reasoning_tokens"]).min(output_tokens);
    all
}

/// Through this API Ollama cannot be told to refuse a long prompt, so the count must give it away:
/// a cut prompt fills the context exactly, and a dropped message leaves fewer tokens than words.
pub(super) fn refuse_cut_prompt(request: &Request, tokens: u64) -> Result<(), Error> {
    let lacks_message = tokens > 0 && tokens < fewest_tokens(request);
    if lacks_message || fills_context(tokens) {
        let advice = "Ollama has dropped part of the prompt to fit its context: \
            raise OLLAMA_CONTEXT_LENGTH, or send less";
        return Err(Error::new(ErrorKind::ContextTooLong, advice));
    }
    Ok(())
}

/// A token for each word, and more for a very long one.
fn fewest_tokens(request: &Request) -> u64 {
    let texts = request.messages.iter().map(|message| &message.text);
    let mut tokens = 0;
    for text in request.system.iter().chain(texts) {
        for word in text.split_whitespace() {
            let letters = word.chars().filter(|c| c.is_alphanumeric()).count();
            tokens += 1 + letters as u64 / 16;
        }
    }
    tokens
}

pub(super) fn fills_context(tokens: u64) -> bool {
    tokens >= 2048 && tokens.is_power_of_two()
}
