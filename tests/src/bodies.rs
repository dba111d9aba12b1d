//! A whole reply in each vendor's form, written from its documentation.

use serde_json::{Value, json};
use structout::chat::Stop;
use structout_providers::Vendor;

/// The model that answers, by a longer name than the one asked for.
pub const MODEL: &str = "model-1-2030-01-01";
pub const REQUEST_ID: &str = "req_7";

fn reason(stop: Stop, [done, cut_off]: [&str; 2]) -> &str {
    if stop == Stop::Done { done } else { cut_off }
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
