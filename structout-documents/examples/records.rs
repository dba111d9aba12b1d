//! Measures extraction on labelled records, with the model that `STRUCTOUT_MODEL` names:
//!
//! ```text
//! records SCHEMA LABELS [--set NAME] [--rows FROM..TO] [--examples POOL] [--pdftotext FLAG] [--mistakes]
//! ```
//!
//! A line of `LABELS` has a `value`, and a `text` or a `file` beside the labels. The first five lines
//! of `POOL` are the examples. The fields at the top and the items of lists are scored apart.
//! `--pdftotext` takes a PDF's text from that program, with a flag such as `-layout`, or `-q` for its default.

use serde::Deserialize;
use serde_json::{Map, Value};
use std::error::Error;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use structout::convert::RuntimeSchema;
use structout_documents::Document;

type Record = Map<String, Value>;
type Outcome<T> = Result<T, Box<dyn Error>>;

const EXAMPLES: usize = 5;

#[derive(Deserialize)]
struct Row {
    set: Option<String>,
    text: Option<String>,
    file: Option<PathBuf>,
    value: Value,
}

struct Arguments(Vec<String>);

impl Arguments {
    fn has(&self, flag: &str) -> bool {
        self.0.iter().any(|argument| argument == flag)
    }

    fn value(&self, flag: &str) -> Option<&str> {
        let pair = self.0.windows(2).find(|pair| pair[0] == flag)?;
        Some(&pair[1])
    }
}

#[tokio::main]
async fn main() -> Outcome<()> {
    let arguments = Arguments(std::env::args().skip(1).collect());
    let [schema, labels, ..] = &arguments.0[..] else {
        return Err("usage: records SCHEMA LABELS [options]".into());
    };
    let schema = std::fs::read_to_string(schema)?;
    let converter = RuntimeSchema::new(&schema)?;
    let schema: Value = serde_json::from_str(&schema)?;
    let rows = chosen_rows(labels, &arguments)?;
    let folder = Path::new(labels).parent().unwrap_or(Path::new(""));
    let text = |row| text_of(row, folder, arguments.value("--pdftotext"));
    let texts = rows.iter().map(text).collect::<Outcome<Vec<_>>>()?;

    let client = structout_examples::client()?.temperature(0.0);
    let mut batch = client.batch(converter).concurrency(4);
    if let Some(pool) = arguments.value("--examples") {
        for row in read_rows(pool)?.into_iter().take(EXAMPLES) {
            let value = declared(&row.value, &schema);
            batch = batch.example(row.text.unwrap_or_default(), value);
        }
    }

    let start = Instant::now();
    let mut scores = Scores::default();
    let mut failed = 0;
    let mut results = batch.extract(&texts);
    while let Some((index, result)) = results.next().await {
        let label = declared(&rows[index].value, &schema);
        let answer = result.map(|full| declared(&full.value, &schema));
        if arguments.has("--mistakes") {
            print_mistakes(index, &label, &answer);
        }
        failed += usize::from(answer.is_err());
        scores.add(&label, &answer.unwrap_or_default());
    }
    println!("top fields     {}", scores.top);
    println!("list items     {}", scores.items);
    println!("items' fields  {}", scores.item_fields);
    println!(
        "{failed} of {} calls failed, in {:.0?}",
        rows.len(),
        start.elapsed()
    );
    Ok(())
}

fn read_rows(path: &str) -> Outcome<Vec<Row>> {
    let lines = std::fs::read_to_string(path)?;
    let rows = serde_json::Deserializer::from_str(&lines).into_iter();
    Ok(rows.collect::<Result<_, _>>()?)
}

fn chosen_rows(path: &str, arguments: &Arguments) -> Outcome<Vec<Row>> {
    let mut rows = read_rows(path)?;
    if let Some(set) = arguments.value("--set") {
        rows.retain(|row| row.set.as_deref() == Some(set));
    }
    if let Some(range) = arguments.value("--rows") {
        let (from, to) = range.split_once("..").ok_or("--rows takes FROM..TO")?;
        rows.truncate(to.parse()?);
        rows = rows.into_iter().skip(from.parse()?).collect();
    }
    Ok(rows)
}

fn text_of(row: &Row, folder: &Path, pdftotext_flag: Option<&str>) -> Outcome<String> {
    let Some(file) = &row.file else {
        return Ok(row
            .text
            .clone()
            .ok_or("a row has no `text` and no `file`")?);
    };
    let path = folder.join(file);
    let Some(flag) = pdftotext_flag else {
        return Ok(Document::open(path)?.text().to_owned());
    };
    let mut command = Command::new("pdftotext");
    let output = command.arg(flag).arg(path).arg("-").output()?;
    Ok(String::from_utf8(output.stdout)?)
}

/// The record's fields that the schema declares and that have a value.
fn declared(record: &Value, schema: &Value) -> Record {
    let mut fields = record.as_object().cloned().unwrap_or_default();
    fields.retain(|key, value| !value.is_null() && schema["properties"].get(key).is_some());
    fields
}

fn print_mistakes(index: usize, label: &Record, answer: &Result<Record, structout::Error>) {
    let answer = match answer {
        Ok(answer) => answer,
        Err(error) => return println!("{index}: {error}"),
    };
    let unlabelled = answer.keys().filter(|key| !label.contains_key(*key));
    for key in label.keys().chain(unlabelled) {
        let [expected, found] =
            [label, answer].map(|record| record.get(key).unwrap_or(&Value::Null));
        if !is_same(expected, found) {
            println!("{index} {key}: {found}, and the label is {expected}");
        }
    }
}

#[derive(Default)]
struct Scores {
    top: Counts,
    /// An item is right if its texts are.
    items: Counts,
    /// The fields of an item that is not right are all wrong.
    item_fields: Counts,
}

impl Scores {
    fn add(&mut self, label: &Record, answer: &Record) {
        self.top.add_fields(label, answer);
        let [mut expected, found] = [label, answer].map(items_of);
        self.items.labels += expected.len();
        self.items.values += found.len();
        for item in found {
            let has_same_texts = |other: &&Record| {
                let mut texts = other.iter().filter(|(_, value)| value.is_string());
                texts.all(|(key, text)| item.get(key).is_some_and(|own| is_same(text, own)))
            };
            let twin = expected
                .iter()
                .position(has_same_texts)
                .map(|at| expected.remove(at));
            self.items.right += usize::from(twin.is_some());
            self.item_fields
                .add_fields(twin.unwrap_or(&Record::new()), item);
        }
        for missed in expected {
            self.item_fields.add_fields(missed, &Record::new());
        }
    }
}

fn items_of(record: &Record) -> Vec<&Record> {
    let items = record.values().filter_map(Value::as_array).flatten();
    items.filter_map(Value::as_object).collect()
}

#[derive(Default)]
struct Counts {
    labels: usize,
    values: usize,
    right: usize,
}

impl Counts {
    fn add_fields(&mut self, label: &Record, answer: &Record) {
        let is_scalar = |value: &&Value| !value.is_null() && !value.is_array();
        self.labels += label.values().filter(is_scalar).count();
        for (key, value) in answer.iter().filter(|(_, value)| is_scalar(value)) {
            self.values += 1;
            self.right += usize::from(label.get(key).is_some_and(|own| is_same(own, value)));
        }
    }
}

/// Numbers are compared by value, and texts without case and white space.
fn is_same(left: &Value, right: &Value) -> bool {
    let plain = |text: &str| String::from_iter(text.to_lowercase().split_whitespace());
    match (left, right) {
        (Value::String(left), Value::String(right)) => plain(left) == plain(right),
        (Value::Number(left), Value::Number(right)) => left.as_f64() == right.as_f64(),
        _ => left == right,
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            labels,
            values,
            right,
        } = *self;
        let f1 = 2.0 * right as f64 / (labels + values).max(1) as f64;
        write!(
            f,
            "F1 {f1:.3}: {right} right of {values} values, for {labels} labels"
        )
    }
}
