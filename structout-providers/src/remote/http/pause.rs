//! The wait after a rate limit, which holds for all of a provider's calls.

use super::limits::{Limits, after};
use super::lock;
use crate::remote::failure::Failure;
use std::sync::Mutex;
use std::time::Duration;
use structout::ErrorKind;
use tokio::time::{Instant, sleep_until};

/// However long a server asks for, one request finds out this often whether it still means it.
const SCOUT_INTERVAL: Duration = Duration::from_secs(180);

#[derive(Default)]
pub(in crate::remote) struct Pause(Mutex<Option<Held>>);

#[derive(Clone, Copy)]
struct Held {
    until: Instant,
    next_scout: Instant,
}

/// Why a request may be sent.
#[derive(PartialEq)]
pub(in crate::remote) enum Turn {
    Free,
    /// It goes alone, and [lifts](Pause::lift) the pause unless it meets the limit too.
    Scout,
}

impl Pause {
    pub(super) fn hold(&self, until: Instant, limits: &Limits) {
        let mut slot = lock(&self.0);
        match &mut *slot {
            Some(held) if held.until > Instant::now() => held.until = held.until.max(until),
            _ => {
                let next_scout = next_scout(limits);
                *slot = Some(Held { until, next_scout });
            }
        }
    }

    pub fn lift(&self) {
        *lock(&self.0) = None;
    }

    /// Waits out the pause, which may grow meanwhile, or fails if that would take too long.
    pub async fn wait_for_turn(&self, limits: &Limits) -> Result<Turn, Failure> {
        loop {
            let time = match self.turn(limits) {
                Ok(turn) => return Ok(turn),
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

    /// The error is the time at which to ask again.
    fn turn(&self, limits: &Limits) -> Result<Turn, Instant> {
        let now = Instant::now();
        let mut slot = lock(&self.0);
        let Some(held) = slot.as_mut().filter(|held| held.until > now) else {
            return Ok(Turn::Free);
        };
        if held.next_scout > now {
            return Err(held.until.min(held.next_scout));
        }
        held.next_scout = next_scout(limits);
        Ok(Turn::Scout)
    }
}

fn next_scout(limits: &Limits) -> Instant {
    after(SCOUT_INTERVAL.max(limits.longest_pause()))
}
