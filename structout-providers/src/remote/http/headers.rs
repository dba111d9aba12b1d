//! Reads response headers. All vendors share this code, since gateways pass on other vendors' headers.

use crate::remote::failure::{Failure, parse_wait};
use reqwest::header::HeaderMap;
use std::time::{Duration, SystemTime};
use structout::chat::Outlook;

const REQUEST_IDS: &[&str] = &[
    "x-request-id",
    "request-id",
    "apim-request-id",
    "mistral-correlation-id",
    "x-generation-id",
    "x-amzn-requestid",
];

/// Adds the request id and the server's retry hints to `failure`.
pub(in crate::remote) fn add_headers(failure: &mut Failure, headers: &HeaderMap) {
    if failure.request_id.is_none() {
        failure.request_id = request_id(headers).map(str::to_owned);
    }
    // Retry hints do not apply to an error inside a successful response, whose headers were sent
    // before the error.
    if failure.status.is_none() {
        return;
    }
    if let Some(wait) = retry_after(headers) {
        failure.retry_after = Some(wait);
    }
    let is_passing = failure.outlook == Outlook::Passing;
    match header(headers, "x-should-retry") {
        Some("true") => failure.outlook = Outlook::Passing,
        Some("false") if is_passing => failure.outlook = Outlook::Isolated,
        _ => {}
    }
}

/// The served model according to Azure, whose response body may only name the deployment.
pub(in crate::remote) fn served_model(headers: &HeaderMap) -> Option<&str> {
    header(headers, "x-ms-served-model")
}

/// The cost according to LiteLLM. Zero is ignored: LiteLLM gives it for an unpriced model, and for
/// a stream.
pub(in crate::remote) fn cost(headers: &HeaderMap) -> Option<f64> {
    let cost = header(headers, "x-litellm-response-cost")?.parse().ok();
    cost.filter(|cost| *cost > 0.0)
}

pub(in crate::remote) fn request_id(headers: &HeaderMap) -> Option<&str> {
    REQUEST_IDS.iter().find_map(|name| header(headers, name))
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let milliseconds = header(headers, "retry-after-ms");
    if let Some(wait) = milliseconds.and_then(|number| parse_wait(number, 0.001)) {
        return Some(wait);
    }
    let seconds_or_date = header(headers, "retry-after")?;
    parse_wait(seconds_or_date, 1.0).or_else(|| until(seconds_or_date))
}

fn until(date: &str) -> Option<Duration> {
    let date = chrono::DateTime::parse_from_rfc2822(date).ok()?;
    let then = Duration::from_secs(u64::try_from(date.timestamp()).ok()?);
    let now = SystemTime::UNIX_EPOCH.elapsed().ok()?;
    then.checked_sub(now)
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    match headers.get(name)?.to_str().ok()?.trim() {
        "" => None,
        value => Some(value),
    }
}
