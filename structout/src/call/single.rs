//! The call builder.

use super::Client;
use super::builder::{CallBuilder, steering};
use super::response::Response;
use super::spec::CallContext;
use crate::BoxFuture;
use crate::chat::{Error, Prompt};
use crate::convert::Converter;
use crate::extract::{Progress, ProgressCallback};
use std::fmt;

/// A call that has not been sent. Await it for the value, or end it with
/// [`response`](Self::response), [`stream`](Self::stream) or [`items`](Self::items).
///
/// Dropping its future or stream ends the request.
#[must_use = "a call does nothing until it is awaited"]
pub struct Call<'a, C: Converter> {
    pub(crate) builder: CallBuilder<'a, C>,
    pub(crate) prompt: Prompt,
}

impl<'a, C: Converter> Call<'a, C> {
    pub(crate) fn new(client: Client, converter: C, prompt: Prompt) -> Self {
        Self {
            builder: CallBuilder::new(client, converter),
            prompt,
        }
    }

    /// Adds the document that the answer is to come from, as in [`extract`](crate::Structured::extract).
    /// The prompt then holds the instructions.
    pub fn source(mut self, source: impl AsRef<str>) -> Self {
        self.prompt = self.prompt.with_source(source);
        self
    }

    /// Has `show` called as the call starts on its source, and whenever more of that has been read.
    pub fn progress(mut self, show: impl Fn(Progress) + Send + Sync + 'a) -> Self {
        self.builder.on_progress = ProgressCallback(Some(Box::new(show)));
        self
    }

    steering!('a);
}

impl<'a, C: Converter + 'a> Call<'a, C> {
    /// Sends the call, and gives the value with its usage, attempts, repairs and mode.
    pub fn response(self) -> BoxFuture<'a, Result<Response<C::Output>, Error>> {
        Box::pin(self.send())
    }

    async fn send(self) -> Result<Response<C::Output>, Error> {
        let spec = self.builder.finish();
        spec.run(self.prompt, CallContext::default()).await
    }
}

impl<'a, C: Converter + 'a> IntoFuture for Call<'a, C> {
    type Output = Result<C::Output, Error>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { Ok(self.send().await?.value) })
    }
}

impl<C: Converter> fmt::Debug for Call<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("client", &self.builder.client)
            .finish_non_exhaustive()
    }
}
