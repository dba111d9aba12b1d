//! Output tokens a second on structured replies, for each model given as `vendor:name`.
//!
//! The clock runs from the first piece of a reply to the last, so reading the prompt is not counted.

use std::time::{Duration, Instant};
use structout::{Client, Error, Event, Structured};

#[derive(Structured)]
#[expect(dead_code, reason = "only the time matters")]
struct Person {
    #[structured(len = ..=40)]
    name: String,
    age: u8,
    #[structured(len = ..=40)]
    city: String,
    #[structured(len = 1..=3, items(len = ..=40))]
    hobbies: Vec<String>,
}

const TEXTS: [&str; 4] = [
    "Ada, 36, lives in London and likes chess and rowing.",
    "Kenji is 52. He moved to Osaka, where he paints and cycles.",
    "At 19, Maria left Porto for Madrid. She enjoys dancing.",
    "Omar of Cairo, aged 44, collects stamps and plays the oud.",
];

#[tokio::main]
async fn main() -> Result<(), Error> {
    for spec in std::env::args().skip(1) {
        let client = Client::new(structout_providers::from_spec(&spec)?)
            .temperature(0.0)
            .max_tokens(200)
            .attempts(1);
        client.text("Say hello.").max_tokens(1).await.ok();
        let (mut tokens, mut writing, start) = (0, Duration::ZERO, Instant::now());
        for text in TEXTS.repeat(3) {
            let (mut events, mut first) = (
                Person::generate(&client, format!("Extract the person: {text}")).stream(),
                None,
            );
            while let Some(event) = events.next().await {
                let first = *first.get_or_insert_with(Instant::now);
                if let Event::Done(response) = event? {
                    tokens += response.usage.output_tokens;
                    writing += first.elapsed();
                }
            }
        }
        let per_call = start.elapsed() / (3 * TEXTS.len() as u32);
        println!(
            "{spec}: {:.1} tokens a second, {per_call:.2?} a call with the prompt",
            tokens as f64 / writing.as_secs_f64()
        );
    }
    Ok(())
}
