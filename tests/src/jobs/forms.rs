//! Each vendor's own words for files, jobs and results.

use super::super::bodies::body;
use super::super::server::{Answer, Received};
use super::{End, Fate, Job, Step};
use serde_json::{Value, json};
use structout::chat::Stop;
use structout_providers::Vendor;

/// Small, so that a search has to turn pages.
const PAGE: usize = 2;

pub fn is_path_of(vendor: Vendor, step: Step, path: &str) -> bool {
    let start = match (vendor, step) {
        (Vendor::Anthropic, _) => "/v1/messages/batches",
        (Vendor::Gemini, Step::Upload) => "/upload/v1beta/files",
        (Vendor::Gemini, Step::Create) => "/v1beta/models/model-1:batchGenerateContent",
        (Vendor::Gemini, Step::Download) => "/download/v1beta/files/",
        (Vendor::Gemini, Step::Delete) => "/v1beta/files/in-",
        (Vendor::Gemini, _) => "/v1beta/batches",
        (_, Step::Upload | Step::Download | Step::Delete) => "/v1/files",
        (Vendor::Mistral, _) => "/v1/batch/jobs",
        _ => "/v1/batches",
    };
    path.starts_with(start)
}

pub fn upload(vendor: Vendor, request: &Received, files: &mut Vec<String>) -> Answer {
    let number = files.len();
    if vendor != Vendor::Gemini {
        assert!(request.headers["content-type"].starts_with("multipart/form-data; boundary="));
        assert!(request.body.contains("name=\"purpose\"\r\n\r\nbatch\r\n"));
        let (_, part) = request.body.split_once(".jsonl\"\r\n").unwrap();
        let (_, content) = part.split_once("\r\n").unwrap();
        files.push(content.rsplit_once("\r\n--").unwrap().0.to_owned());
        return Answer::new(200, json!({"id": format!("file-{number}")}));
    }
    if request.headers["x-goog-upload-command"] == "start" {
        let url = format!(
            "http://{}{}?upload_id=7",
            request.headers["host"], request.path
        );
        return Answer::new(200, "").header("x-goog-upload-url", &url);
    }
    assert!(request.path.ends_with("?upload_id=7"));
    files.push(request.body.clone());
    Answer::new(200, json!({"file": {"name": format!("files/in-{number}")}}))
}

/// The label and the lines of a new job.
pub fn order(vendor: Vendor, request: &Received, files: &[String]) -> (String, Vec<Value>) {
    let mut order = request.json();
    let (label, file) = match vendor {
        Vendor::Anthropic => {
            let lines = serde_json::from_value(order["requests"].take()).unwrap();
            return (String::new(), lines);
        }
        Vendor::Gemini => ("/batch/displayName", "/batch/inputConfig/fileName"),
        Vendor::Mistral => ("/metadata/label", "/input_files/0"),
        _ => ("/metadata/label", "/input_file_id"),
    };
    let text = |pointer| order.pointer(pointer).unwrap().as_str().unwrap();
    let number: usize = text(file).rsplit('-').next().unwrap().parse().unwrap();
    let read = |line| serde_json::from_str::<Value>(line).unwrap();
    let lines: Vec<_> = files[number].lines().map(read).collect();
    if matches!(vendor, Vendor::OpenAi | Vendor::OpenAiResponses) {
        let is_for_responses = vendor == Vendor::OpenAiResponses;
        assert_eq!(order["endpoint"] == "/v1/responses", is_for_responses);
        assert!(lines.iter().all(|line| line["url"] == order["endpoint"]));
    }
    (text(label).to_owned(), lines)
}

pub fn request(vendor: Vendor, line: &Value) -> (String, Value) {
    let (id, body) = match vendor {
        Vendor::Anthropic => ("custom_id", "params"),
        Vendor::Gemini => ("key", "request"),
        _ => ("custom_id", "body"),
    };
    (line[id].as_str().unwrap().to_owned(), line[body].clone())
}

pub fn turns(body: &Value) -> Vec<String> {
    let lists = ["messages", "input", "contents"];
    let turns = lists.iter().find_map(|name| body[name].as_array()).unwrap();
    let text = |turn: &Value| match (&turn["content"], &turn["parts"]) {
        (Value::String(text), _) => text.clone(),
        (Value::Array(parts), _) | (_, Value::Array(parts)) => parts
            .iter()
            .filter_map(|part| part["text"].as_str())
            .collect(),
        _ => panic!("{turn} has no text"),
    };
    let is_said = |turn: &&Value| turn["role"] != "system";
    turns.iter().filter(is_said).map(text).collect()
}

pub fn job(vendor: Vendor, job: &Job) -> Value {
    let state = |[running, done, expired, cancelled, failed]: [&'static str; 5]| match job.end {
        _ if !job.has_ended() => running,
        End::Done => done,
        End::Expired => expired,
        End::Cancelled => cancelled,
        End::Failed(_) => failed,
    };
    let (total, answered) = (job.requests.len(), job.answered());
    let counted = if job.has_ended() {
        answered
    } else {
        answered / 2
    };
    let has_errors = job.end == End::Done && answered < total;
    let file = |name: &str, is_there: bool| {
        (job.has_ended() && is_there).then(|| format!("{}-{name}", job.id))
    };
    let error = match job.end {
        End::Failed(code) => json!({"code": code, "message": format!("It has met {code}")}),
        _ => Value::Null,
    };
    match vendor {
        Vendor::Anthropic => json!({
            "id": job.id,
            "processing_status": if job.has_ended() { "ended" } else { "in_progress" },
            "request_counts": {"processing": total - counted, "succeeded": counted},
            "cancel_initiated_at": (job.end == End::Cancelled).then_some("2030-01-01T00:00:00Z"),
        }),
        Vendor::Gemini => {
            let state = state(["RUNNING", "SUCCEEDED", "EXPIRED", "CANCELLED", "FAILED"]);
            let results = file("all", matches!(job.end, End::Done | End::Cancelled));
            json!({
                "name": format!("batches/{}", job.id),
                "metadata": {
                    "displayName": job.label,
                    "state": format!("BATCH_STATE_{state}"),
                    "batchStats": {"successfulRequestCount": counted.to_string()},
                },
                "response": {"responsesFile": results.map(|name| format!("files/{name}"))},
                "error": error,
            })
        }
        Vendor::Mistral => json!({
            "id": job.id,
            "metadata": {"label": job.label},
            "status": state(["RUNNING", "SUCCESS", "TIMEOUT_EXCEEDED", "CANCELLED", "FAILED"]),
            "completed_requests": counted,
            "succeeded_requests": answered,
            "output_file": file("output", answered > 0),
            "error_file": file("errors", has_errors),
            "errors": [error],
        }),
        _ => json!({
            "id": job.id,
            "metadata": {"label": job.label},
            "status": state(["in_progress", "completed", "expired", "cancelled", "failed"]),
            "request_counts": {"completed": counted},
            "output_file_id": file("output", answered > 0),
            "error_file_id": file("errors", has_errors),
            "errors": {"data": [error]},
        }),
    }
}

/// One page, with the newest first.
pub fn list(vendor: Vendor, jobs: &[Job], path: &str) -> Value {
    let parameter = |name: &str| {
        let mut pairs = path
            .split(['?', '&'])
            .filter_map(|pair| pair.split_once('='));
        pairs.find_map(|(own, value)| (own == name).then_some(value))
    };
    let after = ["after", "after_id", "pageToken"]
        .into_iter()
        .find_map(parameter);
    let start = match (after, parameter("page")) {
        (Some(id), _) => jobs.iter().rev().position(|job| job.id == id).unwrap() + 1,
        (None, Some(page)) => page.parse::<usize>().unwrap() * PAGE,
        (None, None) => 0,
    };
    let page: Vec<_> = jobs.iter().rev().skip(start).take(PAGE).collect();
    let has_more = start + PAGE < jobs.len();
    let data: Vec<_> = page.iter().map(|one| job(vendor, one)).collect();
    match vendor {
        Vendor::Gemini if jobs.is_empty() => json!({}),
        Vendor::Gemini => {
            let token = page.last().filter(|_| has_more).map(|last| &last.id);
            json!({"operations": data, "nextPageToken": token})
        }
        Vendor::Mistral => json!({"data": data, "total": jobs.len()}),
        _ => json!({"data": data, "has_more": has_more}),
    }
}

/// In reverse, and with no line break after the last.
pub fn results(vendor: Vendor, job: &Job, path: &str) -> String {
    let is_in_file = |fate: &Fate| match fate.is_answer() {
        true => !path.contains("-errors"),
        false => !path.contains("-output"),
    };
    let rows = job.requests.iter().zip(&job.fates).rev();
    let lines = rows
        .filter(|(_, fate)| is_in_file(fate))
        .filter_map(|(asked, fate)| {
            let mut line = line(vendor, fate)?;
            line[if vendor == Vendor::Gemini {
                "key"
            } else {
                "custom_id"
            }] = json!(asked.id);
            Some(line.to_string())
        });
    lines.collect::<Vec<_>>().join("\n")
}

fn line(vendor: Vendor, fate: &Fate) -> Option<Value> {
    Some(match fate {
        Fate::Reply(text) => success(vendor, body(vendor, text, Stop::Done)),
        Fate::CutOff => success(vendor, body(vendor, "[", Stop::CutOff)),
        Fate::Error(status, message) => failure(vendor, *status, message),
        Fate::Expired => unrun(vendor, "expired", 4),
        Fate::Cancelled => unrun(vendor, "canceled", 1),
        Fate::Absent => return None,
        Fate::Line(line) => line.clone(),
    })
}

fn success(vendor: Vendor, body: Value) -> Value {
    match vendor {
        Vendor::Anthropic => json!({"result": {"type": "succeeded", "message": body}}),
        Vendor::Gemini => json!({"response": body}),
        _ => {
            json!({"response": {"status_code": 200, "request_id": "req_7", "body": body}, "error": null})
        }
    }
}

fn failure(vendor: Vendor, status: u16, message: &str) -> Value {
    let (kind, code) = match status {
        400 => ("invalid_request_error", 3),
        401 => ("authentication_error", 16),
        _ => ("api_error", 13),
    };
    let error = json!({"type": "error", "error": {"type": kind, "message": message}});
    match vendor {
        Vendor::Anthropic => json!({"result": {"type": "errored", "error": error}}),
        Vendor::Gemini => json!({"error": {"code": code, "message": message}}),
        _ => json!({"response": {"status_code": status, "body": error}, "error": null}),
    }
}

fn unrun(vendor: Vendor, word: &str, code: u8) -> Value {
    let message = format!("The request has {word}");
    match vendor {
        Vendor::Anthropic => json!({"result": {"type": word}}),
        Vendor::Gemini => json!({"error": {"code": code, "message": message}}),
        _ => {
            json!({"response": null, "error": {"code": format!("batch_{word}"), "message": message}})
        }
    }
}
