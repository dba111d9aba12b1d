//! What an error response means, for every vendor at once: gateways pass on each other's words.

use reqwest::header::HeaderMap;
use serde_json::Value;
use std::time::{Duration, SystemTime};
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

pub(super) struct Failure {
    pub kind: ErrorKind,
    pub message: String,
    pub status: Option<u16>,
    pub request_id: Option<String>,
    pub is_transient: bool,
    pub retry_after: Option<Duration>,
}

impl Failure {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let is_transient = matches!(kind, ErrorKind::Unavailable | ErrorKind::RateLimit);
        Self {
            kind,
            message: message.into(),
            status: None,
            request_id: None,
            is_transient,
            retry_after: None,
        }
    }

    /// `status` is `None` for an error inside a 200. `is_structured` says whether the request asked
    /// for more than text, and so whether the mode can be the cause.
    pub fn from_body(status: Option<u16>, body: &str, is_structured: bool) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let error = error_in(&json).unwrap_or(&json);
        let own_code = || {
            [&error["code"], &error["status_code"]]
                .into_iter()
                .find_map(|code| u16::try_from(code.as_u64()?).ok())
        };
        // Only the error itself counts: the rest of a response may repeat the user's words.
        let evidence = if json.is_null() {
            body.to_lowercase()
        } else {
            error.to_string().to_lowercase()
        };
        let kind = classify(status.or_else(own_code), &evidence, is_structured);
        let delay = error["details"]
            .as_array()
            .into_iter()
            .flatten()
            .find_map(|detail| detail["retryDelay"].as_str());
        let failure = Self::new(
            kind,
            message_of(error).unwrap_or_else(|| body.trim().to_owned()),
        );
        Self {
            status,
            request_id: json["request_id"].as_str().map(str::to_owned),
            is_transient: failure.is_transient || kind == ErrorKind::Timeout,
            retry_after: delay.and_then(|delay| seconds(delay.trim_end_matches('s'), 1.0)),
            ..failure
        }
    }

    pub fn with_headers(mut self, headers: &HeaderMap) -> Self {
        let header = |name| headers.get(name)?.to_str().ok().map(str::trim);
        let ids = [
            "x-request-id",
            "request-id",
            "apim-request-id",
            "mistral-correlation-id",
        ];
        self.request_id = self
            .request_id
            .or_else(|| ids.into_iter().find_map(header).map(str::to_owned));
        let milliseconds = header("retry-after-ms").and_then(|wait| seconds(wait, 0.001));
        let whole =
            header("retry-after").and_then(|wait| seconds(wait, 1.0).or_else(|| until(wait)));
        self.retry_after = milliseconds.or(whole).or(self.retry_after);
        self.is_transient &= header("x-should-retry") != Some("false");
        self
    }
}

/// The error that a response or an event carries.
pub(super) fn error_in(json: &Value) -> Option<&Value> {
    let is_error = |error: &&Value| {
        error
            .as_object()
            .is_some_and(|fields| fields.values().any(|value| !value.is_null()))
            || error.as_str().is_some_and(|text| !text.is_empty())
    };
    let nested = [
        &json["error"],
        &json["response"]["error"],
        &json["choices"][0]["error"],
    ]
    .into_iter()
    .find(is_error);
    nested.or((json["type"] == "error" || json["object"] == "error").then_some(json))
}

/// Groq checks the model's output itself, and answers with an error that holds it.
pub(super) fn failed_generation(body: &str) -> Option<String> {
    Some(
        serde_json::from_str::<Value>(body).ok()?["error"]["failed_generation"]
            .as_str()?
            .to_owned(),
    )
}

fn message_of(error: &Value) -> Option<String> {
    let message = [&error["message"], &error["detail"]]
        .into_iter()
        .find(|message| !message.is_null());
    let message = error
        .as_str()
        .map(str::to_owned)
        .or(message.map(|message| {
            message
                .as_str()
                .map_or_else(|| message.to_string(), str::to_owned)
        }))?;
    // OpenRouter's own message is only "Provider returned error".
    Some(
        error["metadata"]["raw"]
            .as_str()
            .map_or(message.clone(), |upstream| format!("{message}: {upstream}")),
    )
}

fn classify(status: Option<u16>, evidence: &str, is_structured: bool) -> ErrorKind {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| evidence.contains(phrase));
    let is_rejection = status.map_or(says(&["invalid_request"]), |status| {
        (400..500).contains(&status)
    });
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
        _ if says(&["\"content_filter\"", "content_policy_violation"]) => ErrorKind::Refused,
        _ if is_structured && (is_rejection || status == Some(501)) && says(&MODE) => {
            ErrorKind::UnsupportedMode
        }
        _ if is_structured && is_rejection && says(&PERHAPS_SCHEMA) => ErrorKind::UnsupportedSchema,
        _ if is_rejection => ErrorKind::BadRequest,
        None if says(&["rate_limit"]) => ErrorKind::RateLimit,
        _ => ErrorKind::Unavailable,
    }
}

/// Azure sends a zero beside the real wait, so a zero counts as none.
fn seconds(number: &str, unit: f64) -> Option<Duration> {
    let seconds = number.parse::<f64>().ok().filter(|number| *number > 0.0)? * unit;
    Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

fn until(date: &str) -> Option<Duration> {
    let since_epoch =
        u64::try_from(chrono::DateTime::parse_from_rfc2822(date).ok()?.timestamp()).ok()?;
    Duration::from_secs(since_epoch).checked_sub(SystemTime::UNIX_EPOCH.elapsed().ok()?)
}
