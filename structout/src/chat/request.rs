//! What a provider is sent.

use super::message::{Message, Prompt, SharedPrefix};
use super::patch::PatchTarget;
use super::price::Price;
use super::retries::{Retries, RetryUsage};
use super::tool::ToolDefinition;
use super::usage::Usage;
use crate::dialect::OutputSchema;
use crate::source::Source;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;

/// How a model is told what to write. Every reply is validated, whatever the mode.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mode {
    /// `Native` where the provider can take the type, and else `Prompt`.
    #[default]
    Auto,
    /// The provider's own structured output, which constrains the model by the schema.
    Native,
    /// A forced call of a tool whose parameters are the schema.
    Tool,
    /// The provider's JSON mode, with the format prompt.
    Json,
    /// The format prompt alone.
    Prompt,
}

/// How long a model reasons before it answers. No level works on every model, and one that the
/// model lacks is the vendor's error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Effort {
    /// No reasoning.
    Off,
    /// The least reasoning that is not off.
    Minimal,
    /// Little reasoning.
    Low,
    /// The usual default.
    Medium,
    /// Much reasoning.
    High,
    /// More than `High`.
    XHigh,
    /// The most that the model has.
    Max,
}

/// One request to a model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    /// The system prompt.
    pub system: Option<String>,
    /// The conversation, with the format prompt and any feedback already in it.
    pub messages: Vec<Message>,
    /// What the provider itself is to enforce.
    pub output: Output,
    /// The user's tools. A provider is only sent some if its [`Profile`](super::Profile) says that it takes
    /// them, and never together with [`Output::Tool`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<ToolDefinition>,
    /// Whether the model must now answer. The tools are still listed, for a vendor that needs them to
    /// read the earlier turns.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub forbids_tool_calls: bool,
    /// The most tokens that the model may write, reasoning included.
    pub max_tokens: Option<u32>,
    /// The sampling temperature.
    pub temperature: Option<f64>,
    /// How long the model is to reason.
    pub reasoning_effort: Option<Effort>,
    /// The seed for sampling.
    pub seed: Option<u32>,
    /// Whether the reply is to have its [`tokens`](super::Reply::tokens), if the provider can give them.
    pub logprobs: bool,
    /// The prefix that other requests share.
    pub shared: SharedPrefix,
    /// How long the call has already spent on this provider, which counts against its time limit.
    /// It is set after the advisors have run, and is not serialized.
    #[doc(hidden)]
    #[serde(skip)]
    pub elapsed: Duration,
    /// What is left of the call's token budget. A provider that repeats a paid request by itself
    /// stays within it. It is set and skipped as `elapsed` is.
    #[doc(hidden)]
    #[serde(skip)]
    pub tokens_left: Option<u64>,
    /// What is left of the call's `max_cost`, and the provider's price.
    #[serde(skip)]
    pub(crate) cost_left: Option<(f64, Option<Price>)>,
    /// Who retries after a transient error. It is set and skipped as `elapsed` is.
    #[doc(hidden)]
    #[serde(skip)]
    pub retries: Retries,
    #[serde(skip)]
    pub(crate) retry_usage: RetryUsage,
    /// The text that the schema's values with `"x-quoted": true` must come from, for a provider that
    /// can enforce that. It is in the messages too, and is not serialized.
    #[serde(skip)]
    pub source: Option<Source>,
    pub(crate) model: String,
    /// The answer and its broken parts, if this is a patch request.
    #[serde(skip)]
    pub(crate) patch_target: Option<Arc<PatchTarget>>,
}

impl Request {
    /// A request for plain text.
    pub fn new(prompt: impl Into<Prompt>) -> Self {
        Self {
            system: None,
            messages: prompt.into().into(),
            output: Output::Text,
            tools: Vec::new(),
            forbids_tool_calls: false,
            max_tokens: None,
            temperature: None,
            reasoning_effort: None,
            seed: None,
            logprobs: false,
            shared: SharedPrefix::default(),
            elapsed: Duration::ZERO,
            tokens_left: None,
            cost_left: None,
            retries: Retries::ByProvider,
            retry_usage: RetryUsage::default(),
            source: None,
            model: String::new(),
            patch_target: None,
        }
    }

    /// The model that a client sends the request to. Empty for a request that you have made yourself.
    pub fn model(&self) -> &str {
        &self.model
    }

    /// Whether the model may call one of the [`tools`](Self::tools) in its reply.
    pub fn may_call_tools(&self) -> bool {
        !self.tools.is_empty() && !self.forbids_tool_calls
    }

    /// Notes a paid request that the provider repeats by itself, so that it counts if the call is dropped.
    #[doc(hidden)]
    pub fn note_repeat(&self, usage: Usage) {
        self.retry_usage.add(usage);
    }

    /// Whether `spent` uses up the call's `max_cost`, for a provider that repeats a paid request by itself.
    #[doc(hidden)]
    pub fn reaches_cost_limit(&self, spent: Usage) -> bool {
        let Some((left, price)) = self.cost_left else {
            return false;
        };
        let spent = price.map_or(spent, |price| price.charge(spent));
        spent.cost().is_some_and(|cost| cost >= left)
    }
}

/// What a provider is to enforce. It is only sent what its [`Profile`](super::Profile) offers.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Output {
    /// Free text, with nothing enforced.
    Text,
    /// Any JSON object.
    Json,
    /// JSON of this schema.
    Native(OutputSchema),
    /// A call of one tool with this schema. The reply's text is the call's arguments.
    Tool(OutputSchema),
}
