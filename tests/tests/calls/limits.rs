//! Limits that a user sets: on rates, on tokens, and on the parser.

use crate::{BAD, GOOD, script};
use futures_util::{FutureExt, StreamExt};
use std::time::{Duration, Instant};
use structout::chat::{Profile, Scripted};
use structout::{Client, Error, ErrorKind, Message, ParseOptions, Structured};
use structout_tests::types::Actor;

#[tokio::test]
async fn clones_share_a_limit_on_requests_and_retries_count() {
    let model = script([BAD, GOOD, GOOD, GOOD, GOOD]);
    let client = Client::new(model.clone()).requests_per_minute(1200);
    let start = Instant::now();
    let calls = (0..4).map(|_| Actor::generate(&client.clone().attempts(2), "").into_future());
    futures_util::future::try_join_all(calls).await.unwrap();
    assert_eq!(model.requests().len(), 5);
    assert!(start.elapsed() >= Duration::from_millis(4 * 50));
}

#[tokio::test]
async fn a_request_waits_while_the_minutes_tokens_are_used_up() {
    let model = script(["a"; 9]);
    let client = Client::new(model.clone()).tokens_per_minute(400);
    for _ in 0..3 {
        client.clone().text("").await.unwrap();
    }
    assert!(client.text("").into_future().now_or_never().is_none());
    assert_eq!(model.requests().len(), 3);
}

#[tokio::test]
async fn a_batch_that_is_not_being_read_holds_up_no_other_call() {
    let client = Client::new(script(["true"; 9])).requests_per_minute(6000);
    let mut results = bool::batch(&client).run([""; 4]);
    let mut rows = 0;
    while results.next().await.is_some() {
        client.text("").await.unwrap();
        rows += 1;
    }
    assert_eq!(rows, 4);
}

#[tokio::test]
async fn rows_that_wait_for_their_slot_are_not_sent_after_a_stop() {
    let model = Scripted::default().then_fail(Error::new(ErrorKind::Auth, "Bad key"));
    let client = Client::new(model.clone()).requests_per_minute(1);
    let results: Vec<_> = bool::batch(&client).run([""; 99]).collect().await;
    assert_eq!((results.len(), model.requests().len()), (8, 1));
}

#[tokio::test]
async fn an_empty_prompt_does_not_stop_a_batch() {
    let prompts = [vec![], vec![Message::user("")]];
    let batch = bool::batch(&Client::new(script(["true"]))).concurrency(1);
    let valid = batch.run(prompts).map(|(_, result)| result.is_ok());
    assert_eq!(valid.collect::<Vec<_>>().await, [false, true]);
}

#[tokio::test]
async fn a_budget_ends_a_call_whose_replies_have_no_usage() {
    let client = Client::new(Scripted::new([BAD; 50])).attempts(50);
    let error = Actor::generate(&client, "")
        .token_budget(500)
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Budget);
    assert!(error.attempts().len() < 9);
}

#[tokio::test]
async fn a_budget_never_raises_a_providers_own_limit() {
    let mut profile = Profile::new("small", "");
    profile.default_max_tokens = Some(1024);
    for (budget, limit) in [(10_000, None), (500, Some(500))] {
        let model = script([GOOD]).with_profile(profile.clone());
        Actor::generate(&Client::new(model.clone()), "")
            .token_budget(budget)
            .await
            .unwrap();
        assert_eq!(model.requests()[0].max_tokens, limit);
    }
}

#[tokio::test]
async fn parse_options_change_strictness_only_if_they_set_it() {
    let limits = ParseOptions::new().max_bytes(99);
    for (earlier, options, is_strict) in [
        (true, limits, true),
        (false, limits, false),
        (true, limits.strict(false), false),
        (false, limits.strict(true), true),
    ] {
        let client = Client::new(script(["True"])).attempts(1).strict(earlier);
        let outcome = bool::generate(&client, "").parse_options(options).await;
        assert_eq!(outcome.is_err(), is_strict, "{options:?}");
    }
}
