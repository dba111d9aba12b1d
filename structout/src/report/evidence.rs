//! Where an answer's quoted values stand in its source.

use super::pointer::{push_span_key, steps_of};
use super::text::Span;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Bytes of the source, by the pointer of each quoted value as [`push_span_key`] writes it.
pub(crate) type Spans = BTreeMap<String, Span>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Evidence {
    /// The answer's JSON, for the review page.
    pub answer: String,
    pub spans: Spans,
    pub source_len: usize,
}

impl Evidence {
    /// The span of the value at `pointer`. For a `Cited`, the span of its quote.
    pub fn span(&self, pointer: &str) -> Option<Span> {
        let mut key = String::new();
        for step in steps_of(pointer)? {
            push_span_key(&mut key, &step);
        }
        let of_quote = || self.spans.get(&format!("{key}/quote"));
        self.spans.get(&key).or_else(of_quote).cloned()
    }
}
