//! Timeouts, retry limits, backoff and the body size limit.

use crate::remote::failure::Failure;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;
use structout::ErrorKind;
use structout::chat::Outlook;
use tokio::time::{Instant, timeout_at};

const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
const STREAM_IDLE: Duration = Duration::from_secs(300);

#[derive(Clone, Copy)]
pub(in crate::remote) struct Limits {
    /// The idle timeout, if the user has set it.
    pub idle: Option<Duration>,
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
            idle: None,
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
    /// The longest that a request waits out a rate limit that another request has hit.
    pub fn longest_pause(&self) -> Duration {
        self.max_retry_after.max(self.longest_backoff)
    }

    /// The exponential backoff after `failures` earlier failures. Jitter spreads out calls that
    /// failed together.
    pub(super) fn backoff(&self, failures: u32) -> Duration {
        let doubled = self.first_backoff.saturating_mul(1 << failures.min(20));
        let full = doubled.min(self.longest_backoff);
        // Each `RandomState` has fresh keys, which is random enough for jitter.
        let random = RandomState::new().hash_one(()) % 1024;
        let jitter = full / 2048 * random as u32;
        full - jitter
    }

    pub(super) async fn with_idle_timeout<T>(
        &self,
        is_streamed: bool,
        step: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T, Failure> {
        // The default idle timeout is only for streams, since other replies are silent until they
        // are complete.
        let default = if is_streamed {
            STREAM_IDLE
        } else {
            Duration::MAX
        };
        let idle = self.idle.unwrap_or(default);
        let Ok(outcome) = timeout_at(after(idle), step).await else {
            let message = format!("the server sent nothing for {idle:?}");
            return Err(Failure::new(ErrorKind::Timeout, message));
        };
        outcome.map_err(transport_failure)
    }
}

/// The instant `wait` from now. `Duration::MAX` means no limit, and must not overflow.
pub(in crate::remote) fn after(wait: Duration) -> Instant {
    Instant::now() + wait.min(YEAR)
}

fn transport_failure(error: reqwest::Error) -> Failure {
    let error = error.without_url();
    if !error.is_timeout() {
        return Failure::caused_by(ErrorKind::Unavailable, error);
    }
    // Only a connect timeout is retried: any other request that timed out may still be running and
    // billed.
    let outlook = if error.is_connect() {
        Outlook::Passing
    } else {
        Outlook::Isolated
    };
    Failure {
        outlook,
        ..Failure::caused_by(ErrorKind::Timeout, error)
    }
}
