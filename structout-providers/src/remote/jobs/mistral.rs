//! Mistral's batch API.

use super::batch_http::{BatchHttp, BatchResponse, number};
use super::openai::{ended_status, find_by_label, outcome, upload};
use super::protocol::{Pending, Protocol};
use crate::remote::wire::Event;
use reqwest::Url;
use serde_json::json;
use structout::Error;
use structout::chat::jobs::{Found, Order, Outcome, Size, Status};

pub(super) struct MistralBatch;

impl Protocol for MistralBatch {
    fn limits(&self) -> Size {
        Size {
            requests: 100_000,
            bytes: 512_000_000,
        }
    }

    fn line(&self, id: &str, body: &str) -> String {
        format!(r#"{{"custom_id":"{id}","body":{body}}}"#)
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
                "input_files": [file],
                "endpoint": "/v1/chat/completions",
                "model": http.0.model,
                "metadata": {"label": order.label},
            });
            let job = http.post(http.url(&["batch", "jobs"])?, &body).await?;
            Ok(job.text("/id")?.to_owned())
        })
    }

    fn find<'a>(&'a self, http: BatchHttp<'a>, order: Order<'a>, _: &'a str) -> Pending<'a, Found> {
        Box::pin(async move {
            let mut seen = 0;
            for number_of_page in 0_usize.. {
                let mut url = http.url(&["batch", "jobs"])?;
                url.query_pairs_mut()
                    .append_pair("page", &number_of_page.to_string())
                    .append_pair("page_size", "100");
                let page = http.get(url).await?;
                if let Some(found) = find_by_label(&page, order)? {
                    return Ok(found);
                }
                let jobs = page.list("/data")?.len();
                seen += jobs;
                if jobs == 0 || seen >= number(&page.json["total"]) {
                    break;
                }
            }
            Ok(Found::AtMost(Vec::new()))
        })
    }

    fn job_url(&self, http: BatchHttp<'_>, job: &str) -> Result<Url, Error> {
        http.url(&["batch", "jobs", job])
    }

    fn status(&self, job: &BatchResponse<'_>) -> Result<Status, Error> {
        let failure = match job.text("/status")? {
            "SUCCESS" => None,
            "CANCELLED" => Some(job.cancelled()),
            "TIMEOUT_EXCEEDED" => Some(job.expired()),
            "FAILED" => Some(job.failure(&job.json["errors"][0], None)),
            _ => {
                let finished = number(&job.json["completed_requests"]);
                return Ok(Status::Running { finished });
            }
        };
        let answered = number(&job.json["succeeded_requests"]);
        ended_status(job, ["/output_file", "/error_file"], answered, failure)
    }

    fn upload_url(&self, http: BatchHttp<'_>, file: &str) -> Option<Result<Url, Error>> {
        Some(http.url(&["files", file]))
    }

    fn file_url(&self, http: BatchHttp<'_>, file: &str) -> Result<Url, Error> {
        http.url(&["files", file, "content"])
    }
}
