//! The builder of a batch.

use super::live::LiveBatch;
use super::options::{BatchOptions, RowResult};
#[cfg(feature = "cache")]
use super::polling::Polling;
use crate::call::{
    CallBuilder, CallSpec, Client, Events, Response, TypedConverter, call_setters, steering_setters,
};
use crate::chat::{Error, Prompt};
use crate::converter::Converter;
use crate::send::{BatchProgress, CostLimit, Monitor};
use crate::sync::BoxStream;
use futures_util::{Stream, StreamExt, stream};
use std::fmt;
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::Duration;

/// A call's result, with the index of its prompt.
type Indexed<T> = (usize, Result<Response<T>, Error>);

/// Runs a call for each of many prompts. It takes all the settings of a [`Call`](crate::Call), but its
/// checks and tools must own what they use.
///
/// Prompts are drawn only as calls finish, so memory stays flat. Results come as they finish, each
/// with the index of its prompt. A row that fails by itself does not stop the rest.
///
/// After a rate limit or an outage the batch slows down or waits, and sends the row again. It stops
/// once many rows in a row have failed, as after a bad key, and
/// [`Error::stopped_batch_at`] then tells which rows never ran.
///
/// ```
/// use structout::chat::Scripted;
/// use structout::{Client, Structured};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), structout::Error> {
/// let client = Client::new(Scripted::new(["true", "false"]));
/// let mut results = bool::batch(&client).concurrency(1).run(["Is 7 prime?", "Is 8 prime?"]);
/// while let Some((index, result)) = results.next().await {
///     assert_eq!(result?.value, index == 0);
/// }
/// # Ok(())
/// # }
/// ```
#[must_use = "a batch does nothing until it is run"]
pub struct Batch<C: Converter> {
    builder: CallBuilder<'static, C>,
    options: BatchOptions,
}

impl Client {
    /// Many calls whose replies `converter` reads.
    pub fn batch<C: Converter>(&self, converter: C) -> Batch<C> {
        Batch {
            builder: CallBuilder::new(self, converter),
            options: BatchOptions::default(),
        }
    }
}

impl<C: Converter> Batch<C> {
    /// The most calls that run at once. The default is 8. Fewer run while the server refuses more.
    pub fn concurrency(mut self, calls: usize) -> Self {
        self.options.concurrency = calls.max(1);
        self
    }

    /// How long the batch waits for a server that answers no row, before it stops. The default is
    /// 10 minutes. A server that it has never reached gets at most one. A deferred batch also looks this
    /// long for a job whose creation is in doubt.
    pub fn patience(mut self, patience: Duration) -> Self {
        self.options.patience = patience;
        self
    }

    /// Stops the batch, with a [`Budget`](crate::ErrorKind::Budget) error, once it has cost this much.
    /// It needs a [price](Client::price), or a router that names its costs.
    ///
    /// Requests in flight still finish, so they can exceed the limit. A deferred batch only submits what
    /// it expects to fit, and counts what earlier runs in its folder have cost.
    pub fn max_cost(mut self, limit: f64) -> Self {
        self.options.cost_limit = Some(CostLimit(limit));
        self
    }

    /// Calls `show` with the progress after each result, and whenever a deferred batch has news of its jobs.
    pub fn progress(mut self, show: impl Fn(BatchProgress) + Send + Sync + 'static) -> Self {
        self.options.sink.show = Some(Arc::new(show));
        self
    }

    /// A handle that tells the batch's progress and cost, and cancels it.
    pub fn monitor(&self) -> Monitor {
        self.options.sink.monitor.clone()
    }

    /// Sends the rows through the batch API of the client's first provider, which costs half and may
    /// take a day. All prompts are read before anything is sent.
    ///
    /// The batch keeps its state in `folder`. The same program, run again after it was killed or has
    /// finished, gives every row's result and pays for nothing twice. Other prompts, another type,
    /// another model or other settings in the same folder are a [`Config`](crate::ErrorKind::Config)
    /// error.
    ///
    /// Each row gets exactly one result. A row whose request is invalid, has failed or has expired goes
    /// into a further job, within its attempts. Advisors and checks run again each time that a row is
    /// read.
    #[cfg(feature = "cache")]
    pub fn deferred(mut self, folder: impl Into<std::path::PathBuf>) -> Self {
        self.options.folder = Some(folder.into());
        self
    }

    /// How long a deferred batch waits before it first polls a job. The wait then grows by half each
    /// time, up to `longest`. The defaults are a second and a minute.
    #[cfg(feature = "cache")]
    pub fn polling(mut self, first: Duration, longest: Duration) -> Self {
        self.options.polling = Polling::new(first, longest);
        self
    }

    steering_setters!();
    call_setters!('static, C::Output);

    /// Runs the prompts of an iterator.
    pub fn run<'a>(
        self,
        prompts: impl IntoIterator<Item: Into<Prompt>, IntoIter: Send + 'a>,
    ) -> Events<'a, Indexed<C::Output>>
    where
        C: 'a,
    {
        self.run_stream(stream::iter(prompts))
    }

    /// Runs a call for each document, as [`extract`](crate::Structured::extract) does. For
    /// instructions too, [`run`](Self::run) prompts that are [given a source](Prompt::with_source).
    pub fn extract<'a>(
        self,
        sources: impl IntoIterator<Item: AsRef<str>, IntoIter: Send + 'a>,
    ) -> Events<'a, Indexed<C::Output>>
    where
        C: 'a,
    {
        self.run_stream(prompts_for(sources))
    }

    /// Runs the prompts of a stream.
    pub fn run_stream<'a>(
        self,
        prompts: impl Stream<Item: Into<Prompt>> + Send + 'a,
    ) -> Events<'a, Indexed<C::Output>>
    where
        C: 'a,
    {
        let (options, spec, typed) = self.finish();
        let mut results = start(options, spec, prompts.map(Into::into).boxed());
        Events::from_fn(move |cx| {
            let next = ready!(results.as_mut().poll_next(cx));
            Poll::Ready(next.map(|(index, outcome)| (index, typed.complete(outcome))))
        })
    }

    pub(crate) fn finish<'a>(self) -> (BatchOptions, CallSpec<'a>, Arc<TypedConverter<'a, C>>)
    where
        C: 'a,
    {
        let (spec, typed) = self.builder.finish();
        (self.options, spec, typed)
    }
}

fn prompts_for<'a>(
    sources: impl IntoIterator<Item: AsRef<str>, IntoIter: Send + 'a>,
) -> BoxStream<'a, Prompt> {
    let mut sources = sources.into_iter();
    let next = move || Some(Prompt::from(Vec::new()).with_source(sources.next()?));
    Box::pin(stream::iter(std::iter::from_fn(next)))
}

pub(crate) fn start<'a>(
    options: BatchOptions,
    mut spec: CallSpec<'a>,
    prompts: BoxStream<'a, Prompt>,
) -> BoxStream<'a, RowResult> {
    spec.parent_span = tracing::Span::current();
    #[cfg(feature = "cache")]
    if let Some(folder) = options.folder.clone() {
        return super::deferred::run(folder, options, spec, prompts);
    }
    Box::pin(LiveBatch::new(options, spec, prompts))
}

impl<C: Converter> fmt::Debug for Batch<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch")
            .field("client", &self.builder.options.client)
            .field("concurrency", &self.options.concurrency)
            .field("patience", &self.options.patience)
            .finish_non_exhaustive()
    }
}
