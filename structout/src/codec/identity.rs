//! The identity of a call, for cache keys and manifests. Its serialized form stays the same from release
//! to release.

use super::request::GenerationOptions;
use crate::chat::{Effort, Message, Mode, Prompt};
use crate::constraint::Constraints;
use crate::converter::ErasedConverter;
use crate::source::Source;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::Arc;

/// The form of the answer.
#[derive(Serialize)]
pub(crate) struct FormatIdentity<'a> {
    schema: Option<&'a str>,
    /// The format prompt. It is left out if it follows from the schema, so that its wording is free to
    /// change.
    format: Option<Cow<'a, str>>,
}

impl<'a> FormatIdentity<'a> {
    pub fn of(converter: &'a dyn ErasedConverter) -> Self {
        let follows_from_schema = converter.syntax().is_some() && converter.schema().is_some();
        Self {
            schema: converter.answer_schema(),
            format: (!follows_from_schema).then(|| converter.format()),
        }
    }
}

/// The mode, settings, choices and examples of a call.
#[derive(Serialize)]
pub(crate) struct SettingsIdentity<'a> {
    mode: Mode,
    system: Option<&'a str>,
    max_tokens: Option<u32>,
    temperature: Option<f64>,
    reasoning_effort: Option<Effort>,
    seed: Option<u32>,
    confidence: bool,
    choices: Vec<(&'a str, &'a [Arc<str>])>,
    examples: Vec<(&'a str, String)>,
    /// The pool's digest, the number of its examples, and whether it narrows the choices.
    #[cfg(feature = "eval")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pool: Option<(&'a str, usize, bool)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    votes: Option<usize>,
}

impl<'a> SettingsIdentity<'a> {
    pub fn of(mode: Mode, generation: &'a GenerationOptions, constraints: &'a Constraints) -> Self {
        let choices = constraints.choices.iter();
        let examples = constraints.examples.iter();
        Self {
            mode,
            system: generation.system.as_deref(),
            max_tokens: generation.max_tokens,
            temperature: generation.temperature,
            reasoning_effort: generation.reasoning_effort,
            seed: generation.seed,
            confidence: generation.wants_confidence,
            choices: choices
                .map(|choices| (&*choices.pointer, choices.list.values()))
                .collect(),
            examples: examples
                .map(|example| (&*example.text, example.answer_text()))
                .collect(),
            #[cfg(feature = "eval")]
            pool: constraints.pool.identity(),
            votes: Some(generation.votes).filter(|votes| *votes > 1),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PromptIdentity<'a> {
    messages: Cow<'a, [Message]>,
    format_slots: Cow<'a, [usize]>,
    source: Option<Cow<'a, str>>,
    /// What a chunk is shown before and after its source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    context: Option<[Cow<'a, str>; 2]>,
}

impl<'a> PromptIdentity<'a> {
    pub fn of(prompt: &'a Prompt) -> Self {
        let (source, context) = match prompt.source.as_ref().map(Source::sections) {
            Some([before, own, after]) => (Some(own), Some([before, after])),
            None => (None, None),
        };
        Self {
            messages: prompt.messages().into(),
            format_slots: prompt.format_slots[..].into(),
            source,
            context: context.filter(|context| *context != ["", ""]),
        }
    }

    pub fn into_prompt(self) -> Prompt {
        let mut prompt = Prompt::from(self.messages.into_owned());
        prompt.format_slots = self.format_slots.into_owned();
        prompt.source = self.source.as_deref().map(Source::new);
        prompt
    }
}
