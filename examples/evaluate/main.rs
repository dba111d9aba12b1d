//! Runs model-labelled extraction tasks on the model that `STRUCTOUT_MODEL` names, in five ways.
//!
//! With the argument `tune` it runs the tasks that are kept apart for choosing wordings. Further
//! arguments pick ways by number. With `confidence LABELS ROWS` it measures confidence instead.

mod confidence;
mod types;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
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

/// The value, if there is one, the number of calls, and their tokens.
type Outcome = (Option<Value>, usize, Usage);

async fn attempt<T: Structured + Serialize + DeserializeOwned>(
    client: &Client,
    way: Way,
    prompt: &str,
) -> Result<Outcome, Error> {
    let outcome = match way {
        Way::Plain => {
            let prompt = format!(
                "Answer only with JSON that matches this JSON Schema:\n{}\n\n{prompt}",
                T::SCHEMA
            );
            let parse = |text: &str| {
                serde_json::from_str::<T>(text)
                    .ok()
                    .map(|value| json!(value))
            };
            client
                .text(prompt)
                .response()
                .await
                .map(|reply| (parse(&reply.value), 1, reply.usage))
        }
        _ => {
            let mode = if matches!(way, Way::Auto) {
                Mode::Auto
            } else {
                Mode::Prompt
            };
            let call = T::generate(client, prompt)
                .mode(mode)
                .strict(matches!(way, Way::Strict))
                .trust_prose(matches!(way, Way::Trusting));
            call.response().await.map(|response| {
                (
                    Some(json!(response.value)),
                    response.attempts.len(),
                    response.usage,
                )
            })
        }
    };
    outcome.or_else(|error| match error.kind() {
        ErrorKind::Invalid | ErrorKind::CutOff | ErrorKind::Refused => {
            Ok((None, error.attempts().len(), error.usage()))
        }
        _ => Err(error),
    })
}

async fn run(client: &Client, way: Way, task: &Task) -> Result<Outcome, Error> {
    macro_rules! by_name {
        ($($ty:ident)*) => {
            match &*task.r#type {
                $(stringify!($ty) => attempt::<$ty>(client, way, &task.prompt).await,)*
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
    if let [what, labels, rows] = &arguments[..]
        && what == "confidence"
    {
        return confidence::measure(&client, labels, rows).await;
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
        for task in &tasks {
            let (value, task_calls, task_usage) = run(&client, way, task).await?;
            valid += usize::from(value.is_some());
            right += usize::from(value.as_ref() == Some(&task.expected));
            calls += task_calls;
            usage += task_usage;
        }
        println!(
            "| {name} | {valid} | {right} | {calls} | {} | {} |",
            usage.input_tokens, usage.output_tokens
        );
    }
    Ok(())
}
