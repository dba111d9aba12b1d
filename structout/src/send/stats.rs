//! What a call has received and spent.

use crate::chat::{Attempt, Mode, Reply, Usage};
use crate::report::Violation;
use crate::sync::lock;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// The running totals of a call. They are behind a lock, since advisors may send from several futures at once.
#[derive(Default)]
pub(crate) struct CallStats(Mutex<Totals>);

#[derive(Default)]
pub(crate) struct Totals {
    pub attempts: Vec<RecordedAttempt>,
    /// The JSON of the last answer that was read and rejected.
    pub last_answer: Option<String>,
    /// The usage of all requests, those that failed included.
    pub usage: Usage,
    /// What the call had spent before, if these are the totals of one of its chunks.
    earlier_usage: Usage,
    /// The time that the current provider's replies have taken.
    elapsed: Duration,
}

/// An [`Attempt`] whose reply the conversation may still share.
pub(crate) struct RecordedAttempt {
    pub reply: Arc<Reply>,
    pub answer: Option<String>,
    pub violations: Vec<Violation>,
    pub mode: Mode,
    pub is_cache_hit: bool,
}

impl From<RecordedAttempt> for Attempt {
    fn from(recorded: RecordedAttempt) -> Self {
        Self {
            reply: Arc::unwrap_or_clone(recorded.reply),
            answer: recorded.answer,
            violations: recorded.violations,
            mode: recorded.mode,
        }
    }
}

impl CallStats {
    /// The totals of one chunk of a call that has spent `earlier_usage`.
    pub fn after(earlier_usage: Usage) -> Self {
        Self(Mutex::new(Totals {
            earlier_usage,
            ..Totals::default()
        }))
    }

    /// Resets the elapsed time for the next provider.
    pub fn begin_provider(&self) {
        lock(&self.0).elapsed = Duration::ZERO;
    }

    pub fn spend(&self, usage: Usage) {
        lock(&self.0).usage += usage;
    }

    pub fn add_time(&self, time: Duration) {
        lock(&self.0).elapsed += time;
    }

    pub fn record(&self, attempts: impl IntoIterator<Item = RecordedAttempt>) {
        lock(&self.0).attempts.extend(attempts);
    }

    pub fn note_rejected(&self, json: Option<&str>) {
        if let Some(json) = json {
            lock(&self.0).last_answer = Some(json.to_owned());
        }
    }

    /// Forgets the attempts that were cache hits, for a call that starts again. What was paid for still
    /// counts.
    pub fn forget_cache_hits(&self) {
        let mut totals = lock(&self.0);
        totals.attempts.retain(|attempt| !attempt.is_cache_hit);
        totals.last_answer = None;
    }

    #[cfg(feature = "eval")]
    pub fn last_answer(&self) -> Option<String> {
        lock(&self.0).last_answer.clone()
    }

    pub fn attempts(&self) -> usize {
        lock(&self.0).attempts.len()
    }

    /// The number of replies that were to be the answer, which a step with tools is not.
    pub fn answers(&self) -> usize {
        let totals = lock(&self.0);
        let replies = totals.attempts.iter().map(|attempt| &attempt.reply);
        replies.filter(|reply| reply.tool_calls.is_empty()).count()
    }

    pub fn last_violations(&self) -> Vec<Violation> {
        let totals = lock(&self.0);
        let last = totals.attempts.last();
        last.map(|last| last.violations.clone()).unwrap_or_default()
    }

    pub fn last_input_tokens(&self) -> u64 {
        let totals = lock(&self.0);
        let last = totals.attempts.last();
        last.map_or(0, |last| last.reply.usage.input_tokens)
    }

    /// All the usage that counts against the budget.
    pub fn usage(&self) -> Usage {
        let totals = lock(&self.0);
        totals.earlier_usage + totals.usage
    }

    pub fn own_usage(&self) -> Usage {
        lock(&self.0).usage
    }

    pub fn take_attempts(&self) -> Vec<RecordedAttempt> {
        std::mem::take(&mut lock(&self.0).attempts)
    }

    pub fn elapsed(&self) -> Duration {
        lock(&self.0).elapsed
    }

    pub fn take(&self) -> Totals {
        std::mem::take(&mut *lock(&self.0))
    }
}
