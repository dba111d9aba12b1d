//! The wire format of OpenAI's chat completions, which many other servers implement too.

mod tools;

use super::api::Wire;
use super::body::{Body, base64, verbatim};
use super::event::{Event, count, given_count, items, text};
use super::finish_reason::stop_for;
use super::reply_builder::{CallHeader, ReplyBuilder, keep_first};
use super::request::{OutputFormat, ToolChoice, WireRequest};
use super::turn::{ToolTurns, encode_messages};
use serde_json::{Value, json};
use structout::chat::{Attachment, Effort, Message, OutputSchema, Stop, Usage};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::remote) enum Chat {
    OpenAi,
    Compatible,
    OpenRouter,
    /// Mistral, which rejects any field that it does not know.
    Mistral,
}

impl Wire for Chat {
    fn encode(&self, wire_request: &WireRequest<'_>) -> Body {
        let request = wire_request.request;
        let json =
            json!({"model": wire_request.target.model, "messages": self.messages(wire_request)});
        let mut body = Body::new(&["chat", "completions"], json);
        body.set_some(self.max_tokens_field(wire_request), request.max_tokens);
        self.set_controls(&mut body, wire_request);
        if wire_request.streaming {
            body.set("stream", true);
            if *self != Self::Mistral {
                body.set("stream_options/include_usage", true);
            }
        }
        if *self == Self::OpenRouter && wire_request.is_structured() {
            body.set("provider/require_parameters", true);
        }
        match wire_request.output_format {
            OutputFormat::Text => {}
            OutputFormat::Json => body.set("response_format/type", "json_object"),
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
        let choice = &json["choices"][0];
        let is_whole = choice["message"].is_object();
        let field = if is_whole { "message" } else { "delta" };
        let message = &choice[field];

        keep_first(&mut builder.model, &json["model"]);
        take_content(&message["content"], builder);
        builder
            .logprobs
            .take(&choice["logprobs"]["content"], "logprob");
        builder.refusal.push_str(text(&message["refusal"]));
        // Only one reasoning field is read, since vLLM sends the reasoning under both names.
        let reasoning = message["reasoning_content"]
            .as_str()
            .filter(|text| !text.is_empty());
        builder.reasoning += reasoning.unwrap_or(text(&message["reasoning"]));
        for (position, call) in items(&message["tool_calls"]).iter().enumerate() {
            let pointer = format!("/choices/0/{field}/tool_calls/{position}/function/arguments");
            let arguments = event.raw_text(&pointer);
            if is_whole {
                builder.calls.add(
                    text(&call["id"]),
                    text(&call["function"]["name"]),
                    &arguments,
                );
            } else {
                take_call_delta(call, &arguments, builder);
            }
            tools::take_call_state(call, builder);
        }
        tools::take_state(message, builder);
        // The legacy `function_call` is never requested, so it counts as an unknown tool.
        if let Some(name) = message["function_call"]["name"]
            .as_str()
            .filter(|name| !name.is_empty())
        {
            builder.calls.unknown_tool = Some(name.to_owned());
        }

        builder.end(text(&choice["finish_reason"]));
        // The upstream finish reason is read too, since OpenRouter reports `stop` for a reason that
        // it does not know.
        let upstream = text(&choice["native_finish_reason"]);
        if !matches!(stop_for(upstream), Stop::Done | Stop::Unknown) {
            builder.end(upstream);
        }
        builder.is_closed |= is_whole;
        for counts in [&json["x_groq"]["usage"], &json["usage"]] {
            let usage = openai_usage(counts, "prompt", "completion");
            if usage.total_tokens() > 0 {
                builder.usage = usage;
            }
        }
        builder.is_from_ollama |= json["system_fingerprint"] == "fp_ollama";
    }

    fn tool_turns(&self) -> &dyn ToolTurns {
        self
    }
}

impl Chat {
    fn set_controls(self, body: &mut Body, wire_request: &WireRequest<'_>) {
        let (effort_field, seed_field) = match self {
            Self::OpenRouter => ("reasoning/effort", "seed"),
            Self::Mistral => ("reasoning_effort", "random_seed"),
            Self::OpenAi | Self::Compatible => ("reasoning_effort", "seed"),
        };
        body.set_some("temperature", wire_request.temperature());
        body.set_some(
            effort_field,
            wire_request.request.reasoning_effort.map(effort_name),
        );
        body.set_some(seed_field, wire_request.seed());
        body.set_some(
            "prompt_cache_key",
            wire_request.marks.key(wire_request.request),
        );
        wire_request.marks.set_options(body);
        if wire_request.wants_logprobs() {
            body.set("logprobs", true);
            // `top_logprobs` is 1: llama-server defaults to 20 alternatives per token, and gives no
            // logprobs with 0.
            body.set("top_logprobs", 1);
        }
    }

    /// The field for the output limit. OpenAI's reasoning models refuse `max_tokens`, and most
    /// other servers ignore `max_completion_tokens`.
    fn max_tokens_field(self, wire_request: &WireRequest<'_>) -> &'static str {
        let is_openais = self == Self::OpenAi && wire_request.target.is_vendors_model;
        if is_openais != wire_request.target.wants_other_max_tokens_name {
            "max_completion_tokens"
        } else {
            "max_tokens"
        }
    }

    fn messages(self, wire_request: &WireRequest<'_>) -> Vec<Value> {
        let mut messages = Vec::new();
        if let Some(system) = wire_request.system() {
            let content = wire_request
                .marks
                .system(&system, "text")
                .unwrap_or(system.into());
            messages.push(json!({"role": "system", "content": content}));
        }
        let content = |message: &Message| self.content(message);
        let plain = |position, message: &Message| {
            wire_request.marks.turn(position, message, "text", content)
        };
        messages.extend(encode_messages(
            &self,
            &wire_request.request.messages,
            plain,
        ));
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

/// OpenAI's name for a reasoning effort.
pub(super) fn effort_name(effort: Effort) -> Value {
    match effort {
        Effort::Off => "none".into(),
        level => json!(level),
    }
}

fn set_format(body: &mut Body, schema: &OutputSchema) {
    let format = json!({
        "type": "json_schema",
        "json_schema": {
            "name": schema.name,
            "strict": true,
            "schema": verbatim(&schema.json),
        },
    });
    body.set("response_format", format);
}

fn offer_tool(body: &mut Body, schema: &OutputSchema, choice: ToolChoice) {
    let tool = json!({
        "type": "function",
        "function": {
            "name": schema.name,
            "strict": true,
            "parameters": verbatim(&schema.json),
        },
    });
    body.set("tools", json!([tool]));
    let named = json!({"type": "function", "function": {"name": schema.name}});
    set_tool_choice(body, choice, named);
}

pub(super) fn set_tool_choice(body: &mut Body, choice: ToolChoice, named: Value) {
    match choice {
        ToolChoice::Named => body.set("tool_choice", named),
        ToolChoice::Required => body.set("tool_choice", "required"),
        ToolChoice::Unforced | ToolChoice::Impossible => {}
    }
}

/// Adds a tool call's delta. Some servers repeat the call's name in every delta, and some give all
/// calls the same index.
fn take_call_delta(call: &Value, arguments: &str, builder: &mut ReplyBuilder) {
    let index = count(&call["index"]);
    let name = text(&call["function"]["name"]);
    let id = text(&call["id"]);
    let continues = |last: &CallHeader| {
        last.index == index && last.name == name && (id.is_empty() || last.id == id)
    };
    let starts_anew =
        || arguments.starts_with('{') && id.is_empty() && builder.calls.is_last_whole();
    if !name.is_empty() && (!builder.last_call.as_ref().is_some_and(continues) || starts_anew()) {
        builder.calls.begin(index, id, name);
        builder.last_call = Some(CallHeader {
            index,
            name: name.to_owned(),
            id: id.to_owned(),
        });
    }
    builder.calls.push(index, arguments);
}

/// Adds a message's content, which is a string, or a list of parts from Mistral's reasoning models.
fn take_content(content: &Value, builder: &mut ReplyBuilder) {
    builder.write(text(content));
    for part in items(content) {
        if part["type"] == "text" {
            builder.write(text(&part["text"]));
        }
    }
}

pub(super) fn data_url(attachment: &Attachment) -> String {
    let data = base64(attachment);
    format!("data:{};base64,{data}", attachment.media_type)
}

/// Reads the usage of chat completions or Responses, which differ only in their words for `input`
/// and `output`.
pub(super) fn openai_usage(usage: &Value, input: &str, output: &str) -> Usage {
    let total = given_count(&usage["total_tokens"]);
    let output_tokens = count(&usage[format!("{output}_tokens")]);
    let rest_of_total = total.unwrap_or(0).saturating_sub(output_tokens);
    let input_tokens = given_count(&usage[format!("{input}_tokens")]).unwrap_or(rest_of_total);
    let input_details = &usage[format!("{input}_tokens_details")];
    let output_details = &usage[format!("{output}_tokens_details")];
    let reasoning_tokens = count(&output_details["reasoning_tokens"]);
    // Some servers count reasoning apart from the output, so that it only shows in the total.
    let apart = match total {
        Some(_) => rest_of_total.saturating_sub(input_tokens),
        None if reasoning_tokens > output_tokens => reasoning_tokens,
        None => 0,
    };
    let mut all = Usage::new(input_tokens, output_tokens.saturating_add(apart));
    all.cached_tokens = count(&input_details["cached_tokens"]);
    all.cache_write_tokens = count(&input_details["cache_write_tokens"]);
    all.reasoning_tokens = reasoning_tokens.max(apart).min(all.output_tokens);
    all
}
