//! A token of a reply, with its probability.

use serde::{Deserialize, Serialize};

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
