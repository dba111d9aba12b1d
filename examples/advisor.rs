//! A custom advisor: a cache. It stands outside the automatic retry, so it keeps only valid replies.

use std::collections::HashMap;
use std::sync::Mutex;
use structout::advisor::{Advisor, Next};
use structout::chat::{Reply, Request};
use structout::{BoxFuture, Error, ErrorKind, Structured};

#[derive(Default)]
struct Cache(Mutex<HashMap<String, Reply>>);

impl Advisor for Cache {
    fn advise<'a>(
        &'a self,
        request: Request,
        next: Next<'a>,
    ) -> BoxFuture<'a, Result<Reply, Error>> {
        Box::pin(async move {
            // A request serializes with its model, its settings and the bytes of its attachments.
            let key = serde_json::to_string(&request)
                .map_err(|error| Error::new(ErrorKind::Config, error))?;
            if let Some(reply) = self.0.lock().unwrap().get(&key) {
                return Ok(reply.clone());
            }
            let reply = next.run(request).await?;
            self.0.lock().unwrap().insert(key, reply.clone());
            Ok(reply)
        })
    }
}

#[derive(Structured)]
struct Place {
    #[structured(len = 1..=40)]
    city: String,
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let client = structout_examples::client()?.advisor(Cache::default());
    for _ in 0..2 {
        let response = Place::generate(
            &client,
            "Extract the city: The fair opens in Lisbon on Monday.",
        )
        .response()
        .await?;
        println!(
            "{} for {} tokens",
            response.value.city,
            response.usage.total_tokens()
        );
    }
    Ok(())
}
