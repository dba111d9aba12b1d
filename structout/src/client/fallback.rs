//! Providers in turn, and on each the prompt if it refuses native output.

use super::backend::Backend;
use super::feed::Feed;
use super::ledger::Ledger;
use super::leg::Leg;
use super::settings::Settings;
use crate::chat::{Error, ErrorKind, Mode};
use crate::convert::Converter;
use crate::job::{Job, Plan};
use crate::report::Parsed;
use std::sync::Arc;

/// A value, and the mode that gave it.
type Outcome<T> = Result<(Parsed<T>, Mode), Error>;

/// One call on its way.
pub(super) struct Run<'a, C: Converter> {
    job: Job<'a, C>,
    settings: &'a Settings,
    feed: Option<&'a Feed>,
    pub ledger: Ledger,
}

impl<'a, C: Converter> Run<'a, C> {
    pub fn new(job: Job<'a, C>, settings: &'a Settings, feed: Option<&'a Feed>) -> Self {
        Self {
            job,
            settings,
            feed,
            ledger: Ledger::default(),
        }
    }

    pub async fn on_first_that_answers(&self, backends: &[Arc<Backend>]) -> Outcome<C::Output> {
        let mut failure = Error::new(ErrorKind::Config, "the prompt is empty");
        if self.job.prompt.messages().is_empty() {
            return Err(failure);
        }
        let mode = if self.job.is_plain_text() {
            Mode::Prompt
        } else {
            self.settings.mode
        };
        for (position, backend) in backends.iter().enumerate() {
            let plan = match backend.plan(mode, self.job.converter.schema()) {
                Ok(plan) => plan,
                // A fallback that lacks the mode must not hide why it was needed.
                Err(_) if position > 0 => continue,
                Err(error) => return Err(error),
            };
            failure = match self.on(backend, mode, plan).await {
                Ok(found) => return Ok(found),
                Err(error) => error,
            };
            if !calls_for_fallback(failure.kind()) {
                break;
            }
        }
        Err(failure)
    }

    async fn on(&self, backend: &Backend, mode: Mode, plan: Plan) -> Outcome<C::Output> {
        self.ledger.begin_provider();
        let at_start = self.ledger.attempts();
        let may_use_prompt = mode == Mode::Auto && plan.mode == Mode::Native;
        let refusal = match self.by(backend, plan, 0).await {
            Ok(found) => return Ok(found),
            Err(error) if may_use_prompt && refuses_native(error.kind()) => error.kind(),
            Err(error) => return Err(error),
        };
        let at_refusal = self.ledger.attempts();
        let outcome = self.by(backend, Plan::PROMPT, at_refusal - at_start).await;
        // If the server refuses this too, the schema was not the cause.
        if self.ledger.attempts() > at_refusal {
            backend.remember(refusal, self.job.converter.schema().unwrap_or_default());
        }
        outcome
    }

    async fn by(&self, backend: &Backend, plan: Plan, used_attempts: usize) -> Outcome<C::Output> {
        let leg = Leg {
            job: &self.job,
            settings: self.settings,
            feed: self.feed,
            ledger: &self.ledger,
            backend,
            plan: &plan,
            used_attempts,
            last: Default::default(),
        };
        Ok((leg.run().await?, plan.mode))
    }
}

fn refuses_native(kind: ErrorKind) -> bool {
    matches!(
        kind,
        ErrorKind::UnsupportedMode | ErrorKind::UnsupportedSchema
    )
}

fn calls_for_fallback(kind: ErrorKind) -> bool {
    use ErrorKind::{BadResponse, Invalid, Quota, RateLimit, Timeout, Unavailable};
    matches!(
        kind,
        Invalid | Unavailable | Timeout | RateLimit | Quota | BadResponse
    )
}
