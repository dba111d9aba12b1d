//! Routes messages to categories that are read from a file, and sets the unsure ones aside for a person:
//!
//! ```text
//! cargo run --features local --example route -- examples/data/categories.txt examples/data/messages.txt
//! ```
//!
//! Both files have one entry a line. A colon and a typical message may follow a category, which
//! helps a small model much. A third argument is the least confidence that needs no person.

use serde::Serialize;
use std::error::Error;
use std::process::ExitCode;
use structout::{Response, Structured};

/// Find the right one for your own model and categories, on messages whose category you know.
const LEAST_CONFIDENCE: f64 = 0.7;

#[derive(Serialize, Structured)]
struct Routing {
    /// The topic of the customer's message.
    category: String,
}

fn lines_of(path: &str) -> Result<Vec<String>, String> {
    let text = std::fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?;
    let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']);
    let entries = lines.map(str::trim).filter(|line| !line.is_empty());
    Ok(entries.map(str::to_owned).collect())
}

fn prompt(message: &str) -> String {
    format!("Message: {message}")
}

/// The category with its confidence, or else why a person must look.
fn decide(
    result: Result<Response<Routing>, structout::Error>,
    least: f64,
) -> Result<String, String> {
    let full = result.map_err(|error| error.to_string())?;
    let category = &full.value.category;
    match full.confidence("/category") {
        Some(sure) if sure >= least => Ok(format!("{category} ({sure:.2})")),
        Some(sure) => Err(format!("perhaps {category} ({sure:.2})")),
        None => Err(format!(
            "perhaps {category} (the provider gives no confidence)"
        )),
    }
}

async fn run() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (categories, messages, least) = match &arguments[..] {
        [categories, messages] => (categories, messages, LEAST_CONFIDENCE),
        [categories, messages, least] => (categories, messages, least.parse()?),
        _ => return Err("usage: route CATEGORIES MESSAGES [LEAST_CONFIDENCE]".into()),
    };
    let messages = lines_of(messages)?;
    let mut batch = Routing::batch(&structout_examples::client()?);
    let mut names = Vec::new();
    for line in lines_of(categories)? {
        let (name, typical) = line.split_once(':').unwrap_or((&line, ""));
        let category = name.trim().to_owned();
        names.push(category.clone());
        if !typical.is_empty() {
            batch = batch.example(prompt(typical.trim()), Routing { category });
        }
    }
    let mut results = batch
        .choices("/category", names)
        .confidence(true)
        .temperature(0.0)
        .run(messages.iter().map(|message| prompt(message)));

    let mut set_aside = Vec::new();
    while let Some((index, result)) = results.next().await {
        if let Err(error) = &result
            && error.stopped_batch_at().is_some()
        {
            return Err(error.message().into());
        }
        match decide(result, least) {
            Ok(category) => println!("{category}: {}", messages[index]),
            Err(why) => set_aside.push(format!("{why}: {}", messages[index])),
        }
    }
    println!(
        "\nFor a person ({} of {}):",
        set_aside.len(),
        messages.len()
    );
    for line in set_aside {
        println!("{line}");
    }
    Ok(())
}

#[tokio::main]
async fn main() -> ExitCode {
    match run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
