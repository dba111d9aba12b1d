//! The trait that each vendor's batch API implements.

use super::batch_http::{BatchHttp, BatchResponse};
use crate::remote::wire::Event;
use reqwest::Url;
use structout::chat::jobs::{Found, Order, Outcome, Size, Status};
use structout::{BoxFuture, Error};

pub(super) type Pending<'a, T> = BoxFuture<'a, Result<T, Error>>;

/// A vendor's batch API. `prepare`, `create` and `find` are as in
/// [`BatchApi`](structout::chat::jobs::BatchApi).
pub(super) trait Protocol: Sync {
    fn limits(&self) -> Size;

    fn has_native_output(&self) -> bool {
        true
    }

    /// A line of a job's input. `id` needs no escapes, and `body` is JSON.
    fn line(&self, id: &str, body: &str) -> String;

    /// The request id and the outcome in a line of a job's results, not redacted yet.
    fn outcome(&self, line: &Event<'_>) -> Option<(String, Outcome)>;

    fn prepare<'a>(&'a self, http: BatchHttp<'a>, order: Order<'a>) -> Pending<'a, String>;

    fn create<'a>(
        &'a self,
        http: BatchHttp<'a>,
        order: Order<'a>,
        ticket: &'a str,
    ) -> Pending<'a, String>;

    fn find<'a>(
        &'a self,
        http: BatchHttp<'a>,
        order: Order<'a>,
        ticket: &'a str,
    ) -> Pending<'a, Found>;

    fn job_url(&self, http: BatchHttp<'_>, job: &str) -> Result<Url, Error>;

    /// Reads a job's status from the response at `job_url`.
    fn status(&self, job: &BatchResponse<'_>) -> Result<Status, Error>;

    /// The URL of what `prepare` has uploaded for `ticket`, if it uploads anything.
    fn upload_url(&self, _http: BatchHttp<'_>, _ticket: &str) -> Option<Result<Url, Error>> {
        None
    }

    fn file_url(&self, http: BatchHttp<'_>, file: &str) -> Result<Url, Error>;

    fn cancel_url(&self, http: BatchHttp<'_>, job: &str) -> Result<Url, Error> {
        let mut url = self.job_url(http, job)?;
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.push("cancel");
        }
        Ok(url)
    }
}
