//! What a call asks, and the request for it.

use super::plan::Plan;
use crate::chat::{Prompt, Request};
use crate::convert::Converter;
use crate::scope::Scope;

pub(crate) type Check<'a, T> = Box<dyn Fn(&T) -> Result<(), String> + Send + Sync + 'a>;

/// The settings that go into a request.
#[derive(Clone, Default)]
pub(crate) struct Steering {
    pub system: Option<String>,
    pub max_tokens: Option<u32>,
    pub temperature: Option<f64>,
}

pub(crate) struct Job<'a, C: Converter> {
    pub converter: &'a C,
    pub prompt: &'a Prompt,
    pub steering: &'a Steering,
    pub checks: &'a [Check<'a, C::Output>],
    pub scope: Scope,
}

impl<C: Converter> Job<'_, C> {
    /// The first request. [`follow_up`](crate::chat::follow_up) makes the later ones from it.
    pub fn request(&self, plan: &Plan, model: &str) -> Request {
        let instructions = plan.instructions(&self.converter.format());
        Request {
            system: self.steering.system.clone(),
            output: plan.output(),
            max_tokens: self.steering.max_tokens,
            temperature: self.steering.temperature,
            model: model.to_owned(),
            ..Request::new(self.prompt.clone().with_format(&instructions))
        }
    }

    /// Whether there is no format to enforce.
    pub fn is_plain_text(&self) -> bool {
        self.converter.schema().is_none() && self.converter.format().is_empty()
    }
}
