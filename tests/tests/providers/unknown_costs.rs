//! A request that may have been billed never counts as free.

use crate::vendors::{body, client, provider, whole};
use futures_util::StreamExt;
use serde_json::json;
use std::time::Duration;
use structout::chat::Stop;
use structout::{Client, Price, Structured};
use structout_providers::Vendor::OpenAi;
use structout_tests::server::{Answer, Ending, Server};

#[tokio::test]
async fn a_request_whose_connection_breaks_is_estimated() {
    let hung_up = Answer::new(200, "").ending(Ending::Silent);
    for broken in [hung_up, Answer::new(200, r#"{"choices"#)] {
        let server = Server::replying([broken, whole(OpenAi, "7")]).await;
        let once = Client::new(provider(OpenAi, &server).retries(0));
        let (_, result) = u8::batch(&once).run(["Age?"]).next().await.unwrap();
        let response = result.unwrap();
        assert!(response.usage.estimated_tokens > 0);
        assert_eq!(response.attempts[0].reply.usage, response.usage);
    }
}

#[tokio::test]
async fn a_batch_stops_at_its_cost_limit_although_no_reply_arrives() {
    let server = Server::replying([Answer::new(200, "").ending(Ending::Silent)]).await;
    let client = client(OpenAi, &server).price(Price::per_million(1e6, 0.0));
    let batch = u8::batch(&client).concurrency(1).max_cost(1.0);
    batch.run(["Age?"; 9]).count().await;
    assert_eq!(server.received().len(), 1);
}

#[tokio::test]
async fn counts_may_be_written_as_floats_or_strings() {
    let mut reply = body(OpenAi, "7", Stop::Done);
    reply["usage"] = json!({"prompt_tokens": 120.0, "completion_tokens": "8"});
    let server = Server::replying([Answer::new(200, reply)]).await;
    let response = u8::generate(&client(OpenAi, &server), "Age?")
        .response()
        .await;
    assert_eq!(response.unwrap().usage, structout::Usage::new(120, 8));
}

#[tokio::test]
async fn the_requests_of_a_dropped_batch_count_toward_its_cost() {
    let server = Server::replying([Answer::new(200, "").ending(Ending::Stalled)]).await;
    let batch = u8::batch(&client(OpenAi, &server).price(Price::per_million(1.0, 1.0)));
    let monitor = batch.monitor();
    let results = batch.run(["Age?"; 3]).count();
    assert!(
        tokio::time::timeout(Duration::from_millis(50), results)
            .await
            .is_err()
    );
    assert!(monitor.progress().cost().unwrap() > 0.0);
}

#[tokio::test]
async fn a_dropped_request_counts_with_the_retries_that_its_provider_has_made() {
    let hung_up = Answer::new(200, "").ending(Ending::Silent);
    let stalled = Answer::new(200, "").ending(Ending::Stalled);
    let mut tokens = Vec::new();
    for answers in [
        vec![stalled.clone()],
        vec![hung_up, Answer::new(504, ""), stalled],
    ] {
        let requests = answers.len();
        let server = Server::replying(answers).await;
        // With a fallback, the provider itself retries a batch's request.
        let batch = u8::batch(&client(OpenAi, &server).fallback(provider(OpenAi, &server)));
        let monitor = batch.monitor();
        let all_sent = async {
            while server.received().len() < requests {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
        };
        tokio::select! {
            _ = batch.run(["Age?"]).count() => unreachable!(),
            () = all_sent => {}
        }
        tokens.push(monitor.progress().usage.input_tokens);
    }
    assert!(tokens[0] > 0 && tokens[1] == 3 * tokens[0], "{tokens:?}");
}
