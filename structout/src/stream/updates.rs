//! A running call as a stream of updates, from which each kind of stream makes its events.

use crate::call::{CallSpec, Response};
use crate::chat::{Error, Prompt};
use crate::route::CallContext;
use crate::send::{EventSender, Signal};
use crate::sync::BoxFuture;
use std::sync::Arc;
use std::task::{Context, Poll};

pub(super) enum Update {
    Signal(Signal),
    /// The last update. After `Ok`, the converter has the value.
    Finished(Result<Response<()>, Error>),
}

pub(super) struct Updates<'a> {
    events: Arc<EventSender>,
    /// `None` once the call has ended.
    running: Option<BoxFuture<'a, Result<Response<()>, Error>>>,
}

impl<'a> Updates<'a> {
    pub fn new(mut spec: CallSpec<'a>, prompt: Prompt) -> Self {
        spec.parent_span = tracing::Span::current();
        let events = Arc::<EventSender>::default();
        let sender = events.clone();
        let call = async move {
            let context = CallContext {
                events: Some(&sender),
                ..CallContext::LIVE
            };
            spec.run(prompt, context).await
        };
        Self {
            events,
            running: Some(Box::pin(call)),
        }
    }

    /// Forbids another attempt, since the reader has been given an item that cannot be withdrawn.
    pub fn commit(&self) {
        self.events.commit();
    }

    pub fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<Option<Update>> {
        let Some(call) = &mut self.running else {
            return Poll::Ready(None);
        };
        if let Some(signal) = self.events.receive() {
            return Poll::Ready(Some(Update::Signal(signal)));
        }
        if let Poll::Ready(outcome) = call.as_mut().poll(cx) {
            self.running = None;
            return Poll::Ready(Some(Update::Finished(outcome)));
        }
        match self.events.receive() {
            Some(signal) => Poll::Ready(Some(Update::Signal(signal))),
            None => Poll::Pending,
        }
    }
}
