//! How sure a model was of what it wrote.

use crate::report::steps_of;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// As good as no chance, and still a number that JSON can hold.
const LEAST_LOGPROB: f64 = -9999.0;

/// A piece of a reply's text, with its probability.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Token {
    text: String,
    logprob: f64,
}

// No number in it is NaN.
impl Eq for Token {}

impl Token {
    /// Tokens that share a character are given as one, with the sum of their logarithms.
    pub fn new(text: impl Into<String>, logprob: f64) -> Self {
        let logprob = if logprob >= LEAST_LOGPROB {
            logprob.min(0.0)
        } else {
            LEAST_LOGPROB
        };
        Self {
            text: text.into(),
            logprob,
        }
    }

    /// What it spells.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The natural logarithm of its probability.
    pub fn logprob(&self) -> f64 {
        self.logprob
    }
}

/// The probability of a value, and of each of its parts by key or index.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(crate) struct Confidence {
    pub logprob: Option<f64>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parts: BTreeMap<String, Confidence>,
}

// Its numbers are sums of those of tokens.
impl Eq for Confidence {}

impl Confidence {
    pub fn probability_at(&self, pointer: &str) -> Option<f64> {
        let mut steps = steps_of(pointer)?.into_iter();
        let part = steps.try_fold(self, |whole, step| whole.parts.get(&step))?;
        Some(part.logprob?.exp().min(1.0))
    }

    /// Puts in a part that was written anew. All that holds it counts its tokens in place of the old ones.
    pub fn replace(&mut self, steps: &[String], part: Self) {
        let Some((step, rest)) = steps.split_first() else {
            *self = part;
            return;
        };
        let unwritten = || Self {
            logprob: Some(0.0),
            parts: BTreeMap::new(),
        };
        let inner = self.parts.entry(step.clone()).or_insert_with(unwritten);
        let before = inner.logprob;
        inner.replace(rest, part);
        self.logprob = match (self.logprob, before, inner.logprob) {
            (Some(whole), Some(before), Some(after)) => Some(whole - before + after),
            _ => None,
        };
    }
}
