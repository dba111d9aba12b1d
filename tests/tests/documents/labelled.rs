//! The public files in `../shared/documents`, with their gold records and boxes.

use serde_json::{Value, json};
use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::process::Command;
use structout::chat::Scripted;
use structout::convert::RuntimeSchema;
use structout::{Client, Error, Response};
use structout_documents::Document;
use structout_tests::{json_lines, shared};

fn lines_of(name: &str) -> Vec<Value> {
    json_lines(&std::fs::read_to_string(shared("documents").join(name)).unwrap()).collect()
}

fn open(file: &Value) -> Document {
    Document::open(shared("documents").join(file.as_str().unwrap())).unwrap()
}

/// A call whose model gives this answer, also when it is asked again.
async fn answered(
    schema: &Value,
    answer: &Value,
    document: &Document,
) -> Result<Response<Value>, Error> {
    let client = Client::new(Scripted::new(vec![answer.to_string(); 2])).chunk_chars(usize::MAX);
    let call = client.call(RuntimeSchema::from_value(schema).unwrap(), "");
    call.source(document).attempts(2).response().await
}

/// The gold record, less what the pages do not print.
fn printed_record(file: &str, mut gold: Value) -> Value {
    // These print the first line's price before its discount.
    if ["Rabatte", "Facture_", "Avoir_"]
        .iter()
        .any(|name| file.contains(name))
    {
        gold["lines"][0]["unit_price"] = Value::Null;
    }
    // The credit note prints its amounts with a minus.
    if file.contains("Avoir_") {
        for pointer in [
            "/net_total",
            "/tax_total",
            "/grand_total",
            "/lines/0/total",
            "/lines/1/total",
        ] {
            let amount = gold.pointer_mut(pointer).unwrap();
            *amount = json!(-amount.as_f64().unwrap());
        }
    }
    gold
}

/// The invoices whose gold record is refused, with the reason, and how many there are in all.
async fn refused_invoices(read: impl Fn(&Path) -> Option<Document>) -> (Vec<String>, usize) {
    let (mut refused, mut all) = (Vec::new(), 0);
    for label in lines_of("labels.jsonl") {
        let (file, set) = (
            label["file"].as_str().unwrap(),
            label["set"].as_str().unwrap(),
        );
        let is_invoice = ["zugferd", "invoice2data", "gobl"].contains(&set);
        let Some(document) = is_invoice
            .then(|| read(&shared("documents").join(file)))
            .flatten()
        else {
            continue;
        };
        let schema =
            std::fs::read_to_string(shared(&format!("documents/schemas/{set}.json"))).unwrap();
        let gold = printed_record(file, label["value"].clone());
        let outcome = answered(&serde_json::from_str(&schema).unwrap(), &gold, &document).await;
        refused.extend(outcome.err().map(|error| format!("{file}: {error}")));
        all += 1;
    }
    (refused, all)
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn the_gold_record_of_each_invoice_is_accepted() {
    let (refused, all) = refused_invoices(|path| Some(Document::open(path).unwrap())).await;
    assert!(refused.is_empty() && all == 22, "{}", refused.join("\n"));
}

#[test]
#[ignore = "needs ../shared and qpdf"]
fn a_turned_copy_of_an_invoice_has_the_same_text() {
    let folder = shared("documents");
    let files =
        ["zugferd", "invoice2data"].map(|set| structout_tests::files_under(&folder.join(set)));
    for (path, turn) in files
        .iter()
        .flatten()
        .zip(["+90", "+180", "+270"].iter().cycle())
    {
        let mut qpdf = Command::new("qpdf");
        let turned = qpdf
            .arg(format!("--rotate={turn}"))
            .arg(path)
            .arg("-")
            .output()
            .unwrap();
        let turned = Document::from_bytes(turned.stdout).unwrap();
        assert_eq!(
            turned.text(),
            Document::open(path).unwrap().text(),
            "{path:?}"
        );
    }
}

fn overlaps(own: [f64; 4], expected: &Value) -> bool {
    let expected: [f64; 4] = serde_json::from_value(expected.clone()).unwrap();
    let shared = |from: usize| {
        (own[from + 2].min(expected[from + 2]) - own[from].max(expected[from])).max(0.0)
    };
    let area = |[left, top, right, bottom]: [f64; 4]| (right - left) * (bottom - top);
    let both = shared(0) * shared(1);
    both / (area(own) + area(expected) - both) >= 0.5
}

async fn span_of(case: &Value, document: &Document) -> Option<Range<usize>> {
    let schema = match case["kind"].as_str().unwrap() {
        "number" => json!({"type": "number", "x-quoted": true}),
        "date" => json!({"type": "string", "format": "date", "x-quoted": true}),
        _ => json!({"type": "string", "x-quoted": true}),
    };
    let schema = json!({"type": "object", "properties": {"found": schema}});
    answered(&schema, &json!({"found": case["value"]}), document)
        .await
        .ok()?
        .span("/found")
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn each_labelled_value_has_its_page_and_box() {
    let mut documents = HashMap::new();
    let mut misses = Vec::new();
    let cases = lines_of("expect.jsonl");
    for case in &cases {
        let document = documents
            .entry(case["file"].to_string())
            .or_insert_with(|| open(&case["file"]));
        let regions = span_of(case, document)
            .await
            .map(|span| document.regions(span));
        if !matches!(regions.as_deref(), Some([one]) if case["page"] == one.page && overlaps(one.bounds, &case["box"]))
        {
            misses.push(format!("{case}: {regions:?}"));
        }
    }
    println!(
        "{} of {} missed:\n{}",
        misses.len(),
        cases.len(),
        misses.join("\n")
    );
    assert!(misses.len() * 100 <= cases.len() * 3);
}

#[test]
#[ignore = "needs ../shared"]
fn word_html_and_mail_give_what_is_shown_and_nothing_hidden() {
    let spaced = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let mut faults = Vec::new();
    for label in lines_of("labels.jsonl")
        .iter()
        .filter(|label| ["docx", "html", "eml"].contains(&label["set"].as_str().unwrap()))
    {
        let text = spaced(open(&label["file"]).text());
        for (kind, texts) in label["value"].as_object().unwrap() {
            let is_shown = !["hidden", "deleted", "comments"].contains(&&**kind);
            let texts = texts.as_array().cloned().unwrap_or(vec![texts.clone()]);
            let wrong = texts
                .iter()
                .flat_map(Value::as_str)
                .filter(|own| text.contains(&spaced(own)) != is_shown);
            faults.extend(wrong.map(|own| format!("{} {kind}: {own}", label["file"])));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
