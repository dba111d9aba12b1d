//! What an error response means, for every vendor at once: gateways pass on each other's words.

use super::event::items;
use crate::remote::failure::{Failure, parse_wait};
use serde_json::Value;
use std::time::Duration;
use structout::ErrorKind;

const AUTH: [&str; 4] = [
    "api_key_invalid",
    "incorrect api key",
    "invalid_api_key",
    "authentication_error",
];
const QUOTA: [&str; 7] = [
    "insufficient_quota",
    "spend_limit",
    "usage_limit_exceeded",
    "credit_balance",
    "credit balance",
    "billing_error",
    "api usage limits",
];
const CONTEXT: [&str; 9] = [
    "context_length",
    "context length",
    "context window",
    "context size",
    "exceed_context",
    "context limit",
    "prompt is too long",
    "maximum number of tokens allowed",
    "too large for model",
];
/// Faults of one schema. Ollama and llama-server report some of them with a 500.
const SCHEMA: [&str; 11] = [
    "invalid schema",
    "invalid json schema",
    "schemas contains",
    "schema is too",
    "too many states",
    "unsupported keyword",
    "grammar",
    ".schema",
    "schema conversion",
    "failed to parse input",
    "load model vocabulary required for format",
];
const MODE: [&str; 12] = [
    "response_format",
    "response format",
    "output format",
    "output_config",
    "text.format",
    "json_schema",
    "json mode",
    "structured output",
    "tool_choice",
    "support tools",
    "function tools",
    "requested parameters",
];
/// Too vague to trust before the others.
const PERHAPS_SCHEMA: [&str; 2] = ["schema", "request contains an invalid argument"];
const FILTERED: [&str; 2] = ["\"content_filter\"", "content_policy_violation"];

/// `status` is `None` for an error inside a 200. `is_structured` says whether the request asked for
/// more than text, and so whether the mode can be the cause.
pub(super) fn rejection(status: Option<u16>, body: &str, is_structured: bool) -> Failure {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let error = error_in(&json).unwrap_or(&json);
    // Only the error itself counts: the rest of a response may repeat the user's words.
    let evidence = if json.is_null() {
        body.to_lowercase()
    } else {
        error.to_string().to_lowercase()
    };
    let code = status.or_else(|| status_in(error));
    let kind = classify(code, &evidence, is_structured);
    let message = message_of(error).unwrap_or_else(|| body.trim().to_owned());

    let mut failure = Failure::new(kind, message);
    failure.status = status;
    failure.request_id = json["request_id"].as_str().map(str::to_owned);
    failure.retry_after = retry_delay(error);
    // Unlike after a limit of our own, the server is known to have given up.
    if kind == ErrorKind::Timeout {
        failure.is_transient = true;
    }
    failure
}

/// The error that a response or an event carries.
pub(super) fn error_in(json: &Value) -> Option<&Value> {
    let places = [
        &json["error"],
        &json["response"]["error"],
        &json["choices"][0]["error"],
    ];
    if let Some(nested) = places.into_iter().find(|error| says_something(error)) {
        return Some(nested);
    }
    let is_itself_error = json["type"] == "error" || json["object"] == "error";
    is_itself_error.then_some(json)
}

/// Some servers put an empty `error` into a good response.
fn says_something(error: &Value) -> bool {
    match error {
        Value::Object(fields) => fields.values().any(|value| !value.is_null()),
        Value::String(text) => !text.is_empty(),
        _ => false,
    }
}

/// Groq checks the model's output itself, and answers with an error that holds it.
pub(super) fn failed_generation(body: &str) -> Option<String> {
    let json: Value = serde_json::from_str(body).ok()?;
    let output = json["error"]["failed_generation"].as_str()?;
    Some(output.to_owned())
}

fn status_in(error: &Value) -> Option<u16> {
    [&error["code"], &error["status_code"]]
        .into_iter()
        .find_map(|code| u16::try_from(code.as_u64()?).ok())
}

/// Gemini asks for its wait in the body.
fn retry_delay(error: &Value) -> Option<Duration> {
    let delay = items(&error["details"])
        .iter()
        .find_map(|detail| detail["retryDelay"].as_str())?;
    parse_wait(delay.trim_end_matches('s'), 1.0)
}

fn message_of(error: &Value) -> Option<String> {
    if let Value::String(message) = error {
        return Some(message.clone());
    }
    let field = [&error["message"], &error["detail"]]
        .into_iter()
        .find(|field| !field.is_null())?;
    let message = match field {
        Value::String(message) => message.clone(),
        other => other.to_string(),
    };
    // OpenRouter's own message is only "Provider returned error".
    match error["metadata"]["raw"].as_str() {
        Some(upstream) => Some(format!("{message}: {upstream}")),
        None => Some(message),
    }
}

fn classify(status: Option<u16>, evidence: &str, is_structured: bool) -> ErrorKind {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| evidence.contains(phrase));
    let blames_request = match status {
        Some(status) => (400..500).contains(&status),
        None => says(&["invalid_request"]),
    };
    let may_be_schema = is_structured && blames_request;
    let may_be_mode = is_structured && (blames_request || status == Some(501));
    match status {
        // First, since such a message names the user's fields, and one may be `credit_balance`.
        _ if is_structured && says(&SCHEMA) => ErrorKind::UnsupportedSchema,
        _ if says(&QUOTA) => ErrorKind::Quota,
        Some(429) if says(&["perday"]) => ErrorKind::Quota,
        Some(403) if says(&["moderation", "flagged"]) => ErrorKind::Refused,
        Some(402) => ErrorKind::Quota,
        Some(429) => ErrorKind::RateLimit,
        Some(401 | 403) => ErrorKind::Auth,
        Some(408 | 504) => ErrorKind::Timeout,
        Some(413) => ErrorKind::ContextTooLong,
        _ if says(&AUTH) => ErrorKind::Auth,
        _ if says(&CONTEXT) => ErrorKind::ContextTooLong,
        _ if says(&FILTERED) => ErrorKind::Refused,
        _ if may_be_mode && says(&MODE) => ErrorKind::UnsupportedMode,
        _ if may_be_schema && says(&PERHAPS_SCHEMA) => ErrorKind::UnsupportedSchema,
        _ if blames_request => ErrorKind::BadRequest,
        None if says(&["rate_limit"]) => ErrorKind::RateLimit,
        _ => ErrorKind::Unavailable,
    }
}
