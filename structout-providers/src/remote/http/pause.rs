//! The pause after a rate limit, which applies to all of a provider's calls.

use super::limits::{Limits, after};
use super::lock;
use crate::remote::failure::Failure;
use std::sync::Mutex;
use std::time::Duration;
use structout::ErrorKind;
use tokio::time::{Instant, sleep_until};

/// The interval between probe requests, which test whether a long pause is still needed.
const PROBE_INTERVAL: Duration = Duration::from_secs(180);

#[derive(Default)]
pub(in crate::remote) struct RateLimitPause(Mutex<Option<ActivePause>>);

#[derive(Clone, Copy)]
struct ActivePause {
    until: Instant,
    next_probe: Instant,
}

/// Why a request may be sent.
#[derive(PartialEq)]
pub(in crate::remote) enum Admission {
    Normal,
    /// The request goes alone during a pause, and [clears](RateLimitPause::clear) the pause unless
    /// it is rate-limited too.
    Probe,
}

impl RateLimitPause {
    pub(super) fn extend_to(&self, until: Instant, limits: &Limits) {
        let mut slot = lock(&self.0);
        match &mut *slot {
            Some(active) if active.until > Instant::now() => active.until = active.until.max(until),
            _ => {
                let next_probe = next_probe(limits);
                *slot = Some(ActivePause { until, next_probe });
            }
        }
    }

    pub fn clear(&self) {
        *lock(&self.0) = None;
    }

    /// Waits out the pause, which may be extended meanwhile, or fails if the wait would be too long.
    pub async fn wait_for_admission(&self, limits: &Limits) -> Result<Admission, Failure> {
        loop {
            let time = match self.admission(limits) {
                Ok(admission) => return Ok(admission),
                Err(time) => time,
            };
            let wait = time - Instant::now();
            if wait > limits.longest_pause() {
                return Err(Failure {
                    retry_after: Some(wait),
                    ..Failure::new(ErrorKind::RateLimit, "an earlier call met a rate limit")
                });
            }
            sleep_until(time).await;
        }
    }

    /// Admits a request now, or returns the time at which to ask again as the error.
    fn admission(&self, limits: &Limits) -> Result<Admission, Instant> {
        let now = Instant::now();
        let mut slot = lock(&self.0);
        let Some(active) = slot.as_mut().filter(|active| active.until > now) else {
            return Ok(Admission::Normal);
        };
        if active.next_probe > now {
            return Err(active.until.min(active.next_probe));
        }
        active.next_probe = next_probe(limits);
        Ok(Admission::Probe)
    }
}

fn next_probe(limits: &Limits) -> Instant {
    after(PROBE_INTERVAL.max(limits.longest_pause()))
}
