//! Anthropic's Message Batches API.
//!
//! A job has no label. So the newest job's id is noted before creating a job, and `find` searches
//! the jobs that are newer.

use super::activity::Activity;
use super::batch_http::{BatchHttp, BatchResponse, as_json, number, open_input, results_expired};
use super::protocol::{Pending, Protocol};
use crate::remote::wire::{Event, count, text};
use futures_util::{StreamExt, TryStreamExt, stream};
use reqwest::header::CONTENT_LENGTH;
use reqwest::{Method, RequestBuilder, Url};
use serde_json::Value;
use structout::Error;
use structout::chat::jobs::{Found, Order, Outcome, Size, Status};
use tokio::io::AsyncReadExt;
use tokio_util::io::ReaderStream;

const BODY_PREFIX: &[u8] = br#"{"requests":["#;
const BODY_SUFFIX: &[u8] = b"]}";

pub(super) struct AnthropicBatch;

impl Protocol for AnthropicBatch {
    fn limits(&self) -> Size {
        Size {
            requests: 100_000,
            bytes: 256_000_000 - (BODY_PREFIX.len() + BODY_SUFFIX.len()) as u64,
        }
    }

    fn line(&self, id: &str, body: &str) -> String {
        format!(r#"{{"custom_id":"{id}","params":{body}}}"#)
    }

    fn outcome(&self, line: &Event<'_>) -> Option<(String, Outcome)> {
        let id = line.json["custom_id"].as_str()?.to_owned();
        let result = &line.json["result"];
        let (status, body) = match text(&result["type"]) {
            "succeeded" => (200, "/result/message"),
            "errored" => (status_of(&result["error"]["error"]), "/result/error"),
            other => return Some((id, Outcome::NotRun(format!("the request has {other}")))),
        };
        let outcome = Outcome::Response {
            status,
            body: line.raw_text(body),
            request_id: None,
        };
        Some((id, outcome))
    }

    fn prepare<'a>(&'a self, http: BatchHttp<'a>, _: Order<'a>) -> Pending<'a, String> {
        Box::pin(async move {
            let page = list(http, "1", None).await?;
            let newest = page.list("/data")?.first();
            Ok(newest.map_or("", |job| text(&job["id"])).to_owned())
        })
    }

    fn create<'a>(
        &'a self,
        http: BatchHttp<'a>,
        order: Order<'a>,
        _: &'a str,
    ) -> Pending<'a, String> {
        Box::pin(async move {
            // The input's lines become a JSON list: each line break turns into a comma, and the
            // last break is dropped.
            let items_len = order.size.bytes.saturating_sub(1);
            let lines = ReaderStream::new(open_input(order.input).await?.take(items_len));
            let comma_for_break = |byte: &u8| if *byte == b'\n' { b',' } else { *byte };
            let items = lines.map_ok(move |bytes| bytes.iter().map(comma_for_break).collect());
            let fixed = |bytes: &[u8]| stream::iter([Ok(bytes.to_vec())]);
            let pieces = fixed(BODY_PREFIX).chain(items).chain(fixed(BODY_SUFFIX));
            let len = items_len + (BODY_PREFIX.len() + BODY_SUFFIX.len()) as u64;
            let with_body = |request: RequestBuilder, activity: &Activity| {
                as_json(request)
                    .header(CONTENT_LENGTH, len)
                    .body(activity.body::<Vec<u8>>(pieces))
            };
            let url = http.url(&["messages", "batches"])?;
            let job = http.send(Method::POST, url, with_body).await?;
            Ok(job.text("/id")?.to_owned())
        })
    }

    fn find<'a>(
        &'a self,
        http: BatchHttp<'a>,
        order: Order<'a>,
        newest: &'a str,
    ) -> Pending<'a, Found> {
        Box::pin(async move {
            let mut candidates = Vec::new();
            let mut after: Option<String> = None;
            loop {
                let page = list(http, "1000", after.as_deref()).await?;
                let jobs = page.list("/data")?;
                for job in jobs {
                    if job["id"] == newest {
                        return Ok(Found::AtMost(candidates));
                    }
                    // An archived job is skipped: it has no results to identify it by, and none to
                    // lose.
                    if requests_of(job) == order.size.requests as u64
                        && job["archived_at"].is_null()
                    {
                        candidates.push(text(&job["id"]).to_owned());
                    }
                }
                let last = jobs.last().map(|job| text(&job["id"]).to_owned());
                if page.json["has_more"] != true || last.is_none() || last == after {
                    return Ok(Found::AtMost(candidates));
                }
                after = last;
            }
        })
    }

    fn job_url(&self, http: BatchHttp<'_>, job: &str) -> Result<Url, Error> {
        http.url(&["messages", "batches", job])
    }

    fn status(&self, job: &BatchResponse<'_>) -> Result<Status, Error> {
        if job.text("/processing_status")? != "ended" {
            return Ok(Status::Running { finished: 0 });
        }
        if !job.json["archived_at"].is_null() {
            return Err(results_expired("Anthropic keeps them for 29 days"));
        }
        let is_cancelled = !job.json["cancel_initiated_at"].is_null();
        Ok(Status::Ended {
            files: vec![job.text("/id")?.to_owned()],
            answered: number(&job.json["request_counts"]["succeeded"]),
            failure: is_cancelled.then(|| job.cancelled()),
        })
    }

    /// The URL of a job's results. The job's `results_url` is not followed, since the key would go
    /// wherever it points.
    fn file_url(&self, http: BatchHttp<'_>, job: &str) -> Result<Url, Error> {
        http.url(&["messages", "batches", job, "results"])
    }
}

/// A page of jobs, newest first.
async fn list<'a>(
    http: BatchHttp<'a>,
    limit: &str,
    after: Option<&str>,
) -> Result<BatchResponse<'a>, Error> {
    let mut url = http.url(&["messages", "batches"])?;
    url.query_pairs_mut()
        .append_pair("limit", limit)
        .extend_pairs(after.map(|id| ("after_id", id)));
    http.get(url).await
}

fn requests_of(job: &Value) -> u64 {
    let states = ["processing", "succeeded", "errored", "canceled", "expired"];
    let counts = states.map(|state| count(&job["request_counts"][state]));
    counts.into_iter().fold(0, u64::saturating_add)
}

/// The HTTP status that the error would have outside a job.
fn status_of(error: &Value) -> u16 {
    match text(&error["type"]) {
        "invalid_request_error" => 400,
        "authentication_error" => 401,
        "billing_error" => 402,
        "permission_error" => 403,
        "not_found_error" => 404,
        "request_too_large" => 413,
        "rate_limit_error" => 429,
        "timeout_error" => 504,
        "overloaded_error" => 529,
        _ => 500,
    }
}
