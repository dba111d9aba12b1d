//! Tokens that a server counts oddly, or not at all.

use crate::vendors::{ALL, body, client, provider, whole};
use serde_json::{Value, json};
use std::time::Duration;
use structout::chat::Stop;
use structout::{Client, ErrorKind, Price, Usage};
use structout_providers::Vendor::{self, Anthropic, OpenAi, OpenAiResponses};
use structout_tests::server::{Answer, Ending, Server};

async fn usage_of(vendor: Vendor, answer: Answer) -> Usage {
    let server = Server::replying([answer]).await;
    let call = client(vendor, &server).text("word ".repeat(60));
    call.response().await.unwrap().usage
}

fn counting(usage: Value) -> Answer {
    let mut reply = body(OpenAi, "Hello", Stop::Done);
    reply["usage"] = usage;
    Answer::new(200, reply)
}

#[tokio::test]
async fn reasoning_that_is_counted_apart_is_output() {
    for (total, reasoning, expected) in [
        (json!(950), json!(800), (830, 800)),
        (json!(950), Value::Null, (830, 800)),
        (Value::Null, json!(800), (830, 800)),
        (json!(150), json!(20), (30, 20)),
    ] {
        let counts = json!({
            "prompt_tokens": 120,
            "completion_tokens": 30,
            "total_tokens": total,
            "completion_tokens_details": {"reasoning_tokens": reasoning},
        });
        let usage = usage_of(OpenAi, counting(counts)).await;
        assert_eq!((usage.output_tokens, usage.reasoning_tokens), expected);
    }
}

#[tokio::test]
async fn a_reply_with_no_count_is_estimated() {
    for vendor in ALL {
        let mut reply = body(vendor, &"word ".repeat(30), Stop::Done);
        for field in ["usage", "usageMetadata", "prompt_eval_count", "eval_count"] {
            reply[field] = Value::Null;
        }
        let usage = usage_of(vendor, Answer::new(200, reply)).await;
        assert!(
            (60..120).contains(&usage.input_tokens),
            "{vendor:?}: {usage:?}"
        );
        assert!(
            (30..60).contains(&usage.output_tokens),
            "{vendor:?}: {usage:?}"
        );
        assert_eq!(usage.estimated_tokens, usage.total_tokens());
        assert_eq!(
            usage_of(vendor, whole(vendor, "Hello"))
                .await
                .estimated_tokens,
            0
        );
    }
}

#[tokio::test]
async fn writes_to_a_cache_have_a_count_of_their_own() {
    assert_eq!(
        usage_of(Anthropic, whole(Anthropic, "Hello"))
            .await
            .cache_write_tokens,
        5
    );
    let counts =
        json!({"prompt_tokens": 4020, "prompt_tokens_details": {"cache_write_tokens": 4012}});
    assert_eq!(
        usage_of(OpenAi, counting(counts)).await.cache_write_tokens,
        4012
    );
}

#[tokio::test]
async fn the_budget_is_checked_before_each_paid_repeat() {
    let failed = json!({
        "status": "failed",
        "error": {"code": "server_error"},
        "usage": {"input_tokens": 100, "output_tokens": 350},
        "output": [],
    });
    let server = Server::replying([Answer::new(200, failed)]).await;
    let call = client(OpenAiResponses, &server).text("").token_budget(1000);
    let error = call.await.unwrap_err();
    assert_eq!(
        (error.kind(), error.usage().total_tokens()),
        (ErrorKind::Budget, 900)
    );
    assert_eq!(server.received().len(), 2);
}

#[tokio::test]
async fn a_bare_total_counts() {
    let usage = usage_of(OpenAi, counting(json!({"total_tokens": 5000}))).await;
    assert_eq!(usage.total_tokens() - usage.estimated_tokens, 5000);
}

#[tokio::test]
async fn a_reply_that_breaks_off_is_not_free_and_its_repeats_stop_at_max_cost() {
    let broken = Answer::new(200, r#"{"choices": [{"#).ending(Ending::Dropped);
    let server = Server::replying([broken]).await;
    let client = client(OpenAi, &server).price(Price::per_million(10_000.0, 0.0));
    let call = client.text("word ".repeat(60)).max_cost(1.5);
    let error = call.await.unwrap_err();
    assert_eq!(
        (error.kind(), server.received().len()),
        (ErrorKind::Budget, 2)
    );
    assert_eq!(error.usage().cost(), Some(2.08));
}

#[tokio::test]
async fn a_request_that_times_out_may_be_billed_and_one_that_is_rejected_is_not() {
    let mut late = whole(OpenAi, "Hello");
    late.delay = Duration::from_secs(60);
    for (answer, cost) in [
        (late, None),
        (Answer::new(504, "timeout"), None),
        (Answer::new(503, "busy"), Some(0.0)),
    ] {
        let server = Server::replying([answer]).await;
        let remote = provider(OpenAi, &server).retries(0);
        let client = Client::new(remote.timeout(Duration::from_secs(1)));
        let error = client.text("Hello").await.unwrap_err();
        assert_eq!(error.usage().cost(), cost, "{error}");
    }
}
