//! A program for tests to kill: `rows <cache | deferred> <folder> <vendor> <url> <rows>`.
//!
//! It asks for the number of each row, and prints each index with its value. Where a job stays in doubt,
//! it does as the error says: it deletes the job's record, and runs again.

use std::time::Duration;
use structout::{Cache, Client, Error, Mode, Structured};
use structout_providers::Remote;
use structout_tests::jobs::VENDORS;

const WAIT: Duration = Duration::from_millis(2);
const PATIENCE: Duration = Duration::from_millis(50);

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [way, folder, vendor, url, rows] = &arguments[..] else {
        return Err("five arguments are needed".into());
    };
    let is_named = |known: &_| format!("{known:?}") == *vendor;
    let vendor = VENDORS.into_iter().find(is_named).ok_or("no such vendor")?;
    let client = Client::new(Remote::new(vendor, "model-1").base_url(url)).mode(Mode::Prompt);
    let rows: usize = rows.parse()?;
    let mut is_printed = vec![false; rows];
    while is_printed.contains(&false) {
        let batch = match &**way {
            "cache" => u32::batch(&client).cache(Cache::new(folder)),
            _ => u32::batch(&client).deferred(folder).patience(PATIENCE),
        };
        let prompts = (0..rows).map(|row| format!("Row {row}"));
        let mut results = batch.polling(WAIT, WAIT).run(prompts);
        let mut in_doubt = None;
        while let Some((index, result)) = results.next().await {
            match result {
                Ok(_) if std::mem::replace(&mut is_printed[index], true) => {}
                Ok(response) => println!("{index} {}", response.value),
                Err(error) => in_doubt = Some(record_in_doubt(&error).ok_or(error)?),
            }
        }
        in_doubt.map(std::fs::remove_file).transpose()?;
    }
    Ok(())
}

fn record_in_doubt(error: &Error) -> Option<String> {
    let (_, advice) = error.message().split_once("has not confirmed")?;
    let (_, from_path) = advice.rsplit_once(" if ")?;
    Some(from_path.split_once(" is deleted")?.0.to_owned())
}
