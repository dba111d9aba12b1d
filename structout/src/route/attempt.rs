//! One request of a leg, and the record of its reply.

use super::conversation::{Accepted, Conversation};
use crate::advisor::Judged;
use crate::chat::{Attempt, Error, Reply, Request, Stop};
use crate::codec::{Rejection, Verdict};
use crate::convert::Converter;
use crate::send::{Budget, Dispatch, Room, trace};
use tracing::{Instrument, Span};

type Attempted<T> = Result<Judged<Accepted<T>>, Error>;

/// A reply that has yet to be judged.
struct Received {
    reply: Reply,
    /// The earlier answer with the reply's parts in it, if the request was for those.
    merged: Option<Reply>,
    /// The budget, if it and not the user has limited the reply.
    capped_by: Option<Budget>,
    span: Span,
}

impl Received {
    fn new(reply: Reply, capped_by: Option<Budget>, span: Span) -> Self {
        Self {
            reply,
            merged: None,
            capped_by,
            span,
        }
    }

    fn to_judge(&self) -> &Reply {
        self.merged.as_ref().unwrap_or(&self.reply)
    }
}

impl<C: Converter> Conversation<'_, C> {
    /// For a call that has no async check.
    pub async fn attempt_for_value(&self, request: Request) -> Attempted<C::Output> {
        let received = self.receive(request).await?;
        let verdict = self.codec.judge(self.plan, received.to_judge());
        self.record(received, verdict)
    }

    pub async fn attempt(&self, request: Request) -> Attempted<()> {
        let received = self.receive(request).await?;
        let verdict = self.codec.judge_async(self.plan, received.to_judge()).await;
        self.record(received, verdict)
    }

    async fn receive(&self, mut request: Request) -> Result<Received, Error> {
        let question = self.last_verdict.question_in(&mut request);
        let patch_target = request.patch_target.clone();
        let mut received = self.obtain(request, question.is_some()).await?;
        let reply = &mut received.reply;
        reply.question = question;
        let model = &self.dispatch.backend.profile.model;
        reply.model.get_or_insert_with(|| model.clone());
        received.merged =
            patch_target.and_then(|patch_target| self.codec.merge(self.plan, &patch_target, reply));
        Ok(received)
    }

    async fn obtain(&self, mut request: Request, is_question: bool) -> Result<Received, Error> {
        // The cache is asked before the budget has a say, since a hit spends none of it.
        let add_turn = || self.trail.add(&request, is_question);
        let turn = self.stores.are_used().then(add_turn);
        if let Some(turn) = &turn
            && let Some(reply) = self.recall_reply(turn)?
        {
            return Ok(Received::new(reply, None, self.span()));
        }
        let capped_by = self.fit_to_budget(&mut request)?;
        if let Some(events) = self.dispatch.events {
            events.begin(self.plan).await?;
        }
        let span = self.span();
        let sending = async {
            match turn {
                Some(turn) => Box::pin(self.send_turn(request, turn)).await,
                None => self.dispatch.send(request).await,
            }
        };
        let sent = sending.instrument(span.clone()).await;
        let reply = sent.inspect_err(|error| self.note_failure(error, &span))?;
        Ok(Received::new(reply, capped_by, span))
    }

    fn span(&self) -> Span {
        let number = self.dispatch.stats.attempts() + 1;
        trace::attempt(&self.dispatch.backend.profile, self.plan.mode, number)
    }

    fn fit_to_budget(&self, request: &mut Request) -> Result<Option<Budget>, Error> {
        let Some(budget) = self.dispatch.budget else {
            return Ok(None);
        };
        let Dispatch { stats, backend, .. } = self.dispatch;
        let last_input = stats.of_last(|attempt| attempt.reply.usage.input_tokens);
        let own_limit = request.max_tokens.or(backend.profile.default_max_tokens);
        match budget.room(stats.usage(), last_input.unwrap_or(0), own_limit) {
            Room::Enough => Ok(None),
            Room::Only(tokens) => {
                request.max_tokens = Some(tokens);
                Ok(Some(budget))
            }
            Room::None => {
                let violations = stats.of_last(|attempt| attempt.violations.clone());
                Err(budget
                    .error()
                    .with_violations(&violations.unwrap_or_default()))
            }
        }
    }

    fn record<T>(&self, received: Received, verdict: Verdict<T>) -> Attempted<T> {
        let Received {
            reply,
            merged,
            capped_by,
            span,
        } = received;
        self.enter_attempt(&reply, &verdict, &span);
        let reply = merged.unwrap_or(reply);
        let Verdict { outcome, said } = verdict;
        let rejection = match outcome {
            Ok(valid) => return Ok(Judged::Valid(Accepted { reply, valid, said })),
            Err(rejection) => rejection,
        };
        let outcome = Err(rejection.clone());
        self.remember(&reply, Verdict { outcome, said });
        let has_met_limit = reply.stop == Stop::CutOff && reply.stop_reason.is_none();
        let error = match (rejection, capped_by) {
            (Rejection::Final(_), Some(budget)) if has_met_limit => budget.error(),
            (Rejection::Final(error), _) => error,
            (Rejection::Invalid(error) | Rejection::Doubtful(error, _), _) => {
                return Ok(Judged::Invalid(Box::new(reply), error));
            }
        };
        self.note_failure(&error, &span);
        Err(error)
    }

    fn enter_attempt<T>(&self, reply: &Reply, verdict: &Verdict<T>, span: &Span) {
        let violations = verdict.violations().to_vec();
        let repairs = verdict.outcome.as_ref().map(|valid| valid.repairs.len());
        trace::record_usage(span, reply.usage);
        trace::record_stop(span, reply.stop);
        trace::record_counts(span, repairs.unwrap_or(0), violations.len());
        self.dispatch.stats.record(Attempt {
            reply: reply.clone(),
            answer: verdict.said.json().map(str::to_owned),
            violations,
            mode: self.plan.mode,
        });
    }

    fn note_failure(&self, error: &Error, span: &Span) {
        trace::record_error(span, error);
        if let Some(events) = self.dispatch.events {
            events.fail(error.clone());
        }
    }
}
