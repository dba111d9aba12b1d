//! The deadline and the retry schedule of a transfer.

use super::limits::{Limits, after};
use super::pause::RateLimitPause;
use crate::remote::failure::Failure;
use std::time::Duration;
use structout::ErrorKind;
use structout::chat::{Outlook, Request, Retries};
use tokio::time::Instant;

/// The grace period past the deadline, so that a caller that polls late can collect a reply that
/// has arrived.
const GRACE: Duration = Duration::from_millis(50);

/// How long a batch's request is retried here. After that the batch compares it with other rows.
const TIME_IN_BATCH: Duration = Duration::from_secs(16);

pub(in crate::remote) struct RetrySchedule<'a> {
    limits: &'a Limits,
    deadline: Instant,
    stopped_at: Instant,
    failures: u32,
    retries: Retries,
    started_at: Instant,
}

impl<'a> RetrySchedule<'a> {
    /// A schedule with the time that the call has left, and its clock stopped.
    pub fn new(limits: &'a Limits, request: &Request) -> Self {
        Self {
            limits,
            deadline: after(limits.total.saturating_sub(request.elapsed)),
            stopped_at: Instant::now(),
            failures: 0,
            retries: request.retries,
            started_at: Instant::now(),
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
        let is_left_to_caller = self.is_left_to_batch(failure, resume_at);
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
        match self.retries {
            Retries::ByProvider => true,
            Retries::BeforeFallback => failure.retry_after.is_none_or(is_short),
            Retries::Paced => failure.retry_after.is_some_and(is_short),
            Retries::ByBatch => false,
        }
    }

    fn is_left_to_batch(&self, failure: &Failure, resume_at: Instant) -> bool {
        let takes_long =
            failure.retry_after.is_some() || resume_at - self.started_at > TIME_IN_BATCH;
        match self.retries {
            Retries::ByProvider => false,
            Retries::BeforeFallback => takes_long,
            Retries::Paced => takes_long || failure.kind == ErrorKind::RateLimit,
            Retries::ByBatch => true,
        }
    }
}
