//! Streams of events.

use crate::call::{Call, CallContext, CallSpec, Response};
use crate::chat::{Error, Prompt};
use crate::convert::{Converter, Text};
use crate::send::{EventSender, Signal};
use crate::{BoxStream, Partial, Structured};
use futures_util::{Stream, StreamExt, stream};
use serde::Serialize;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Context;
use std::task::Poll;

/// What [`Call::stream`] yields for a type. It serializes as `{"partial": ..}`, `{"retry": ..}` or
/// `{"done": ..}`.
#[derive(Serialize)]
#[serde(
    rename_all = "snake_case",
    bound = "T: Serialize, Partial<T>: Serialize"
)]
pub enum Event<T: Structured> {
    /// The value so far. It is not validated.
    Partial(Partial<T>),
    /// Forget what you were shown, for this reason. The value starts anew.
    Retry(Error),
    /// The last event: the same that [`Call::response`] gives.
    Done(Response<T>),
}

impl<T: Structured<Partial: fmt::Debug> + fmt::Debug> fmt::Debug for Event<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Partial(partial) => f.debug_tuple("Partial").field(partial).finish(),
            Self::Retry(why) => f.debug_tuple("Retry").field(why).finish(),
            Self::Done(response) => f.debug_tuple("Done").field(response).finish(),
        }
    }
}

/// What [`Call::stream`] yields for plain text.
#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TextEvent {
    /// The next piece of the text.
    Delta(String),
    /// Forget the pieces so far: they failed for this reason, and a new attempt follows.
    Retry(Error),
    /// The last event: the same that [`Call::response`] gives.
    Done(Response<String>),
}

/// A [`Stream`] with a `next` method of its own, so that reading it needs no other crate.
#[must_use = "a stream does nothing until it is read"]
pub struct Events<'a, T>(BoxStream<'a, T>);

impl<'a, T> Events<'a, T> {
    pub(crate) fn new(stream: impl Stream<Item = T> + Send + 'a) -> Self {
        Self(Box::pin(stream))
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

pub(crate) enum Update<T> {
    Signal(Signal),
    Finished(Result<Response<T>, Error>),
}

impl<'a, C: Converter + 'a> CallSpec<'a, C> {
    /// Runs the call, and yields the events that `show` makes of its progress.
    pub(crate) fn watch<E>(
        self,
        prompt: Prompt,
        events: Arc<EventSender>,
        mut show: impl FnMut(Update<C::Output>) -> Option<E> + Send + 'a,
    ) -> impl Stream<Item = E> + Send + 'a {
        let sender = events.clone();
        let call = async move {
            let context = CallContext {
                events: Some(&sender),
                ..CallContext::default()
            };
            self.run(prompt, context).await
        };
        let mut running = Some(Box::pin(call));
        stream::poll_fn(move |cx| {
            while let Some(call) = &mut running {
                let progress = if let Some(signal) = events.receive() {
                    Update::Signal(signal)
                } else if let Poll::Ready(outcome) = call.as_mut().poll(cx) {
                    running = None;
                    Update::Finished(outcome)
                } else if let Some(signal) = events.receive() {
                    Update::Signal(signal)
                } else {
                    return Poll::Pending;
                };
                if let Some(event) = show(progress) {
                    return Poll::Ready(Some(event));
                }
            }
            Poll::Ready(None)
        })
    }
}

impl<'a> Call<'a, Text> {
    /// Sends the call, and yields the text as it arrives. An error is the last item.
    pub fn stream(self) -> Events<'a, Result<TextEvent, Error>> {
        let spec = self.builder.finish();
        Events::new(
            spec.watch(self.prompt, Arc::default(), |progress| match progress {
                Update::Signal(
                    Signal::Begin(_) | Signal::End | Signal::Settled(_) | Signal::Merged(_),
                ) => None,
                Update::Signal(Signal::Text(piece)) => Some(Ok(TextEvent::Delta(piece))),
                Update::Signal(Signal::Retry(why)) => Some(Ok(TextEvent::Retry(why))),
                Update::Finished(outcome) => Some(outcome.map(TextEvent::Done)),
            }),
        )
    }
}
