//! The ways to ask one provider, each plainer than the last that it has refused.

use super::conversation::Conversation;
use super::router::{Routed, Router};
use crate::chat::{Error, ErrorKind, Mode, Outlook};
use crate::codec::Plan;
use crate::convert::Converter;
use crate::send::{Backend, Dispatch};

impl<C: Converter> Router<'_, C> {
    /// With the choices in the schema, then with them in the prompt, and then by the prompt alone.
    pub async fn on(&self, backend: &Backend, mode: Mode, plan: Plan) -> Routed<C::Output> {
        self.stats.begin_provider();
        let schema = self.codec.converter.schema().unwrap_or_default();
        let narrowed = backend.with_choices(&plan, self.codec.constraints, schema);
        let may_use_prompt = mode == Mode::Auto && plan.mode == Mode::Native;
        let (mut plan, without_choices) = match narrowed {
            Some(narrowed) => (narrowed, Some(plan)),
            None => (plan, None),
        };
        let prompt = may_use_prompt.then_some(Plan::PROMPT);
        let mut plainer = without_choices.into_iter().chain(prompt);
        let at_start = self.stats.attempts();
        let mut refused: Option<(Plan, Error)> = None;
        loop {
            let before = self.stats.attempts();
            let outcome = self.within_context(backend, &plan, at_start).await;
            // If the server refuses this too, what has changed was not the cause.
            let has_worked = self.stats.attempts() > before;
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

    /// `at_start` is the number of attempts that other providers have had.
    async fn within_context(
        &self,
        backend: &Backend,
        plan: &Plan,
        at_start: usize,
    ) -> Routed<C::Output> {
        let used_attempts = || self.stats.attempts() - at_start;
        let error = match self.by(backend, plan, used_attempts()).await {
            Err(error) if error.kind() == ErrorKind::ContextTooLong => error,
            other => return other,
        };
        match plan.without_long_lists(self.codec.constraints) {
            Some(shorter) => self.by(backend, &shorter, used_attempts()).await,
            None => Err(error),
        }
    }

    async fn by(&self, backend: &Backend, plan: &Plan, used_attempts: usize) -> Routed<C::Output> {
        let found = self.leg(backend, plan, used_attempts).run().await?;
        self.keep_detour(backend, plan);
        Ok(found)
    }

    pub fn leg<'l>(
        &'l self,
        backend: &'l Backend,
        plan: &'l Plan,
        used_attempts: usize,
    ) -> Conversation<'l, C> {
        let dispatch = Dispatch {
            backend,
            stats: &self.stats,
            events: self.events,
            budget: self.settings.token_budget,
            rates: self.settings.rates,
            limiter: self.limiter,
            is_paced: self.limiter.is_some() && !self.has_fallback(),
        };
        Conversation {
            codec: &self.codec,
            settings: self.settings,
            dispatch,
            plan,
            used_attempts,
            last_verdict: Default::default(),
            stores: self.stores,
            may_send: true,
            trail: Default::default(),
        }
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
