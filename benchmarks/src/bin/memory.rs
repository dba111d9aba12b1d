//! Peak heap use of a large parse, and of many calls.

#[path = "../../../tests/src/server.rs"]
#[expect(dead_code)]
mod server;

use futures_util::StreamExt;
use peak_alloc::PeakAlloc;
use serde_json::{Value, json};
use server::{Answer, Server};
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;
use structout::{Client, Structured};
use structout_benchmarks::types::Invoice;
use structout_benchmarks::{PlainInvoice, invoice};
use structout_providers::{Remote, Vendor};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

async fn peak(job: impl Future<Output = bool>) -> usize {
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    assert!(job.await);
    HEAP.peak_usage() - before
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let clean = invoice(10_000_000);
    let messy = format!("Here:\n```json\n{}\n```", clean.replace('}', ",}"));
    println!("parsing {} bytes, the result included", clean.len());
    for (name, bytes) in [
        (
            "serde_json",
            peak(async { serde_json::from_str::<PlainInvoice>(&clean).is_ok() }).await,
        ),
        (
            "serde_json::Value",
            peak(async { serde_json::from_str::<Value>(&clean).is_ok() }).await,
        ),
        (
            "structout",
            peak(async { Invoice::parse(&clean).is_ok() }).await,
        ),
        (
            "structout, messy",
            peak(async { Invoice::parse(&messy).is_ok() }).await,
        ),
    ] {
        println!(
            "  {name:<20} {:.1} times the text",
            bytes as f64 / clean.len() as f64
        );
    }

    println!("a batch of 32 at a time, with a tenth of the requests failing, the server included");
    let reply = json!({"choices": [{"message": {"content": "7"}, "finish_reason": "stop"}]});
    let fails = || RandomState::new().hash_one(()).is_multiple_of(10);
    let server = Server::new(move |_| Answer::new(if fails() { 500 } else { 200 }, &reply)).await;
    let provider = Remote::new(Vendor::OpenAi, "model")
        .base_url(&server.url)
        .retries(12)
        .backoff(Duration::from_millis(1), Duration::from_millis(4));
    let client = Client::new(provider);
    // Opens the connections, which would otherwise count against the first size.
    u8::batch(&client)
        .concurrency(32)
        .run([""; 200])
        .count()
        .await;
    for calls in [1_000, 10_000] {
        let bytes = peak(async {
            let (mut results, mut valid) = (
                u8::batch(&client)
                    .concurrency(32)
                    .run((0..calls).map(|n| format!("Prompt {n}"))),
                0,
            );
            while let Some((_, result)) = results.next().await {
                valid += usize::from(result.is_ok());
            }
            valid == calls
        });
        println!("  {calls:>6} calls {:>6} KB", bytes.await / 1000);
    }
}
