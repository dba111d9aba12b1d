//! A program for tests to kill: `rows <cache | deferred> <folder> <vendor> <url> <rows>`.
//!
//! It asks for the number of each row, and prints each index with its value.

use std::time::Duration;
use structout::{Cache, Client, Mode, Structured};
use structout_providers::Remote;
use structout_tests::jobs::VENDORS;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [way, folder, vendor, url, rows] = &arguments[..] else {
        return Err("five arguments are needed".into());
    };
    let is_named = |known: &_| format!("{known:?}") == *vendor;
    let vendor = VENDORS.into_iter().find(is_named).ok_or("no such vendor")?;
    let client = Client::new(Remote::new(vendor, "model-1").base_url(url)).mode(Mode::Prompt);
    let batch = match &**way {
        "cache" => u32::batch(&client).cache(Cache::new(folder)),
        _ => u32::batch(&client).deferred(folder),
    };
    let prompts = (0..rows.parse()?).map(|row: usize| format!("Row {row}"));
    let wait = Duration::from_millis(2);
    let mut results = batch.polling(wait, wait).run(prompts);
    while let Some((index, result)) = results.next().await {
        println!("{index} {}", result?.value);
    }
    Ok(())
}
