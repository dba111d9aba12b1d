//! The call builder.

use super::backend::Plan;
use super::exchange::{Exchange, Ledger};
use super::feed::Feed;
use super::settings::{Settings, setters};
use super::{Client, trace};
use crate::chat::{Attempt, Mode, Prompt, Usage};
use crate::convert::Converter;
use crate::error::Error;
use crate::parse::ParseOptions;
use crate::report::{ParseError, Repair, Violation};
use crate::{BoxFuture, lock};
use std::fmt;
use std::sync::{Arc, Mutex};
use tracing::Instrument;

type Check<'a, T> = Box<dyn Fn(&T) -> Result<(), String> + Send + Sync + 'a>;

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
}

/// A valid value, and how it came about.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Response<T> {
    /// The value.
    pub value: T,
    /// The tokens of all the call's requests.
    pub usage: Usage,
    /// Each reply of a provider, the valid one last. Empty if an advisor answered by itself.
    pub attempts: Vec<Attempt>,
    /// What had to be forgiven in the valid reply.
    pub repairs: Vec<Repair>,
    /// The mode that gave the value. Never [`Mode::Auto`].
    pub mode: Mode,
}

impl<'a, C: Converter> Call<'a, C> {
    pub(super) fn new(client: Client, converter: C, prompt: Prompt) -> Self {
        Self {
            client,
            converter,
            prompt,
            checks: Vec::new(),
        }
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

    pub(super) fn options(&self) -> ParseOptions {
        self.client.settings.parse
    }
}

impl<'a, C: Converter + 'a> Call<'a, C> {
    /// Sends the call, and gives the value with its usage, attempts, repairs and mode.
    pub fn response(self) -> BoxFuture<'a, Result<Response<C::Output>, Error>> {
        Box::pin(self.execute(None))
    }

    // A value is never held across an await, so the future is `Send` whatever its type is. The
    // price is that the valid reply is parsed once more at the end.
    pub(super) async fn execute(
        self,
        feed: Option<Arc<Feed>>,
    ) -> Result<Response<C::Output>, Error> {
        let Self {
            client,
            converter,
            prompt,
            checks,
        } = self;
        let parse = |plan: &Plan, reply: &str| {
            plan.parse(reply, &client.settings.parse, |text, options| {
                converter.parse(text, options)
            })
        };
        let judge = |plan: &Plan, reply: &str| {
            let parsed = parse(plan, reply)?;
            let faults = checks.iter().filter_map(|check| check(&parsed.value).err());
            let error: ParseError = faults.map(|fault| Violation::new("", fault)).collect();
            if error.violations().is_empty() {
                Ok(parsed.repairs.len())
            } else {
                Err(error)
            }
        };
        let exchange = Exchange {
            settings: &client.settings,
            prompt: &prompt,
            format: &converter.format(),
            schema: converter.schema(),
            judge: &judge,
            feed: feed.as_deref(),
            ledger: Mutex::default(),
        };
        let span = trace::call(&client.backends[0].profile);
        let outcome = exchange
            .run(&client.backends)
            .instrument(span.clone())
            .await;

        let Ledger {
            attempts, usage, ..
        } = std::mem::take(&mut *lock(&exchange.ledger));
        let outcome = outcome.and_then(|(reply, plan)| Ok((parse(&plan, &reply.text)?, plan.mode)));
        trace::record_usage(&span, usage);
        let repairs = outcome
            .as_ref()
            .map_or(0, |(parsed, _)| parsed.repairs.len());
        trace::record_counts(
            &span,
            repairs,
            attempts
                .iter()
                .map(|attempt| attempt.violations.len())
                .sum(),
        );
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
