//! The stream that a streamed call or a batch gives.

use crate::sync::BoxStream;
use futures_util::{Stream, StreamExt, stream};
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

/// A [`Stream`] with a `next` method of its own, so that reading it needs no other crate.
#[must_use = "a stream does nothing until it is read"]
pub struct Events<'a, T>(BoxStream<'a, T>);

impl<'a, T> Events<'a, T> {
    pub(crate) fn from_fn(
        poll_next: impl FnMut(&mut Context<'_>) -> Poll<Option<T>> + Send + 'a,
    ) -> Self {
        Self(Box::pin(stream::poll_fn(poll_next)))
    }

    /// The next event, or `None` after the last.
    pub async fn next(&mut self) -> Option<T> {
        self.0.next().await
    }
}

impl<T> Stream for Events<'_, T> {
    type Item = T;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<T>> {
        self.0.as_mut().poll_next(cx)
    }
}

impl<T> fmt::Debug for Events<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Events").finish_non_exhaustive()
    }
}
