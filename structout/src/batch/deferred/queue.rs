//! The limits of the account's job queue, as learnt from the vendor's rejections.

use crate::batch::polling::Polling;
use crate::chat::jobs::Size;
use std::time::{Duration, Instant};

/// A job size below this many requests grows again after a success, since many small jobs would meet a
/// limit on the number of jobs.
const SMALL_JOB: usize = 1000;

pub(super) struct Queue {
    limits: Size,
    vendors_requests: usize,
    max_jobs: usize,
    /// The earliest time at which the next job may be sent.
    pub opens_at: Instant,
    wait: Duration,
    full_since: Option<Instant>,
}

impl Queue {
    pub fn new(limits: Size) -> Self {
        Self {
            limits,
            vendors_requests: limits.requests,
            max_jobs: usize::MAX,
            opens_at: Instant::now(),
            wait: Duration::ZERO,
            full_since: None,
        }
    }

    /// The size limits for a new job.
    pub fn limits(&self) -> Size {
        self.limits
    }

    pub fn has_room_beside(&self, jobs: usize) -> bool {
        jobs < self.max_jobs
    }

    pub fn note_refusal_beside(&mut self, jobs: usize) {
        self.max_jobs = self.max_jobs.min(jobs);
    }

    /// Halves the job size and backs off, after a job was rejected although no other was queued. Returns
    /// how long such rejections have lasted.
    pub fn note_refusal_of(&mut self, requests: usize, polling: Polling) -> Duration {
        self.limits.requests = self.limits.requests.min(requests / 2).max(1);
        self.wait = polling.after(self.wait);
        self.opens_at = Instant::now() + self.wait;
        self.full_since.get_or_insert_with(Instant::now).elapsed()
    }

    /// Resets the backoff after a job has succeeded. Returns whether jobs may now be larger.
    pub fn note_success(&mut self) -> bool {
        self.wait = Duration::ZERO;
        self.full_since = None;
        let before = self.limits.requests;
        if before < SMALL_JOB {
            self.limits.requests = (before * 2).min(self.vendors_requests);
        }
        self.limits.requests > before
    }
}
