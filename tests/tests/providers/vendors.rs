//! Responses in each vendor's form, written from its documentation.

use serde_json::{Value, json};
use std::time::Duration;
use structout::Client;
use structout::chat::Stop;
use structout_providers::{Remote, Vendor};
use structout_tests::server::{Answer, Server};

pub const KEY: &str = "sk-test-0123456789abcdefghij";
/// The model that answers, by a longer name than the one asked for.
pub const MODEL: &str = "model-1-2030-01-01";
const REQUEST_ID: &str = "req_7";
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

fn reason(stop: Stop, [done, cut_off]: [&str; 2]) -> &str {
    if stop == Stop::Done { done } else { cut_off }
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

/// A reply of 30 input tokens, 10 of them cached, and 12 output tokens, 5 of them reasoning.
pub fn body(vendor: Vendor, text: &str, stop: Stop) -> Value {
    match vendor {
        Vendor::OpenAiResponses => json!({
            "model": MODEL,
            "status": reason(stop, ["completed", "incomplete"]),
            "error": null,
            "output": [
                {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "[9]"}]},
                {"type": "message", "content": [{"type": "output_text", "text": text}]},
            ],
            "usage": {
                "input_tokens": 30,
                "output_tokens": 12,
                "input_tokens_details": {"cached_tokens": 10},
                "output_tokens_details": {"reasoning_tokens": 5},
            },
        }),
        Vendor::Anthropic => json!({
            "type": "message",
            "model": MODEL,
            "content": [{"type": "thinking", "thinking": "[9]"}, {"type": "text", "text": text}],
            "stop_reason": reason(stop, ["end_turn", "max_tokens"]),
            "usage": {
                "input_tokens": 15,
                "cache_creation_input_tokens": 5,
                "cache_read_input_tokens": 10,
                "output_tokens": 12,
                "output_tokens_details": {"thinking_tokens": 5},
            },
        }),
        Vendor::Gemini => json!({
            "modelVersion": MODEL,
            "responseId": REQUEST_ID,
            "candidates": [{
                "content": {"parts": [{"text": "[9]", "thought": true}, {"text": text}]},
                "finishReason": reason(stop, ["STOP", "MAX_TOKENS"]),
            }],
            "promptFeedback": null,
            "usageMetadata": {
                "promptTokenCount": 30,
                "cachedContentTokenCount": 10,
                "candidatesTokenCount": 7,
                "thoughtsTokenCount": 5,
            },
        }),
        Vendor::Ollama => json!({
            "model": MODEL,
            "message": {"content": text, "thinking": "[9]"},
            "done": true,
            "done_reason": reason(stop, ["stop", "length"]),
            "prompt_eval_count": 30,
            "eval_count": 12,
        }),
        _ => json!({
            "model": MODEL,
            "choices": [{
                "message": {
                    "content": text,
                    "reasoning": "Perhaps [9]",
                    "refusal": null,
                    "tool_calls": null,
                },
                "finish_reason": reason(stop, ["stop", "length"]),
            }],
            "usage": {
                "prompt_tokens": 30,
                "completion_tokens": 12,
                "prompt_tokens_details": {"cached_tokens": 10},
                "completion_tokens_details": {"reasoning_tokens": 5},
            },
        }),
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
