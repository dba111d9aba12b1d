//! The deadline and the retry schedule of a transfer.

use super::limits::{Limits, after};
use super::pause::RateLimitPause;
use crate::remote::failure::Failure;
use std::time::Duration;
use structout::ErrorKind;
use structout::chat::{Outlook, Request};
use tokio::time::Instant;

/// The grace period past the deadline, so that a caller that polls late can collect a reply that
/// has arrived.
const GRACE: Duration = Duration::from_millis(50);

pub(in crate::remote) struct RetrySchedule<'a> {
    limits: &'a Limits,
    deadline: Instant,
    stopped_at: Instant,
    failures: u32,
    /// Whether the caller handles rate limits itself, by waiting and sending the request again.
    is_paced: bool,
    /// Whether the caller is already retrying, so that no failure is retried here.
    is_retry: bool,
}

impl<'a> RetrySchedule<'a> {
    /// A schedule with the time that the call has left, and its clock stopped.
    pub fn new(limits: &'a Limits, request: &Request) -> Self {
        Self {
            limits,
            deadline: after(limits.total.saturating_sub(request.elapsed)),
            stopped_at: Instant::now(),
            failures: 0,
            is_paced: request.is_paced,
            is_retry: request.is_retry,
        }
    }

    /// Stops the clock, so that the time the caller spends on a chunk does not count towards the
    /// timeout.
    pub fn stop_clock(&mut self) {
        self.stopped_at = Instant::now();
    }

    pub fn start_clock(&mut self) {
        self.deadline += self.stopped_at.elapsed();
    }

    pub fn has_time(&self) -> bool {
        Instant::now() < self.deadline
    }

    /// The deadline for a step that starts now.
    pub fn step_deadline(&self) -> Instant {
        self.deadline.max(after(GRACE))
    }

    pub fn timed_out(&self) -> Failure {
        let message = format!("no complete reply within {:?}", self.limits.total);
        Failure::new(ErrorKind::Timeout, message)
    }

    /// The time of the next retry, if any. Either way, a rate limit pauses the connection's other
    /// calls, and an excessive `Retry-After` is noted in the failure's message.
    pub fn next_retry(
        &mut self,
        failure: &mut Failure,
        pause: &RateLimitPause,
        is_retryable: bool,
    ) -> Option<Instant> {
        let backoff = self.limits.backoff(self.failures);
        let resume_at = after(failure.retry_after.unwrap_or(backoff));
        let is_limited = failure.kind == ErrorKind::RateLimit;
        let has_named_wait = failure.retry_after.is_some();
        let is_left_to_caller = self.is_retry || (self.is_paced && (is_limited || has_named_wait));
        if is_limited && self.pauses_others(failure) {
            pause.extend_to(resume_at, self.limits);
        }
        if failure.outlook != Outlook::Passing {
            return None;
        }
        if let Some(wait) = failure.retry_after
            && wait > self.limits.max_retry_after
        {
            let seconds = wait.as_secs();
            failure.message += &format!(" (the server asks to wait {seconds} seconds)");
            return None;
        }
        let is_exhausted = self.failures >= self.limits.retries || resume_at >= self.deadline;
        if is_exhausted || is_left_to_caller || !is_retryable {
            return None;
        }
        self.failures += 1;
        Some(resume_at)
    }

    /// Whether a rate limit is to pause the connection's other calls. A batch measures what the server
    /// takes, and whether a long or repeated wait is one row's alone, which our own pause would hide.
    fn pauses_others(&self, failure: &Failure) -> bool {
        let is_short = |wait| wait <= self.limits.max_retry_after;
        !self.is_paced || (!self.is_retry && failure.retry_after.is_some_and(is_short))
    }
}
