//! The channel from a running call to its stream.

use crate::chat::{Chunk, Error, ErrorKind, Reply};
use crate::codec::Plan;
use crate::sync::{BoxStream, lock};
use futures_util::StreamExt;
use std::collections::VecDeque;
use std::sync::Mutex;
use std::task::Poll;

pub(crate) enum Signal {
    /// A request is about to be sent.
    Begin {
        plan: Plan,
        /// Whether the reply may call tools, so that its text would not be the answer.
        may_call_tools: bool,
    },
    Text(String),
    /// The reply's text is complete.
    End,
    /// What was sent since the last `Begin` has failed, and another reply follows.
    Retry(Error),
    /// The last reply was a step on the way to the answer. It is an error only to one who has seen its text.
    Step(Error),
    /// The last reply is valid, and its answer starts at this byte.
    Validated(usize),
    /// The answer so far of a source that is read in chunks. Its lists only grow from one to the next.
    Preview(String),
    /// The whole answer of such a source, which has yet to be validated.
    Merged(String),
}

#[derive(Default)]
pub(crate) struct EventSender(Mutex<State>);

#[derive(Default)]
struct State {
    signals: VecDeque<Signal>,
    /// Whether the reader has been given an item that cannot be withdrawn.
    is_committed: bool,
    /// Whether the reader has seen anything of the last request.
    has_shown: bool,
    /// The last request's text, if all of it has come.
    complete_text: Option<String>,
    /// Why the last request failed.
    failure: Option<Error>,
}

impl EventSender {
    pub fn receive(&self) -> Option<Signal> {
        lock(&self.0).signals.pop_front()
    }

    /// Forbids another attempt.
    pub fn commit(&self) {
        lock(&self.0).is_committed = true;
    }

    pub fn is_committed(&self) -> bool {
        lock(&self.0).is_committed
    }

    /// Tells the reader to forget the last reply, since the call starts over.
    pub async fn withdraw(&self, why: Error) {
        let has_shown = std::mem::take(&mut lock(&self.0).has_shown);
        if has_shown {
            self.send(Signal::Retry(why)).await;
        }
    }

    /// Tells the reader that the last reply was only a step.
    pub async fn set_aside(&self) {
        let has_text = {
            let mut state = lock(&self.0);
            let is_empty = state.complete_text.as_deref() == Some("");
            std::mem::take(&mut state.has_shown) && !is_empty
        };
        if has_text {
            let why = "the reply was a step with tools, and not the answer";
            let error = Error::new(ErrorKind::Invalid, why);
            self.send(Signal::Step(error)).await;
        }
    }

    /// Shows a [`Signal::Preview`] or a [`Signal::Merged`].
    pub async fn show(&self, merged: Signal) {
        lock(&self.0).has_shown = true;
        self.send(merged).await;
    }

    pub fn fail(&self, why: Error) {
        lock(&self.0).failure = Some(why);
    }

    /// Tells the reader to forget the last reply, and that a new one begins.
    pub async fn begin(&self, plan: &Plan, may_call_tools: bool) -> Result<(), Error> {
        let retry = {
            let mut state = lock(&self.0);
            let set_aside = || Error::new(ErrorKind::Invalid, "an advisor set the reply aside");
            let why = state.failure.take().unwrap_or_else(set_aside);
            if state.is_committed {
                state.failure = Some(why.clone());
                return Err(why);
            }
            state.complete_text = None;
            std::mem::take(&mut state.has_shown).then_some(why)
        };
        if let Some(why) = retry {
            self.send(Signal::Retry(why)).await;
        }
        let plan = plan.clone();
        self.send(Signal::Begin {
            plan,
            may_call_tools,
        })
        .await;
        Ok(())
    }

    /// Collects a reply, and shows its pieces on the way.
    pub async fn relay(&self, chunks: BoxStream<'_, Result<Chunk, Error>>) -> Result<Reply, Error> {
        let show = |chunk: Result<Chunk, Error>| async move {
            lock(&self.0).has_shown |= chunk.is_ok();
            if let Ok(Chunk::Text(piece)) = &chunk {
                self.send(Signal::Text(piece.clone())).await;
            }
            chunk
        };
        let reply = Reply::from_chunks(chunks.then(show)).await?;
        lock(&self.0).complete_text = Some(reply.text.clone());
        Ok(reply)
    }

    /// Tells the stream that the relayed reply is complete.
    pub async fn end_reply(&self) {
        self.send(Signal::End).await;
    }

    /// Shows the reply that the advisors have returned, and tells at which byte its answer starts.
    pub async fn show_final(
        &self,
        plan: &Plan,
        reply: &Reply,
        start: Option<usize>,
    ) -> Result<(), Error> {
        self.show_unless_shown(plan, reply).await?;
        if let Some(start) = start {
            self.send(Signal::Validated(start)).await;
        }
        Ok(())
    }

    async fn show_unless_shown(&self, plan: &Plan, reply: &Reply) -> Result<(), Error> {
        let (is_shown, is_committed) = {
            let state = lock(&self.0);
            (
                state.complete_text.as_ref() == Some(&reply.text),
                state.is_committed,
            )
        };
        if is_shown {
            return Ok(());
        }
        if is_committed {
            let why = "an advisor changed the reply after items of it were handed over";
            return Err(Error::new(ErrorKind::Invalid, why));
        }
        self.begin(plan, false).await?;
        self.send(Signal::Text(reply.text.clone())).await;
        Ok(())
    }

    /// Sends a signal and waits until the stream has taken it, so the call never runs ahead of its reader.
    async fn send(&self, signal: Signal) {
        lock(&self.0).signals.push_back(signal);
        std::future::poll_fn(|cx| {
            if lock(&self.0).signals.is_empty() {
                return Poll::Ready(());
            }
            cx.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
    }
}
