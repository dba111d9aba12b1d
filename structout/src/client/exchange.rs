//! The one path of every call, with no types involved: providers in turn, a mode for each, the
//! advisors, and at their end the request itself.

use super::backend::{Backend, Plan};
use super::feed::{Feed, Signal};
use super::settings::Settings;
use super::trace;
use crate::advisor::{Endpoint, Next};
use crate::chat::{Attempt, Chunk, Mode, Prompt, Reply, Request, Stop, Usage};
use crate::error::{Error, ErrorKind};
use crate::report::{ParseError, excerpt};
use crate::{BoxFuture, lock};
use futures_util::StreamExt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tracing::{Instrument, Span};

/// A larger output limit is more than some models allow, and they refuse the request.
const MAX_DERIVED_LIMIT: u64 = 16_000;

/// How many repairs a valid reply needed.
pub(super) type Verdict = Result<usize, ParseError>;

pub(super) struct Exchange<'a> {
    pub settings: &'a Settings,
    pub prompt: &'a Prompt,
    pub format: &'a str,
    pub schema: Option<&'a str>,
    pub judge: &'a (dyn Fn(&Plan, &str) -> Verdict + Sync),
    pub feed: Option<&'a Feed>,
    pub ledger: Mutex<Ledger>,
}

#[derive(Default)]
pub(super) struct Ledger {
    pub attempts: Vec<Attempt>,
    /// It includes requests that failed on the way.
    pub usage: Usage,
    /// The time that the current provider has taken, and how many attempts came before it.
    elapsed: Duration,
    earlier_attempts: usize,
    /// The last text judged, so that no `check` of the user's runs twice on one reply.
    last_verdict: Option<(String, Verdict)>,
    /// Why the last request came to nothing.
    last_failure: Option<Error>,
    /// Whether a stream has seen anything of the last request.
    has_streamed: bool,
}

impl Exchange<'_> {
    /// A valid reply, and the plan that it answers.
    pub async fn run(&self, backends: &[Arc<Backend>]) -> Result<(Reply, Plan), Error> {
        let mut outcome = Err(Error::new(ErrorKind::Config, "the prompt is empty"));
        if self.prompt.messages().is_empty() {
            return outcome;
        }
        // Plain text has no format to enforce, whatever mode the client prefers.
        let is_text = self.format.is_empty() && self.schema.is_none();
        let mode = if is_text {
            Mode::Prompt
        } else {
            self.settings.mode
        };
        for (position, backend) in backends.iter().enumerate() {
            match backend.plan(mode, self.schema) {
                Ok(plan) => outcome = self.run_on(backend, mode, plan).await,
                // A fallback that lacks the mode must not hide why it was needed.
                Err(_) if position > 0 => {}
                Err(error) => return Err(error),
            }
            if !outcome
                .as_ref()
                .is_err_and(|error| calls_for_fallback(error.kind()))
            {
                break;
            }
        }
        outcome
    }

    async fn run_on(
        &self,
        backend: &Backend,
        mode: Mode,
        plan: Plan,
    ) -> Result<(Reply, Plan), Error> {
        {
            let mut ledger = lock(&self.ledger);
            (ledger.elapsed, ledger.earlier_attempts) = (Duration::ZERO, ledger.attempts.len());
        }
        let may_fall_back = mode == Mode::Auto && plan.mode == Mode::Native;
        let refusal = match self.run_plan(backend, plan).await {
            Err(error)
                if may_fall_back
                    && matches!(
                        error.kind(),
                        ErrorKind::UnsupportedMode | ErrorKind::UnsupportedSchema
                    ) =>
            {
                error.kind()
            }
            outcome => return outcome,
        };
        let before = lock(&self.ledger).attempts.len();
        let outcome = self.run_plan(backend, Plan::PROMPT).await;
        // If the server refuses this too, the schema was not the cause.
        if lock(&self.ledger).attempts.len() > before {
            backend.remember(refusal, self.schema.unwrap_or_default());
        }
        outcome
    }

    async fn run_plan(&self, backend: &Backend, plan: Plan) -> Result<(Reply, Plan), Error> {
        let request = Request {
            system: self.settings.system.clone(),
            output: plan.output(),
            max_tokens: self.settings.max_tokens,
            temperature: self.settings.temperature,
            ..Request::new(
                self.prompt
                    .clone()
                    .with_format(&plan.instructions(self.format)),
            )
        };
        let used_attempts = {
            let mut ledger = lock(&self.ledger);
            ledger.last_verdict = None;
            ledger.attempts.len() - ledger.earlier_attempts
        };
        let (leg, advisors) = (
            Leg {
                exchange: self,
                backend,
                plan,
                used_attempts,
            },
            self.settings.chain(),
        );
        let reply = Next {
            advisors: &advisors,
            endpoint: &leg,
        }
        .run(request)
        .await?;
        finished(&reply)?;
        leg.validate(&reply)?;
        let is_streamed = || {
            lock(&self.ledger)
                .attempts
                .last()
                .is_some_and(|last| last.reply.text == reply.text)
        };
        if self.feed.is_some_and(Feed::is_committed) && !is_streamed() {
            return Err(Error::new(
                ErrorKind::Invalid,
                "an advisor changed the reply after items of it were handed over",
            ));
        }
        Ok((reply, leg.plan))
    }
}

fn calls_for_fallback(kind: ErrorKind) -> bool {
    use ErrorKind::{BadResponse, Invalid, Quota, RateLimit, Timeout, Unavailable};
    matches!(
        kind,
        Invalid | Unavailable | Timeout | RateLimit | Quota | BadResponse
    )
}

fn finished(reply: &Reply) -> Result<(), Error> {
    match (reply.stop, reply.text.trim()) {
        (Stop::CutOff, _) => Err(Error::new(
            ErrorKind::CutOff,
            "the reply was cut off at the output limit: raise `max_tokens`, or ask for less",
        )),
        (Stop::Refused, "") => Err(Error::new(ErrorKind::Refused, "the model refused")),
        (Stop::Refused, why) => Err(Error::new(
            ErrorKind::Refused,
            format_args!("the model refused: {}", excerpt(why, 400)),
        )),
        (Stop::Done | Stop::Malformed, _) => Ok(()),
    }
}

/// The part of an exchange that goes to one provider in one mode.
struct Leg<'a> {
    exchange: &'a Exchange<'a>,
    backend: &'a Backend,
    plan: Plan,
    /// Those that the provider has had in another mode.
    used_attempts: usize,
}

impl Endpoint for Leg<'_> {
    fn send(&self, mut request: Request) -> BoxFuture<'_, Result<Reply, Error>> {
        Box::pin(async move {
            let is_capped = self.fit_to_budget(&mut request)?;
            self.announce().await?;
            let number = lock(&self.exchange.ledger).attempts.len() + 1;
            let span = trace::attempt(&self.backend.profile, self.plan.mode, number);
            request.elapsed = lock(&self.exchange.ledger).elapsed;
            let start = Instant::now();
            let outcome = self.receive(&request).instrument(span.clone()).await;
            {
                let mut ledger = lock(&self.exchange.ledger);
                ledger.elapsed += start.elapsed();
                ledger.usage += outcome
                    .as_ref()
                    .map_or_else(Error::usage, |reply| reply.usage);
            }
            outcome
                .and_then(|reply| self.record(reply, is_capped, &span))
                .inspect_err(|error| {
                    trace::record_error(&span, error);
                    lock(&self.exchange.ledger).last_failure = Some(error.clone());
                })
        })
    }

    fn validate(&self, reply: &Reply) -> Result<(), ParseError> {
        self.verdict(reply).map(|_| ())
    }

    fn attempts(&self, own: Option<usize>) -> usize {
        let settings = self.exchange.settings;
        settings
            .call_attempts
            .or(own)
            .unwrap_or(settings.attempts)
            .saturating_sub(self.used_attempts)
            .max(1)
    }
}

impl Leg<'_> {
    /// Says whether the budget, and not the user, now limits the reply.
    fn fit_to_budget(&self, request: &mut Request) -> Result<bool, Error> {
        let Some(budget) = self.exchange.settings.token_budget else {
            return Ok(false);
        };
        let ledger = lock(&self.exchange.ledger);
        let last = ledger.attempts.last();
        let expected_input = last.map_or(0, |attempt| attempt.reply.usage.input_tokens);
        let rest = budget
            .saturating_sub(ledger.usage.total_tokens())
            .saturating_sub(expected_input);
        if rest == 0 {
            return Err(self
                .budget_error()
                .with_violations(last.map_or(&[], |attempt| &attempt.violations)));
        }
        let is_capped = rest < request.max_tokens.map_or(MAX_DERIVED_LIMIT, u64::from);
        if is_capped {
            request.max_tokens = u32::try_from(rest).ok();
        }
        Ok(is_capped)
    }

    fn budget_error(&self) -> Error {
        let budget = self.exchange.settings.token_budget.unwrap_or_default();
        Error::new(
            ErrorKind::Budget,
            format_args!("the budget of {budget} tokens ran out before a valid reply"),
        )
    }

    /// Tells a stream to forget the last request, and that a new one begins.
    async fn announce(&self) -> Result<(), Error> {
        let Some(feed) = self.exchange.feed else {
            return Ok(());
        };
        let (has_streamed, failure) = {
            let mut ledger = lock(&self.exchange.ledger);
            (
                std::mem::take(&mut ledger.has_streamed),
                ledger.last_failure.clone(),
            )
        };
        let why = failure
            .unwrap_or_else(|| Error::new(ErrorKind::Invalid, "an advisor set the reply aside"));
        if feed.is_committed() {
            return Err(why);
        }
        if has_streamed {
            feed.send(Signal::Retry(why)).await;
        }
        feed.send(Signal::Begin(self.plan.clone())).await;
        Ok(())
    }

    async fn receive(&self, request: &Request) -> Result<Reply, Error> {
        let Some(feed) = self.exchange.feed else {
            return self.backend.provider.complete(request).await;
        };
        let forward = |chunk: Result<Chunk, Error>| async move {
            lock(&self.exchange.ledger).has_streamed |= chunk.is_ok();
            if let Ok(Chunk::Text(piece)) = &chunk {
                feed.send(Signal::Text(piece.clone())).await;
            }
            chunk
        };
        Reply::from_chunks(self.backend.provider.stream(request).then(forward)).await
    }

    fn record(&self, reply: Reply, is_capped: bool, span: &Span) -> Result<Reply, Error> {
        lock(&self.exchange.ledger).last_verdict = None;
        let verdict = finished(&reply).map(|()| self.verdict(&reply));
        let (repairs, violations) = match &verdict {
            Ok(Ok(repairs)) => (*repairs, Vec::new()),
            Ok(Err(error)) => (0, error.violations().to_vec()),
            Err(_) => (0, Vec::new()),
        };
        trace::record_usage(span, reply.usage);
        trace::record_stop(span, reply.stop);
        trace::record_counts(span, repairs, violations.len());
        lock(&self.exchange.ledger).attempts.push(Attempt {
            reply: reply.clone(),
            violations,
            mode: self.plan.mode,
        });
        match verdict {
            Ok(_) => Ok(reply),
            Err(_) if is_capped && reply.stop == Stop::CutOff => Err(self.budget_error()),
            Err(error) => Err(error),
        }
    }

    fn verdict(&self, reply: &Reply) -> Verdict {
        let known = lock(&self.exchange.ledger)
            .last_verdict
            .take()
            .filter(|(text, _)| *text == reply.text);
        let (text, judged) = known.unwrap_or_else(|| {
            (
                reply.text.clone(),
                (self.exchange.judge)(&self.plan, &reply.text),
            )
        });
        let verdict = match judged.clone() {
            Ok(_) if reply.stop != Stop::Done => Err(ParseError::new(
                "the provider reports that the reply is malformed or incomplete",
            )),
            verdict => verdict,
        };
        let mut ledger = lock(&self.exchange.ledger);
        ledger.last_failure = verdict.clone().err().map(Error::from);
        ledger.last_verdict = Some((text, judged));
        verdict
    }
}
