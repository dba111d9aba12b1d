//! Sorts support tickets from one JSON Lines file into another:
//!
//! ```text
//! cargo run --release --features local --example triage -- examples/data/tickets.jsonl triaged.jsonl
//! ```
//!
//! Each input line has a `text`. Each output line has the number of its input line. Stop it at any
//! time: the next run skips the lines that are done, and tries those that failed again.

use indicatif::ProgressBar;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::process::ExitCode;
use std::sync::Mutex;
use structout::Structured;

#[derive(Serialize, Structured)]
struct Triage {
    team: Team,
    /// Whether the customer cannot work until this is solved.
    urgent: bool,
}

#[derive(Serialize, Structured)]
#[serde(rename_all = "lowercase")]
enum Team {
    Billing,
    Shipping,
    Technical,
}

/// The lines that have a result. A last line that was only half written is removed.
fn finished_lines(output: &File) -> io::Result<HashSet<u64>> {
    let (mut reader, mut record) = (BufReader::new(output), Vec::new());
    let (mut finished, mut whole_bytes) = (HashSet::new(), 0);
    while reader.read_until(b'\n', &mut record)? > 0 && record.ends_with(b"\n") {
        let line = serde_json::from_slice::<Value>(&record)
            .ok()
            .and_then(|record| record["line"].as_u64());
        finished.insert(line.ok_or_else(|| {
            io::Error::other("the output file holds something other than results")
        })?);
        whole_bytes += std::mem::take(&mut record).len() as u64;
    }
    if !record.starts_with(b"{") && !record.is_empty() {
        return Err(io::Error::other(
            "the output file holds something other than results",
        ));
    }
    output.set_len(whole_bytes)?;
    Ok(finished)
}

/// The tickets that have no result yet, with their line numbers.
fn open_tickets<'a>(
    path: &str,
    finished: &'a HashSet<u64>,
) -> io::Result<impl Iterator<Item = (u64, Option<Value>)> + use<'a>> {
    let lines = (1..).zip(
        BufReader::new(File::open(path)?)
            .split(b'\n')
            .map_while(Result::ok),
    );
    let open =
        lines.filter(|(line, bytes)| !finished.contains(line) && !bytes.trim_ascii().is_empty());
    Ok(open.map(|(line, bytes)| {
        let ticket = serde_json::from_slice::<Value>(
            bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes),
        );
        (
            line,
            ticket.ok().filter(|ticket| ticket["text"].is_string()),
        )
    }))
}

#[tokio::main]
async fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let [_, input, output] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: triage INPUT.jsonl OUTPUT.jsonl".into());
    };
    let client = structout_examples::client()?;
    let mut output = File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(output)?;
    let finished = finished_lines(&output)?;
    let total = open_tickets(input, &finished)?.count();
    let bar =
        ProgressBar::new((finished.len() + total) as u64).with_position(finished.len() as u64);
    let complain =
        |line, why: &dyn std::fmt::Display| bar.suspend(|| eprintln!("line {line}: {why}"));

    // The line and id of each prompt, by the index that its result will have.
    let origins = Mutex::new(Vec::new());
    let prompts = open_tickets(input, &finished)?.filter_map(|(line, ticket)| {
        let ticket = ticket
            .ok_or_else(|| complain(line, &"it is not a JSON object with a `text`"))
            .ok()?;
        origins.lock().unwrap().push((line, ticket["id"].clone()));
        Some(format!("Triage this support ticket: {}", ticket["text"]))
    });
    let (mut results, mut written) = (Triage::batch(&client).concurrency(4).run(prompts), 0);
    while let Some((index, result)) = results.next().await {
        let (line, id) = std::mem::take(&mut origins.lock().unwrap()[index]);
        match result {
            Ok(response) => {
                output.write_all(
                    format!(
                        "{}\n",
                        json!({"line": line, "id": id, "triage": response.value})
                    )
                    .as_bytes(),
                )?;
                written += 1;
            }
            Err(error) => complain(line, &error),
        }
        bar.inc(1);
    }
    bar.finish();
    println!(
        "{written} triaged, {} failed, {} done before",
        total - written,
        finished.len()
    );
    Ok(if written == total {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
