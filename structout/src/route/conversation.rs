//! The part of a call that goes to one provider in one mode: its advisors, and its attempts.

use super::last_verdict::LastVerdict;
use super::settings::Settings;
use crate::BoxFuture;
use crate::advisor::{Endpoint, Judged, Next, Retry};
use crate::chat::{Confidence, Error, Mode, PatchRequest, Reply, Request};
use crate::codec::{Codec, Plan, Said, Valid, Verdict};
use crate::convert::Converter;
use crate::report::{ParseError, Spans};
use crate::send::{Dispatch, RequestLog, Stores};
use std::pin::pin;

pub(crate) struct Conversation<'a, C: Converter> {
    pub codec: &'a Codec<'a, C>,
    pub settings: &'a Settings,
    pub dispatch: Dispatch<'a>,
    pub plan: &'a Plan,
    /// Those that the provider has had in another mode.
    pub used_attempts: usize,
    pub last_verdict: LastVerdict,
    pub stores: Stores<'a>,
    /// If not, what the cache lacks is an error.
    pub may_send: bool,
    pub trail: RequestLog,
}

/// A valid reply, and what it says.
pub(crate) struct Accepted<T> {
    pub reply: Reply,
    pub valid: Valid<T>,
    pub said: Said,
}

/// What a leg ends with, if it ends well.
pub(crate) struct Answered<T> {
    pub valid: Valid<T>,
    /// The answer in its own form, or else the reply's text.
    pub answer: String,
    pub spans: Spans,
    pub confidence: Option<Confidence>,
    pub mode: Mode,
}

impl<C: Converter> Conversation<'_, C> {
    pub async fn run(&self) -> Result<Answered<C::Output>, Error> {
        let found = self.trail.unless_parked(pin!(self.answer())).await?;
        self.keep_replies();
        Ok(found)
    }

    async fn answer(&self) -> Result<Answered<C::Output>, Error> {
        let model = &self.dispatch.backend.profile.model;
        let request = self.codec.request(self.plan, model)?;
        let awaits_after_verdict = self.dispatch.events.is_some()
            || !self.settings.advisors.is_empty()
            || self.codec.checks.has_async();
        let Accepted { reply, valid, said } = if awaits_after_verdict {
            self.run_advisors(request).await?
        } else {
            // The value of the last verdict can be the one that is returned.
            let attempt = |request| self.attempt_for_value(request);
            let attempts = self.attempts(None);
            Retry::new()
                .until_valid(request, attempts, self, attempt)
                .await?
        };
        Ok(Answered {
            valid,
            answer: said.own_form.map_or(reply.text, |own| own.json),
            spans: said.spans,
            confidence: said.confidence,
            mode: self.plan.mode,
        })
    }

    async fn run_advisors(&self, request: Request) -> Result<Accepted<C::Output>, Error> {
        let advisors = self.settings.chain();
        let chain = Next {
            advisors: &advisors,
            endpoint: self,
        };
        // It may be one of the advisors' own.
        let reply = chain.run(request).await?;
        let Verdict { outcome, said } = match self.last_verdict.take(&reply) {
            Some(verdict) => verdict,
            None => self.codec.judge_async(self.plan, &reply).await,
        };
        let valid = outcome.inspect_err(|_| self.dispatch.stats.note_answer(said.json()))?;
        if let Some(events) = self.dispatch.events {
            let is_in_own_form = reply.patched.is_some();
            let plan = if is_in_own_form {
                &Plan::PROMPT
            } else {
                self.plan
            };
            events.show_final(plan, &reply).await?;
            if let Some(start) = valid.start() {
                events.settle(start).await;
            }
        }
        let valid = self.codec.value_again(self.plan, &reply, valid)?;
        Ok(Accepted { reply, valid, said })
    }

    pub fn remember(&self, reply: &Reply, verdict: Verdict<()>) {
        if let Err(rejection) = &verdict.outcome {
            let answer = verdict.said.json();
            self.dispatch.stats.note_answer(answer);
            if let Some(events) = self.dispatch.events {
                let error = Error::from(rejection.clone());
                events.fail(error.with_last_answer(answer.map(str::to_owned)));
            }
        }
        self.last_verdict.keep(reply, verdict);
    }
}

impl<C: Converter> Endpoint for Conversation<'_, C> {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Reply, Error>> {
        Box::pin(async move {
            match self.attempt(request).await? {
                Judged::Valid(Accepted { reply, valid, said }) => {
                    let outcome = Ok(valid);
                    self.remember(&reply, Verdict { outcome, said });
                    Ok(reply)
                }
                Judged::Invalid(reply, _) => Ok(*reply),
            }
        })
    }

    fn validate(&self, reply: &Reply) -> Result<(), ParseError> {
        if let Some(faults) = self.last_verdict.recall(reply, Verdict::faults) {
            return faults;
        }
        let verdict = self.codec.judge(self.plan, reply).without_value();
        let faults = verdict.faults();
        let is_final = faults.is_err() || !self.codec.checks.has_async();
        if is_final {
            self.remember(reply, verdict);
        }
        faults
    }

    fn validate_async<'a>(&'a self, reply: &'a Reply) -> BoxFuture<'a, Result<(), ParseError>> {
        Box::pin(async move {
            if let Some(faults) = self.last_verdict.recall(reply, Verdict::faults) {
                return faults;
            }
            let verdict = self.codec.judge_async(self.plan, reply).await;
            let faults = verdict.faults();
            self.remember(reply, verdict);
            faults
        })
    }

    fn ask_for_parts(&self, reply: &Reply) -> Option<PatchRequest> {
        let ask = |verdict: &Verdict<()>| self.codec.ask_for_parts(self.plan, reply, verdict);
        self.last_verdict.recall(reply, ask)?
    }

    fn attempts(&self, own: Option<usize>) -> usize {
        let allowed = self.settings.allowed_attempts(own);
        // A fallback to the prompt always gets one reply.
        let remaining = allowed.saturating_sub(self.used_attempts).max(1);
        self.trail.note_allowed(remaining);
        remaining
    }
}
