//! Scores, reports, examples from a pool, votes and thresholds.

mod comparisons;
mod files;
mod pools;
mod reports;
mod scores;
mod thresholds;
mod votes;

use serde_json::Value;
use std::path::PathBuf;
use structout::chat::{Request, Scripted};
use structout::eval::{Evaluation, Labelled, Scores};
use structout::{Client, Error, ErrorKind, Structured};
use tempfile::TempDir;

#[derive(Debug, PartialEq, Structured)]
struct Trip {
    city: Option<String>,
    nights: Option<u8>,
}

#[derive(Debug, PartialEq, Structured)]
struct WithDefaults {
    #[serde(default)]
    urgent: bool,
    #[serde(default)]
    count: f64,
    #[serde(default)]
    tags: Vec<String>,
    #[serde(default = "three")]
    limit: Option<u8>,
    #[serde(default = "yes")]
    public: bool,
}

fn three() -> Option<u8> {
    Some(3)
}

fn yes() -> bool {
    true
}

fn rows_of(labels: impl IntoIterator<Item = Value>) -> Labelled {
    let texts = (0..).map(|number| format!("Row {number}"));
    Labelled::new(texts.zip(labels)).unwrap()
}

fn client_of(answers: impl IntoIterator<Item = Value>) -> Client {
    let replies = answers.into_iter().map(|answer| answer.to_string());
    Client::new(Scripted::new(replies)).attempts(1)
}

/// A run on rows that are each given as a label and an answer.
async fn run_of<T: Structured + 'static>(
    rows: impl IntoIterator<Item = (Value, Value)>,
) -> Evaluation {
    let (labels, answers): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    let batch = T::batch(&client_of(answers)).concurrency(1);
    batch.evaluate(&rows_of(labels)).await.unwrap()
}

/// Right, wrong, missed and spurious.
fn counts(scores: Scores) -> [usize; 4] {
    [scores.right, scores.wrong, scores.missed, scores.spurious]
}

fn file_of(content: impl AsRef<[u8]>) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("rows.jsonl");
    std::fs::write(&path, content).unwrap();
    (folder, path)
}

fn last_words(request: &Request) -> &str {
    &request.messages.last().unwrap().text
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, Error>, parts: &[&str]) {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config, "{error}");
    for part in parts {
        assert!(error.message().contains(part), "{error}");
    }
}
