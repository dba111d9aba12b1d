//! Providers in turn, and on each the prompt if it refuses native output.

use super::backend::Backend;
use super::batch::Gate;
use super::dispatch::Dispatch;
use super::feed::Feed;
use super::ledger::Ledger;
use super::leg::Leg;
use super::settings::Settings;
use crate::chat::{Error, ErrorKind, Mode, Outlook};
use crate::convert::Converter;
use crate::job::{Job, Plan};
use crate::report::Parsed;
use std::sync::Arc;

/// A value, and the mode that gave it.
type Outcome<T> = Result<(Parsed<T>, Mode), Error>;

/// One call on its way.
pub(super) struct Run<'a, C: Converter> {
    pub job: Job<'a, C>,
    pub settings: &'a Settings,
    pub backends: &'a [Arc<Backend>],
    pub feed: Option<&'a Feed>,
    pub gate: Option<&'a Gate>,
    pub ledger: Ledger,
}

impl<C: Converter> Run<'_, C> {
    pub async fn until_answered(&self) -> Outcome<C::Output> {
        if self.job.prompt.messages().is_empty() {
            let error = Error::new(ErrorKind::Config, "the prompt is empty");
            return Err(error.with_outlook(Outlook::Isolated));
        }
        match self.gate {
            // A row only waits once every provider has failed it, and then starts with the first again.
            Some(gate) if self.has_fallback() => {
                gate.persist(|| self.on_first_that_answers()).await
            }
            _ => self.on_first_that_answers().await,
        }
    }

    fn has_fallback(&self) -> bool {
        self.backends.len() > 1
    }

    async fn on_first_that_answers(&self) -> Outcome<C::Output> {
        let mut failure = Error::new(ErrorKind::Config, "the client has no provider");
        let mode = if self.job.is_plain_text() {
            Mode::Prompt
        } else {
            self.settings.mode
        };
        for (position, backend) in self.backends.iter().enumerate() {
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
            Err(error) if may_use_prompt && refuses_native(error.kind()) => error,
            Err(error) => return Err(error),
        };
        let at_refusal = self.ledger.attempts();
        let outcome = self.by(backend, Plan::PROMPT, at_refusal - at_start).await;
        // If the server refuses this too, the schema was not the cause.
        let has_prompt_worked = self.ledger.attempts() > at_refusal;
        if has_prompt_worked && will_recur(&refusal) {
            backend.remember(
                refusal.kind(),
                self.job.converter.schema().unwrap_or_default(),
            );
        }
        outcome
    }

    async fn by(&self, backend: &Backend, plan: Plan, used_attempts: usize) -> Outcome<C::Output> {
        let dispatch = Dispatch {
            backend,
            ledger: &self.ledger,
            feed: self.feed,
            budget: self.settings.token_budget,
            rates: self.settings.rates,
            gate: self.gate,
            is_paced: self.gate.is_some() && !self.has_fallback(),
        };
        let leg = Leg {
            job: &self.job,
            settings: self.settings,
            dispatch,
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

/// A server that has failed over the schema once, and does not blame it outright, gets another chance.
fn will_recur(refusal: &Error) -> bool {
    refusal.outlook() == Outlook::Lasting || matches!(refusal.status(), Some(400..500))
}

fn calls_for_fallback(kind: ErrorKind) -> bool {
    use ErrorKind::{BadResponse, Invalid, Quota, RateLimit, Timeout, Unavailable};
    matches!(
        kind,
        Invalid | Unavailable | Timeout | RateLimit | Quota | BadResponse
    )
}
