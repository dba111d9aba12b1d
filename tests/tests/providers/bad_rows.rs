//! A batch tells one row's fault from the server's by what the other rows do.

use crate::batches::{assert_all_values, echo, row_of, run};
use crate::vendors::{client, provider, rejected, whole};
use futures_util::StreamExt;
use serde_json::json;
use std::sync::Arc;
use std::time::Duration;
use structout::chat::Outlook;
use structout::{Cache, Client, ErrorKind, Structured};
use structout_providers::Vendor::{OpenAi, Vllm};
use structout_tests::server::{Answer, Ending, Server};

/// The patience with a server that fails all rows.
const PATIENCE: Duration = Duration::from_millis(1500);

fn faults() -> Vec<Answer> {
    let coded = |status, code| Answer::new(status, json!({"error": {"code": code}}));
    let statuses = [302, 400, 401, 402, 404, 418, 429, 500, 502, 503];
    let mut faults = Vec::from(statuses.map(|status| rejected(status, "Words of tomorrow")));
    faults.extend([
        Answer::new(403, "<html>You have been blocked</html>"),
        Answer::new(200, "<html>"),
        Answer::new(200, "{").ending(Ending::Dropped),
        rejected(400, "Your credit balance is too low"),
        rejected(400, "Invalid schema for response_format"),
        rejected(429, "Tomorrow").header("retry-after", "86400"),
        coded(400, "model_not_found"),
        coded(200, "insufficient_quota"),
    ]);
    faults
}

async fn costs_one_row(fault: Answer, bad: usize, concurrency: usize) {
    let case = format!("{} for row {bad}, {concurrency} at once", fault.status);
    let server = Server::new(move |request| match row_of(&request) {
        row if row == bad => fault.clone(),
        _ => echo(&request),
    })
    .await;
    let batch = usize::batch(&client(OpenAi, &server)).concurrency(concurrency);
    // One row may fail for half of the patience.
    let mut outcomes = run(batch.patience(PATIENCE * 4), 30).await;
    let error = outcomes.remove(bad).unwrap_err();
    assert_eq!(error.stopped_batch_at(), None, "{case}");
    assert_ne!(error.outlook(), Outlook::Lasting, "{case}");
    assert_eq!(outcomes.into_iter().flatten().count(), 29, "{case}");
}

#[tokio::test]
async fn any_fault_of_one_row_costs_that_row_alone() {
    let places = [(0, 1), (0, 8), (20, 8), (29, 1), (29, 8)];
    let cases = faults().into_iter().flat_map(|fault| {
        places.map(|(bad, concurrency)| costs_one_row(fault.clone(), bad, concurrency))
    });
    futures_util::future::join_all(cases).await;
}

#[tokio::test]
async fn a_row_of_many_chunks_or_with_a_fallback_fails_alone_too() {
    let wait = |seconds| rejected(429, "Wait").header("retry-after", seconds);
    let faults = [
        rejected(429, "No"),
        rejected(503, "No"),
        wait("1"),
        wait("3600"),
    ];
    let case = async |fault: Answer, has_fallback: bool| {
        let server = Server::keeping(move |request, _| match request.body.contains("Poison") {
            true => fault.clone(),
            false => whole(OpenAi, r#"{"value": []}"#),
        })
        .await;
        let mut client = client(OpenAi, &server).chunk_chars(200);
        if has_fallback {
            client = client.fallback(provider(OpenAi, &server));
        }
        let word = |row| if row == 3 { "Poison" } else { "Water" };
        let sources = (0..12).map(|row| format!("{} is here.\n", word(row)).repeat(60));
        let batch = Vec::<u8>::batch(&client).patience(PATIENCE * 4);
        for (row, result) in batch.extract(sources).collect::<Vec<_>>().await {
            let stop = result.err().map(|error| error.stopped_batch_at());
            assert_eq!(stop, (row == 3).then_some(None), "{row}, {has_fallback}");
        }
        assert!(server.received().len() < 400);
    };
    let cases = faults
        .iter()
        .flat_map(|fault| [false, true].map(|has| case(fault.clone(), has)));
    futures_util::future::join_all(cases).await;
}

#[tokio::test]
async fn rows_of_many_chunks_that_all_fail_stop_within_a_hundred_requests() {
    let server = Server::replying([rejected(400, "Words of tomorrow")]).await;
    let batch = Vec::<u8>::batch(&client(OpenAi, &server)).chunk_chars(200);
    let sources = vec!["Water is here.\n".repeat(100); 500];
    assert!(batch.extract(sources).count().await < 24);
    assert!(server.received().len() <= 100);
}

async fn stops(fault: Answer, good_rows: usize) {
    let status = fault.status;
    let server = Server::keeping(move |request, _| match row_of(request) {
        row if row < good_rows => echo(request),
        _ => fault.clone(),
    })
    .await;
    let batch = usize::batch(&client(OpenAi, &server)).patience(PATIENCE);
    let outcomes = run(batch, 2000).await;
    let requests = server.received().len() - good_rows;
    assert!(requests <= 100, "{status}: {requests}");
    let errors: Vec<_> = outcomes
        .iter()
        .filter_map(|outcome| outcome.as_ref().err())
        .collect();
    assert_eq!(errors.len(), outcomes.len() - good_rows);
    let last = errors.last().unwrap();
    assert_eq!(last.stopped_batch_at(), Some(outcomes.len()), "{last}");
}

#[tokio::test]
async fn any_fault_of_all_rows_stops_the_batch_within_a_hundred_requests() {
    let cases = faults().into_iter().map(|fault| stops(fault, 0));
    futures_util::future::join_all(cases).await;
    stops(rejected(400, "Words of tomorrow"), 50).await;
}

#[tokio::test]
async fn each_row_before_a_stop_is_marked_to_be_run_again_and_has_the_servers_words() {
    let server = Server::replying([rejected(400, "Words of tomorrow")]).await;
    let outcomes = run(usize::batch(&client(OpenAi, &server)), 2000).await;
    for error in outcomes.iter().map(|outcome| outcome.as_ref().unwrap_err()) {
        assert_eq!(error.stopped_batch_at(), Some(outcomes.len()));
        assert_eq!(error.message(), "Words of tomorrow");
    }
}

#[tokio::test]
async fn many_bad_rows_stop_neither_a_wide_batch_nor_its_run_from_the_cache() {
    let is_bad = |row: usize| row.is_multiple_of(3) || (100..140).contains(&row);
    let server = Server::new(move |request| match row_of(&request) {
        100..140 => rejected(400, "Empty input"),
        row if is_bad(row) => Answer::new(403, "Blocked"),
        _ => Answer {
            delay: Duration::from_millis(20),
            ..echo(&request)
        },
    })
    .await;
    let folder = tempfile::tempdir().unwrap();
    let client = client(OpenAi, &server).cache(Cache::new(folder.path()));
    for _ in 0..2 {
        let outcomes = run(usize::batch(&client).concurrency(64), 300).await;
        let failed = outcomes.iter().map(Result::is_err);
        assert!(failed.eq((0..300).map(is_bad)));
    }
}

#[tokio::test]
async fn a_rows_error_is_not_held_back_while_the_prompts_pause() {
    let server = Server::replying([Answer::new(403, "Blocked")]).await;
    let prompts = futures_util::stream::iter(["0"]).chain(futures_util::stream::pending());
    let mut results = usize::batch(&client(OpenAi, &server)).run_stream(prompts);
    let (_, result) = results.next().await.unwrap();
    assert_eq!(result.unwrap_err().stopped_batch_at(), None);
}

#[tokio::test]
async fn an_error_that_repeats_the_prompt_is_not_taken_for_spent_credit() {
    const PROMPT: &str = "Why is my Credit Balance wrong?";
    for (message, kind) in [
        (
            format!("Invalid character in input: '{PROMPT}'"),
            ErrorKind::BadRequest,
        ),
        (
            "Your credit balance is too low".to_owned(),
            ErrorKind::Quota,
        ),
    ] {
        let server = Server::replying([rejected(400, &message)]).await;
        let error = client(OpenAi, &server).text(PROMPT).await.unwrap_err();
        assert_eq!(error.kind(), kind);
    }
}

#[tokio::test]
async fn a_full_queue_of_vllm_slows_the_batch_down() {
    const FULL: &str = "The queue is full. Try again later or on a different instance.";
    let seat = Arc::new(());
    let server = Server::keeping(move |request, _| match Arc::strong_count(&seat) {
        ..=3 => Answer {
            delay: Duration::from_millis(20),
            seat: Some(seat.clone()),
            ..echo(request)
        },
        _ => rejected(503, FULL),
    })
    .await;
    let batch = usize::batch(&Client::new(provider(Vllm, &server))).concurrency(32);
    assert_all_values(run(batch, 200).await, 200);
    let requests = server.received().len();
    assert!(requests < 400, "{requests}");
}
