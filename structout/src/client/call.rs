//! The call builder.

use super::batch::Gate;
use super::fallback::Run;
use super::feed::Feed;
use super::ledger::Ledger;
use super::response::Response;
use super::settings::{Settings, setters};
use super::{Client, trace};
use crate::BoxFuture;
use crate::chat::{Error, Prompt};
use crate::convert::Converter;
use crate::job::{Check, Job};
use crate::scope::Scope;
use std::fmt;
use std::sync::Arc;
use tracing::Instrument;

/// A call that has not been sent. Await it for the value, or end it with
/// [`response`](Self::response), [`stream`](Self::stream) or [`items`](Self::items).
///
/// Dropping its future or stream ends the request.
#[must_use = "a call does nothing until it is awaited"]
pub struct Call<'a, C: Converter> {
    client: Client,
    converter: C,
    prompt: Prompt,
    checks: Vec<Check<'a, C::Output>>,
    gate: Option<Arc<Gate>>,
}

impl<'a, C: Converter> Call<'a, C> {
    pub(super) fn new(client: Client, converter: C, prompt: Prompt) -> Self {
        Self {
            client,
            converter,
            prompt,
            checks: Vec::new(),
            gate: None,
        }
    }

    /// Makes the call a row of the batch that has this gate.
    pub(super) fn behind(mut self, gate: Arc<Gate>) -> Self {
        self.gate = Some(gate);
        self
    }

    /// How many replies to ask a provider for, the first included.
    pub fn attempts(mut self, attempts: usize) -> Self {
        self.settings().call_attempts = Some(attempts);
        self
    }

    /// Adds a rule that needs the caller's context. The model is sent its message and asked again.
    pub fn check(
        mut self,
        rule: impl Fn(&C::Output) -> Result<(), String> + Send + Sync + 'a,
    ) -> Self {
        self.checks.push(Box::new(rule));
        self
    }

    setters!();

    fn settings(&mut self) -> &mut Settings {
        self.client.settings()
    }

    pub(super) fn scope(&self) -> Scope {
        self.client.settings.scope()
    }
}

impl<'a, C: Converter + 'a> Call<'a, C> {
    /// Sends the call, and gives the value with its usage, attempts, repairs and mode.
    pub fn response(self) -> BoxFuture<'a, Result<Response<C::Output>, Error>> {
        Box::pin(self.execute(None))
    }

    // A value is never held across an await, so the future is `Send` whatever its type is.
    pub(super) async fn execute(
        self,
        feed: Option<Arc<Feed>>,
    ) -> Result<Response<C::Output>, Error> {
        let Client { backends, settings } = &self.client;
        let job = Job {
            converter: &self.converter,
            prompt: &self.prompt,
            steering: &settings.steering,
            checks: &self.checks,
            scope: settings.scope(),
        };
        let run = Run {
            job,
            settings,
            backends,
            feed: feed.as_deref(),
            gate: self.gate.as_deref(),
            ledger: Ledger::default(),
        };
        let span = trace::call(&backends[0].profile);
        let outcome = run.until_answered().instrument(span.clone()).await;

        let (attempts, usage) = run.ledger.close();
        let repairs = outcome
            .as_ref()
            .map_or(0, |(parsed, _)| parsed.repairs.len());
        let violations = attempts
            .iter()
            .map(|attempt| attempt.violations.len())
            .sum();
        trace::record_usage(&span, usage);
        trace::record_counts(&span, repairs, violations);
        span.record("structout.attempts", attempts.len());
        match outcome {
            Ok((parsed, mode)) => {
                trace::record_mode(&span, mode);
                Ok(Response {
                    value: parsed.value,
                    usage,
                    attempts,
                    repairs: parsed.repairs,
                    mode,
                })
            }
            Err(error) => {
                trace::record_error(&span, &error);
                Err(error.with_attempts(attempts).with_usage(usage))
            }
        }
    }
}

impl<'a, C: Converter + 'a> IntoFuture for Call<'a, C> {
    type Output = Result<C::Output, Error>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { Ok(self.execute(None).await?.value) })
    }
}

impl<C: Converter> fmt::Debug for Call<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("client", &self.client)
            .finish_non_exhaustive()
    }
}
