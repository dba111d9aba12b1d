//! One converter over many prompts.

mod gate;
mod rows;
mod traffic;
mod window;

pub(super) use gate::Gate;

use super::setup::{Setup, steering};
use super::task::Task;
use super::{Client, Events, Response};
use crate::BoxFuture;
use crate::chat::{Error, Prompt};
use crate::convert::Converter;
use futures_util::{Stream, StreamExt, stream};
use rows::Rows;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;
use traffic::Traffic;

/// A call's result, with the index of its prompt.
type Indexed<T> = (usize, Result<Response<T>, Error>);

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
    setup: Setup<'static, C>,
    concurrency: usize,
    patience: Duration,
}

impl<C: Converter> Batch<C> {
    pub(super) fn new(client: Client, converter: C) -> Self {
        Self {
            setup: Setup::new(client, converter),
            concurrency: 8,
            patience: Duration::from_secs(600),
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
        let task: Arc<Task<'a, C>> = Arc::new(self.setup.finish());
        let gate = Arc::new(Gate::new(Traffic::new(self.concurrency, self.patience)));
        let rows_gate = gate.clone();
        let calls = prompts.enumerate().map(move |(index, prompt)| {
            let (task, gate, prompt) = (task.clone(), gate.clone(), prompt.into());
            let row = async move { (index, task.run(prompt, None, Some(&gate)).await) };
            Box::pin(row) as BoxFuture<'a, _>
        });
        let mut rows = Rows::new(calls.boxed(), rows_gate);
        Events::new(stream::poll_fn(move |cx| rows.poll_next(cx)))
    }
}

impl<C: Converter> fmt::Debug for Batch<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch")
            .field("client", &self.setup.client)
            .field("concurrency", &self.concurrency)
            .field("patience", &self.patience)
            .finish_non_exhaustive()
    }
}
