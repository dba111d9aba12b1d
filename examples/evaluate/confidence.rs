//! How well confidence tells right from wrong, on texts that each have one of many labels.

use serde::Deserialize;
use std::error::Error;
use structout::{Client, Structured};

#[derive(Deserialize)]
struct Labelled {
    text: String,
    label: String,
}

#[derive(Structured)]
struct Routing {
    /// The topic of the customer's message.
    category: String,
}

struct Outcome {
    confidence: Option<f64>,
    is_right: bool,
}

/// `labels` names a JSON array of strings, and `rows` a JSON Lines file with `text` and `label`.
pub async fn measure(client: &Client, labels: &str, rows: &str) -> Result<(), Box<dyn Error>> {
    let labels: Vec<String> = serde_json::from_str(&std::fs::read_to_string(labels)?)?;
    let rows = std::fs::read_to_string(rows)?;
    let rows = serde_json::Deserializer::from_str(&rows).into_iter();
    let rows: Vec<Labelled> = rows.collect::<Result<_, _>>()?;

    let mut results = Routing::batch(client)
        .choices("/category", &labels)
        .confidence(true)
        .concurrency(1)
        .run(rows.iter().map(|row| format!("Message: {}", row.text)));
    let mut outcomes = Vec::new();
    while let Some((index, result)) = results.next().await {
        let full = result?;
        outcomes.push(Outcome {
            confidence: full.confidence("/category"),
            is_right: full.value.category == rows[index].label,
        });
    }

    let sureness = |outcome: &Outcome| outcome.confidence.unwrap_or(0.0);
    outcomes.sort_by(|left, right| sureness(right).total_cmp(&sureness(left)));
    let (surer, rest) = outcomes.split_at(outcomes.len() / 2);
    let weighed = outcomes.iter().filter_map(|outcome| outcome.confidence);
    println!("with a confidence  {}", weighed.count());
    for (name, part) in [
        ("all", &outcomes[..]),
        ("the surer half", surer),
        ("the other half", rest),
    ] {
        let right = part.iter().filter(|outcome| outcome.is_right).count();
        println!("{name:<18} {right} of {} right", part.len());
    }
    Ok(())
}
