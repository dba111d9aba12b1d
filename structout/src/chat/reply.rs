//! What a provider answers.

use super::{Chunk, Mode};
use crate::error::{Error, ErrorKind};
use crate::report::Violation;
use futures_util::{Stream, StreamExt};
use std::ops::{Add, AddAssign};

/// One answer of a model.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Reply {
    /// The answer or the refusal, without any reasoning that the provider sets apart.
    pub text: String,
    /// Why the model stopped.
    pub stop: Stop,
    /// What it cost.
    pub usage: Usage,
}

impl Reply {
    /// A reply that ended normally and cost nothing.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// Reads a provider's stream to its end. One that ends with no [`Chunk::End`] is an error.
    pub async fn from_chunks(
        chunks: impl Stream<Item = Result<Chunk, Error>>,
    ) -> Result<Self, Error> {
        let (mut chunks, mut text) = (std::pin::pin!(chunks), String::new());
        while let Some(chunk) = chunks.next().await {
            match chunk? {
                Chunk::Text(piece) => text.push_str(&piece),
                Chunk::End { stop, usage } => return Ok(Self { text, stop, usage }),
            }
        }
        Err(Error::new(
            ErrorKind::Unavailable,
            "the stream ended before the reply was complete",
        ))
    }

    /// Sets why the model stopped.
    #[must_use]
    pub fn with_stop(self, stop: Stop) -> Self {
        Self { stop, ..self }
    }

    /// Sets what the reply cost.
    #[must_use]
    pub fn with_usage(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }
}

impl From<&str> for Reply {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

/// Why a model stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[non_exhaustive]
pub enum Stop {
    /// It was done, or the provider gave a reason that is not known to mean otherwise.
    #[default]
    Done,
    /// It reached a limit on its output.
    CutOff,
    /// It declined, or a filter stopped it.
    Refused,
    /// The provider itself found the output broken. It counts as an invalid reply.
    Malformed,
}

/// Tokens, counted the same way for every provider.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[non_exhaustive]
pub struct Usage {
    /// All tokens that the model read, cached ones included.
    pub input_tokens: u64,
    /// All tokens that it wrote, reasoning included.
    pub output_tokens: u64,
    /// The input tokens that were read from a cache.
    pub cached_tokens: u64,
    /// The output tokens that were reasoning.
    pub reasoning_tokens: u64,
}

impl Usage {
    /// Usage with no cached or reasoning tokens.
    pub fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self {
            input_tokens,
            output_tokens,
            ..Self::default()
        }
    }

    /// Input and output together.
    pub fn total_tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            cached_tokens: self.cached_tokens.saturating_add(other.cached_tokens),
            reasoning_tokens: self.reasoning_tokens.saturating_add(other.reasoning_tokens),
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// One reply that a call received, and what was wrong with it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attempt {
    /// The reply, as the provider gave it.
    pub reply: Reply,
    /// Empty if the reply was valid, cut off or refused.
    pub violations: Vec<Violation>,
    /// The mode that it was asked in.
    pub mode: Mode,
}
