//! What choices cost as they grow, and what mending saves. The provider answers at once.

use futures_util::FutureExt;
use peak_alloc::PeakAlloc;
use serde_json::{Value, json};
use std::time::Instant;
use structout::chat::{Profile, Provider, Reply, Request, Scripted};
use structout::{BoxFuture, Client, Dialect, Error, Structured};
use structout_benchmarks::types::{Line, Row};
use structout_benchmarks::{lines, race};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// It misses first, and then slips in case, so that a call does all that it can with the choices.
struct Sloppy;

impl Provider for Sloppy {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        let item = match request.messages.len() {
            1 => "Hinge 00x1",
            _ => "HINGE 000001",
        };
        Box::pin(async move { Ok(json!({"item": item, "amount": 1}).to_string().into()) })
    }

    fn profile(&self) -> Profile {
        let mut profile = Profile::new("sloppy", "sloppy");
        profile.dialect = Dialect::Ollama;
        profile.native = true;
        profile
    }
}

fn call(client: &Client, choices: &[String]) -> bool {
    let call = Row::generate(client, "").choices("/item", choices);
    matches!(call.into_future().now_or_never(), Some(Ok(_)))
}

fn codes(count: usize) -> Vec<String> {
    (0..count)
        .map(|number| format!("Hinge {number:06}"))
        .collect()
}

fn one_call_with_many_choices() {
    let client = Client::new(Sloppy);
    let lists = [1_000, 10_000, 100_000].map(codes);
    let [small, middle, large] = &lists;
    let times = race([&|| call(&client, small), &|| call(&client, middle), &|| {
        call(&client, large)
    }]);
    for (list, time) in lists.iter().zip(times) {
        println!("{:>7} choices  {time:.1?}", list.len());
    }
}

fn many_calls_with_new_choices() {
    for calls in [1_000, 10_000] {
        let client = Client::new(Sloppy);
        let mut choices = codes(100);
        let before = HEAP.current_usage();
        HEAP.reset_peak_usage();
        let start = Instant::now();
        for number in 0..calls {
            choices[99] = format!("Bolt {number}");
            assert!(call(&client, &choices));
        }
        let time = start.elapsed();
        let peak = (HEAP.peak_usage() - before) / 1000;
        println!("{calls:>7} calls, each with 100 new choices  {time:.0?}, peak {peak} KB");
    }
}

fn mending() {
    let mut rows: Value = serde_json::from_str(&lines(200 * 79)).unwrap();
    rows[17]["quantity"] = json!(-1);
    rows[142]["unitPrice"] = json!("a few");
    let first = rows.to_string();
    let patch = r#"{"/17/quantity": 18, "/142/unitPrice": 142.25}"#;
    let client = Client::new(Scripted::new([&*first, patch]));
    let call = Vec::<Line>::generate(&client, "").into_future();
    let mended = call.now_or_never().unwrap().unwrap();
    let tokenizer = tiktoken_rs::o200k_base().unwrap();
    let [first, patch] = [&*first, patch].map(|text| tokenizer.encode_ordinary(text).len());
    println!(
        "{} rows: {first} tokens, and {patch} to mend two",
        mended.len()
    );
}

fn main() {
    one_call_with_many_choices();
    many_calls_with_new_choices();
    mending();
}
