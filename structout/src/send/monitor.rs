//! Watching a running batch's progress, and cancelling it.

use crate::chat::{Error, ErrorKind, Usage};
use crate::sync::lock;
use futures_util::task::AtomicWaker;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

/// How far a batch has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct BatchProgress {
    /// The rows whose results have been handed over.
    pub done: usize,
    /// The rows among `done` whose results are errors.
    pub failed: usize,
    /// The number of rows. Only a deferred batch knows this, once it has read its prompts.
    pub total: Option<usize>,
    /// The vendor's jobs that a deferred batch waits for.
    pub jobs: usize,
    /// The requests in those jobs.
    pub requests: usize,
    /// The requests in those jobs that the vendor reports as finished. Anthropic does not report this.
    pub finished_requests: usize,
    /// The usage that has been paid for. For a deferred batch, that of all ended jobs in its folder.
    pub usage: Usage,
}

impl BatchProgress {
    /// What the batch has cost so far, if a router has said so or the client has a
    /// [price](crate::Client::price).
    pub fn cost(&self) -> Option<f64> {
        self.usage.cost()
    }
}

/// A handle on a batch, from [`Batch::monitor`](crate::Batch::monitor). It can be cloned, and sent to
/// other threads.
#[derive(Clone)]
pub struct Monitor(Arc<Shared>);

#[derive(Default)]
struct Shared {
    progress: Mutex<BatchProgress>,
    is_cancelled: AtomicBool,
    batch: AtomicWaker,
}

impl Monitor {
    pub(crate) fn new() -> Self {
        Self(Arc::default())
    }

    /// How far the batch has come, or came.
    pub fn progress(&self) -> BatchProgress {
        *lock(&self.0.progress)
    }

    /// Stops the batch from sending more, and cancels its jobs if it is deferred.
    ///
    /// Keep reading its results: the rows that are paid for still come, and then it ends with
    /// [`Cancelled`](ErrorKind::Cancelled) errors.
    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Ordering::SeqCst);
        self.0.batch.wake();
    }

    pub(crate) fn cancellation(&self) -> Option<Error> {
        let is_cancelled = self.0.is_cancelled.load(Ordering::SeqCst);
        is_cancelled.then(|| Error::new(ErrorKind::Cancelled, "the batch was cancelled"))
    }

    pub(crate) fn poll_cancellation(&self, cx: &Context<'_>) -> Poll<Error> {
        self.0.batch.register(cx.waker());
        self.cancellation().map_or(Poll::Pending, Poll::Ready)
    }

    pub(crate) fn change(&self, change: impl FnOnce(&mut BatchProgress)) {
        change(&mut lock(&self.0.progress));
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Monitor").field(&self.progress()).finish()
    }
}

/// The batch's own side of its monitor.
#[derive(Clone)]
pub(crate) struct ProgressSink {
    pub monitor: Monitor,
    pub(crate) show: Option<Arc<dyn Fn(BatchProgress) + Send + Sync>>,
}

impl ProgressSink {
    pub fn count_row(&self, has_failed: bool) {
        self.update(|progress| {
            progress.done += 1;
            progress.failed += usize::from(has_failed);
        });
    }

    pub fn update(&self, change: impl FnOnce(&mut BatchProgress)) {
        self.monitor.change(change);
        if let Some(show) = &self.show {
            show(self.monitor.progress());
        }
    }
}
