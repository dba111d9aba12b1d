//! The channel from a running call to its stream.

use super::backend::Plan;
use crate::error::Error;
use crate::lock;
use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;

pub(super) enum Signal {
    /// A request is about to be sent.
    Begin(Plan),
    Text(String),
    /// What was sent since the last `Begin` has failed, and another request follows.
    Retry(Error),
}

#[derive(Default)]
pub(super) struct Feed {
    signals: Mutex<VecDeque<Signal>>,
    is_committed: AtomicBool,
}

impl Feed {
    /// Waits until the stream has had its turn, so the call never runs ahead of its reader.
    pub async fn send(&self, signal: Signal) {
        lock(&self.signals).push_back(signal);
        std::future::poll_fn(|cx| {
            if lock(&self.signals).is_empty() {
                return Poll::Ready(());
            }
            cx.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
    }

    pub fn receive(&self) -> Option<Signal> {
        lock(&self.signals).pop_front()
    }

    /// Forbids another attempt, because the reader has been handed something for good.
    pub fn commit(&self) {
        self.is_committed.store(true, Ordering::Relaxed);
    }

    pub fn is_committed(&self) -> bool {
        self.is_committed.load(Ordering::Relaxed)
    }
}
