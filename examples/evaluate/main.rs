//! Runs model-labelled extraction tasks on the model that `STRUCTOUT_MODEL` names, in five ways.
//!
//! With the argument `tune` it runs the tasks that are kept apart for choosing wordings. Further
//! arguments pick ways by number.

mod plain;
mod types;

use plain::PlainSerde;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::collections::BTreeMap;
use structout::eval::{Evaluation, Labelled};
use structout::{Client, Error, ErrorKind, Mode, Structured, Usage};
use types::{Actor, Book, Cities, Command, Meeting, Order, Person, Recipe, Scores, Sentiment};

#[derive(Deserialize)]
struct Task {
    set: String,
    r#type: String,
    prompt: String,
    expected: Value,
}

#[derive(Clone, Copy)]
enum Way {
    Plain,
    Strict,
    Tolerant,
    Trusting,
    Auto,
}

const WAYS: [(Way, &str); 5] = [
    (Way::Plain, "`serde_json`, schema in the prompt"),
    (Way::Strict, "Prompt, strict, with retry"),
    (Way::Tolerant, "Prompt, tolerant, with retry"),
    (Way::Trusting, "Prompt, with `trust_prose`"),
    (Way::Auto, "`Auto`"),
];

async fn evaluate<T: Structured + DeserializeOwned + 'static>(
    client: &Client,
    way: Way,
    rows: &Labelled,
) -> Result<Evaluation, Error> {
    let in_prompt = T::batch(client).mode(Mode::Prompt);
    let batch = match way {
        Way::Plain => {
            let batch = client.batch(PlainSerde::<T>::new()).mode(Mode::Prompt);
            return batch.attempts(1).evaluate(rows).await;
        }
        Way::Strict => in_prompt.strict(true),
        Way::Tolerant => in_prompt,
        Way::Trusting => in_prompt.trust_prose(true),
        Way::Auto => T::batch(client),
    };
    batch.evaluate(rows).await
}

async fn run(client: &Client, way: Way, name: &str, rows: &Labelled) -> Result<Evaluation, Error> {
    macro_rules! by_name {
        ($($ty:ident)*) => {
            match name {
                $(stringify!($ty) => evaluate::<$ty>(client, way, rows).await,)*
                other => Err(Error::new(ErrorKind::Config, format_args!("no type {other}"))),
            }
        };
    }
    by_name!(Actor Person Order Meeting Book Scores Cities Recipe Sentiment Command)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let set = if arguments.iter().any(|argument| argument == "tune") {
        "tune"
    } else {
        "report"
    };
    let picked: Vec<usize> = arguments
        .iter()
        .flat_map(|argument| argument.parse())
        .collect();
    let mut tasks = include_str!("tasks.jsonl")
        .lines()
        .map(serde_json::from_str)
        .collect::<Result<Vec<Task>, _>>()?;
    tasks.retain(|task| task.set == set);
    let limit = std::env::var("STRUCTOUT_MAX_TOKENS").map_or(Ok(96), |limit| limit.parse())?;
    let client = structout_examples::client()?
        .temperature(0.0)
        .max_tokens(limit);
    let mut by_type: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for task in &tasks {
        by_type
            .entry(&task.r#type)
            .or_default()
            .push((&task.prompt, &task.expected));
    }

    println!(
        "| {} tasks | Valid | Exactly right | Calls | Tokens in | Tokens out |\n| --- | --- | --- | --- | --- | --- |",
        tasks.len()
    );
    for (_, (way, name)) in (1..)
        .zip(WAYS)
        .filter(|(number, _)| picked.is_empty() || picked.contains(number))
    {
        let mut valid = 0;
        let mut right = 0;
        let mut calls = 0;
        let mut usage = Usage::default();
        for (type_name, rows) in &by_type {
            let run = run(
                &client,
                way,
                type_name,
                &Labelled::new(rows.iter().copied())?,
            )
            .await?;
            valid += run.rows() - run.failures().count();
            right += run.whole_records();
            calls += run.attempts();
            usage += run.usage();
        }
        println!(
            "| {name} | {valid} | {right} | {calls} | {} | {} |",
            usage.input_tokens, usage.output_tokens
        );
    }
    Ok(())
}
