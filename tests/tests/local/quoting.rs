//! A model of random weights writes whatever its grammar allows, so each of its replies must be valid.

use crate::tiny::write_model;
use chrono::NaiveDate;
use serde_json::json;
use std::collections::{BTreeMap, HashSet};
use structout::convert::RuntimeSchema;
use structout::{Cited, Client, Structured, ViolationKind};
use structout_providers::Local;

/// With marks that JSON escapes, and words and numbers that have no inner edge.
const SOURCE: &str = r#"Ann "Bo" a\b took 2.5 mg at -20 C, 10-15 **times**, on 3 May 2026."#;

#[derive(Debug, Structured)]
#[structured(quoted)]
#[expect(dead_code)]
struct Dose {
    who: Option<String>,
    what: Option<String>,
    size: f64,
    count: Option<u8>,
    day: Option<NaiveDate>,
    #[structured(len = ..=2)]
    words: Vec<String>,
    pair: (Cited<bool>, bool),
    next: Option<Box<Leaf>>,
}

#[derive(Debug, Structured)]
#[expect(dead_code)]
struct Leaf {
    #[structured(quoted, len = ..=9)]
    word: String,
}

fn client() -> (tempfile::TempDir, Client) {
    let folder = tempfile::tempdir().unwrap();
    write_model(folder.path(), "llama");
    let path = folder.path().join("config.json");
    let mut config: serde_json::Value =
        serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    config["max_position_embeddings"] = json!(2048);
    std::fs::write(path, config.to_string()).unwrap();
    let client = Client::new(Local::new(folder.path().to_str().unwrap()));
    (folder, client.attempts(1).strict(true))
}

/// The only faults that the grammar lets through are of `null` for a required value.
fn assert_declined(error: &structout::Error) {
    assert!(!error.violations().is_empty(), "{error}");
    for fault in error.violations() {
        assert_eq!(fault.kind(), ViolationKind::WrongType, "{error}");
        assert!(fault.to_string().contains("null"), "{error}");
    }
}

#[tokio::test]
async fn it_writes_only_what_the_source_has_or_else_null() {
    let (_folder, client) = client();
    let mut valid = HashSet::new();
    let mut declined = 0;
    for seed in 0..120 {
        let temperature = if seed == 0 { 0.0 } else { 50.0 };
        match Dose::extract(&client, SOURCE)
            .temperature(temperature)
            .seed(seed)
            .await
        {
            Ok(dose) => _ = valid.insert(format!("{dose:?}")),
            Err(error) => {
                assert_declined(&error);
                declined += 1;
            }
        }
    }
    assert!(
        valid.len() > 10 && declined > 10,
        "{} and {declined}",
        valid.len()
    );
}

#[tokio::test]
async fn fields_whose_words_it_is_unsure_of_stay_null_and_have_a_confidence() {
    #[derive(Debug, Structured)]
    #[structured(quoted)]
    #[expect(dead_code)]
    struct Three {
        a: Option<String>,
        b: Option<String>,
        is_so: bool,
        c: Option<String>,
    }
    let (_folder, client) = client();
    for (start, _) in SOURCE.match_indices(' ') {
        let call = Three::extract(&client, &SOURCE[start..]).confidence(true);
        let full = call.response().await.unwrap();
        for pointer in ["/a", "/b", "/c"] {
            assert!(
                (0.0..1.0).contains(&full.confidence(pointer).unwrap()),
                "{full:?}"
            );
            assert_eq!(full.span(pointer), None);
        }
    }
}

#[tokio::test]
async fn recursive_types_and_maps_give_a_grammar() {
    #[derive(Debug, Structured)]
    struct Tree {
        #[structured(items(quoted))]
        by_key: BTreeMap<String, u8>,
        children: Vec<Tree>,
        free: Option<Box<Plain>>,
    }
    #[derive(Debug, Structured)]
    struct Plain {
        next: Option<Box<Plain>>,
    }
    let (_folder, client) = client();
    let call = Tree::extract(&client, SOURCE)
        .mode(structout::Mode::Native)
        .max_tokens(60);
    let attempts = call
        .response()
        .await
        .map_or_else(|error| error.attempts().to_vec(), |full| full.attempts);
    assert!(
        attempts[0].reply.text.starts_with(r#"{"by_key": {"#),
        "{attempts:?}"
    );
}

#[tokio::test]
async fn a_reply_does_not_depend_on_the_call_before() {
    let (_folder, client) = client();
    let ask = async |prompt: String| {
        let error = client.text(prompt).max_tokens(12).await.unwrap_err();
        error.attempts()[0].reply.text.clone()
    };
    let long = "Some words. ".repeat(50);
    let first = ask(format!("{long}one")).await;
    for other in [format!("{long}two"), "Else".into(), format!("{long}one")] {
        ask(other).await;
        assert_eq!(ask(format!("{long}one")).await, first);
    }
}

#[tokio::test]
async fn a_mark_holds_for_all_that_is_below_it() {
    let schema = json!({
        "type": "object",
        "properties": {
            "a": {"type": ["string", "null"], "x-quoted": true},
            "b": {"type": ["string", "null"], "format": "date", "x-quoted": true},
            "c": {"type": "array", "items": {"type": "number"}, "maxItems": 2, "x-quoted": true},
            "d": {"$ref": "#/$defs/Pair", "x-quoted": true},
        },
        "$defs": {"Pair": {"type": "object", "properties": {"e": {"type": "string"}}}},
    });
    let schema = RuntimeSchema::from_value(schema).unwrap();
    let (_folder, client) = client();
    let mut filled = HashSet::new();
    for seed in 0..60 {
        let call = client.call(&schema, "").source(SOURCE);
        match call.temperature(50.0).seed(seed).response().await {
            Ok(full) => filled.extend(full.spans().map(|(pointer, _)| pointer.to_string())),
            Err(error) => assert_declined(&error),
        }
    }
    for pointer in ["/a", "/b", "/c/0", "/d/e"] {
        assert!(filled.contains(pointer), "{filled:?}");
    }
}
