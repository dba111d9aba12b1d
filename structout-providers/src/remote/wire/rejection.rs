//! Parses error responses. All vendors share this code, since gateways pass on other vendors' errors.

use super::classify::ErrorInfo;
use super::event::items;
use super::request::WireRequest;
use crate::remote::failure::{Failure, parse_wait};
use serde_json::Value;
use std::time::Duration;

/// The failure for an error response. `status` is `None` for an error inside a 200, and
/// `wire_request` is `None` for an error about a job.
pub(in crate::remote) fn rejection(
    status: Option<u16>,
    body: &str,
    wire_request: Option<&WireRequest<'_>>,
) -> Failure {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let error = error_in(&json).unwrap_or(&json);
    // Only the error object is searched, since the rest of a response may repeat the user's words.
    let text = if json.is_null() {
        body.to_lowercase()
    } else {
        error.to_string().to_lowercase()
    };
    // `schema.org` is no sign of a schema error: many error pages link there.
    let text = text.replace("schema.org", "");
    let info = ErrorInfo {
        status: status.or_else(|| status_in(error)),
        code: error["code"].as_str().unwrap_or_default(),
        text: &text,
        messages: wire_request.map_or(&[], |wire_request| &wire_request.request.messages),
        is_json: !json.is_null(),
        is_structured: wire_request.is_some_and(WireRequest::is_structured),
        has_user_tools: wire_request
            .is_some_and(|wire_request| !wire_request.user_tools().is_empty()),
        has_effort: wire_request
            .is_some_and(|wire_request| wire_request.request.reasoning_effort.is_some()),
    };
    let kind = info.kind();
    let message = match message_of(error) {
        Some(message) => message,
        None if body.trim().is_empty() => "the server reports an error".to_owned(),
        None => body.trim().to_owned(),
    };
    Failure {
        status,
        request_id: json["request_id"].as_str().map(str::to_owned),
        retry_after: retry_delay(error),
        outlook: info.outlook(kind),
        rejected_param: info.rejected_param(),
        is_reported: true,
        ..Failure::new(kind, message)
    }
}

/// The error that a response or an event carries.
pub(super) fn error_in(json: &Value) -> Option<&Value> {
    let places = [
        &json["error"],
        &json["response"]["error"],
        &json["choices"][0]["error"],
        &json["x_groq"]["error"],
        &json[0]["error"],
    ];
    if let Some(nested) = places.into_iter().find(|error| is_non_empty(error)) {
        return Some(nested);
    }
    let is_itself_error = json["type"] == "error" || json["object"] == "error";
    is_itself_error.then_some(json)
}

/// Whether an `error` field has content. Some servers put an empty `error` into a good response.
fn is_non_empty(error: &Value) -> bool {
    match error {
        Value::Object(fields) => fields.values().any(|value| !value.is_null()),
        Value::String(text) => !text.is_empty(),
        _ => false,
    }
}

/// The model's output inside an error. Groq validates the output itself, and returns invalid output
/// this way.
pub(super) fn failed_generation(body: &str) -> Option<String> {
    let json: Value = serde_json::from_str(body).ok()?;
    let output = json["error"]["failed_generation"].as_str()?;
    Some(output.to_owned())
}

fn status_in(error: &Value) -> Option<u16> {
    [&error["code"], &error["status_code"]]
        .into_iter()
        .filter_map(|code| code.to_string().trim_matches('"').parse().ok())
        .find(|status| (400..600).contains(status))
}

/// The retry delay in an error's body, where Gemini puts it.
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
    // The upstream error is appended, since OpenRouter's own message is only "Provider returned error".
    match error["metadata"]["raw"].as_str() {
        Some(upstream) => Some(format!("{message}: {upstream}")),
        None => Some(message),
    }
}
