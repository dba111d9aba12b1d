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

/// An invoice of about `bytes`, as JSON with a space after each separator.
pub fn invoice(bytes: usize) -> String {
    let line = |n: usize| {
        let (description, price) = (
            json!(format!("Brass hinge, size {n}")),
            (n % 400) as f64 + 0.25,
        );
        format!(
            r#"{{"description": {description}, "quantity": {}, "unitPrice": {price}}}"#,
            n % 20 + 1
        )
    };
    let lines: Vec<_> = (0..bytes / 79).map(line).collect();
    format!(
        r#"{{"invoiceNumber": "INV-20417", "postalCode": "04109", "total": 61.5, "lines": [{}]}}"#,
        lines.join(", ")
    )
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
    let (mut best, start) = ([Duration::MAX; N], Instant::now());
    while start.elapsed() < Duration::from_millis(400) * N as u32 {
        (0..N).for_each(|index| best[index] = best[index].min(time(jobs[index], runs[index])));
    }
    best
}
