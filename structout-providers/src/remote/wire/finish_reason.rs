//! Maps finish reasons to `Stop`. All vendors share the table, since gateways pass on other
//! vendors' reasons.

use structout::chat::Stop;

/// The `Stop` for a finish reason. Only a listed reason counts as success.
pub(super) fn stop_for(reason: &str) -> Stop {
    let reason = reason.to_lowercase();
    match reason.trim_start_matches("image_") {
        "stop" | "end_turn" | "stop_sequence" | "eos" | "eos_token" | "end" | "complete"
        | "completed" => Stop::Done,
        other if is_tool_call(other) => Stop::Done,
        other if is_output_limit(other) => Stop::CutOff,
        "incomplete"
        | "model_length"
        | "model_context_window_exceeded"
        | "reasoning_deadline_exceeded"
        | "pause_turn"
        | "continuation" => Stop::CutOff,
        "content_filter"
        | "content_filtered"
        | "refusal"
        | "sensitive"
        | "safety"
        | "recitation"
        | "language"
        | "blocklist"
        | "prohibited_content"
        | "spii"
        | "escalation"
        | "model_armor"
        | "pup_limited_disabled" => Stop::Refused,
        "error"
        | "abort"
        | "failed"
        | "cancelled"
        | "queued"
        | "in_progress"
        | "network_error"
        | "repetition"
        | "insufficient_system_resource"
        | "schema_enforcement_failed"
        | "malformed_function_call"
        | "malformed_response"
        | "unexpected_tool_call"
        | "too_many_tool_calls"
        | "missing_thought_signature"
        | "no_image"
        | "other" => Stop::Malformed,
        _ => Stop::Unknown,
    }
}

pub(super) fn is_tool_call(reason: &str) -> bool {
    ["tool_calls", "tool_call", "tool_use", "function_call"]
        .iter()
        .any(|call| reason.eq_ignore_ascii_case(call))
}

/// Whether the finish reason is the output limit, so that a higher `max_tokens` would have helped.
pub(super) fn is_output_limit(reason: &str) -> bool {
    ["length", "max_tokens", "max_output_tokens"]
        .iter()
        .any(|limit| reason.eq_ignore_ascii_case(limit))
}
