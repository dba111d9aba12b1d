//! The time of a call that the cache answers, beside that of only reading and parsing a file of it.

use futures_util::StreamExt;
use std::path::Path;
use std::time::{Duration, Instant};
use structout::chat::{Provider, Reply, Request};
use structout::{BoxFuture, Cache, Client, Error, Structured};
use structout_benchmarks::invoice;
use structout_benchmarks::types::Invoice;

const SAMPLES: usize = 2_000;

struct Fixed(String);

impl Provider for Fixed {
    fn complete<'a>(&'a self, _: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        Box::pin(async { Ok(Reply::new(&self.0)) })
    }
}

fn prompt(row: usize) -> String {
    format!("Invoice {row}: {}", "one brass hinge, ".repeat(60))
}

/// The median and the 99th percentile.
fn spread(mut times: Vec<Duration>) -> String {
    times.sort_unstable();
    let at = |percent: usize| times[times.len() * percent / 100].as_micros();
    format!("{:>4} µs, {:>4} µs at the 99th percentile", at(50), at(99))
}

async fn hits(client: &Client, entries: usize) -> Vec<Duration> {
    let mut times = Vec::new();
    for sample in 0..SAMPLES {
        let call = Invoice::generate(client, prompt(sample * 7919 % entries));
        let start = Instant::now();
        call.await.unwrap();
        times.push(start.elapsed());
    }
    times
}

fn plain_reads(folder: &Path) -> Vec<Duration> {
    let read = |entry: std::io::Result<std::fs::DirEntry>| {
        let path = entry.unwrap().path();
        let start = Instant::now();
        serde_json::from_slice::<serde_json::Value>(&std::fs::read(path).unwrap()).unwrap();
        start.elapsed()
    };
    folder.read_dir().unwrap().take(SAMPLES).map(read).collect()
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    for entries in [100, 100_000] {
        let folder = tempfile::tempdir().unwrap();
        let client = Client::new(Fixed(invoice(1000))).cache(Cache::new(folder.path()));
        let start = Instant::now();
        let filled = Invoice::batch(&client).run((0..entries).map(prompt));
        assert!(filled.all(async |(_, result)| result.is_ok()).await);
        let to_fill = (start.elapsed() / entries as u32).as_micros();

        let replay = client.cache(Cache::replay(folder.path()));
        println!("{entries} entries, each kept in {to_fill} µs");
        println!(
            "  a hit            {}",
            spread(hits(&replay, entries).await)
        );
        println!("  read and parse   {}", spread(plain_reads(folder.path())));
    }
}
