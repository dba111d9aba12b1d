//! The exchange with one provider under one plan: its first request, its retries, and the verdict on each reply.

mod broken_calls;
mod steps;

use super::accepted::{Accepted, AcceptedBody};
use super::last_verdict::LastVerdict;
use super::settings::Settings;
use crate::advisor::{Endpoint, FollowUp};
use crate::chat::{
    Error, Message, Reply, Request, Stop, any_holds, fault_list, feedback, follow_up,
    follow_up_for_parts, with_hints,
};
use crate::codec::{Codec, EarlierAnswer, HandOver, Plan, Rejection, Verdict, logprob_of_text};
use crate::report::{self, ParseError};
use crate::send::{Position, Received, RecordedAttempt, SendContext, Sender, Transport, trace};
use crate::sync::{BoxFuture, lock};
use crate::tool::ToolRunner;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use steps::ToolUse;
use tracing::{Instrument, Span};

/// A conversation writes each message that the model is sent, and judges each reply. The advisors
/// stand between its first request and its [`Endpoint`], and its [`Sender`] lies beneath that.
pub(super) struct Conversation<'a> {
    codec: &'a Codec<'a>,
    settings: &'a Settings,
    context: SendContext<'a>,
    tools: Option<&'a dyn ToolRunner>,
    tool_use: Mutex<ToolUse>,
    sender: Box<dyn Sender + 'a>,
    /// The first request, with the examples, the format prompt, the user's messages and the source.
    opening: Request,
    /// The attempts that the provider has had under earlier plans, and in earlier steps.
    used_attempts: AtomicUsize,
    next_position: Mutex<Position>,
    last_verdict: LastVerdict,
    /// The invalid answers so far, whose sound parts a later one must keep.
    earlier_answers: Mutex<Vec<EarlierAnswer>>,
    /// The messages of the last request with a source, as the advisors have left them.
    last_sent: Mutex<Vec<Message>>,
}

impl<'a> Conversation<'a> {
    pub fn new(
        codec: &'a Codec<'a>,
        settings: &'a Settings,
        transport: &'a dyn Transport,
        tools: Option<&'a dyn ToolRunner>,
        context: SendContext<'a>,
        used_attempts: usize,
    ) -> Result<Self, Error> {
        Ok(Self {
            opening: codec.request(context.plan, &context.backend.profile.model)?,
            codec,
            settings,
            context,
            tools,
            tool_use: Mutex::new(ToolUse::Forbidden),
            sender: transport.open(context),
            used_attempts: used_attempts.into(),
            next_position: Mutex::new(Position {
                index: 0,
                is_question: false,
                allowed_attempts: settings.attempts_left(None, used_attempts),
                span: Span::none(),
            }),
            last_verdict: LastVerdict::default(),
            earlier_answers: Mutex::default(),
            last_sent: Mutex::default(),
        })
    }

    /// Runs the advisors, and hands over the value of the reply that they return.
    pub async fn run(&self) -> Result<Accepted, Error> {
        let outcome = self.answer().await;
        self.sender.end(outcome.as_ref().err());
        outcome
    }

    async fn answer(&self) -> Result<Accepted, Error> {
        let plan = self.context.plan;
        let reply = match self.tools {
            Some(tools) => Box::pin(self.run_steps(tools)).await?,
            None => {
                self.settings
                    .advisors
                    .run(self.opening.clone(), self)
                    .await?
            }
        };
        // The reply may be an advisor's own, which has not been judged.
        let verdict = match self.last_verdict.take(&reply) {
            Some(verdict) => verdict,
            None => {
                let verdict = self.codec.judge(plan, &reply, HandOver::Later).await;
                self.note_rejection(&verdict);
                verdict
            }
        };
        let valid = verdict.outcome?;
        if let Some(events) = self.context.events {
            // A patched reply follows the type's schema, and not the lowered one.
            let plan = reply.patched.as_ref().map_or(plan, |_| &Plan::PROMPT);
            events.show_final(plan, &reply, valid.start()).await?;
        }
        self.codec.hand_over(plan, &reply, &valid)?;
        Ok(Accepted {
            body: match verdict.answer {
                Some(answer) => AcceptedBody::Json(answer),
                None => self.text_of(reply),
            },
            repairs: valid.repairs,
            mode: plan.mode,
        })
    }

    fn text_of(&self, reply: Reply) -> AcceptedBody {
        let has_logprob = self.codec.generation.wants_confidence && self.codec.is_plain_text();
        AcceptedBody::Text {
            logprob: has_logprob.then(|| logprob_of_text(&reply)).flatten(),
            text: reply.text,
        }
    }

    /// Sends one request and judges its reply. An invalid reply is `Ok`, so that an advisor can retry.
    async fn attempt(&self, mut request: Request, span: &Span) -> Result<Reply, Error> {
        let SendContext { plan, backend, .. } = self.context;
        self.note_tool_use(&request);
        let question = self.last_verdict.question_in(&mut request);
        let earlier = self
            .last_verdict
            .view(|reply, verdict| self.codec.earlier_answer(plan, reply, verdict));
        lock(&self.earlier_answers).extend(earlier.flatten());
        let patch_target = request.patch_target.clone();
        if self.opening.source.is_some() {
            self.codec.constrain_to_source(plan, &mut request);
            lock(&self.last_sent).clone_from(&request.messages);
        }
        let position = self.take_position(question.is_some(), span);
        let Received {
            mut reply,
            capped_by,
            is_cache_hit,
        } = self
            .sender
            .send(request, position)
            .instrument(span.clone())
            .await
            .map_err(|error| self.without_source(error))?;
        reply.question = question;
        reply
            .model
            .get_or_insert_with(|| backend.profile.model.clone());

        let reply = Arc::new(reply);
        let out_of_steps = self.out_of_steps(&reply);
        if out_of_steps.is_some() || self.is_tool_turn(&reply) {
            self.record(reply.clone(), is_cache_hit, None, span);
            return out_of_steps.map_or_else(|| Ok(Reply::clone(&reply)), Err);
        }
        let patched = patch_target.and_then(|target| self.codec.apply_patch(plan, &target, &reply));
        let mut judged = patched.map_or_else(|| reply.clone(), Arc::new);
        let mut verdict = self.codec.judge(plan, &judged, self.hand_over()).await;
        if let Some(rest) = self.codec.without_copies(&judged, &verdict) {
            judged = Arc::new(rest);
            verdict = self.codec.judge(plan, &judged, self.hand_over()).await;
        }
        let verdict = self.with_losses(verdict, &judged);
        self.record(reply, is_cache_hit, Some(&verdict), span);

        let has_met_limit = judged.stop == Stop::CutOff && judged.stop_reason.is_none();
        let outcome = match (&verdict.outcome, capped_by) {
            (Err(Rejection::Final(_)), Some(budget)) if has_met_limit => Err(budget.error()),
            (Err(Rejection::Final(error)), _) => Err(error.clone()),
            _ => Ok(Reply::clone(&judged)),
        };
        self.remember(judged, verdict);
        outcome
    }

    /// The faults of a reply, which is judged unless it was the last.
    async fn faults_of(&self, reply: &Reply) -> Result<(), ParseError> {
        if let Some(faults) = self.last_verdict.get(reply, Verdict::faults) {
            return faults;
        }
        let judging = self.codec.judge(self.context.plan, reply, HandOver::Later);
        let verdict = self.with_losses(Box::pin(judging).await, reply);
        let faults = verdict.faults();
        self.remember(Arc::new(reply.clone()), verdict);
        faults
    }

    fn without_source(&self, error: Error) -> Error {
        match &self.codec.prompt.source {
            Some(source) => error.without_text_of(source.text()),
            None => error,
        }
    }

    fn with_losses(&self, verdict: Verdict, reply: &Reply) -> Verdict {
        verdict.with_losses_from(&lock(&self.earlier_answers), reply)
    }

    /// The text at some bytes of the source, if the last request held it too.
    fn shown_passage(&self, span: &report::Span) -> Option<&str> {
        let passage = self
            .codec
            .prompt
            .source
            .as_ref()?
            .document()
            .get(span.clone())?;
        any_holds(&lock(&self.last_sent), passage).then_some(passage)
    }

    fn take_position(&self, is_question: bool, span: &Span) -> Position {
        let mut next = lock(&self.next_position);
        let position = Position {
            is_question,
            span: span.clone(),
            ..*next
        };
        next.index += 1;
        position
    }

    /// When to hand over a valid value. A valid reply ends the call in the same poll, unless a user's
    /// advisor or a stream runs first, or it lacks what an earlier answer had.
    fn hand_over(&self) -> HandOver {
        let is_retry = !lock(&self.earlier_answers).is_empty();
        if self.settings.advisors.has_user_advisors() || self.context.events.is_some() || is_retry {
            HandOver::Later
        } else {
            HandOver::Now
        }
    }

    /// Records an attempt. A reply that calls tools has no verdict.
    fn record(
        &self,
        reply: Arc<Reply>,
        is_cache_hit: bool,
        verdict: Option<&Verdict>,
        span: &Span,
    ) {
        let violations = verdict.map_or(&[][..], Verdict::violations).to_vec();
        let valid = verdict.and_then(|verdict| verdict.outcome.as_ref().ok());
        let repairs = valid.map_or(0, |valid| valid.repairs.len());
        trace::record_stop(span, &reply);
        trace::record_counts(span, repairs, violations.len());
        self.context.stats.record([RecordedAttempt {
            reply,
            answer: verdict.and_then(Verdict::json).map(str::to_owned),
            violations,
            mode: self.context.plan.mode,
            is_cache_hit,
        }]);
    }

    fn remember(&self, reply: Arc<Reply>, verdict: Verdict) {
        self.note_rejection(&verdict);
        self.last_verdict.set(reply, verdict);
    }

    /// Keeps a rejected answer for the call's error, and the reason for the stream's next `Retry` event.
    fn note_rejection(&self, verdict: &Verdict) {
        let Err(rejection) = &verdict.outcome else {
            return;
        };
        self.context.stats.note_rejected(verdict.json());
        if let Some(events) = self.context.events {
            let error = Error::from(rejection.clone());
            events.fail(error.with_last_answer(verdict.json().map(str::to_owned)));
        }
    }
}

impl Endpoint for Conversation<'_> {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Reply, Error>> {
        Box::pin(async move {
            let SendContext {
                backend,
                plan,
                stats,
                events,
                ..
            } = self.context;
            let span = trace::attempt(&backend.profile, plan.mode, stats.attempts() + 1);
            let outcome = self.attempt(request, &span).await;
            outcome.inspect_err(|error| {
                trace::record_error(&span, error);
                if let Some(events) = events {
                    events.fail(error.clone());
                }
            })
        })
    }

    fn validate(&self, reply: &Reply) -> Result<(), ParseError> {
        if self.is_tool_turn(reply) {
            return Ok(());
        }
        if let Some(faults) = self.last_verdict.get(reply, Verdict::faults) {
            return self.unless_step(reply, faults);
        }
        let verdict = self
            .codec
            .judge_without_async_checks(self.context.plan, reply);
        let verdict = self.with_losses(verdict, reply);
        let faults = verdict.faults();
        let is_final = faults.is_err() || !self.codec.has_async_checks;
        if is_final {
            self.remember(Arc::new(reply.clone()), verdict);
        }
        self.unless_step(reply, faults)
    }

    fn validate_async<'a>(&'a self, reply: &'a Reply) -> BoxFuture<'a, Result<(), ParseError>> {
        Box::pin(async move {
            if self.is_tool_turn(reply) {
                return Ok(());
            }
            self.unless_step(reply, self.faults_of(reply).await)
        })
    }

    fn follow_up(
        &self,
        first: &Request,
        failed: &Reply,
        error: &ParseError,
        custom_feedback: Option<String>,
    ) -> FollowUp {
        // A retry is not part of the history, so no tool turn could follow it there.
        let first = self.closed(first.clone());
        let passages = |span: &report::Span| self.shown_passage(span);
        let custom_feedback = custom_feedback.map(|words| with_hints(words, error, &passages));
        let words = custom_feedback
            .clone()
            .unwrap_or_else(|| feedback(error, &passages));
        let ask = |verdict: &Verdict| self.codec.patch_request(self.context.plan, failed, verdict);
        let patch = self.last_verdict.get(failed, ask).flatten().map(|patch| {
            let faults = custom_feedback
                .unwrap_or_else(|| fault_list(&patch.patch_target.faults(), &passages));
            follow_up_for_parts(first.clone(), failed, error, &faults, patch)
        });
        FollowUp {
            whole: follow_up(first, failed, error, &words),
            patch,
        }
    }

    fn attempts(&self, own: Option<usize>) -> usize {
        let allowed = self
            .settings
            .attempts_left(own, self.used_attempts.load(Relaxed));
        lock(&self.next_position).allowed_attempts = allowed;
        allowed
    }
}
