//! OpenAI's chat completions, which many other servers imitate.

use super::api::Wire;
use super::ask::{Ask, Form, ToolChoice};
use super::assembly::{Assembly, CallHeading, note};
use super::body::{Body, base64};
use super::event::{Event, count, items, text};
use super::stop::stop_for;
use serde_json::{Value, json};
use structout::chat::{Attachment, Effort, Message, OutputSchema, Stop, Usage};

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
        let json = json!({"model": ask.target.model, "messages": self.messages(ask)});
        let mut body = Body::new(&["chat", "completions"], json);
        body.set_some(self.limit_field(ask), request.max_tokens);
        self.set_controls(&mut body, ask);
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
            Form::Tool(schema) => offer_tool(&mut body, schema, ask.target.tool_choice),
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
        assembly
            .logprobs
            .take(&choice["logprobs"]["content"], "logprob");
        assembly.refusal.push_str(text(&message["refusal"]));
        // vLLM sends it under both names.
        let reasoning = message["reasoning_content"]
            .as_str()
            .filter(|text| !text.is_empty());
        assembly.reasoning += reasoning.unwrap_or(text(&message["reasoning"]));
        for (position, call) in items(&message["tool_calls"]).iter().enumerate() {
            let pointer = format!("/choices/0/{field}/tool_calls/{position}/function/arguments");
            let arguments = event.written(&pointer);
            if is_whole {
                assembly
                    .calls
                    .add(text(&call["function"]["name"]), &arguments);
            } else {
                take_call_delta(call, &arguments, assembly);
            }
        }
        // The older form, which is never asked for.
        if let Some(name) = message["function_call"]["name"]
            .as_str()
            .filter(|name| !name.is_empty())
        {
            assembly.calls.stranger = Some(name.to_owned());
        }

        assembly.end(text(&choice["finish_reason"]));
        // OpenRouter has `stop` for an upstream reason that it does not know.
        let upstream = text(&choice["native_finish_reason"]);
        if !matches!(stop_for(upstream), Stop::Done | Stop::Unknown) {
            assembly.end(upstream);
        }
        assembly.is_closed |= is_whole;
        for counts in [&json["x_groq"]["usage"], &json["usage"]] {
            let usage = openai_usage(counts, "prompt", "completion");
            if usage.total_tokens() > 0 {
                assembly.usage = usage;
            }
        }
        assembly.is_from_ollama |= json["system_fingerprint"] == "fp_ollama";
    }
}

impl Chat {
    fn set_controls(self, body: &mut Body, ask: &Ask<'_>) {
        let (effort_field, seed_field) = match self {
            Self::OpenRouter => ("reasoning/effort", "seed"),
            Self::Mistral => ("reasoning_effort", "random_seed"),
            Self::OpenAi | Self::Compatible => ("reasoning_effort", "seed"),
        };
        body.set_some("temperature", ask.temperature());
        body.set_some(effort_field, ask.request.reasoning_effort.map(effort_name));
        body.set_some(seed_field, ask.seed());
        body.set_some("prompt_cache_key", ask.marks.key(ask.request));
        if ask.wants_logprobs() {
            body.set("logprobs", true);
            // llama-server would give 20 rivals of each token, and with 0 it gives nothing at all.
            body.set("top_logprobs", 1);
        }
    }

    /// OpenAI's reasoning models refuse the old name, and most other servers ignore the new one.
    fn limit_field(self, ask: &Ask<'_>) -> &'static str {
        let is_openais = self == Self::OpenAi && ask.target.is_vendors_model;
        if is_openais != ask.target.wants_other_limit_name {
            "max_completion_tokens"
        } else {
            "max_tokens"
        }
    }

    fn messages(self, ask: &Ask<'_>) -> Vec<Value> {
        let mut messages = Vec::new();
        if let Some(system) = ask.system() {
            let content = ask.marks.system(&system, "text").unwrap_or(system.into());
            messages.push(json!({"role": "system", "content": content}));
        }
        let content = |message: &Message| self.content(message);
        messages.extend(ask.marks.turns(&ask.request.messages, "text", content));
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

/// OpenAI's name for it.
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
            "schema": null,
        },
    });
    body.set("response_format", format);
    body.put_schema("/response_format/json_schema/schema", schema);
}

fn offer_tool(body: &mut Body, schema: &OutputSchema, choice: ToolChoice) {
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

/// Some servers repeat a call's name in every delta, and some give all calls one index.
fn take_call_delta(call: &Value, arguments: &str, assembly: &mut Assembly) {
    let index = count(&call["index"]);
    let name = text(&call["function"]["name"]);
    let id = text(&call["id"]);
    let continues = |last: &CallHeading| {
        last.index == index && last.name == name && (id.is_empty() || last.id == id)
    };
    if !name.is_empty() && !assembly.last_call.as_ref().is_some_and(continues) {
        assembly.calls.begin(index, name);
        assembly.last_call = Some(CallHeading {
            index,
            name: name.to_owned(),
            id: id.to_owned(),
        });
    }
    assembly.calls.push(index, arguments);
}

/// Content is a string, or from Mistral's reasoning models a list of parts.
fn take_content(content: &Value, assembly: &mut Assembly) {
    assembly.write(text(content));
    for part in items(content) {
        if part["type"] == "text" {
            assembly.write(text(&part["text"]));
        }
    }
}

pub(super) fn data_url(attachment: &Attachment) -> String {
    let data = base64(attachment);
    format!("data:{};base64,{data}", attachment.media_type)
}

/// The two APIs differ only in their words for input and output.
pub(super) fn openai_usage(usage: &Value, input: &str, output: &str) -> Usage {
    let total = usage["total_tokens"].as_u64();
    let output_tokens = count(&usage[format!("{output}_tokens")]);
    let rest_of_total = total.unwrap_or(0).saturating_sub(output_tokens);
    let input_tokens = usage[format!("{input}_tokens")]
        .as_u64()
        .unwrap_or(rest_of_total);
    let input_details = &usage[format!("{input}_tokens_details")];
    let output_details = &usage[format!("{output}_tokens_details")];
    let reasoning_tokens = count(&output_details["reasoning_tokens"]);
    // Some servers count reasoning beside the output, which then only shows in the total.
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
