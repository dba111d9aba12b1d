//! OpenAI's batch API. Mistral's batch API shares its uploads and result lines.

use super::batch_http::{BatchHttp, BatchResponse, number, open_input};
use super::protocol::{Pending, Protocol};
use crate::remote::wire::{Event, count, text};
use reqwest::multipart::{Form, Part};
use reqwest::{Method, Url};
use serde_json::json;
use structout::chat::Outlook;
use structout::chat::jobs::{Found, Order, Outcome, Size, Status};
use structout::{Error, ErrorKind};
use tokio_util::io::ReaderStream;

/// OpenAI's batch protocol, with the path of the API that the job's requests go to.
pub(super) struct OpenAiBatch(pub &'static str);

impl Protocol for OpenAiBatch {
    fn limits(&self) -> Size {
        Size {
            requests: 50_000,
            bytes: 200_000_000,
        }
    }

    fn line(&self, id: &str, body: &str) -> String {
        let url = self.0;
        format!(r#"{{"custom_id":"{id}","method":"POST","url":"{url}","body":{body}}}"#)
    }

    fn outcome(&self, line: &Event<'_>) -> Option<(String, Outcome)> {
        outcome(line)
    }

    fn prepare<'a>(&'a self, http: BatchHttp<'a>, order: Order<'a>) -> Pending<'a, String> {
        Box::pin(upload(http, order))
    }

    fn create<'a>(
        &'a self,
        http: BatchHttp<'a>,
        order: Order<'a>,
        file: &'a str,
    ) -> Pending<'a, String> {
        Box::pin(async move {
            let body = json!({
                "input_file_id": file,
                "endpoint": self.0,
                "completion_window": "24h",
                "metadata": {"label": order.label},
            });
            let job = http.post(http.url(&["batches"])?, &body).await;
            Ok(job
                .map_err(retry_if_file_not_ready)?
                .text("/id")?
                .to_owned())
        })
    }

    fn find<'a>(&'a self, http: BatchHttp<'a>, order: Order<'a>, _: &'a str) -> Pending<'a, Found> {
        Box::pin(async move {
            let mut after: Option<String> = None;
            loop {
                let mut url = http.url(&["batches"])?;
                url.query_pairs_mut().append_pair("limit", "100");
                url.query_pairs_mut()
                    .extend_pairs(after.iter().map(|id| ("after", id)));
                let page = http.get(url).await?;
                if let Some(found) = find_by_label(&page, order)? {
                    return Ok(found);
                }
                let last = page
                    .list("/data")?
                    .last()
                    .map(|job| text(&job["id"]).to_owned());
                if page.json["has_more"] != true || last.is_none() || last == after {
                    return Ok(Found::AtMost(Vec::new()));
                }
                after = last;
            }
        })
    }

    fn job_url(&self, http: BatchHttp<'_>, job: &str) -> Result<Url, Error> {
        http.url(&["batches", job])
    }

    fn status(&self, job: &BatchResponse<'_>) -> Result<Status, Error> {
        let counts = &job.json["request_counts"];
        let answered = number(&counts["completed"]);
        let error = &job.json["errors"]["data"][0];
        let failure = match job.text("/status")? {
            "completed" => None,
            "cancelled" => Some(job.cancelled()),
            "expired" => Some(job.expired()),
            "failed" if error["code"] == "token_limit_exceeded" => {
                Some(job.error(ErrorKind::RateLimit, text(&error["message"])))
            }
            "failed" => Some(job.failure(error, None)),
            _ => {
                let finished = answered.saturating_add(number(&counts["failed"]));
                return Ok(Status::Running { finished });
            }
        };
        ended_status(
            job,
            ["/output_file_id", "/error_file_id"],
            answered,
            failure,
        )
    }

    fn upload_url(&self, http: BatchHttp<'_>, file: &str) -> Option<Result<Url, Error>> {
        Some(http.url(&["files", file]))
    }

    fn file_url(&self, http: BatchHttp<'_>, file: &str) -> Result<Url, Error> {
        http.url(&["files", file, "content"])
    }
}

/// Makes a "file not found" error retryable, since a fresh upload may not be visible everywhere yet.
fn retry_if_file_not_ready(error: Error) -> Error {
    if error.message().contains("Cannot find file") {
        return error.with_outlook(Outlook::Passing);
    }
    error
}

/// Uploads a job's input, and returns the file's id.
pub(super) async fn upload(http: BatchHttp<'_>, order: Order<'_>) -> Result<String, Error> {
    let input = open_input(order.input).await?;
    let url = http.url(&["files"])?;
    let file = http.send(Method::POST, url, |request, activity| {
        let body = activity.body(ReaderStream::new(input));
        let part = Part::stream_with_length(body, order.size.bytes);
        let part = part.file_name(format!("{}.jsonl", order.label));
        request.multipart(Form::new().text("purpose", "batch").part("file", part))
    });
    Ok(file.await?.text("/id")?.to_owned())
}

/// The job with the order's label, if this page of jobs has it.
pub(super) fn find_by_label(
    page: &BatchResponse<'_>,
    order: Order<'_>,
) -> Result<Option<Found>, Error> {
    let mut jobs = page.list("/data")?.iter();
    let job = jobs.find(|job| job["metadata"]["label"] == order.label);
    Ok(job.map(|job| Found::Job(text(&job["id"]).to_owned())))
}

/// The status of an ended job. Missing file ids are an error: they can come after the final status,
/// and going on without them would pay twice.
pub(super) fn ended_status(
    job: &BatchResponse<'_>,
    [output, errors]: [&str; 2],
    answered: usize,
    failure: Option<Error>,
) -> Result<Status, Error> {
    let files = [output, errors].map(|pointer| job.text(pointer).ok());
    let is_late = match files {
        [Some(_), _] => false,
        [None, Some(_)] => answered > 0,
        [None, None] => answered > 0 || failure.is_none(),
    };
    if is_late {
        let cause = failure.map(|failure| format!(" ({})", failure.message()));
        let what = format!("the file of a job's results{}", cause.unwrap_or_default());
        return Err(job.lacks(&what));
    }
    let files = files.into_iter().flatten().map(str::to_owned).collect();
    Ok(Status::Ended {
        files,
        answered,
        failure,
    })
}

pub(super) fn outcome(line: &Event<'_>) -> Option<(String, Outcome)> {
    let id = line.json["custom_id"].as_str()?.to_owned();
    let response = &line.json["response"];
    let status = u16::try_from(count(&response["status_code"])).unwrap_or(0);
    if status == 0 {
        let error = &line.json["error"];
        let why = error["message"].as_str().or(error.as_str());
        let why = why.unwrap_or("the vendor has lost the request");
        return Some((id, Outcome::NotRun(why.to_owned())));
    }
    let has_body = !response["body"].is_null();
    let outcome = Outcome::Response {
        status,
        body: line.raw_text(if has_body { "/response/body" } else { "/error" }),
        request_id: response["request_id"].as_str().map(str::to_owned),
    };
    Some((id, outcome))
}
