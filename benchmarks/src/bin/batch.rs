//! Batches against loopback servers with rate limits, beside the same calls run side by side with
//! `buffer_unordered`. All settings are the defaults.

#[path = "../../../tests/src/server.rs"]
#[allow(dead_code)]
mod server;

use futures_util::{StreamExt, stream};
use serde_json::json;
use server::{Answer, Server};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use structout::{Client, Structured};
use structout_providers::{Remote, Vendor};

const LATENCY: Duration = Duration::from_millis(200);
const SLOW_LATENCY: Duration = Duration::from_secs(1);
const CONCURRENCY: usize = 200;
const TOKENS_A_REPLY: u64 = 500;

#[derive(Clone, Copy)]
enum Limit {
    /// So many requests at a time, and the `Retry-After` of the rest.
    Seats(usize, Option<&'static str>),
    /// So many requests in any stretch of this length.
    Window(usize, Duration),
    /// So many requests a second, and a burst of so many. Its replies are slow.
    Pace(f64, f64),
}

impl Limit {
    /// The least time that the rows can take.
    fn ideal(self, rows: usize) -> Duration {
        match self {
            Self::Seats(seats, _) => LATENCY * rows.div_ceil(seats) as u32,
            Self::Window(most, length) => length * ((rows - 1) / most) as u32 + LATENCY,
            Self::Pace(rate, burst) => {
                Duration::from_secs_f64((rows as f64 - burst) / rate) + SLOW_LATENCY
            }
        }
    }

    async fn serve(self) -> Server {
        let usage = json!({"prompt_tokens": 100, "completion_tokens": TOKENS_A_REPLY - 100});
        let choice = json!({"message": {"content": "7"}, "finish_reason": "stop"});
        let reply = json!({"choices": [choice], "usage": usage});
        let seat = Arc::new(());
        let taken = Mutex::new(VecDeque::<Instant>::new());
        let bucket = Mutex::new((f64::MAX, Instant::now()));
        Server::keeping(move |_, _| {
            let mut taken = taken.lock().unwrap();
            let refusal = Answer::new(429, "");
            match self {
                Self::Seats(seats, wait) if Arc::strong_count(&seat) > seats => {
                    return refusal.header("retry-after", wait.unwrap_or(""));
                }
                Self::Seats(..) => {}
                Self::Window(most, length) => {
                    taken.retain(|time| time.elapsed() < length);
                    if taken.len() >= most {
                        return refusal;
                    }
                    taken.push_back(Instant::now());
                }
                Self::Pace(rate, burst) => {
                    let (level, since) = &mut *bucket.lock().unwrap();
                    let seconds = std::mem::replace(since, Instant::now())
                        .elapsed()
                        .as_secs_f64();
                    *level = (*level + seconds * rate).min(burst);
                    if *level < 1.0 {
                        return refusal;
                    }
                    *level -= 1.0;
                }
            }
            Answer {
                delay: if matches!(self, Self::Pace(..)) {
                    SLOW_LATENCY
                } else {
                    LATENCY
                },
                seat: Some(seat.clone()),
                ..Answer::new(200, &reply)
            }
        })
        .await
    }
}

async fn run(limit: Limit, rows: usize, settings: fn(Client) -> Client, as_batch: bool) -> String {
    let server = limit.serve().await;
    let client = settings(Client::new(
        Remote::new(Vendor::OpenAi, "model").base_url(&server.url),
    ));
    let prompts = vec![""; rows];
    let start = Instant::now();
    let outcomes: Vec<bool> = if as_batch {
        let results = u8::batch(&client).concurrency(CONCURRENCY).run(prompts);
        results.map(|(_, result)| result.is_ok()).collect().await
    } else {
        let calls = stream::iter(prompts).map(|prompt| u8::generate(&client, prompt).into_future());
        calls
            .buffer_unordered(CONCURRENCY)
            .map(|result| result.is_ok())
            .collect()
            .await
    };
    let values = outcomes.into_iter().filter(|is_ok| *is_ok).count();
    let refusals = server.received().len() - values;
    let mut line = format!("{values:>4} values, {refusals:>4} refusals");
    if values == rows {
        let share = limit.ideal(rows).div_duration_f64(start.elapsed());
        line += &format!(", {:.0}% of the server's rate", 100.0 * share);
    }
    line
}

async fn compare(name: &str, limit: Limit, rows: usize) {
    let usual = |client| client;
    println!("{name}, {rows} rows");
    println!("  batch        {}", run(limit, rows, usual, true).await);
    println!("  plain calls  {}", run(limit, rows, usual, false).await);
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    compare("4 at a time", Limit::Seats(4, None), 300).await;
    compare(
        "4 at a time, with Retry-After: 1",
        Limit::Seats(4, Some("1")),
        300,
    )
    .await;
    compare("50 at a time", Limit::Seats(50, None), 3000).await;
    compare(
        "50 a second",
        Limit::Window(50, Duration::from_secs(1)),
        1000,
    )
    .await;

    compare("5 a second, a burst of 1", Limit::Pace(5.0, 1.0), 100).await;
    compare("20 a second, a burst of 4", Limit::Pace(20.0, 4.0), 400).await;

    let a_minute = Limit::Window(100, Duration::from_secs(60));
    compare("100 a minute", a_minute, 201).await;
    let by_requests = |client: Client| client.requests_per_minute(100);
    println!(
        "  with requests_per_minute  {}",
        run(a_minute, 201, by_requests, true).await
    );
    let by_tokens = |client: Client| client.tokens_per_minute(100 * TOKENS_A_REPLY);
    println!(
        "  with tokens_per_minute    {}",
        run(a_minute, 201, by_tokens, true).await
    );
}
