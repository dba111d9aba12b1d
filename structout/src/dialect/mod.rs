//! The part of JSON Schema that each vendor takes.
//!
//! A schema is *lowered* to a dialect before it is sent, and the reply is *lifted* back before it
//! is decoded. Both work on schemas and trees, so they serve every converter that has a schema.

mod cache;
mod const_check;
mod definitions;
mod keywords;
mod lift;
mod limits;
mod lower;
mod lowered;
mod nearest;
mod objects;
mod pattern;
mod reshape;

pub(crate) use cache::{CachedSchema, MAX_CACHED_SCHEMAS, SchemaCache};
pub use const_check::unfit;
pub(crate) use lowered::Lowered;
pub use lowered::OutputSchema;

use serde::{Deserialize, Serialize};

/// The schemas that a provider takes for native output and tools.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Dialect {
    /// All of Draft 2020-12.
    Full,
    /// OpenAI's strict mode, also on Azure.
    OpenAi,
    /// What both OpenAI's strict mode and llama.cpp take, for a server that may be either.
    OpenAiCompatible,
    /// Anthropic's structured outputs and strict tools.
    Anthropic,
    /// Gemini's `responseJsonSchema`.
    Gemini,
    /// Mistral's `json_schema`.
    Mistral,
    /// llama.cpp's grammars, which Ollama uses.
    Ollama,
    /// llguidance, which the embedded model uses.
    Local,
    /// xgrammar and llguidance, which vLLM uses.
    Vllm,
}

/// The lowering that a provider needs in one mode.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LoweringOptions {
    pub dialect: Dialect,
    /// Whether the root must be an object, even if the dialect itself does not require that.
    pub needs_object_root: bool,
    pub limits_size: bool,
    /// The treatment of optional properties, in place of the dialect's own.
    pub optionals: Option<Optionals>,
}

/// What becomes of a property that may be left out.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Optionals {
    Kept,
    /// The property becomes required if it takes `null` and that means the same as its absence.
    RequiredIfNullable,
    /// The property becomes required, and `null` stands for its absence.
    Nullable,
    /// Like `Nullable`, but only if a required property follows, since the server would reorder the two.
    NullableBeforeRequired,
    /// The property stays optional and loses its `null`, since the number of unions is limited.
    NeverNull,
}

impl Dialect {
    const fn is_openai(self) -> bool {
        matches!(self, Self::OpenAi | Self::OpenAiCompatible)
    }

    /// Whether every object must list its keys, which rules out maps and free-form values.
    const fn closes_objects(self) -> bool {
        self.is_openai() || matches!(self, Self::Anthropic)
    }

    const fn needs_object_root(self) -> bool {
        !matches!(self, Self::Full | Self::Ollama | Self::Local | Self::Vllm)
    }

    const fn has_tuples(self) -> bool {
        !self.closes_objects() && !matches!(self, Self::Mistral)
    }

    const fn optionals(self, has_quotes: bool) -> Optionals {
        match self {
            // A small model finds more quotes if it cannot skip their fields.
            Self::Local if has_quotes => Optionals::Nullable,
            Self::OpenAi | Self::OpenAiCompatible => Optionals::Nullable,
            Self::Ollama => Optionals::NullableBeforeRequired,
            Self::Anthropic => Optionals::NeverNull,
            _ => Optionals::Kept,
        }
    }
}
