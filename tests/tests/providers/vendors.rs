//! Responses in each vendor's form, written from its documentation.

use serde_json::{Value, json};
use std::time::Duration;
use structout::chat::Stop;
use structout_providers::{Remote, Vendor};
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

fn reason(stop: Stop, [done, cut_off]: [&str; 2]) -> &str {
    if stop == Stop::Done { done } else { cut_off }
}

/// A reply of 30 input tokens, 10 of them cached, and 12 output tokens, 5 of them reasoning.
pub fn body(vendor: Vendor, text: &str, stop: Stop) -> Value {
    match vendor {
        Vendor::OpenAiResponses => json!({
            "status": reason(stop, ["completed", "incomplete"]),
            "error": null,
            "output": [
                {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "[9]"}]},
                {"type": "message", "content": [{"type": "output_text", "text": text}]},
            ],
            "usage": {"input_tokens": 30, "output_tokens": 12, "input_tokens_details": {"cached_tokens": 10}, "output_tokens_details": {"reasoning_tokens": 5}},
        }),
        Vendor::Anthropic => json!({
            "type": "message",
            "content": [{"type": "thinking", "thinking": "[9]"}, {"type": "text", "text": text}],
            "stop_reason": reason(stop, ["a_new_reason", "max_tokens"]),
            "usage": {
                "input_tokens": 15, "cache_creation_input_tokens": 5, "cache_read_input_tokens": 10, "output_tokens": 12,
                "output_tokens_details": {"thinking_tokens": 5},
            },
        }),
        Vendor::Gemini => json!({
            "candidates": [{"content": {"parts": [{"text": "[9]", "thought": true}, {"text": text}]}, "finishReason": reason(stop, ["NEW_REASON", "MAX_TOKENS"])}],
            "promptFeedback": null,
            "usageMetadata": {"promptTokenCount": 30, "cachedContentTokenCount": 10, "candidatesTokenCount": 7, "thoughtsTokenCount": 5},
        }),
        Vendor::Ollama => json!({
            "message": {"content": text, "thinking": "[9]"}, "done": true, "done_reason": reason(stop, ["new_reason", "length"]),
            "prompt_eval_count": 30, "eval_count": 12,
        }),
        _ => json!({
            "choices": [{
                "message": {"content": text, "reasoning": "[9]", "refusal": null, "tool_calls": null},
                "finish_reason": reason(stop, ["new_reason", "length"]),
            }],
            "usage": {
                "prompt_tokens": 30, "completion_tokens": 12, "prompt_tokens_details": {"cached_tokens": 10},
                "completion_tokens_details": {"reasoning_tokens": 5},
            },
        }),
    }
}

pub fn whole(vendor: Vendor, text: &str) -> Answer {
    Answer::new(200, body(vendor, text, Stop::Done))
}

/// The events that carry `text`, and those that end the stream.
pub fn events(vendor: Vendor, text: &str) -> (String, String) {
    let frame = |event: Value| {
        if vendor == Vendor::Ollama {
            format!("{event}\n")
        } else {
            format!(": note\r\ndata: {event}\r\n\r\n")
        }
    };
    let piece = |text: char| match vendor {
        Vendor::OpenAiResponses => json!({"type": "response.output_text.delta", "delta": text}),
        Vendor::Anthropic => {
            json!({"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}})
        }
        Vendor::Gemini => json!({"candidates": [{"content": {"parts": [{"text": text}]}}]}),
        Vendor::Ollama => json!({"message": {"content": text}, "done": false}),
        _ => {
            json!({"choices": [{"delta": {"content": text}, "finish_reason": null}], "usage": null})
        }
    };
    let last = body(vendor, "", Stop::Done);
    let end = match vendor {
        Vendor::OpenAiResponses => {
            frame(json!({"type": "response.completed", "response": body(vendor, text, Stop::Done)}))
        }
        Vendor::Anthropic => {
            frame(
                json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": last["usage"]}),
            ) + &frame(json!({"type": "message_stop"}))
        }
        Vendor::Gemini | Vendor::Ollama => frame(last),
        _ => {
            frame(json!({"choices": [{"delta": {}, "finish_reason": "stop"}]}))
                + &frame(json!({"choices": [], "usage": last["usage"]}))
                + "data: [DONE]\n\n"
        }
    };
    (text.chars().map(piece).map(frame).collect(), end)
}

pub fn streamed(vendor: Vendor, text: &str) -> Answer {
    let (pieces, end) = events(vendor, text);
    Answer::new(200, pieces + &end)
}
