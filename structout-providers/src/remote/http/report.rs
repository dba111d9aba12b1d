//! Turns a final failure into an error that is safe to show.

use super::redact::Secrets;
use crate::remote::failure::Failure;
use crate::support::causes;
use reqwest::Url;
use structout::{Error, ErrorKind};

const MAX_MESSAGE_BYTES: usize = 2000;

/// The facts about a request that an error message may need besides the server's text.
pub(in crate::remote) struct ErrorContext<'a> {
    pub vendor: &'a str,
    pub url: &'a Url,
    pub key_names: &'a str,
    pub has_key: bool,
    pub has_response: bool,
}

pub(in crate::remote) fn report(
    failure: Failure,
    context: &ErrorContext<'_>,
    secrets: &Secrets,
) -> Error {
    let mut message = secrets.excerpt(&failure.message, MAX_MESSAGE_BYTES);
    let lacks_key = failure.kind == ErrorKind::Auth && !context.has_key;
    let is_unanswered = failure.status.is_none() && !context.has_response;
    if lacks_key {
        message += &format!(" (no key was sent: set {})", context.key_names);
    } else if is_unanswered {
        let origin = context.url.origin().ascii_serialization();
        message = format!("{} at {origin}: {message}", context.vendor);
    }

    let mut error = Error::new(failure.kind, message).with_outlook(failure.outlook);
    // A cause cannot be redacted, so one that shows a secret is left out.
    let is_safe = |source: &reqwest::Error| {
        let shown = format!("{} {source:?}", causes(source));
        secrets.redact(&shown) == shown
    };
    if let Some(source) = failure.source.filter(is_safe) {
        error = error.with_source(source);
    }
    if let Some(wait) = failure.retry_after {
        error = error.with_retry_after(wait);
    }
    if let Some(status) = failure.status {
        error = error.with_status(status);
    }
    if let Some(id) = failure.request_id {
        error = error.with_request_id(secrets.redact(&id));
    }
    error
}
