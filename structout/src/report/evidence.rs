//! Where an answer's quoted values stand in its source.

use super::text::Span;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Bytes of the source, by the pointer of each quoted value.
pub(crate) type Spans = BTreeMap<String, Span>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Evidence {
    /// In the type's own form, for the review page.
    pub answer: String,
    pub spans: Spans,
    pub source_len: usize,
}

impl Evidence {
    /// That of a `Cited` is that of its quote.
    pub fn span(&self, pointer: &str) -> Option<Span> {
        let of_quote = || self.spans.get(&format!("{pointer}/quote"));
        self.spans.get(pointer).or_else(of_quote).cloned()
    }
}
