//! Why one request failed, before it is known whether it will be repeated.

use std::time::Duration;
use structout::ErrorKind;

/// Its texts may be a server's own, and are not redacted yet.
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
        Self {
            kind,
            message: message.into(),
            status: None,
            request_id: None,
            is_transient: matches!(kind, ErrorKind::Unavailable | ErrorKind::RateLimit),
            retry_after: None,
        }
    }

    pub fn too_large(max_bytes: usize) -> Self {
        let message = format!("the response is larger than the limit of {max_bytes} bytes");
        Self::new(ErrorKind::BadResponse, message)
    }
}

/// A wait that a server asks for, in units of `unit` seconds.
pub(super) fn parse_wait(number: &str, unit: f64) -> Option<Duration> {
    let number: f64 = number.parse().ok()?;
    // Azure sends a zero beside the real wait, so a zero counts as none.
    if number > 0.0 {
        Some(Duration::try_from_secs_f64(number * unit).unwrap_or(Duration::MAX))
    } else {
        None
    }
}
