//! Sorts support tickets from one JSON Lines file into another:
//!
//! ```text
//! cargo run --features local --example triage -- examples/data/tickets.jsonl triaged.jsonl
//! ```
//!
//! Each input line has a `text`, and may have an `id`. Each output line has both, and the result.
//! Kill it at any time: the next run does the tickets that have no result yet, wherever in the input
//! they now stand. A ticket whose text has changed is a new one.

use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use std::collections::HashMap;
use std::error::Error;
use std::fs::File;
use std::io::{Read, Write};
use std::process::ExitCode;
use structout::Structured;

#[derive(Serialize, Deserialize, Structured)]
struct Triage {
    team: Team,
    /// Whether the customer cannot work until this is solved.
    urgent: bool,
}

#[derive(Serialize, Deserialize, Structured)]
#[serde(rename_all = "lowercase")]
enum Team {
    Billing,
    Shipping,
    Technical,
}

#[derive(Deserialize)]
struct Ticket {
    /// As it is written, so that a long number keeps its digits.
    id: Option<Box<RawValue>>,
    text: String,
}

/// One line of the output.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Record {
    triage: Triage,
    id: Option<Box<RawValue>>,
    text: String,
}

/// How every record starts.
const RECORD_START: &[u8] = br#"{"triage":{"team":""#;

/// How many results each id and text has. Tickets that are alike get one each.
type Done = HashMap<(Option<String>, String), usize>;

/// The same id counts as the same, however its text is escaped.
fn identity(id: Option<&RawValue>, text: &str) -> (Option<String>, String) {
    let spelling = |id: &RawValue| match serde_json::from_str::<String>(id.get()) {
        Ok(name) => json!(name).to_string(),
        Err(_) => id.get().to_owned(),
    };
    (id.map(spelling), text.to_owned())
}

/// Reads the results so far, and removes a last one that was only half written.
fn resume(output: &mut File) -> Result<Done, Box<dyn Error>> {
    let mut bytes = Vec::new();
    output.read_to_end(&mut bytes)?;
    let mut done = Done::new();
    let lines = bytes.split_inclusive(|byte| *byte == b'\n');
    for line in lines.filter(|line| !line.trim_ascii().is_empty()) {
        match serde_json::from_slice::<Record>(line) {
            Ok(Record { id, text, .. }) => {
                *done.entry(identity(id.as_deref(), &text)).or_default() += 1;
            }
            Err(error) if !error.is_data() && is_torn_record(line) => {
                output.set_len((bytes.len() - line.len()) as u64)?;
                return Ok(done);
            }
            Err(_) => return Err("the output file holds something other than results".into()),
        }
    }
    if bytes.last().is_some_and(|byte| *byte != b'\n') {
        output.write_all(b"\n")?;
    }
    Ok(done)
}

fn is_torn_record(line: &[u8]) -> bool {
    let starts_as_record = line.starts_with(RECORD_START) || RECORD_START.starts_with(line);
    starts_as_record && !line.ends_with(b"\n")
}

/// The tickets that have no result yet, with their line numbers, and how many lines are no ticket.
fn open_tickets(input: &[u8], mut done: Done) -> (Vec<(usize, Ticket)>, usize) {
    let input = input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input);
    let mut open = Vec::new();
    let mut unreadable = 0;
    for (number, line) in (1..).zip(input.split(|byte| *byte == b'\n')) {
        if line.trim_ascii().is_empty() {
            continue;
        }
        let Ok(ticket) = serde_json::from_slice::<Ticket>(line) else {
            eprintln!("line {number}: it is not a JSON object with a `text`");
            unreadable += 1;
            continue;
        };
        match done.get_mut(&identity(ticket.id.as_deref(), &ticket.text)) {
            Some(results @ 1..) => *results -= 1,
            _ => open.push((number, ticket)),
        }
    }
    (open, unreadable)
}

fn append(output: &mut File, ticket: &Ticket, triage: Triage) -> Result<(), Box<dyn Error>> {
    let record = Record {
        triage,
        id: ticket.id.clone(),
        text: ticket.text.clone(),
    };
    // One write for each line, so that only the last can ever be torn.
    let line = serde_json::to_string(&record)? + "\n";
    Ok(output.write_all(line.as_bytes())?)
}

#[tokio::main]
async fn main() -> Result<ExitCode, Box<dyn Error>> {
    let [_, input, output] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: triage INPUT.jsonl OUTPUT.jsonl".into());
    };
    let client = structout_examples::client()?;
    let input = std::fs::read(input).map_err(|error| format!("{input}: {error}"))?;
    let mut output = File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(output)?;
    // The system takes the lock back if the program is killed.
    output
        .try_lock()
        .map_err(|error| format!("another run may be writing the output file: {error}"))?;
    let (tickets, mut failed) = open_tickets(&input, resume(&mut output)?);

    let prompts = tickets
        .iter()
        .map(|(_, ticket)| format!("Triage this support ticket: {}", json!(ticket.text)));
    let mut results = Triage::batch(&client).concurrency(4).run(prompts);
    let bar = ProgressBar::new(tickets.len() as u64);
    let mut written = 0;
    let mut stop = None;
    // After a stop, the rows that were already sent still bring their results.
    while let Some((index, result)) = results.next().await {
        let (number, ticket) = &tickets[index];
        match result {
            Ok(response) => {
                append(&mut output, ticket, response.value)?;
                written += 1;
            }
            Err(error) if error.stopped_batch_at().is_some() => stop = Some(error),
            Err(error) => {
                bar.suspend(|| eprintln!("line {number}: {error}"));
                failed += 1;
            }
        }
        bar.inc(1);
    }
    bar.abandon();
    output.sync_all()?;

    let left = tickets.len() - written;
    println!("{written} triaged, {failed} failed, {left} left for the next run");
    match stop {
        Some(error) => Err(error.into()),
        None if failed > 0 => Ok(ExitCode::FAILURE),
        None => Ok(ExitCode::SUCCESS),
    }
}
