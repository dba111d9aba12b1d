//! Peak heap and time of deferred batches, beside the size of their rows held in memory.
//!
//! The mock runs in a process of its own, so that its heap does not count.

#[path = "../../../tests/src/bodies.rs"]
mod bodies;
#[path = "../../../tests/src/jobs/mod.rs"]
#[expect(dead_code)]
mod jobs;
#[path = "../../../tests/src/server.rs"]
#[expect(dead_code)]
mod server;

use jobs::{Asked, Fate, Mock, VENDORS};
use peak_alloc::PeakAlloc;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use structout::{Client, Mode, Structured};
use structout_providers::{Remote, Vendor};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// Of each hundred rows, one is invalid at first, and one expires.
fn fate(asked: &Asked) -> Fate {
    match (asked.number() % 100, asked.earlier) {
        (1, 0) => Fate::Reply("many".into()),
        (2, 0) => Fate::Expired,
        _ => Fate::Reply(asked.number().to_string()),
    }
}

fn prompt(row: usize) -> String {
    format!("{}Row {row}", "Some words. ".repeat(20))
}

async fn run(client: &Client, folder: &Path, rows: usize) -> String {
    let (before, start) = (HEAP.current_usage(), Instant::now());
    HEAP.reset_peak_usage();
    let mut results = usize::batch(client)
        .deferred(folder)
        .run((0..rows).map(prompt));
    let (mut count, mut sum) = (0, 0);
    while let Some((index, result)) = results.next().await {
        assert_eq!(result.unwrap().value, index);
        count += 1;
        sum += index;
    }
    assert_eq!((count, sum), (rows, rows * (rows - 1) / 2));
    let peak = (HEAP.peak_usage() - before) as f64 / 1e6;
    format!("{peak:.1} MB in {:4.1} s", start.elapsed().as_secs_f64())
}

async fn measure(vendor: Vendor, rows: usize) {
    let mut mock = Command::new(std::env::current_exe().unwrap());
    let mock = mock.arg(format!("{vendor:?}")).stdout(Stdio::piped());
    let mut mock = mock.spawn().unwrap();
    let url = BufReader::new(mock.stdout.take().unwrap()).lines().next();
    let provider = Remote::new(vendor, "model-1").base_url(url.unwrap().unwrap());
    let client = Client::new(provider).mode(Mode::Prompt);
    let folder = tempfile::tempdir().unwrap();
    let first = run(&client, folder.path(), rows).await;
    mock.kill().unwrap();
    mock.wait().unwrap();
    let again = run(&client, folder.path(), rows).await;
    let held = (0..rows).map(|row| prompt(row).len()).sum::<usize>() as f64 / 1e6;
    let vendor = format!("{vendor:?}");
    println!("{vendor:<16} {rows:>6} rows of {held:4.1} MB: {first}, read again {again}");
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let argument = std::env::args().nth(1);
    let is_named = |vendor: &Vendor| Some(format!("{vendor:?}")) == argument;
    if let Some(vendor) = VENDORS.into_iter().find(is_named) {
        let mock = Mock::new(vendor, fate).await;
        println!("{}", mock.server.url);
        return std::future::pending().await;
    }
    for vendor in VENDORS {
        for rows in [10_000, 100_000] {
            measure(vendor, rows).await;
        }
    }
}
