//! What a call asks, and the request for it.

use super::checks::Checks;
use super::choices::Choices;
use super::examples::Example;
use super::guidance::Guidance;
use super::plan::Plan;
use crate::chat::{Effort, Error, Prompt, Request};
use crate::convert::Converter;
use crate::scope::Scope;

/// The settings that go into a request.
#[derive(Clone, Default)]
pub(crate) struct Steering {
    pub system: Option<String>,
    pub max_tokens: Option<u32>,
    pub temperature: Option<f64>,
    pub reasoning_effort: Option<Effort>,
    pub seed: Option<u32>,
    pub wants_confidence: bool,
}

pub(crate) struct Job<'a, C: Converter> {
    pub converter: &'a C,
    pub prompt: &'a Prompt,
    pub steering: &'a Steering,
    pub guidance: &'a Guidance,
    pub checks: &'a Checks<'a, C::Output>,
    pub scope: Scope,
}

impl<C: Converter> Job<'_, C> {
    /// The first request. [`follow_up`](crate::chat::follow_up) makes the later ones from it.
    pub fn request(&self, plan: &Plan, model: &str) -> Result<Request, Error> {
        let examples = Example::turns(&self.guidance.examples, self.converter, plan)?;
        let prompt = self.prompt.clone();
        let (messages, shared) = prompt.after_examples(examples, &self.instructions(plan));
        Ok(Request {
            system: self.steering.system.clone(),
            output: plan.output(),
            max_tokens: self.steering.max_tokens,
            temperature: self.steering.temperature,
            reasoning_effort: self.steering.reasoning_effort,
            seed: self.steering.seed,
            logprobs: self.steering.wants_confidence,
            shared,
            model: model.to_owned(),
            ..Request::new(messages)
        })
    }

    /// What the prompt must say of the format and the choices.
    fn instructions(&self, plan: &Plan) -> String {
        let mut lines = Vec::new();
        if plan.needs_format {
            lines.push(plan.with_notes(&self.converter.format()));
        }
        lines.extend(plan.listed(self.guidance).map(Choices::instruction));
        lines.join("\n")
    }

    /// Whether there is no format to enforce.
    pub fn is_plain_text(&self) -> bool {
        self.converter.schema().is_none() && self.converter.format().is_empty()
    }
}
