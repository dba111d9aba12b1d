//! What pools, scores and thresholds cost as they grow. The provider answers at once.

use serde_json::{Value, json};
use std::time::{Duration, Instant};
use structout::chat::{Provider, Reply, Request};
use structout::eval::Labelled;
use structout::{BoxFuture, Client, Error, Structured, block_on};

#[derive(Structured)]
#[expect(dead_code, reason = "only the time matters")]
struct Line {
    name: String,
    count: u32,
    unit: String,
}

/// It gives the last line of its prompt back.
struct Echo;

impl Provider for Echo {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        let last = request
            .messages
            .last()
            .and_then(|last| last.text.lines().last());
        Box::pin(async move { Ok(Reply::new(last.unwrap_or_default())) })
    }
}

/// Words of a vocabulary of 50,000, in which the nth is about n times rarer than the first.
fn sentence(random: &mut fastrand::Rng, words: usize) -> String {
    let word = |_| {
        let mut letters = fastrand::Rng::with_seed(50_000_f64.powf(random.f64()) as u64);
        String::from_iter((0..letters.usize(2..10)).map(|_| letters.lowercase()))
    };
    Vec::from_iter((0..words).map(word)).join(" ")
}

fn time<T>(job: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (job(), start.elapsed())
}

fn look_ups(client: &Client, rows: usize) -> Result<(), Error> {
    let mut random = fastrand::Rng::with_seed(1);
    let pool = Labelled::new((0..rows).map(|row| (sentence(&mut random, 15), row % 77)))?;
    let mut call = |words| {
        let prompt = format!("{}\n1", sentence(&mut random, words));
        let (outcome, time) = time(|| block_on(u8::generate(client, prompt).examples_from(&pool)));
        outcome.map(|_| time)
    };
    print!("A pool of {rows}: {:.2?} for the first call", call(15)?);
    for words in [15, 500] {
        let mut times = (0..200)
            .map(|_| call(words))
            .collect::<Result<Vec<_>, _>>()?;
        times.sort();
        print!(
            "; {:.2?} for {words} words, and {:.2?} at the 99th percentile",
            times[100], times[197]
        );
    }
    println!();
    Ok(())
}

fn line(name: usize, count: u32) -> Value {
    json!({"name": format!("Item {name}"), "count": count, "unit": "kg"})
}

fn many_rows(client: &Client, rows: usize) -> Result<(), Error> {
    let row = |number| {
        (
            line(number, 1).to_string(),
            line(number, 1 + u32::from(number % 50 == 0)),
        )
    };
    let labelled = Labelled::new((0..rows).map(row))?;
    let (run, scoring) = time(|| block_on(Line::batch(client).votes(2).evaluate(&labelled)));
    let run = run?;
    let (_, reports) = time(|| {
        (
            run.to_string(),
            run.to_json(),
            run.to_html(),
            run.compare(&run),
        )
    });
    let (threshold, calibration) = time(|| run.threshold(0.05));
    threshold?;
    println!(
        "{rows} rows: {scoring:.2?} for two votes and the scores, {reports:.2?} for all reports, {calibration:.2?} for a threshold"
    );
    Ok(())
}

/// No item equals its label. With few names, no value tells which label is its own.
fn long_list(client: &Client, items: usize, names: usize) -> Result<(), Error> {
    let mut random = fastrand::Rng::with_seed(2);
    let mut list = |counts: std::ops::Range<u32>| {
        let mut lines =
            Vec::from_iter((0..items).map(|item| line(item % names, random.u32(counts.clone()))));
        random.shuffle(&mut lines);
        Value::from(lines)
    };
    let rows = Labelled::new([(list(0..1000).to_string(), list(900..2000))])?;
    let (run, scoring) = time(|| block_on(Vec::<Line>::batch(client).evaluate(&rows)));
    println!(
        "A list of {items} with {names} names: {scoring:.2?}, {}",
        run?.scores()
    );
    Ok(())
}

fn main() -> Result<(), Error> {
    let client = Client::new(Echo);
    for rows in [1000, 100_000] {
        look_ups(&client, rows)?;
        many_rows(&client, rows)?;
    }
    for (items, names) in [(2000, 2000), (2000, 30), (20_000, 20_000)] {
        long_list(&client, items, names)?;
    }
    Ok(())
}
