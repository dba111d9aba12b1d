//! A batch loses no row to a rate limit, and wastes none on a dead key.

use crate::vendors::{KEY, provider, rejected, whole};
use futures_util::StreamExt;
use serde_json::json;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use structout::chat::Scripted;
use structout::{Batch, Client, Error, ErrorKind, Mode, Structured};
use structout_providers::Remote;
use structout_providers::Vendor::{self, OpenAi};
use structout_tests::server::{Answer, Received, Server};

type Outcomes = Vec<Result<usize, Error>>;

/// Each prompt ends in its row's number.
pub fn row_of(request: &Received) -> usize {
    let json = request.json();
    let prompt = json["messages"][0]["content"].as_str().unwrap();
    prompt.lines().last().unwrap().parse().unwrap()
}

pub fn echo(request: &Received) -> Answer {
    whole(OpenAi, &row_of(request).to_string())
}

fn with_defaults(server: &Server) -> Client {
    Client::new(Remote::new(OpenAi, "m").api_key(KEY).base_url(&server.url))
}

/// So that each failure reaches the batch.
fn without_repeats(server: &Server) -> Client {
    Client::new(provider(OpenAi, server).retries(0))
}

/// In the order of the rows, which must be the first so many, each once.
pub async fn run(batch: Batch<structout::convert::Json<usize>>, rows: usize) -> Outcomes {
    let prompts = (0..rows).map(|row| row.to_string());
    let mut results: Vec<_> = batch.run(prompts).collect().await;
    results.sort_by_key(|(index, _)| *index);
    assert!(results.iter().map(|(index, _)| *index).eq(0..results.len()));
    results
        .into_iter()
        .map(|(_, result)| Ok(result?.value))
        .collect()
}

pub fn assert_all_values(outcomes: Outcomes, rows: usize) {
    let values: Vec<_> = outcomes.into_iter().map(Result::unwrap).collect();
    assert_eq!(values, Vec::from_iter(0..rows));
}

/// Serves as many requests at once as `seats` says for a row, and notes how many it was serving.
async fn seated(seats: fn(usize) -> usize, loads: Arc<Mutex<Vec<usize>>>) -> Server {
    let seat = Arc::new(());
    Server::keeping(move |request, _| {
        let load = Arc::strong_count(&seat);
        if load > seats(row_of(request)) {
            return rejected(429, "Too many at once");
        }
        loads.lock().unwrap().push(load);
        Answer {
            delay: Duration::from_millis(20),
            seat: Some(seat.clone()),
            ..echo(request)
        }
    })
    .await
}

#[tokio::test]
async fn concurrency_falls_to_what_the_server_takes() {
    let server = seated(|_| 4, Arc::default()).await;
    let batch = usize::batch(&with_defaults(&server)).concurrency(200);
    assert_all_values(run(batch, 300).await, 300);
    // The first 200 go at once. After that a refusal is rare.
    let requests = server.received().len();
    assert!(requests < 700, "{requests}");
}

#[tokio::test]
async fn concurrency_rises_again_when_the_server_takes_more() {
    let loads = Arc::default();
    let server = seated(|row| if row < 60 { 2 } else { 99 }, Arc::clone(&loads)).await;
    let batch = usize::batch(&with_defaults(&server)).concurrency(32);
    assert_all_values(run(batch, 400).await, 400);
    let most = *loads.lock().unwrap().iter().max().unwrap();
    assert!((12..=32).contains(&most), "{most}");
}

async fn waits_out(seconds: u64, remote: fn(Remote) -> Remote) {
    let server = Server::keeping(move |request, earlier| match earlier {
        0 => rejected(429, "Wait").header("retry-after", &seconds.to_string()),
        _ => Answer {
            delay: Duration::from_millis(300),
            ..echo(request)
        },
    })
    .await;
    let client = Client::new(remote(Remote::new(OpenAi, "m").base_url(&server.url)));
    let start = Instant::now();
    let early_draws = AtomicUsize::new(0);
    let prompts = (0..100).map(|row| {
        let is_early = start.elapsed().as_secs() < seconds;
        early_draws.fetch_add(usize::from(is_early), SeqCst);
        row.to_string()
    });
    let results = usize::batch(&client).concurrency(50).run(prompts);
    let values = results.filter(|(_, result)| std::future::ready(result.is_ok()));
    assert_eq!(values.count().await, 100);
    assert_eq!(server.received().len(), 101);
    assert!(early_draws.load(SeqCst) <= 50);
}

#[tokio::test]
async fn a_wait_too_long_for_a_call_is_waited_out_with_no_prompt_drawn() {
    waits_out(2, |remote| remote.max_retry_after(Duration::from_secs(1))).await;
}

#[tokio::test]
#[ignore = "takes over a minute"]
async fn seventy_seconds_are_waited_out_with_the_default_settings() {
    waits_out(70, |remote| remote).await;
}

#[tokio::test]
async fn an_error_that_every_row_would_meet_stops_the_batch_at_once() {
    let coded = |status, code| Answer::new(status, json!({"error": {"code": code}}));
    for (answer, kind) in [
        (rejected(401, "Bad key"), ErrorKind::Auth),
        (coded(429, "insufficient_quota"), ErrorKind::Quota),
        (coded(400, "model_not_found"), ErrorKind::BadRequest),
        (Answer::new(404, "no such route"), ErrorKind::BadRequest),
        (
            rejected(429, "Tomorrow").header("retry-after", "86400"),
            ErrorKind::RateLimit,
        ),
    ] {
        let server = Server::replying([answer]).await;
        let outcomes = run(usize::batch(&with_defaults(&server)), 2000).await;
        assert_eq!(outcomes.len(), 8);
        for outcome in outcomes {
            let error = outcome.unwrap_err();
            assert_eq!((error.kind(), error.stopped_batch_at()), (kind, Some(8)));
            assert!(
                error.to_string().contains("no prompt from index 8 on"),
                "{error}"
            );
        }
        assert!(server.received().len() <= 8);
    }
}

#[tokio::test]
async fn a_bad_setup_stops_the_batch_with_nothing_sent() {
    let server = Server::replying([rejected(500, "")]).await;
    for client in [
        Client::new(provider(OpenAi, &server).api_key("a\nb")),
        Client::new(provider(Vendor::Ollama, &server)).mode(Mode::Tool),
    ] {
        let outcomes = run(usize::batch(&client), 2000).await;
        assert_eq!(outcomes.len(), 8);
        assert_eq!(
            outcomes[0].as_ref().unwrap_err().stopped_batch_at(),
            Some(8)
        );
    }
    assert_eq!(server.received().len(), 0);
}

#[tokio::test]
async fn rows_that_were_sent_before_a_stop_keep_their_values() {
    let server = Server::keeping(|request, _| match row_of(request) {
        3 | 8.. => rejected(402, "No credit"),
        _ => Answer {
            delay: Duration::from_millis(300),
            ..echo(request)
        },
    })
    .await;
    let outcomes = run(usize::batch(&with_defaults(&server)), 2000).await;
    let values = outcomes.iter().filter(|outcome| outcome.is_ok()).count();
    assert_eq!(values, 7);
    assert_eq!(
        outcomes[3].as_ref().unwrap_err().stopped_batch_at(),
        Some(outcomes.len())
    );
}

#[tokio::test]
async fn an_outage_is_waited_out() {
    let server = Server::keeping(|request, earlier| match earlier {
        20..29 => rejected(503, "Down"),
        _ => echo(request),
    })
    .await;
    assert_all_values(run(usize::batch(&without_repeats(&server)), 100).await, 100);
}

#[tokio::test]
async fn an_outage_that_outlasts_the_patience_stops_the_batch() {
    for (answer, kind, most_rows) in [
        (rejected(503, "Down"), ErrorKind::Unavailable, 16),
        (Answer::new(200, "<html>"), ErrorKind::BadResponse, 40),
    ] {
        let server = Server::replying([answer]).await;
        let batch = usize::batch(&without_repeats(&server)).patience(Duration::from_secs(1));
        let outcomes = run(batch, 2000).await;
        let rows = outcomes.len();
        assert!(rows <= most_rows, "{rows}");
        let mut errors = outcomes.into_iter().map(Result::unwrap_err);
        let stop = errors
            .find(|error| error.stopped_batch_at().is_some())
            .unwrap();
        assert_eq!((stop.kind(), stop.stopped_batch_at()), (kind, Some(rows)));
    }
}

#[tokio::test]
async fn a_row_that_fails_by_itself_does_not_stop_the_rest() {
    let over_minute = json!({"error": {"code": "rate_limit_exceeded"}});
    for fault in [
        rejected(500, "Crash"),
        rejected(400, "Bad image"),
        Answer::new(413, over_minute),
    ] {
        for concurrency in [1, 8] {
            let fault = fault.clone();
            let server = Server::new(move |request| match row_of(&request) {
                3 | 19 => fault.clone(),
                _ => echo(&request),
            })
            .await;
            let batch = usize::batch(&without_repeats(&server)).concurrency(concurrency);
            let outcomes = run(batch, 20).await;
            let failed: Vec<_> = (0..20).filter(|row| outcomes[*row].is_err()).collect();
            assert_eq!(failed, [3, 19]);
            assert_eq!(outcomes[19].as_ref().unwrap_err().stopped_batch_at(), None);
        }
    }
}

#[tokio::test]
async fn a_rate_limit_between_attempts_costs_no_attempt() {
    let server = Server::replying([
        whole(OpenAi, "-1"),
        rejected(429, "Wait"),
        whole(OpenAi, "0"),
    ])
    .await;
    let client = with_defaults(&server).attempts(2);
    let (_, result) = usize::batch(&client).run(["0"]).next().await.unwrap();
    assert_eq!(result.unwrap().attempts.len(), 2);
}

#[tokio::test]
async fn a_row_that_every_provider_fails_starts_again_with_the_first() {
    let server = Server::replying([rejected(503, "Down"), whole(OpenAi, "0")]).await;
    let down = Scripted::default().then_fail(Error::new(ErrorKind::Unavailable, "Down"));
    let client = without_repeats(&server).fallback(down);
    assert_all_values(run(usize::batch(&client), 1).await, 1);
}
