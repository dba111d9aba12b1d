//! A token of a reply, with its probability.

use serde::{Deserialize, Serialize};

/// The lowest log-probability: as good as no chance, and still a number that JSON can hold.
const LEAST_LOGPROB: f64 = -9999.0;

/// A piece of a reply's text, with its probability.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Token {
    text: String,
    logprob: f64,
}

// `new` never stores NaN.
impl Eq for Token {}

impl Token {
    /// Makes a token. Tokens that share a character must be given as one, with the sum of their
    /// log-probabilities.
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

    /// The token's text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The natural logarithm of the token's probability.
    pub fn logprob(&self) -> f64 {
        self.logprob
    }
}
