//! What the benchmarks share.

#[path = "../../tests/src/types.rs"]
pub mod types;

use serde_json::json;
use std::hint::black_box;
use std::time::{Duration, Instant};

/// `types::Invoice` for serde, which checks none of its constraints.
#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlainInvoice {
    pub invoice_number: String,
    pub postal_code: String,
    pub total: f64,
    pub lines: Vec<PlainLine>,
}

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlainLine {
    pub description: String,
    pub quantity: u32,
    pub unit_price: f64,
}

/// The lines of an invoice, about `bytes` of JSON with a space after each separator.
pub fn lines(bytes: usize) -> String {
    let line = |n: usize| {
        let description = json!(format!("Brass hinge, size {n}"));
        let quantity = n % 20 + 1;
        let price = (n % 400) as f64 + 0.25;
        format!(r#"{{"description": {description}, "quantity": {quantity}, "unitPrice": {price}}}"#)
    };
    let lines: Vec<_> = (0..bytes / 79).map(line).collect();
    format!("[{}]", lines.join(", "))
}

pub fn invoice(bytes: usize) -> String {
    let head = r#""invoiceNumber": "INV-20417", "postalCode": "04109", "total": 61.5"#;
    format!(r#"{{{head}, "lines": {}}}"#, lines(bytes))
}

/// The best time of each job. They take turns, so that a busy moment does not favour one.
pub fn race<const N: usize>(jobs: [&dyn Fn() -> bool; N]) -> [Duration; N] {
    let time = |job: &dyn Fn() -> bool, runs: u32| {
        let start = Instant::now();
        (0..runs).for_each(|_| assert!(black_box(job())));
        start.elapsed() / runs
    };
    let runs = jobs.map(|job| {
        (Duration::from_millis(10).as_nanos() / time(job, 2).as_nanos().max(1)).max(1) as u32
    });
    let mut best = [Duration::MAX; N];
    let start = Instant::now();
    while start.elapsed() < Duration::from_millis(400) * N as u32 {
        (0..N).for_each(|index| best[index] = best[index].min(time(jobs[index], runs[index])));
    }
    best
}
