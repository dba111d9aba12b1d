//! The same steered calls, for each real model. Its answers need not be true.

use futures_util::StreamExt;
use serde_json::{Value, json};
use std::sync::atomic::{AtomicBool, Ordering};
use structout::chat::{Profile, Provider, Reply, Request};
use structout::{BoxFuture, Client, Effort, Error, Event, Message, Structured, Violation};

const TEAMS: [&str; 3] = ["billing", "shipping", "Zoë's desk"];

#[derive(Debug, Structured)]
struct Routed {
    team: String,
}

pub async fn steers(client: Client) {
    let client = client.temperature(0.0).max_tokens(200).confidence(true);
    let call = |teams: &[&str]| {
        Routed::generate(&client, "My parcel is late.")
            .choices("/team", teams)
            .example("I was charged twice.", json!({"team": teams[0]}))
            .reasoning_effort(Effort::Off)
            .attempts(1)
            .strict(true)
    };
    let whole = call(&TEAMS).response().await.unwrap();
    let events = call(&["日本語"]).stream();
    let Some(Ok(Event::Done(streamed))) = events.collect::<Vec<_>>().await.pop() else {
        panic!("{client:?}: the stream has failed");
    };
    assert!(TEAMS.contains(&&*whole.value.team) && streamed.value.team == "日本語");
    for full in [&whole, &streamed] {
        let is_probability = |share: f64| share > 0.0 && share <= 1.0;
        assert!(
            full.confidence("/team").is_some_and(is_probability),
            "{client:?}: {full:?}"
        );
    }

    let mut turns = whole.conversation();
    turns.push(Message::user("Is it urgent?"));
    bool::generate(&client, turns).await.unwrap();

    let refuse = |_: &Routed| async { vec![Violation::new("/team", "it is closed")] };
    let error = call(&TEAMS)
        .attempts(2)
        .check_async(refuse)
        .await
        .unwrap_err();
    assert!(error.attempts().len() == 2 && error.last_value().unwrap()["team"].is_string());

    is_seeded(&client).await;
}

/// Whether the answer is one of more choices than the context has room for.
pub async fn picks_among_many(client: Client) -> Result<bool, Error> {
    let codes: Vec<_> = (0..10_000)
        .map(|number| format!("SKU-{number:04}"))
        .collect();
    let call = Routed::generate(&client, "The team is SKU-4271.").choices("/team", &codes);
    let routed = call.temperature(0.0).attempts(1).strict(true).await?;
    Ok(codes.contains(&routed.team))
}

async fn is_seeded(client: &Client) {
    let mut openings = Vec::new();
    for seed in [1, 1, 1, 1, 2, 3, 4] {
        let call = client
            .text("Tell a long story.")
            .temperature(1.5)
            .seed(seed);
        let reply = match call.max_tokens(8).response().await {
            Ok(full) => full.value,
            Err(cut_off) => cut_off.attempts()[0].reply.text.clone(),
        };
        openings.push(reply);
    }
    let (alike, others) = openings.split_at(4);
    // What a server has in its cache can change a reply, so not every one need repeat.
    let repeats = (1..alike.len()).any(|index| alike[..index].contains(&alike[index]));
    let differs = others.iter().any(|other| !alike.contains(other));
    assert!(repeats && differs, "{client:?}: {openings:?}");
}

/// A real model whose first reply is written for it, since a small one cannot write a long list.
struct Prompted<P> {
    first: String,
    has_begun: AtomicBool,
    model: P,
}

impl<P: Provider> Provider for Prompted<P> {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        if self.has_begun.swap(true, Ordering::Relaxed) {
            return self.model.complete(request);
        }
        Box::pin(async { Ok(Reply::new(&self.first)) })
    }

    fn profile(&self) -> Profile {
        self.model.profile()
    }
}

#[derive(Debug, Structured)]
#[expect(dead_code)]
struct Stock {
    item: String,
    #[structured(range = 1..=9)]
    count: u8,
}

pub async fn mends(model: impl Provider + 'static) {
    let count = |index| if index == 7 || index == 31 { 0 } else { 3 };
    let row = |index| json!({"item": "porcelain", "count": count(index)});
    let first: Value = (0..40).map(row).collect();
    let client = Client::new(Prompted {
        first: first.to_string(),
        has_begun: false.into(),
        model,
    });
    let call = Vec::<Stock>::generate(&client, "List 40 shelves, each with 3 of porcelain.");
    let attempts = match call.temperature(0.0).attempts(2).response().await {
        Ok(full) => full.attempts,
        // The model may say that it has no value.
        Err(error) => error.attempts().to_vec(),
    };
    let retry = &attempts[1];
    let parts: Value = serde_json::from_str(&retry.reply.text).unwrap();
    let mut expected = first;
    for pointer in ["/7/count", "/31/count"] {
        if parts[pointer] != "NO_ANSWER" {
            *expected.pointer_mut(pointer).unwrap() = parts[pointer].clone();
        }
    }
    let mended: Value = serde_json::from_str(retry.answer.as_ref().unwrap()).unwrap();
    assert_eq!(mended, expected, "{client:?}");
    assert_eq!(
        retry.violations.is_empty(),
        !retry.reply.text.contains("NO_ANSWER")
    );
    assert!(retry.reply.usage.output_tokens < 100, "{:?}", retry.reply);
}
