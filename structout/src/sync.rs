//! Futures, streams and locks, as all modules use them.

use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A future as [providers](crate::chat::Provider) and [advisors](crate::advisor::Advisor) return it.
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// A stream as [providers](crate::chat::Provider) return it.
pub type BoxStream<'a, T> = Pin<Box<dyn futures_util::Stream<Item = T> + Send + 'a>>;

/// Locks data that stays consistent even if a user's callback has panicked while it was held.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets other tasks run after every so many `rows`. Reading stored rows never waits, and would hold them up.
#[cfg(feature = "cache")]
pub(crate) async fn yield_periodically(rows: usize) {
    const ROWS_AT_A_TIME: usize = 64;
    let mut is_due = rows.is_multiple_of(ROWS_AT_A_TIME);
    std::future::poll_fn(|cx| {
        if !std::mem::take(&mut is_due) {
            return std::task::Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        std::task::Poll::Pending
    })
    .await;
}

/// Runs a function when it goes out of scope, also if its future is dropped midway.
pub(crate) struct OnDrop<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}
