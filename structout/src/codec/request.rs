//! What a call asks, and the request for it.

use super::plan::Plan;
use crate::chat::{Effort, Error, Prompt, Request};
use crate::constraint::{Checks, Choices, Constraints, Example};
use crate::convert::{Converter, own_schema};
use crate::schema::Schema;
use crate::scope::Scope;
use std::borrow::Cow;

const WHAT_TO_DO: &str = "Take the answer from the source.";

const HOW_TO_QUOTE: &str = "Take the answer from the source. Copy each text that is marked \"from the source\" \
    exactly as it stands there, in one piece. Give such a number or date only if the source states it. \
    Keep lists in the source's order, and use null for what the source does not say.";

const OF_CHUNK: &str = "The source is only a part of a longer text. \
    Leave out any field that this part does not give, and leave a list empty if it has nothing for it.";

/// The settings that go into a request.
#[derive(Clone, Default)]
pub(crate) struct GenerationOptions {
    pub system: Option<String>,
    pub max_tokens: Option<u32>,
    pub temperature: Option<f64>,
    pub reasoning_effort: Option<Effort>,
    pub seed: Option<u32>,
    pub wants_confidence: bool,
}

pub(crate) struct Codec<'a, C: Converter> {
    pub converter: &'a C,
    pub prompt: &'a Prompt,
    pub steering: &'a GenerationOptions,
    pub constraints: &'a Constraints,
    pub checks: &'a Checks<'a, C::Output>,
    pub scope: Scope,
}

impl<C: Converter> Codec<'_, C> {
    /// The first request. [`follow_up`](crate::chat::follow_up) makes the later ones from it.
    pub fn request(&self, plan: &Plan, model: &str) -> Result<Request, Error> {
        let has_source = self.prompt.source.is_some();
        let examples =
            Example::turns(&self.constraints.examples, self.converter, plan, has_source)?;
        let prompt = self.prompt.clone();
        let (messages, shared) = prompt.after_examples(examples, &self.instructions(plan));
        let quoted = self
            .prompt
            .source
            .as_ref()
            .filter(|_| self.constraints.quotes.is_some());
        let output = match quoted {
            Some(source) => {
                plan.output_quoting(source, || self.schema_of(plan).map(Cow::into_owned))
            }
            None => plan.output(),
        };
        Ok(Request {
            system: self.steering.system.clone(),
            output,
            max_tokens: self.steering.max_tokens,
            temperature: self.steering.temperature,
            reasoning_effort: self.steering.reasoning_effort,
            seed: self.steering.seed,
            logprobs: self.steering.wants_confidence,
            shared,
            source: quoted.cloned(),
            model: model.to_owned(),
            ..Request::new(messages)
        })
    }

    /// What the prompt must say of the format, the choices and the source.
    fn instructions(&self, plan: &Plan) -> String {
        let mut lines = Vec::new();
        if plan.needs_format {
            lines.push(plan.with_notes(&self.converter.format()));
        }
        lines.extend(plan.listed(self.constraints).map(Choices::instruction));
        if self.constraints.quotes.is_some() {
            lines.push(HOW_TO_QUOTE.to_owned());
        } else if self.prompt.source.is_some() && self.prompt.messages().is_empty() {
            lines.push(WHAT_TO_DO.to_owned());
        }
        if self.scope.is_of_chunk {
            lines.push(OF_CHUNK.to_owned());
        }
        lines.join("\n")
    }

    pub(crate) fn schema_of<'p>(&self, plan: &'p Plan) -> Option<Cow<'p, Schema>> {
        match &plan.narrowed {
            Some(narrowed) => Some(Cow::Borrowed(&narrowed.schema)),
            None => Schema::parse(own_schema(self.converter)?).map(Cow::Owned),
        }
    }

    /// Whether there is no format to enforce.
    pub fn is_plain_text(&self) -> bool {
        self.converter.schema().is_none() && self.converter.format().is_empty()
    }
}
