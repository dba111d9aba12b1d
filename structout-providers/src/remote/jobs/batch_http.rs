//! The HTTP requests that manage batch jobs. Nothing is retried here, since a second `create` would
//! be billed.

use super::activity::Activity;
use crate::remote::address::is_loopback;
use crate::remote::endpoint::Endpoint;
use crate::remote::failure::Failure;
use crate::remote::http::{self, Events, Frame, Framing, Key, Limits, Secrets};
use crate::remote::wire::rejection;
use crate::runtime::require_tokio;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Method, RequestBuilder, Url};
use serde_json::Value;
use std::path::Path;
#[cfg(any(feature = "gemini", feature = "openai"))]
use structout::chat::Outlook;
use structout::{Error, ErrorKind};
use tokio::fs::File;

/// The HTTP client for an endpoint's batch API.
#[derive(Clone, Copy)]
pub(super) struct BatchHttp<'a>(pub &'a Endpoint);

/// A request's endpoint, URL and key, kept to report and redact its errors.
struct RequestContext<'a> {
    endpoint: &'a Endpoint,
    url: Url,
    key: Option<Key>,
    activity: Activity,
}

/// A successful response.
pub(super) struct BatchResponse<'a> {
    context: RequestContext<'a>,
    /// The parsed body, or null if the body is not JSON.
    pub json: Value,
    #[cfg_attr(not(feature = "gemini"), expect(dead_code))]
    pub headers: HeaderMap,
}

/// A response that is read line by line.
pub(super) struct LineStream<'a> {
    context: RequestContext<'a>,
    events: Events,
}

impl<'a> BatchHttp<'a> {
    /// The base URL with `segments` appended, each escaped.
    pub fn url(self, segments: &[&str]) -> Result<Url, Error> {
        let mut url = self.0.base()?;
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        Ok(url)
    }

    pub async fn get(self, url: Url) -> Result<BatchResponse<'a>, Error> {
        self.send(Method::GET, url, |request, _| request).await
    }

    pub async fn post(self, url: Url, json: &Value) -> Result<BatchResponse<'a>, Error> {
        let body = json.to_string();
        self.send(Method::POST, url, |request, _| as_json(request).body(body))
            .await
    }

    /// Sends a request and reads the whole response. `add_body` adds the body and its content type.
    pub async fn send(
        self,
        method: Method,
        url: Url,
        add_body: impl FnOnce(RequestBuilder, &Activity) -> RequestBuilder,
    ) -> Result<BatchResponse<'a>, Error> {
        let (context, mut events) = self.open(method, url, Framing::Whole, add_body).await?;
        let body = context.with_timeout(events.next(&self.0.limits)).await;
        let body = body.map_err(|failure| context.error(failure, true))?;
        let json = body.and_then(|body| serde_json::from_str(&body.text).ok());
        Ok(BatchResponse {
            context,
            json: json.unwrap_or_default(),
            headers: events.headers().clone(),
        })
    }

    pub(super) async fn download(self, url: Url) -> Result<LineStream<'a>, Error> {
        let opened = self.open(Method::GET, url, Framing::Records, |request, _| request);
        let (context, events) = opened.await?;
        Ok(LineStream { context, events })
    }

    async fn open(
        self,
        method: Method,
        url: Url,
        framing: Framing,
        add_body: impl FnOnce(RequestBuilder, &Activity) -> RequestBuilder,
    ) -> Result<(RequestContext<'a>, Events), Error> {
        require_tokio()?;
        let endpoint = self.0;
        let client = endpoint.connection.client(is_loopback(&url))?;
        let mut context = RequestContext {
            endpoint,
            url,
            key: None,
            activity: Activity::new(),
        };
        let key = context.with_timeout(endpoint.connection.key()).await;
        context.key = key.map_err(|failure| context.error(failure, false))?;

        let mut headers = endpoint.headers(context.key.as_ref())?;
        headers.remove(CONTENT_TYPE);
        let request = client.request(method, context.url.clone()).headers(headers);
        let request = add_body(request, &context.activity);
        // `with_timeout` stands in for the idle timeout, which knows nothing of an upload's progress.
        let limits = Limits {
            idle: None,
            ..endpoint.limits
        };
        let sent = context.with_timeout(http::send(request, framing, &limits));
        let events = sent
            .await
            .map_err(|failure| context.error(failure, false))?;
        if !events.status().is_success() {
            return Err(context.status_error(events).await);
        }
        Ok((context, events))
    }
}

impl RequestContext<'_> {
    async fn with_timeout<T>(
        &self,
        step: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let Limits { total, idle, .. } = self.endpoint.limits;
        let limit = idle.map_or(total, |idle| idle.min(total));
        self.activity.within(limit, step).await.unwrap_or_else(|| {
            let message = format!("no progress within {limit:?}");
            Err(Failure::new(ErrorKind::Timeout, message))
        })
    }

    async fn status_error(&self, mut events: Events) -> Error {
        let status = events.status();
        if status.is_redirection() {
            return self.error(http::redirected(status), true);
        }
        // The status serves as the message if the body cannot be read.
        let body = self.with_timeout(events.next(&self.endpoint.limits)).await;
        let body = body.ok().flatten().map(|frame| frame.text);
        let body = body.unwrap_or_else(|| status.to_string());
        let mut failure = rejection(Some(status.as_u16()), &body, None);
        http::add_headers(&mut failure, events.headers());
        self.error(failure, true)
    }

    fn error(&self, failure: Failure, has_response: bool) -> Error {
        let key = self.key.as_ref();
        self.endpoint.report(failure, &self.url, key, has_response)
    }
}

impl BatchResponse<'_> {
    /// The required, non-empty string at a JSON Pointer.
    pub fn text(&self, pointer: &str) -> Result<&str, Error> {
        let text = self.json.pointer(pointer).and_then(Value::as_str);
        let text = text.filter(|text| !text.is_empty());
        text.ok_or_else(|| self.lacks(pointer))
    }

    /// The required list at a JSON Pointer. Taking a broken list of jobs for an empty list would
    /// pay for a job twice.
    #[cfg(any(feature = "anthropic", feature = "openai"))]
    pub fn list(&self, pointer: &str) -> Result<&[Value], Error> {
        let list = self.json.pointer(pointer).and_then(Value::as_array);
        list.map(Vec::as_slice).ok_or_else(|| self.lacks(pointer))
    }

    /// The error for a missing part of the response. It is retryable, since a gateway may have
    /// answered in the vendor's place, or a file may be late.
    pub fn lacks(&self, what: &str) -> Error {
        let message = format!("the batch API's response lacks {what}");
        self.error(ErrorKind::Unavailable, &message)
    }

    pub fn error(&self, kind: ErrorKind, message: &str) -> Error {
        self.context.error(Failure::new(kind, message), true)
    }

    /// The error of a failed job, from the vendor's `error` object. It is lasting unless the vendor blames
    /// itself, since sending the job again would upload every row again.
    #[cfg(any(feature = "gemini", feature = "openai"))]
    pub fn failure(&self, error: &Value, status: Option<u16>) -> Error {
        const OWN_FAULTS: [&str; 5] = ["server", "internal", "unavailable", "overload", "timeout"];
        let body = serde_json::json!({"error": error}).to_string();
        let body = if error.is_null() {
            "it has failed"
        } else {
            &body
        };
        let mut failure = rejection(status, body, None);
        let words = body.to_lowercase();
        let is_vendors_fault =
            status >= Some(500) || OWN_FAULTS.iter().any(|word| words.contains(word));
        match failure.kind {
            ErrorKind::RateLimit | ErrorKind::Timeout => {}
            ErrorKind::Unavailable if is_vendors_fault => {}
            ErrorKind::Unavailable => {
                (failure.kind, failure.outlook) = (ErrorKind::BadRequest, Outlook::Lasting);
            }
            _ => failure.outlook = Outlook::Lasting,
        }
        failure.message = format!("a job has failed at the vendor: {}", failure.message);
        self.context.error(failure, true)
    }

    pub fn cancelled(&self) -> Error {
        let why = "a job of the batch was cancelled at the vendor";
        self.error(ErrorKind::Cancelled, why)
    }

    #[cfg(any(feature = "gemini", feature = "openai"))]
    pub fn expired(&self) -> Error {
        self.error(ErrorKind::Timeout, "it has expired")
    }
}

impl LineStream<'_> {
    pub async fn next(&mut self) -> Result<Option<Frame>, Error> {
        let frame = self.events.next(&self.context.endpoint.limits).await;
        frame.map_err(|failure| self.context.error(failure, true))
    }

    pub fn secrets(&self) -> Secrets {
        let RequestContext {
            endpoint, url, key, ..
        } = &self.context;
        endpoint.connection.secrets(url, key.as_ref())
    }
}

pub(super) fn as_json(request: RequestBuilder) -> RequestBuilder {
    request.header(CONTENT_TYPE, "application/json")
}

pub(super) async fn open_input(path: &Path) -> Result<File, Error> {
    require_tokio()?;
    File::open(path).await.map_err(|error| {
        let message = format!("a job's input cannot be read: {error}");
        Error::new(ErrorKind::Config, message)
    })
}

/// The error for results that the vendor no longer has.
pub(super) fn results_expired(detail: &str) -> Error {
    let message = format!("a job's results have expired, or were deleted at the vendor: {detail}");
    Error::new(ErrorKind::BadRequest, message)
}

/// Reads a count, which Gemini writes as a string.
pub(super) fn number(value: &Value) -> usize {
    value.to_string().trim_matches('"').parse().unwrap_or(0)
}
