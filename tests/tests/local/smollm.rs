//! A real model of the Llama family.

use futures_util::StreamExt;
use std::time::Duration;
use structout::{Cited, Client, Event, Mode, Structured};
use structout_providers::Local;
use structout_tests::types::Actor;
use structout_tests::{grounding, steering};

const PROMPT: &str = r#"Extract the actor and movies from this text: Tom Hanks starred in "Big", "Cast Away" and "Toy Story"."#;

#[tokio::test]
#[ignore = "downloads a model"]
async fn it_extracts_streams_and_stops_when_dropped() {
    let client = Client::new(Local::new("HuggingFaceTB/SmolLM2-135M-Instruct"));
    let response = Actor::generate(&client, PROMPT).response().await.unwrap();
    assert_eq!(
        (&*response.value.name, response.mode),
        ("Tom Hanks", Mode::Native)
    );
    assert_eq!(response.value.movies, ["Big", "Cast Away", "Toy Story"]);

    let mut events: Vec<_> = Actor::generate(&client, PROMPT)
        .stream()
        .map(Result::unwrap)
        .collect()
        .await;
    assert!(
        matches!(events.pop(), Some(Event::Done(streamed)) if streamed.usage == response.usage)
            && events.len() > 3
    );

    // This would run for many minutes, and the model answers one call at a time. The timer can
    // only fire if this test's single thread is free.
    #[derive(Structured)]
    #[expect(dead_code)]
    struct Endless(#[structured(len = 3000..)] Vec<u8>);
    let endless = Endless::generate(&client, "word ".repeat(3000)).max_tokens(5000);
    assert!(
        tokio::time::timeout(Duration::from_millis(300), endless)
            .await
            .is_err()
    );
    tokio::time::timeout(Duration::from_secs(120), Actor::generate(&client, PROMPT))
        .await
        .unwrap()
        .unwrap();
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn calls_are_steered_and_a_long_answer_is_mended() {
    let model = std::sync::Arc::new(Local::new("HuggingFaceTB/SmolLM2-135M-Instruct"));
    let client = Client::new(model.clone());
    steering::steers(client.clone()).await;
    assert!(steering::picks_among_many(client).await.unwrap());
    steering::mends(model).await;
}

#[tokio::test]
#[ignore = "downloads a model"]
async fn it_quotes_only_the_source_however_long_that_is() {
    let client = Client::new(Local::new("HuggingFaceTB/SmolLM2-135M-Instruct"));
    grounding::it_cannot_invent(&client).await;

    // Each character is a piece of its own, which is the most work for the grammar.
    let mut random = fastrand::Rng::with_seed(1);
    let source: String = (0..1200).map(|_| random.char('一'..'凿')).collect();
    let call = Cited::<bool>::extract(&client, source)
        .mode(Mode::Native)
        .max_tokens(40)
        .attempts(1);
    let attempts = call
        .chunk_concurrency(1)
        .token_budget(4000)
        .response()
        .await
        .map_or_else(|error| error.attempts().to_vec(), |full| full.attempts);
    assert!(
        attempts[0].reply.text.starts_with(r#"{"quote": "#),
        "{attempts:?}"
    );
}
