//! The one transport: time limits, backoff, size limits and event streams.

mod connection;
mod events;
mod failure;
mod redact;
mod transfer;

pub(super) use connection::Connection;
pub(super) use transfer::Transfer;

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;
use tokio::time::Instant;

pub(super) struct Limits {
    pub idle: Duration,
    pub total: Duration,
    pub retries: u32,
    pub first_backoff: Duration,
    pub longest_backoff: Duration,
    pub max_retry_after: Duration,
    pub max_body_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            idle: Duration::from_secs(300),
            total: Duration::from_secs(600),
            retries: 5,
            first_backoff: Duration::from_millis(500),
            longest_backoff: Duration::from_secs(8),
            max_retry_after: Duration::from_secs(60),
            max_body_bytes: 32 << 20,
        }
    }
}

impl Limits {
    /// The wait after `failures` earlier ones. Jitter keeps calls that failed together apart.
    fn backoff(&self, failures: u32) -> Duration {
        let full = self
            .first_backoff
            .saturating_mul(1 << failures.min(20))
            .min(self.longest_backoff);
        // Each `RandomState` has other keys, which is random enough for this.
        full - full / 2048 * (RandomState::new().hash_one(()) % 1024) as u32
    }
}

/// The time after `wait`. `Duration::MAX` means no limit, and must not overflow.
fn after(wait: Duration) -> Instant {
    Instant::now() + wait.min(Duration::from_secs(365 * 24 * 3600))
}
