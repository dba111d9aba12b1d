//! The cache, deferred batches and costs.

mod cache;
mod call_cost;
mod cost;
mod deferred;
mod detours;
mod folders;
mod kills;
mod mishaps;
mod payments;
mod sharing;
mod stored;

use futures_util::StreamExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use structout::chat::{Reply, Scripted};
use structout::convert::Converter;
use structout::{Batch, Client, Error, Events, Mode, Response, Structured, Usage};
use structout_providers::Remote;
use structout_tests::jobs::Mock;
use tempfile::TempDir;

const KEY: &str = "sk-test-0123456789abcdefghij";

/// A path at which nothing is yet, and that is deleted with all below it.
struct Place(TempDir);

impl Place {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("a/b")
    }
}

/// Replies that each cost 100 tokens in and 20 out.
fn script<'a>(replies: impl IntoIterator<Item = &'a str>) -> Scripted {
    let reply = |text| Reply::new(text).with_usage(Usage::new(100, 20));
    Scripted::new(replies.into_iter().map(reply))
}

fn client_of(mock: &Mock) -> Client {
    let provider = Remote::new(mock.vendor, "model-1").api_key(KEY);
    Client::new(provider.base_url(&mock.server.url)).mode(Mode::Prompt)
}

fn deferred<C: Converter>(batch: Batch<C>, folder: &Path) -> Batch<C> {
    let wait = Duration::from_millis(1);
    batch.deferred(folder).polling(wait, wait * 4)
}

/// A deferred batch that asks for numbers.
fn numbers(mock: &Mock, place: &Place) -> Batch<impl Converter<Output = u32> + use<>> {
    deferred(u32::batch(&client_of(mock)), &place.path())
}

fn rows(count: usize) -> impl Iterator<Item = String> + Send {
    (0..count).map(|row| format!("Row {row}"))
}

type Outcome<T> = Result<Response<T>, Error>;

/// By index. Each must have come exactly once.
async fn outcomes<T>(results: Events<'_, (usize, Outcome<T>)>) -> Vec<Outcome<T>> {
    let mut results: Vec<_> = results.collect().await;
    results.sort_by_key(|(index, _)| *index);
    assert!(results.iter().map(|(index, _)| *index).eq(0..results.len()));
    results.into_iter().map(|(_, result)| result).collect()
}

async fn values<T>(results: Events<'_, (usize, Outcome<T>)>) -> Vec<T> {
    let outcomes = outcomes(results).await.into_iter();
    outcomes.map(|outcome| outcome.unwrap().value).collect()
}

fn up_to(count: u32) -> Vec<u32> {
    (0..count).collect()
}

/// The only error that all rows have.
async fn error_of_all<T: std::fmt::Debug>(results: Events<'_, (usize, Outcome<T>)>) -> Error {
    let outcomes = outcomes(results).await.into_iter();
    let errors: Vec<_> = outcomes.map(Result::unwrap_err).collect();
    assert!(
        errors
            .iter()
            .all(|error| error.message() == errors[0].message())
    );
    errors[0].clone()
}
