//! The failure of a single request, before the decision whether to retry.

use crate::support::causes;
use std::time::Duration;
use structout::chat::Outlook;
use structout::{Error, ErrorKind};

/// A failed request. The texts may come from the server, and are not redacted yet.
pub(super) struct Failure {
    pub kind: ErrorKind,
    pub message: String,
    pub status: Option<u16>,
    pub request_id: Option<String>,
    pub outlook: Outlook,
    pub retry_after: Option<Duration>,
    pub rejected_param: Option<RejectedParam>,
    /// Whether the server itself has reported the error.
    pub is_reported: bool,
    /// The HTTP client's error, without its URL.
    pub source: Option<reqwest::Error>,
}

/// A parameter that the server rejects, and that the request can do without.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RejectedParam {
    Temperature,
    Seed,
    Logprobs,
    /// The name of the output limit: `max_tokens` or `max_completion_tokens`.
    MaxTokensName,
    ForcedTool,
    /// Any tool, on chat completions.
    ToolsOnChat,
    /// The level of reasoning.
    Effort,
    /// The path, of the two that Bedrock has for OpenAI's API.
    Path,
    /// Some parameter: OpenRouter does not say which.
    Unspecified,
}

impl Failure {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            status: None,
            request_id: None,
            outlook: Error::new(kind, "").outlook(),
            retry_after: None,
            rejected_param: None,
            is_reported: false,
            source: None,
        }
    }

    /// The error must be without its URL, which may hold credentials.
    pub fn caused_by(kind: ErrorKind, error: reqwest::Error) -> Self {
        let message = causes(&error);
        Self {
            source: Some(error),
            ..Self::new(kind, message)
        }
    }

    pub fn too_large(max_bytes: usize) -> Self {
        let message = format!("the response is larger than the limit of {max_bytes} bytes");
        Self::new(ErrorKind::BadResponse, message)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(error.kind(), error.message())
    }
}

/// Parses a retry delay that a server gives in units of `unit` seconds.
pub(super) fn parse_wait(number: &str, unit: f64) -> Option<Duration> {
    let number: f64 = number.parse().ok()?;
    // A zero counts as no delay, since Azure sends a zero beside the real delay.
    if number > 0.0 {
        Some(Duration::try_from_secs_f64(number * unit).unwrap_or(Duration::MAX))
    } else {
        None
    }
}
