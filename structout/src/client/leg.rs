//! The part of a call that goes to one provider in one mode: its advisors, and its attempts.

use super::budget::{Budget, Room};
use super::dispatch::Dispatch;
use super::settings::Settings;
use super::trace;
use crate::advisor::{Endpoint, Judged, Next, Retry};
use crate::chat::{Attempt, Error, Question, Reply, Request, Stop, ensure_way_out};
use crate::convert::Converter;
use crate::job::{Job, Kept, Plan, Rejection, Valid};
use crate::report::{ParseError, Parsed};
use crate::{BoxFuture, lock};
use std::sync::Mutex;
use tracing::{Instrument, Span};

pub(super) struct Leg<'a, C: Converter> {
    pub job: &'a Job<'a, C>,
    pub settings: &'a Settings,
    pub dispatch: Dispatch<'a>,
    pub plan: &'a Plan,
    /// Those that the provider has had in another mode.
    pub used_attempts: usize,
    /// So that no reply is read twice, and no `check` of the user's runs twice on one.
    pub last: Mutex<Option<Remembered>>,
}

type Attempted<T> = Result<Judged<(Reply, Valid<T>)>, Error>;

/// The verdict on a reply, without the value.
pub(super) struct Remembered {
    reply: Reply,
    outcome: Result<Kept, Rejection>,
}

impl Remembered {
    fn is_of(&self, reply: &Reply) -> bool {
        self.reply.stop == reply.stop && self.reply.text == reply.text
    }
}

impl<C: Converter> Leg<'_, C> {
    pub async fn run(&self) -> Result<Parsed<C::Output>, Error> {
        let request = self
            .job
            .request(self.plan, &self.dispatch.backend.profile.model);
        // A stream is told where the answer starts, which is an await after the verdict.
        if self.dispatch.feed.is_some() || !self.settings.advisors.is_empty() {
            return self.run_advisors(request).await;
        }
        // Nothing awaits after the last verdict, so its value is the one that is returned.
        let attempt = |request| self.attempt(request);
        let retry = Retry::new();
        let (_, valid) = retry
            .until_valid(request, self.attempts(None), attempt)
            .await?;
        Ok(valid.into())
    }

    async fn run_advisors(&self, request: Request) -> Result<Parsed<C::Output>, Error> {
        let advisors = self.settings.chain();
        let chain = Next {
            advisors: &advisors,
            endpoint: self,
        };
        let reply = chain.run(request).await?;
        if let Some(feed) = self.dispatch.feed
            && self.validate(&reply).is_ok()
        {
            feed.show_final(self.plan, &reply).await?;
            if let Some(start) = self.answer_start() {
                feed.settle(start).await;
            }
        }
        self.value_of(&reply)
    }

    fn answer_start(&self) -> Option<usize> {
        lock(&self.last).as_ref()?.outcome.as_ref().ok()?.start()
    }

    /// Sends one request, and judges its reply.
    async fn attempt(&self, mut request: Request) -> Attempted<C::Output> {
        let capped_by = self.fit_to_budget(&mut request)?;
        if let Some(feed) = self.dispatch.feed {
            feed.begin(self.plan).await?;
        }
        let question = self.question_in(&mut request);
        let span = trace::attempt(
            &self.dispatch.backend.profile,
            self.plan.mode,
            self.dispatch.ledger.attempts() + 1,
        );
        let received = self.dispatch.send(request).instrument(span.clone()).await;
        let outcome =
            received.and_then(|reply| self.record(Reply { question, ..reply }, capped_by, &span));
        if let Err(error) = &outcome {
            trace::record_error(&span, error);
            self.tell_feed(|| error.clone());
        }
        outcome
    }

    /// The budget, if it and not the user now limits the reply.
    fn fit_to_budget(&self, request: &mut Request) -> Result<Option<Budget>, Error> {
        let Some(budget) = self.dispatch.budget else {
            return Ok(None);
        };
        let Dispatch {
            ledger, backend, ..
        } = self.dispatch;
        let last_input = ledger.of_last(|attempt| attempt.reply.usage.input_tokens);
        let own_limit = request.max_tokens.or(backend.profile.default_max_tokens);
        match budget.room(ledger.usage(), last_input.unwrap_or(0), own_limit) {
            Room::Enough => Ok(None),
            Room::Only(tokens) => {
                request.max_tokens = Some(tokens);
                Ok(Some(budget))
            }
            Room::None => {
                let violations = ledger.of_last(|attempt| attempt.violations.clone());
                Err(budget
                    .error()
                    .with_violations(&violations.unwrap_or_default()))
            }
        }
    }

    /// The second question that the request puts, whichever advisor has made it.
    fn question_in(&self, request: &mut Request) -> Option<Question> {
        let last = lock(&self.last);
        let last = last.as_ref()?;
        let (error, about) = match last.outcome.as_ref().err()? {
            Rejection::Doubtful(error, answer) => (error, Some(answer.clone())),
            Rejection::Invalid(error) => (error, None),
            Rejection::Final(_) => return None,
        };
        ensure_way_out(request, &last.reply, error).then_some(Question { about })
    }

    fn record(
        &self,
        mut reply: Reply,
        capped_by: Option<Budget>,
        span: &Span,
    ) -> Attempted<C::Output> {
        reply
            .model
            .get_or_insert_with(|| self.dispatch.backend.profile.model.clone());
        let verdict = self.job.judge(self.plan, &reply);
        let (repairs, violations) = match &verdict.outcome {
            Ok(valid) => (valid.kept.repairs.len(), Vec::new()),
            Err(rejection) => (0, rejection.violations().to_vec()),
        };
        trace::record_usage(span, reply.usage);
        trace::record_stop(span, reply.stop);
        trace::record_counts(span, repairs, violations.len());
        self.dispatch.ledger.record(Attempt {
            reply: reply.clone(),
            answer: verdict.json,
            violations,
            mode: self.plan.mode,
        });
        let rejection = match verdict.outcome {
            Ok(valid) => return Ok(Judged::Valid((reply, valid))),
            Err(rejection) => rejection,
        };
        self.remember(&reply, Err(rejection.clone()));
        let has_met_limit = reply.stop == Stop::CutOff && reply.stop_reason.is_none();
        match (rejection, capped_by) {
            (Rejection::Final(_), Some(budget)) if has_met_limit => Err(budget.error()),
            (Rejection::Final(error), _) => Err(error),
            (Rejection::Invalid(error) | Rejection::Doubtful(error, _), _) => {
                Ok(Judged::Invalid(Box::new(reply), error))
            }
        }
    }

    fn remember(&self, reply: &Reply, outcome: Result<Kept, Rejection>) {
        if let Err(rejection) = &outcome {
            self.tell_feed(|| rejection.clone().into());
        }
        let reply = reply.clone();
        *lock(&self.last) = Some(Remembered { reply, outcome });
    }

    fn tell_feed(&self, failure: impl FnOnce() -> Error) {
        if let Some(feed) = self.dispatch.feed {
            feed.fail(failure());
        }
    }

    /// The value of the reply that the advisors have settled on, which may be one of their own.
    fn value_of(&self, reply: &Reply) -> Result<Parsed<C::Output>, Error> {
        let known = lock(&self.last).take().filter(|last| last.is_of(reply));
        match known {
            Some(last) => Ok(self
                .job
                .value_again(self.plan, &reply.text, last.outcome?)?),
            None => Ok(self.job.judge(self.plan, reply).outcome?.into()),
        }
    }
}

impl<C: Converter> Endpoint for Leg<'_, C> {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Reply, Error>> {
        Box::pin(async move {
            match self.attempt(request).await? {
                Judged::Valid((reply, valid)) => {
                    self.remember(&reply, Ok(valid.kept));
                    Ok(reply)
                }
                Judged::Invalid(reply, _) => Ok(*reply),
            }
        })
    }

    fn validate(&self, reply: &Reply) -> Result<(), ParseError> {
        let is_known =
            |last: &Remembered| last.is_of(reply) && last.reply.question == reply.question;
        let known = lock(&self.last)
            .as_ref()
            .filter(|last| is_known(last))
            .map(|last| faults_of(&last.outcome));
        if let Some(faults) = known {
            return faults;
        }
        let outcome = self
            .job
            .judge(self.plan, reply)
            .outcome
            .map(|valid| valid.kept);
        let faults = faults_of(&outcome);
        self.remember(reply, outcome);
        faults
    }

    fn attempts(&self, own: Option<usize>) -> usize {
        let allowed = self.settings.allowed_attempts(own);
        let remaining = allowed.saturating_sub(self.used_attempts);
        // A fallback to the prompt always gets one reply.
        remaining.max(1)
    }
}

fn faults_of(outcome: &Result<Kept, Rejection>) -> Result<(), ParseError> {
    match outcome {
        Ok(_) => Ok(()),
        Err(Rejection::Invalid(error) | Rejection::Doubtful(error, _)) => Err(error.clone()),
        Err(Rejection::Final(error)) => Err(ParseError::new(error.message())),
    }
}
