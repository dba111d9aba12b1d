//! One converter over many prompts.

#[cfg(feature = "cache")]
mod deferred;
mod rows;

use super::{Client, Events, Response};
use crate::BoxFuture;
use crate::call::{CallBuilder, CallContext, CallSpec, steering};
use crate::chat::{Error, Prompt};
use crate::convert::Converter;
use crate::send::{BatchProgress, CostLimit, Limiter, LimiterState, Monitor, ProgressSink};
#[cfg(feature = "cache")]
use deferred::{Deferred, Polling};
use futures_util::{Stream, StreamExt, stream};
use rows::Rows;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// A call's result, with the index of its prompt.
pub(crate) type Indexed<T> = (usize, Result<Response<T>, Error>);

/// Runs a call for each of many prompts. It takes all the settings of a [`Call`](crate::Call), but its
/// checks must own what they use.
///
/// Prompts are drawn only as calls finish, so memory stays flat. Results come as they finish, each
/// with the index of its prompt. A row that fails by itself does not stop the rest.
///
/// After a rate limit or an outage the batch slows down or waits, and sends the row again. It stops
/// at an error that [every row would meet](crate::chat::Outlook::Lasting), such as a bad key, and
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
    concurrency: usize,
    patience: Duration,
    cost_limit: Option<CostLimit>,
    sink: ProgressSink,
    #[cfg(feature = "cache")]
    folder: Option<std::path::PathBuf>,
    #[cfg(feature = "cache")]
    polling: Polling,
}

impl<C: Converter> Batch<C> {
    pub(crate) fn new(client: Client, converter: C) -> Self {
        Self {
            builder: CallBuilder::new(client, converter),
            concurrency: 8,
            patience: Duration::from_secs(600),
            cost_limit: None,
            sink: ProgressSink {
                monitor: Monitor::new(),
                show: None,
            },
            #[cfg(feature = "cache")]
            folder: None,
            #[cfg(feature = "cache")]
            polling: Polling::default(),
        }
    }

    /// The most calls that run at once. The default is 8. Fewer run while the server refuses more.
    pub fn concurrency(self, calls: usize) -> Self {
        Self {
            concurrency: calls.max(1),
            ..self
        }
    }

    /// How long the batch waits for a server that answers no row, before it stops. The default is
    /// 10 minutes. A server that it has never reached gets at most one.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Stops the batch, with a [`Budget`](crate::ErrorKind::Budget) error, once it has cost this much.
    /// It needs a [price](Client::price), or a router that names its costs.
    ///
    /// Requests that are under way still end, so the sum can be passed by those. A deferred batch
    /// only submits what it expects to fit, and counts what earlier runs in its folder have cost.
    pub fn max_cost(self, sum: f64) -> Self {
        let cost_limit = Some(CostLimit(sum));
        Self { cost_limit, ..self }
    }

    /// Has `show` called with each result, and whenever a deferred batch has news of its jobs.
    pub fn progress(mut self, show: impl Fn(BatchProgress) + Send + Sync + 'static) -> Self {
        self.sink.show = Some(Arc::new(show));
        self
    }

    /// A handle that tells the batch's progress and cost, and cancels it.
    pub fn monitor(&self) -> Monitor {
        self.sink.monitor.clone()
    }

    /// Sends the rows through the batch API of the client's first provider, which costs half and may
    /// take a day. All prompts are read before anything is sent.
    ///
    /// The batch keeps its state in `folder`. The same program, run again after it was killed or has
    /// finished, gives every row's result and pays for nothing twice. Other prompts, another type, or
    /// another model or steering in the same folder are a [`Config`](crate::ErrorKind::Config) error.
    ///
    /// Each row gets exactly one result. One that is invalid, has failed or has expired goes into a
    /// further job, within its attempts. Advisors and checks run again each time that a row is read.
    #[cfg(feature = "cache")]
    pub fn deferred(self, folder: impl Into<std::path::PathBuf>) -> Self {
        let folder = Some(folder.into());
        Self { folder, ..self }
    }

    /// How long a deferred batch waits before it first asks about a job. The wait then grows by half
    /// each time, up to `longest`. The defaults are a second and a minute.
    #[cfg(feature = "cache")]
    pub fn polling(self, first: Duration, longest: Duration) -> Self {
        let polling = Polling::new(first, longest);
        Self { polling, ..self }
    }

    steering!('static);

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
        let prompts = sources
            .into_iter()
            .map(|source| Prompt::from(Vec::new()).with_source(source));
        self.run(prompts)
    }

    /// Runs the prompts of a stream.
    pub fn run_stream<'a>(
        self,
        prompts: impl Stream<Item: Into<Prompt>> + Send + 'a,
    ) -> Events<'a, Indexed<C::Output>>
    where
        C: 'a,
    {
        let spec: CallSpec<'a, C> = self.builder.finish();
        #[cfg(feature = "cache")]
        if let Some(folder) = self.folder {
            let deferred = Deferred {
                folder,
                polling: self.polling,
                concurrency: self.concurrency,
                patience: self.patience,
                cost_limit: self.cost_limit,
                sink: self.sink,
            };
            return Events::new(deferred.run(spec, prompts.map(Into::into).boxed()));
        }
        let spec = Arc::new(spec);
        let server = LimiterState::new(self.concurrency, self.patience);
        let monitor = self.sink.monitor.clone();
        let limiter = Arc::new(Limiter::new(server, monitor.clone(), self.cost_limit));
        let rows_limiter = limiter.clone();
        let calls = prompts.enumerate().map(move |(index, prompt)| {
            let (spec, limiter, prompt) = (spec.clone(), limiter.clone(), prompt.into());
            // A row that the cache answers would not learn of it at the gate.
            let cancellation = monitor.cancellation();
            let row = async move {
                let context = CallContext {
                    limiter: Some(&limiter),
                    ..CallContext::default()
                };
                match cancellation {
                    Some(error) => (index, Err(error)),
                    None => (index, spec.run(prompt, context).await),
                }
            };
            Box::pin(row) as BoxFuture<'a, _>
        });
        let mut rows = Rows::new(calls.boxed(), rows_limiter, self.sink);
        Events::new(stream::poll_fn(move |cx| rows.poll_next(cx)))
    }
}

impl<C: Converter> fmt::Debug for Batch<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch")
            .field("client", &self.builder.client)
            .field("concurrency", &self.concurrency)
            .field("patience", &self.patience)
            .finish_non_exhaustive()
    }
}
