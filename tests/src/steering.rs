//! The same steered calls, for each real model. Its answers need not be true.

use futures_util::StreamExt;
use serde_json::json;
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

    let codes: Vec<_> = (0..10_000)
        .map(|number| format!("SKU-{number:04}"))
        .collect();
    let call = Routed::generate(&client, "The team is SKU-4271.").choices("/team", &codes);
    let team = call
        .attempts(1)
        .strict(true)
        .await
        .unwrap_or_else(|error| panic!("{client:?}: {error}"))
        .team;
    assert!(codes.contains(&team));

    is_seeded(&client).await;
}

async fn is_seeded(client: &Client) {
    let mut openings = Vec::new();
    // A server's first reading of a prompt can differ from later ones, which its cache serves.
    for seed in [9, 1, 1, 2, 3, 4] {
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
    let others_differ = openings[3..].iter().any(|other| *other != openings[1]);
    assert!(
        openings[1] == openings[2] && others_differ,
        "{client:?}: {openings:?}"
    );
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
struct Stock {
    item: String,
    #[structured(range = 1..=9)]
    count: u8,
}

pub async fn mends(model: impl Provider + 'static) {
    let count = |index| if index == 7 || index == 31 { 0 } else { 3 };
    let row = |index| json!({"item": "porcelain", "count": count(index)});
    let client = Client::new(Prompted {
        first: json!(Vec::from_iter((0..40).map(row))).to_string(),
        has_begun: false.into(),
        model,
    });
    let call = Vec::<Stock>::generate(&client, "List 40 shelves, each with 3 of porcelain.");
    let full = call.temperature(0.0).attempts(2).response().await;
    let full = full.unwrap_or_else(|error| panic!("{client:?}: {:?}", error.attempts().last()));
    let is_kept = |(index, row): (usize, &Stock)| {
        row.item == "porcelain" && (count(index) == 0 || row.count == 3)
    };
    assert!(full.value.len() == 40 && full.value.iter().enumerate().all(is_kept));
    assert!(
        full.usage.output_tokens < 60,
        "{:?}",
        full.attempts[1].reply
    );
}
