//! A time limit that starts again with each piece of an upload, since a large one may take any time.

use crate::remote::http::{after, lock};
use futures_util::{Stream, StreamExt};
use reqwest::Body;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::time::{Instant, timeout_at};

/// When a request last made progress.
#[derive(Clone)]
pub(super) struct Activity(Arc<Mutex<Instant>>);

impl Activity {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Instant::now())))
    }

    /// A body each of whose pieces counts as progress.
    pub fn body<B>(&self, pieces: impl Stream<Item = std::io::Result<B>> + Send + 'static) -> Body
    where
        Vec<u8>: From<B>,
    {
        let activity = self.clone();
        Body::wrap_stream(pieces.map(move |piece| {
            activity.note();
            piece.map(Vec::from)
        }))
    }

    /// Runs `step`. `None` once it has made no progress for `limit`.
    pub async fn within<T>(&self, limit: Duration, step: impl Future<Output = T>) -> Option<T> {
        self.note();
        let mut step = pin!(step);
        loop {
            let left = limit.checked_sub(lock(&self.0).elapsed())?;
            if let Ok(outcome) = timeout_at(after(left), &mut step).await {
                return Some(outcome);
            }
        }
    }

    fn note(&self) {
        *lock(&self.0) = Instant::now();
    }
}
