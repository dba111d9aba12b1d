//! Scores the model that `STRUCTOUT_MODEL` names on labelled rows, and finds its thresholds:
//!
//! ```text
//! measure SCHEMA ROWS [--from N] [--to N] [--choices FILE] [--examples POOL] [--pool POOL] [--votes N]
//!                     [--at POINTER] [--narrow yes] [--count N] [--save FILE] [--html FILE]
//! ```
//!
//! `--choices` limits the answer, or its value `--at` a pointer, to the strings of a JSON array.
//! `--examples` shows the first five rows of a pool, and `--pool` the `--count` nearest.

use serde_json::Value;
use std::collections::HashMap;
use std::error::Error;
use std::fs::read_to_string;
use structout::convert::RuntimeSchema;
use structout::eval::Labelled;

const FIXED_EXAMPLES: usize = 5;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [schema, rows, flags @ ..] = &arguments[..] else {
        return Err("usage: measure SCHEMA ROWS [--flag VALUE ..]".into());
    };
    let mut flags: HashMap<_, _> = flags
        .chunks(2)
        .map(|pair| (&*pair[0], pair.get(1)))
        .collect();
    let mut flag = |name: &str| flags.remove(name).flatten();
    let number = |text: Option<&String>, default| text.map_or(Ok(default), |text| text.parse());
    let positions = number(flag("--from"), 0)?..number(flag("--to"), usize::MAX)?;
    let rows = Labelled::open(rows)?.slice(positions);

    let converter = RuntimeSchema::new(&read_to_string(schema)?)?;
    let client = structout_examples::client()?.temperature(0.0);
    let mut batch = client.batch(converter).confidence(true);
    batch = batch.votes(number(flag("--votes"), 1)?);
    if let Some(path) = flag("--choices") {
        let choices: Vec<String> = serde_json::from_str(&read_to_string(path)?)?;
        batch = batch.choices(flag("--at").map_or("", String::as_str), choices);
    }
    if let Some(path) = flag("--examples") {
        for line in read_to_string(path)?.lines().take(FIXED_EXAMPLES) {
            let row: Value = serde_json::from_str(line)?;
            batch = batch.example(row["text"].as_str().unwrap_or_default(), &row["value"]);
        }
    }
    if let Some(path) = flag("--pool") {
        batch = batch.examples_from(&Labelled::open(path)?);
    }
    batch = batch.narrow_choices(flag("--narrow").is_some_and(|answer| answer == "yes"));
    batch = batch.max_examples(number(flag("--count"), 8)?);
    let (results, page) = (flag("--save"), flag("--html"));
    if let Some(unknown) = flags.keys().next() {
        return Err(format!("there is no flag {unknown}").into());
    }

    let run = batch.evaluate(&rows).await?;
    println!("{run}\n");
    for error_rate in [0.05, 0.1] {
        match run.threshold(error_rate) {
            Ok(threshold) => println!("{error_rate}: {threshold}"),
            Err(why) => println!("{error_rate}: {why}"),
        }
    }
    if let Some(path) = results {
        run.save(path)?;
    }
    if let Some(path) = page {
        std::fs::write(path, run.to_html())?;
    }
    Ok(())
}
