//! Measures extraction on data that people have labelled, with the model that `STRUCTOUT_MODEL` names.
//!
//! `labelled SET FILE [WAY ..]`, where the set is `bookings`, `weather`, `protocols` or `cells`, and a way
//! is `plain`, `quoted` or `examples`. `cases` in place of a way prints the texts and their labels for a peer.
//! The first five rows are the examples, or the five from the row that `STRUCTOUT_EXAMPLES_FROM` counts to.

mod score;
mod sets;

use score::Score;
use serde::Serialize;
use sets::{Case, Set};
use std::error::Error;
use structout::{Client, ErrorKind, Structured};

const EXAMPLES: usize = 5;

/// For a small model. A larger one finds as much in larger pieces.
const CHUNK_CHARS: usize = 400;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [name, path, ways @ ..] = &arguments[..] else {
        return Err("usage: labelled SET FILE [plain] [quoted] [examples] [cases]".into());
    };
    let mut set = Set::read(name, &std::fs::read_to_string(path)?)?;
    if let Ok(skip) = std::env::var("STRUCTOUT_EXAMPLES_FROM") {
        let skip = skip.parse::<usize>()? % set.cases.len().max(1);
        set.cases.rotate_left(skip);
    }
    if ways == ["cases"] {
        println!("{}", serde_json::to_string(&set)?);
        return Ok(());
    }
    let client = structout_examples::client()?
        .temperature(0.0)
        .max_tokens(300)
        .chunk_chars(CHUNK_CHARS)
        .chunk_concurrency(1);
    println!("{}", Score::HEADER);
    for way in ["plain", "quoted", "examples"] {
        if ways.is_empty() || ways.iter().any(|wanted| wanted == way) {
            let score = sets::with_type!(
                name,
                way != "plain",
                measure(&client, &set, way == "examples")
            )?;
            println!("| {way} | {score} |");
        }
    }
    Ok(())
}

/// The first cases are the examples, and are never scored.
async fn measure<T: Structured + Serialize + 'static>(
    client: &Client,
    set: &Set,
    has_examples: bool,
) -> Result<Score, Box<dyn Error>> {
    let (examples, cases) = set.cases.split_at_checked(EXAMPLES).ok_or("too few rows")?;
    let mut batch = T::batch(client).concurrency(1);
    for example in examples.iter().filter(|_| has_examples) {
        batch = batch.example(&example.text, set.answer_to(example));
    }
    let mut results = batch.extract(cases.iter().map(|case: &Case| &case.text));
    let mut score = Score::default();
    while let Some((index, result)) = results.next().await {
        let (answer, usage) = match result {
            Ok(full) => (Some(serde_json::to_value(&full.value)?), full.usage),
            Err(error) if is_the_models(error.kind()) => (None, error.usage()),
            Err(error) => return Err(error.into()),
        };
        score.add(&cases[index], answer, usage);
    }
    Ok(score)
}

fn is_the_models(kind: ErrorKind) -> bool {
    matches!(
        kind,
        ErrorKind::Invalid | ErrorKind::CutOff | ErrorKind::Refused | ErrorKind::ContextTooLong
    )
}
