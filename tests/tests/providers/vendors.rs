//! Responses in each vendor's form, written from its documentation.

use serde_json::{Value, json};
use std::time::Duration;
use structout::Client;
use structout::chat::Stop;
use structout_providers::{Remote, Vendor};
pub use structout_tests::bodies::{MODEL, REQUEST_ID, body};
use structout_tests::server::{Answer, Server};

pub const KEY: &str = "sk-test-0123456789abcdefghij";
pub const ALL: [Vendor; 12] = [
    Vendor::OpenAi,
    Vendor::OpenAiResponses,
    Vendor::Anthropic,
    Vendor::Gemini,
    Vendor::Mistral,
    Vendor::Ollama,
    Vendor::Azure,
    Vendor::Groq,
    Vendor::DeepSeek,
    Vendor::OpenRouter,
    Vendor::Vllm,
    Vendor::LlamaServer,
];

pub fn provider(vendor: Vendor, server: &Server) -> Remote {
    Remote::new(vendor, "model-1")
        .api_key(KEY)
        .base_url(&server.url)
        .backoff(Duration::from_millis(1), Duration::from_millis(4))
}

pub fn client(vendor: Vendor, server: &Server) -> Client {
    Client::new(provider(vendor, server))
}

/// An error in OpenAI's form.
pub fn rejected(status: u16, message: &str) -> Answer {
    Answer::new(status, json!({"error": {"message": message}}))
}

/// A normal reply that holds nothing but a call of a tool.
pub fn call_of(vendor: Vendor, name: &str, arguments: &Value) -> Value {
    let mut reply = body(vendor, "", Stop::Done);
    let text = arguments.to_string();
    match vendor {
        Vendor::OpenAiResponses => {
            reply["output"] = json!([{"type": "function_call", "name": name, "arguments": text}]);
        }
        Vendor::Anthropic => {
            reply["content"] = json!([{"type": "tool_use", "name": name, "input": arguments}]);
        }
        Vendor::Gemini => {
            let part = json!({"functionCall": {"name": name, "args": arguments}});
            reply["candidates"][0]["content"]["parts"] = json!([part]);
        }
        Vendor::Ollama => {
            reply["message"]["tool_calls"] =
                json!([{"function": {"name": name, "arguments": arguments}}]);
        }
        _ => {
            let call = json!({"function": {"name": name, "arguments": text}});
            reply["choices"][0]["message"]["tool_calls"] = json!([call]);
        }
    }
    reply
}

/// A whole reply with this in the place of its finish reason.
pub fn ended_by(vendor: Vendor, text: &str, reason: Value) -> Answer {
    let place = match vendor {
        Vendor::OpenAiResponses => "/status",
        Vendor::Anthropic => "/stop_reason",
        Vendor::Gemini => "/candidates/0/finishReason",
        Vendor::Ollama => "/done_reason",
        _ => "/choices/0/finish_reason",
    };
    let mut reply = body(vendor, text, Stop::Done);
    *reply.pointer_mut(place).unwrap() = reason;
    Answer::new(200, reply)
}

/// The header in which the vendor sends the request's id.
fn id_header(vendor: Vendor) -> Option<&'static str> {
    match vendor {
        Vendor::Gemini | Vendor::Ollama | Vendor::LlamaServer => None,
        Vendor::Anthropic => Some("request-id"),
        Vendor::Azure => Some("apim-request-id"),
        Vendor::Mistral => Some("mistral-correlation-id"),
        Vendor::OpenRouter => Some("x-generation-id"),
        _ => Some("x-request-id"),
    }
}

/// The id that [`whole`] and [`streamed`] send. Gemini's is in the body.
pub fn request_id(vendor: Vendor) -> Option<&'static str> {
    match vendor {
        Vendor::Ollama | Vendor::LlamaServer => None,
        _ => Some(REQUEST_ID),
    }
}

fn success(vendor: Vendor, body: impl ToString) -> Answer {
    let answer = Answer::new(200, body);
    match id_header(vendor) {
        Some(name) => answer.header(name, REQUEST_ID),
        None => answer,
    }
}

pub fn whole(vendor: Vendor, text: &str) -> Answer {
    success(vendor, body(vendor, text, Stop::Done))
}

pub fn frame(vendor: Vendor, event: &Value) -> String {
    if vendor == Vendor::Ollama {
        format!("{event}\n")
    } else {
        format!(": note\r\ndata: {event}\r\n\r\n")
    }
}

/// The event before the first text, if the vendor has one.
fn opening(vendor: Vendor) -> Option<Value> {
    match vendor {
        Vendor::Anthropic => Some(json!({"type": "message_start", "message": {"model": MODEL}})),
        Vendor::Azure => Some(json!({"model": "", "choices": [], "prompt_filter_results": []})),
        _ => None,
    }
}

fn piece(vendor: Vendor, text: char) -> Value {
    match vendor {
        Vendor::OpenAiResponses => json!({"type": "response.output_text.delta", "delta": text}),
        Vendor::Anthropic => json!({
            "type": "content_block_delta",
            "delta": {"type": "text_delta", "text": text},
        }),
        Vendor::Gemini => json!({"candidates": [{"content": {"parts": [{"text": text}]}}]}),
        Vendor::Ollama => json!({"message": {"content": text}, "done": false}),
        _ => json!({
            "model": MODEL,
            "choices": [{"delta": {"content": text}, "finish_reason": null}],
            "usage": null,
        }),
    }
}

fn ending(vendor: Vendor, text: &str) -> String {
    let last = body(vendor, "", Stop::Done);
    match vendor {
        Vendor::OpenAiResponses => {
            let response = body(vendor, text, Stop::Done);
            let completed = json!({"type": "response.completed", "response": response});
            frame(vendor, &completed)
        }
        Vendor::Anthropic => {
            let outcome = json!({
                "type": "message_delta",
                "delta": {"stop_reason": "end_turn"},
                "usage": last["usage"],
            });
            frame(vendor, &outcome) + &frame(vendor, &json!({"type": "message_stop"}))
        }
        Vendor::Gemini | Vendor::Ollama => frame(vendor, &last),
        _ => {
            let outcome = json!({"choices": [{"delta": {}, "finish_reason": "stop"}]});
            let usage = json!({"choices": [], "usage": last["usage"]});
            frame(vendor, &outcome) + &frame(vendor, &usage) + "data: [DONE]\n\n"
        }
    }
}

/// The events up to the last that carries `text`, and those that end the stream.
pub fn events(vendor: Vendor, text: &str) -> (String, String) {
    let mut pieces = String::new();
    if let Some(event) = opening(vendor) {
        pieces += &frame(vendor, &event);
    }
    for character in text.chars() {
        pieces += &frame(vendor, &piece(vendor, character));
    }
    (pieces, ending(vendor, text))
}

pub fn streamed(vendor: Vendor, text: &str) -> Answer {
    let (pieces, end) = events(vendor, text);
    success(vendor, pieces + &end)
}
