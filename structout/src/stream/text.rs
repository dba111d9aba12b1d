//! The stream of a call for plain text.

use super::updates::{Update, Updates};
use crate::call::{Call, Events, Response};
use crate::chat::Error;
use crate::converter::Text;
use crate::send::Signal;
use serde::Serialize;
use std::task::{Poll, ready};

/// What [`Call::stream`] yields for plain text.
#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TextEvent {
    /// The next piece of the text.
    Delta(String),
    /// Forget the pieces so far: they failed for this reason, or stood beside a tool call. A new reply follows.
    Retry(Error),
    /// The last event, with the response that [`Call::response`] gives.
    Done(Response<String>),
}

impl<'a> Call<'a, Text> {
    /// Sends the call, and yields the text as it arrives. An error is the last item.
    pub fn stream(self) -> Events<'a, Result<TextEvent, Error>> {
        let (spec, typed) = self.builder.finish();
        let mut updates = Updates::new(spec, self.prompt);
        Events::from_fn(move |cx| {
            while let Some(update) = ready!(updates.poll_next(cx)) {
                let event = match update {
                    Update::Signal(Signal::Text(piece)) => Ok(TextEvent::Delta(piece)),
                    Update::Signal(Signal::Retry(why) | Signal::Step(why)) => {
                        Ok(TextEvent::Retry(why))
                    }
                    Update::Signal(_) => continue,
                    Update::Finished(outcome) => typed.complete(outcome).map(TextEvent::Done),
                };
                return Poll::Ready(Some(event));
            }
            Poll::Ready(None)
        })
    }
}
