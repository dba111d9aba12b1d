//! Providers in turn, and on each a plainer way to ask if it refuses one.

use super::backend::Backend;
use super::batch::Gate;
use super::dispatch::Dispatch;
use super::feed::Feed;
use super::ledger::Ledger;
use super::leg::{Found, Leg};
use super::settings::Settings;
use crate::chat::{Error, ErrorKind, Mode, Outlook};
use crate::convert::Converter;
use crate::job::{Job, Plan};

use std::sync::Arc;

type Outcome<T> = Result<Found<T>, Error>;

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
        let schema = self.job.converter.schema().unwrap_or_default();
        let narrowed = backend.with_choices(&plan, self.job.guidance, schema);
        let may_use_prompt = mode == Mode::Auto && plan.mode == Mode::Native;
        let (mut plan, without_choices) = match narrowed {
            Some(narrowed) => (narrowed, Some(plan)),
            None => (plan, None),
        };
        let prompt = may_use_prompt.then_some(Plan::PROMPT);
        let mut plainer = without_choices.into_iter().chain(prompt);
        let at_start = self.ledger.attempts();
        let mut refused: Option<(Plan, Error)> = None;
        loop {
            let before = self.ledger.attempts();
            let outcome = self.by(backend, &plan, before - at_start).await;
            // If the server refuses this too, what has changed was not the cause.
            let has_worked = self.ledger.attempts() > before;
            if let Some((earlier, refusal)) = refused.take()
                && has_worked
                && will_recur(&refusal)
            {
                backend.remember(&earlier, refusal.kind(), schema);
            }
            let refusal = match outcome {
                Err(error) if is_refusal_of(&plan, error.kind()) => error,
                other => return other,
            };
            let Some(next) = plainer.next() else {
                return Err(refusal);
            };
            refused = Some((std::mem::replace(&mut plan, next), refusal));
        }
    }

    async fn by(&self, backend: &Backend, plan: &Plan, used_attempts: usize) -> Outcome<C::Output> {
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
            plan,
            used_attempts,
            memory: Default::default(),
        };
        leg.run().await
    }
}

/// A server has many words for a list of values that is too long, or that has a character it dislikes.
fn is_refusal_of(plan: &Plan, kind: ErrorKind) -> bool {
    match kind {
        ErrorKind::UnsupportedMode | ErrorKind::UnsupportedSchema => true,
        ErrorKind::BadRequest => plan.fingerprint_of_choices().is_some(),
        _ => false,
    }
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
