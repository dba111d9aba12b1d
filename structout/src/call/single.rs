//! The builder of a single call.

use super::builder::CallBuilder;
use super::client::Client;
use super::response::Response;
use super::setters::{call_setters, steering_setters};
use super::spec::CallSpec;
use crate::chat::{Error, Prompt};
use crate::converter::{Converter, Text};
use crate::extract::{Progress, ProgressCallback};
use crate::route::CallContext;
use crate::send::CostLimit;
use crate::sync::BoxFuture;
use std::fmt;
use std::task::{Poll, ready};

/// A call that has not been sent. Await it for the value, or end it with
/// [`response`](Self::response), [`stream`](Self::stream) or [`items`](Self::items). In code that is
/// not async, pass it to [`block_on`](crate::block_on).
///
/// Dropping its future or stream ends the request.
#[must_use = "a call does nothing until it is awaited"]
pub struct Call<'a, C: Converter> {
    pub(crate) builder: CallBuilder<'a, C>,
    pub(crate) prompt: Prompt,
}

impl Client {
    /// A call for plain text.
    pub fn text<'a>(&self, prompt: impl Into<Prompt>) -> Call<'a, Text> {
        self.call(Text, prompt)
    }

    /// A call whose reply `converter` reads.
    pub fn call<'a, C: Converter>(&self, converter: C, prompt: impl Into<Prompt>) -> Call<'a, C> {
        Call {
            builder: CallBuilder::new(self, converter),
            prompt: prompt.into(),
        }
    }
}

impl<'a, C: Converter> Call<'a, C> {
    /// Adds the document that the answer is to come from, as in [`extract`](crate::Structured::extract).
    /// The prompt then holds the instructions.
    pub fn source(mut self, source: impl AsRef<str>) -> Self {
        self.prompt = self.prompt.with_source(source);
        self
    }

    /// Has `show` called as the call starts on its source, and whenever more of that has been read.
    pub fn progress(mut self, show: impl Fn(Progress) + Send + Sync + 'a) -> Self {
        self.builder.options.on_progress = ProgressCallback(Some(Box::new(show)));
        self
    }

    /// Ends the call with a [`Budget`](crate::ErrorKind::Budget) error once it has cost this much, over
    /// all its attempts, fallbacks and chunks. It needs a [price](Client::price), or a router that names
    /// its costs.
    ///
    /// A request's cost is only known once it has ended, so the last one can pass the sum. One whose
    /// input alone is sure to pass it is not sent.
    pub fn max_cost(mut self, sum: f64) -> Self {
        self.settings().budget.cost = Some(CostLimit(sum));
        self
    }

    steering_setters!();
    call_setters!('a, C::Output);
}

impl<'a, C: Converter + 'a> Call<'a, C> {
    /// Sends the call, and gives the value with its usage, attempts, repairs and mode.
    pub fn response(self) -> BoxFuture<'a, Result<Response<C::Output>, Error>> {
        respond(self.builder, self.prompt)
    }
}

pub(crate) fn respond<'a, C: Converter + 'a>(
    builder: CallBuilder<'a, C>,
    prompt: Prompt,
) -> BoxFuture<'a, Result<Response<C::Output>, Error>> {
    let (spec, typed) = builder.finish();
    let mut running = send(spec, prompt);
    Box::pin(std::future::poll_fn(move |cx| {
        Poll::Ready(typed.complete(ready!(running.as_mut().poll(cx))))
    }))
}

impl<'a, C: Converter + 'a> IntoFuture for Call<'a, C> {
    type Output = Result<C::Output, Error>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let wants_only_value = self.builder.checks.is_empty();
        let (mut spec, typed) = self.builder.finish();
        spec.wants_only_value = wants_only_value;
        let mut running = send(spec, self.prompt);
        Box::pin(std::future::poll_fn(move |cx| {
            ready!(running.as_mut().poll(cx))?;
            Poll::Ready(typed.take_value())
        }))
    }
}

fn send(spec: CallSpec<'_>, prompt: Prompt) -> BoxFuture<'_, Result<Response<()>, Error>> {
    Box::pin(async move { spec.run(prompt, CallContext::LIVE).await })
}

impl<C: Converter> fmt::Debug for Call<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("client", &self.builder.options.client)
            .finish_non_exhaustive()
    }
}
