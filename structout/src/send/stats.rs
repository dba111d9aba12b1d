//! What a call has received and spent.

use crate::chat::{Attempt, Usage};
use crate::lock;
use std::sync::Mutex;
use std::time::Duration;

/// Advisors may send from several futures at once.
#[derive(Default)]
pub(crate) struct CallStats(Mutex<Totals>);

#[derive(Default)]
pub(crate) struct Totals {
    pub attempts: Vec<Attempt>,
    /// The last that was read and not taken, in its own form.
    pub last_answer: Option<String>,
    /// It includes requests that failed on the way.
    pub usage: Usage,
    /// What the call had spent before, if these are the entries of one of its chunks.
    earlier_usage: Usage,
    /// The time that the current provider's replies have taken.
    elapsed: Duration,
}

impl CallStats {
    pub fn after(earlier_usage: Usage) -> Self {
        Self(Mutex::new(Totals {
            earlier_usage,
            ..Totals::default()
        }))
    }

    pub fn begin_provider(&self) {
        lock(&self.0).elapsed = Duration::ZERO;
    }

    pub fn spend(&self, usage: Usage) {
        lock(&self.0).usage += usage;
    }

    pub fn take_time(&self, time: Duration) {
        lock(&self.0).elapsed += time;
    }

    pub fn record(&self, attempt: Attempt) {
        lock(&self.0).attempts.push(attempt);
    }

    pub fn note_answer(&self, json: Option<&str>) {
        if let Some(json) = json {
            lock(&self.0).last_answer = Some(json.to_owned());
        }
    }

    pub fn attempts(&self) -> usize {
        lock(&self.0).attempts.len()
    }

    pub fn of_last<T>(&self, read: impl FnOnce(&Attempt) -> T) -> Option<T> {
        lock(&self.0).attempts.last().map(read)
    }

    /// All that counts against the budget.
    pub fn usage(&self) -> Usage {
        let entries = lock(&self.0);
        let mut usage = entries.earlier_usage;
        usage += entries.usage;
        usage
    }

    pub fn elapsed(&self) -> Duration {
        lock(&self.0).elapsed
    }

    pub fn close(&self) -> Totals {
        std::mem::take(&mut *lock(&self.0))
    }
}
