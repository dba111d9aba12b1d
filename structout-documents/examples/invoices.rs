//! Scores the model that `STRUCTOUT_MODEL` names on labelled invoices, their heads and lines apart:
//!
//! ```text
//! invoices SCHEMA LABELS SET [FLAG]
//! ```
//!
//! A line of `LABELS` has a `set`, a `file` beside the labels, and a `value`. With a flag such as
//! `-layout`, or `-q` for its default, the text comes from `pdftotext`.

use serde::Deserialize;
use serde_json::Value;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use structout::convert::RuntimeSchema;
use structout::eval::Labelled;
use structout_documents::Document;

#[derive(Deserialize)]
struct Row {
    set: String,
    file: PathBuf,
    value: Value,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [schema, labels, set, flag @ ..] = &arguments[..] else {
        return Err("usage: invoices SCHEMA LABELS SET [FLAG]".into());
    };
    let converter = RuntimeSchema::new(&std::fs::read_to_string(schema)?)?;
    let folder = Path::new(labels).parent().unwrap_or(Path::new(""));
    let mut rows = Vec::new();
    for line in std::fs::read_to_string(labels)?.lines() {
        let row: Row = serde_json::from_str(line)?;
        if row.set == *set {
            rows.push((text_of(&folder.join(row.file), flag.first())?, row.value));
        }
    }
    let batch = structout_examples::client()?.batch(converter);
    let batch = batch.temperature(0.0).concurrency(1);
    let run = batch.evaluate(&Labelled::new(rows)?).await?;
    println!("{run}\n");
    let is_line = |field: &str| field.starts_with("/lines");
    println!("head   {}", run.scores_where(|field| !is_line(field)));
    println!("lines  {}", run.scores_where(is_line));
    Ok(())
}

fn text_of(path: &Path, pdftotext_flag: Option<&String>) -> Result<String, Box<dyn Error>> {
    let Some(flag) = pdftotext_flag else {
        return Ok(Document::open(path)?.text().to_owned());
    };
    let output = Command::new("pdftotext")
        .arg(flag)
        .arg(path)
        .arg("-")
        .output()?;
    Ok(String::from_utf8(output.stdout)?)
}
