//! One converter over many prompts.

use super::{Client, Events, Response};
use crate::chat::{Error, Prompt};
use crate::convert::Converter;
use futures_util::{FutureExt, Stream, StreamExt, stream};
use std::sync::Arc;

/// A call's result, with the index of its prompt.
type Indexed<T> = (usize, Result<Response<T>, Error>);

/// Runs a call for each of many prompts, with the client's settings.
///
/// Prompts are drawn only as calls finish, so memory stays flat. Results come as they finish, each
/// with the index of its prompt, and a failure does not stop the rest.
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
#[derive(Debug)]
#[must_use = "a batch does nothing until it is run"]
pub struct Batch<C> {
    client: Client,
    converter: C,
    concurrency: usize,
}

impl<C: Converter> Batch<C> {
    pub(super) fn new(client: Client, converter: C) -> Self {
        Self {
            client,
            converter,
            concurrency: 8,
        }
    }

    /// How many calls run at once. The default is 8.
    pub fn concurrency(self, calls: usize) -> Self {
        Self {
            concurrency: calls.max(1),
            ..self
        }
    }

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

    /// Runs the prompts of a stream.
    pub fn run_stream<'a>(
        self,
        prompts: impl Stream<Item: Into<Prompt>> + Send + 'a,
    ) -> Events<'a, Indexed<C::Output>>
    where
        C: 'a,
    {
        let client = self.client;
        let converter = Arc::new(self.converter);
        let calls = prompts.enumerate().map(move |(index, prompt)| {
            let response = client.call(converter.clone(), prompt).response();
            response.map(move |result| (index, result))
        });
        Events::new(calls.buffer_unordered(self.concurrency))
    }
}
