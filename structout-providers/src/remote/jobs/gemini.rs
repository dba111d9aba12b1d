//! Gemini's batch API.

use super::activity::Activity;
use super::batch_http::{BatchHttp, BatchResponse, as_json, number, open_input};
use super::protocol::{Pending, Protocol};
use crate::remote::wire::{Event, count, gemini_path, items, text};
use reqwest::header::CONTENT_LENGTH;
use reqwest::{Method, RequestBuilder, Url};
use serde_json::json;
use structout::Error;
use structout::chat::jobs::{Found, Order, Outcome, Size, Status};
use tokio_util::io::ReaderStream;

pub(super) struct GeminiBatch;

impl Protocol for GeminiBatch {
    fn limits(&self) -> Size {
        Size {
            requests: usize::MAX,
            bytes: 2_000_000_000,
        }
    }

    /// Native output is off: given a schema in a job, Gemini returns JSON of the wrong shape or
    /// full of nulls, and no error.
    fn has_native_output(&self) -> bool {
        false
    }

    fn line(&self, id: &str, body: &str) -> String {
        format!(r#"{{"key":"{id}","request":{body}}}"#)
    }

    fn outcome(&self, line: &Event<'_>) -> Option<(String, Outcome)> {
        let id = line.json["key"].as_str()?.to_owned();
        let (status, body) = if line.json["response"].is_object() {
            (200, line.raw_text("/response"))
        } else if let Some(status) = status_of(count(&line.json["error"]["code"])) {
            (status, json!({"error": line.json["error"]}).to_string())
        } else {
            return Some((id, Outcome::NotRun("the request was cancelled".to_owned())));
        };
        let outcome = Outcome::Response {
            status,
            body,
            request_id: None,
        };
        Some((id, outcome))
    }

    fn prepare<'a>(&'a self, http: BatchHttp<'a>, order: Order<'a>) -> Pending<'a, String> {
        Box::pin(async move {
            let url = begin_upload(http, order).await?;
            let input = open_input(order.input).await?;
            let with_input = |request: RequestBuilder, activity: &Activity| {
                request
                    .header("x-goog-upload-offset", 0)
                    .header("x-goog-upload-command", "upload, finalize")
                    .header(CONTENT_LENGTH, order.size.bytes)
                    .body(activity.body(ReaderStream::new(input)))
            };
            let file = http.send(Method::POST, url, with_input).await?;
            Ok(file.text("/file/name")?.to_owned())
        })
    }

    fn create<'a>(
        &'a self,
        http: BatchHttp<'a>,
        order: Order<'a>,
        file: &'a str,
    ) -> Pending<'a, String> {
        Box::pin(async move {
            let path = gemini_path(&http.0.model, "batchGenerateContent");
            let batch = json!({"displayName": order.label, "inputConfig": {"fileName": file}});
            let url = http.url(&Vec::from_iter(path.iter().map(String::as_str)))?;
            let job = http.post(url, &json!({"batch": batch})).await?;
            Ok(job.text("/name")?.to_owned())
        })
    }

    fn find<'a>(&'a self, http: BatchHttp<'a>, order: Order<'a>, _: &'a str) -> Pending<'a, Found> {
        Box::pin(async move {
            let mut token: Option<String> = None;
            loop {
                let mut url = http.url(&["batches"])?;
                url.query_pairs_mut()
                    .append_pair("pageSize", "100")
                    .extend_pairs(token.iter().map(|token| ("pageToken", token)));
                let page = http.get(url).await?;
                // An empty list of jobs is `{}`, so only the object itself is required.
                if !page.json.is_object() {
                    return Err(page.lacks("a list of jobs"));
                }
                let mut jobs = items(&page.json["operations"]).iter();
                if let Some(job) = jobs.find(|job| job["metadata"]["displayName"] == order.label) {
                    return Ok(Found::Job(text(&job["name"]).to_owned()));
                }
                let next = page.text("/nextPageToken").ok().map(str::to_owned);
                if next.is_none() || next == token {
                    return Ok(Found::AtMost(Vec::new()));
                }
                token = next;
            }
        })
    }

    fn job_url(&self, http: BatchHttp<'_>, job: &str) -> Result<Url, Error> {
        http.url(&["batches", bare(job, "batches/")])
    }

    fn status(&self, job: &BatchResponse<'_>) -> Result<Status, Error> {
        let file = job.text("/response/responsesFile");
        let file = file.or_else(|_| job.text("/metadata/output/responsesFile"));
        let stats = &job.json["metadata"]["batchStats"];
        let answered = number(&stats["successfulRequestCount"]);
        let failure = match bare(job.text("/metadata/state")?, "BATCH_STATE_") {
            "SUCCEEDED" if file.is_err() => return Err(job.lacks("the file of a job's results")),
            "SUCCEEDED" => None,
            "CANCELLED" => Some(job.cancelled()),
            "EXPIRED" => Some(job.expired()),
            "FAILED" => {
                let error = &job.json["error"];
                let status = error["code"].as_u64().and_then(status_of);
                Some(job.failure(error, status))
            }
            _ => {
                let finished = answered.saturating_add(number(&stats["failedRequestCount"]));
                return Ok(Status::Running { finished });
            }
        };
        let files = file.into_iter().map(str::to_owned).collect();
        Ok(Status::Ended {
            files,
            answered,
            failure,
        })
    }

    fn upload_url(&self, http: BatchHttp<'_>, file: &str) -> Option<Result<Url, Error>> {
        Some(http.url(&["files", bare(file, "files/")]))
    }

    fn file_url(&self, http: BatchHttp<'_>, file: &str) -> Result<Url, Error> {
        let method = format!("{}:download", bare(file, "files/"));
        let mut url = url_under(http, "download", &["files", &method])?;
        url.query_pairs_mut().append_pair("alt", "media");
        Ok(url)
    }

    fn cancel_url(&self, http: BatchHttp<'_>, job: &str) -> Result<Url, Error> {
        self.job_url(http, &format!("{job}:cancel"))
    }
}

/// Starts a resumable upload, and returns the URL for the file's bytes.
async fn begin_upload(http: BatchHttp<'_>, order: Order<'_>) -> Result<Url, Error> {
    let with_start_headers = |request, _: &Activity| {
        as_json(request)
            .header("x-goog-upload-protocol", "resumable")
            .header("x-goog-upload-command", "start")
            .header("x-goog-upload-header-content-length", order.size.bytes)
            .header("x-goog-upload-header-content-type", "application/jsonl")
            .body(json!({"file": {"display_name": order.label}}).to_string())
    };
    let mut own = url_under(http, "upload", &["files"])?;
    let begun = http
        .send(Method::POST, own.clone(), with_start_headers)
        .await?;
    let named = begun.headers.get("x-goog-upload-url");
    let named = named.and_then(|url| own.join(url.to_str().ok()?).ok());
    let named = named.ok_or_else(|| begun.lacks("the URL for an upload"))?;
    if named.origin() == own.origin() {
        return Ok(named);
    }
    // Only the query of a foreign upload URL is used: behind a gateway it names Google's host, and
    // neither the key nor the prompts may bypass the gateway.
    own.query_pairs_mut().extend_pairs(named.query_pairs());
    Ok(own)
}

/// The URL of an upload or a download, which has the `service` segment before the API version.
fn url_under(http: BatchHttp<'_>, service: &str, segments: &[&str]) -> Result<Url, Error> {
    let mut url = http.url(&[])?;
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop().extend([service, "v1beta"]).extend(segments);
    }
    Ok(url)
}

fn bare<'a>(name: &'a str, prefix: &str) -> &'a str {
    name.strip_prefix(prefix).unwrap_or(name)
}

/// The HTTP status for a gRPC code, or `None` for a cancelled request.
fn status_of(code: u64) -> Option<u16> {
    Some(match code {
        1 => return None,
        3 | 9 | 11 => 400,
        4 => 504,
        5 => 404,
        7 => 403,
        8 => 429,
        14 => 503,
        16 => 401,
        400..600 => code as u16,
        _ => 500,
    })
}
