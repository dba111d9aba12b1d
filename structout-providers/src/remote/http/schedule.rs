//! The clock of one transfer, and when its request is repeated.

use super::connection::Connection;
use super::limits::{Limits, after};
use crate::remote::failure::Failure;
use std::time::Duration;
use structout::ErrorKind;
use tokio::time::Instant;

/// A caller that polls late gets a moment to collect a reply that has long arrived.
const GRACE: Duration = Duration::from_millis(50);

pub(in crate::remote) struct Schedule<'a> {
    limits: &'a Limits,
    deadline: Instant,
    stopped_at: Instant,
    failures: u32,
}

impl<'a> Schedule<'a> {
    /// A stopped clock, for a call that has already used `elapsed` of its time.
    pub fn new(limits: &'a Limits, elapsed: Duration) -> Self {
        Self {
            limits,
            deadline: after(limits.total.saturating_sub(elapsed)),
            stopped_at: Instant::now(),
            failures: 0,
        }
    }

    /// The time that the caller spends on a piece of text does not count.
    pub fn stop_clock(&mut self) {
        self.stopped_at = Instant::now();
    }

    pub fn start_clock(&mut self) {
        self.deadline += self.stopped_at.elapsed();
    }

    pub fn has_time(&self) -> bool {
        Instant::now() < self.deadline
    }

    /// When to give up on a step that starts now.
    pub fn cutoff(&self) -> Instant {
        self.deadline.max(after(GRACE))
    }

    pub fn timed_out(&self) -> Failure {
        let message = format!("no complete reply within {:?}", self.limits.total);
        Failure::new(ErrorKind::Timeout, message)
    }

    /// When to send the request again, if at all. A rate limit holds back the connection's other
    /// calls either way, and a wait that is too long is noted in the failure's message.
    pub fn plan(
        &mut self,
        failure: &mut Failure,
        connection: &Connection,
        is_repeatable: bool,
    ) -> Option<Instant> {
        let backoff = self.limits.backoff(self.failures);
        let resume_at = after(failure.retry_after.unwrap_or(backoff));
        if failure.kind == ErrorKind::RateLimit {
            connection.pause_until(resume_at);
        }
        if !failure.is_transient {
            return None;
        }
        if let Some(wait) = failure.retry_after
            && wait > self.limits.max_retry_after
        {
            let seconds = wait.as_secs();
            failure.message += &format!(" (the server asks to wait {seconds} seconds)");
            return None;
        }
        let is_spent = self.failures >= self.limits.retries || resume_at >= self.deadline;
        if is_spent || !is_repeatable {
            return None;
        }
        self.failures += 1;
        Some(resume_at)
    }
}
