//! The polling schedule of an open job, with backoff after transient errors.

use super::job::Job;
use crate::batch::polling::Polling;
use crate::chat::Error;
use std::time::{Duration, Instant};

pub(super) struct PolledJob {
    pub job: Job,
    pub due: Instant,
    /// How many other jobs the vendor had when this one was created.
    pub other_jobs: usize,
    wait: Duration,
    failing_since: Option<Instant>,
    failures: u32,
}

impl PolledJob {
    pub fn new(job: Job) -> Self {
        Self {
            job,
            due: Instant::now(),
            other_jobs: 0,
            wait: Duration::ZERO,
            failing_since: None,
            failures: 0,
        }
    }

    pub fn make_due(&mut self) {
        self.due = Instant::now();
        self.wait = Duration::ZERO;
    }

    pub fn postpone(&mut self, polling: Polling) {
        self.wait = polling.after(self.wait);
        self.due = Instant::now() + self.wait;
    }

    pub fn note_success(&mut self) {
        self.failing_since = None;
        self.failures = 0;
    }

    /// Whether the job has failed for longer than a per-minute rate limit lasts, given the default waits.
    pub fn keeps_failing(&self) -> bool {
        self.failures >= 9
    }

    /// Postpones the job after a transient error. Returns `false` if the errors would outlast `patience`.
    pub fn back_off(&mut self, error: &Error, polling: Polling, patience: Duration) -> bool {
        const LONGEST_NAMED_WAIT: Duration = Duration::from_secs(24 * 3600);
        let since = *self.failing_since.get_or_insert_with(Instant::now);
        self.failures = self.failures.saturating_add(1);
        self.postpone(polling);
        let named_wait = error.retry_after().unwrap_or_default();
        let named_time = Instant::now() + named_wait.min(LONGEST_NAMED_WAIT);
        self.due = self.due.max(named_time);
        since.elapsed().saturating_add(named_wait) <= patience
    }
}
