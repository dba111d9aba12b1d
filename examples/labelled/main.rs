//! Measures extraction on data that people have labelled, with the model that `STRUCTOUT_MODEL` names.
//!
//! `labelled SET FILE [WAY ..]`, where the set is `bookings`, `weather`, `protocols` or `cells`, and a way
//! is `plain`, `quoted` or `examples`. `cases` in place of a way prints the texts and their labels for a peer.
//! The first five rows are the examples, or the five from the row that `STRUCTOUT_EXAMPLES_FROM` counts to.

mod sets;

use sets::Set;
use std::error::Error;
use structout::eval::{Evaluation, Labelled, Mistake};
use structout::{Client, Structured};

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
    println!(
        "| Way | Precision | Recall | F1 | Invented | Failed calls | Tokens in | Tokens out |"
    );
    println!("| --- | --- | --- | --- | --- | --- | --- | --- |");
    for way in ["plain", "quoted", "examples"] {
        if ways.is_empty() || ways.iter().any(|wanted| wanted == way) {
            let run = sets::with_type!(
                name,
                way != "plain",
                measure(&client, &set, way == "examples")
            )?;
            print_row(way, &run, &set);
        }
    }
    Ok(())
}

/// The first cases are the examples, and are never scored.
async fn measure<T: Structured + 'static>(
    client: &Client,
    set: &Set,
    has_examples: bool,
) -> Result<Evaluation, Box<dyn Error>> {
    let (examples, cases) = set.cases.split_at_checked(EXAMPLES).ok_or("too few rows")?;
    let mut batch = T::batch(client).concurrency(1);
    for example in examples.iter().filter(|_| has_examples) {
        batch = batch.example(&example.text, set.answer_to(example));
    }
    let rows = Labelled::new(cases.iter().map(|case| (&case.text, set.answer_to(case))))?;
    Ok(batch.evaluate(&rows).await?)
}

fn print_row(way: &str, run: &Evaluation, set: &Set) {
    // The library is not asked, since its own test of this is what is measured.
    let is_invented = |mistake: &&Mistake| {
        let plain = |text: &str| String::from_iter(text.to_lowercase().split_whitespace());
        let source = plain(&set.cases[EXAMPLES + mistake.row.line - 1].text);
        let value = mistake.answer.as_str().map(plain);
        value.is_some_and(|value| value.is_empty() || !source.contains(&value))
    };
    let (scores, usage) = (run.scores(), run.usage());
    println!(
        "| {way} | {:.2} | {:.2} | {:.2} | {} of {} | {} of {} | {} | {} |",
        scores.precision(),
        scores.recall(),
        scores.f1(),
        run.mistakes().filter(is_invented).count(),
        scores.right + scores.wrong + scores.spurious,
        run.failures().count(),
        run.rows(),
        usage.input_tokens,
        usage.output_tokens,
    );
}
