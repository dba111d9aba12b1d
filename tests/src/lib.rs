//! What the integration tests share.
#![allow(missing_docs)]

pub mod browser;
pub mod cases;
pub mod grounding;
pub mod models;
pub mod server;
pub mod steering;
pub mod types;

use serde_json::Value;
use std::path::{Path, PathBuf};

/// The folder of third-party data beside the checkout. Tests that read it are ignored by default.
pub fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../shared")
        .join(path)
}

pub fn json_lines(text: &str) -> impl Iterator<Item = Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap())
}

/// Equality in which `3` is `3.0`.
pub fn same_json(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_json(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter()
                    .all(|(key, a)| b.get(key).is_some_and(|b| same_json(a, b)))
        }
        _ => left == right,
    }
}

pub fn paths(violations: &[structout::Violation]) -> Vec<&str> {
    violations.iter().map(structout::Violation::path).collect()
}

/// The manual's examples, as doctests.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident $path:literal)*) => { $(#[doc = include_str!(concat!("../../", $path))] mod $name {})* };
    }

    pages! {
        readme "README.md"
        guide "docs/guide.md"
        grounding "docs/grounding.md"
        attributes "docs/attributes.md"
        parsing "docs/parsing.md"
        providers "docs/providers.md"
        steering "docs/steering.md"
        streaming "docs/streaming.md"
        testing "docs/testing.md"
    }
}
