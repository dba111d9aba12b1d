//! The reader agrees with serde_json on what is JSON and what it means, and `repair` gives JSON.
#![no_main]

use serde::de::IgnoredAny;
use serde_json::Value;
use structout::{Structured, ViolationKind};

/// serde_json rounds `9007199254740993.0`, which we keep as an integer.
fn rounded(value: Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.into_iter().map(rounded).collect(),
        Value::Object(members) => members
            .into_iter()
            .map(|(key, value)| (key, rounded(value)))
            .collect(),
        other => other,
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let repaired = structout::repair(text);
    if let Ok(repaired) = &repaired {
        serde_json::from_str::<IgnoredAny>(repaired.json()).unwrap();
    }
    let tolerant = Value::parse(text);
    match (
        Value::parse_strict(text),
        serde_json::from_str::<Value>(text),
    ) {
        (Ok(ours), Ok(theirs)) => {
            assert_eq!(ours, tolerant.unwrap());
            assert_eq!(rounded(ours), rounded(theirs));
            assert!(repaired.unwrap().repairs().is_empty());
        }
        // serde_json stops at 128 levels.
        (Ok(_), Err(error)) => assert!(error.to_string().contains("recursion limit"), "{error}"),
        // It also lets the second of two values for a key win, and rounds long numbers.
        (Err(error), Ok(_)) => {
            let kind = error.violations()[0].kind();
            assert!(
                matches!(kind, ViolationKind::Duplicate | ViolationKind::OutOfRange),
                "{error}"
            );
        }
        (Err(_), Err(_)) => {}
    }
});
