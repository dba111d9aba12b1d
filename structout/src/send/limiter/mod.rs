//! The limiter, which queues the requests of one batch, and retries them after transient errors.

mod history;
mod pace;
mod row;
#[cfg(test)]
mod simulation;
mod state;
mod throttle;
mod window;

pub(crate) use row::RowLimiter;
pub(crate) use state::LimiterState;
#[cfg(feature = "cache")]
pub(crate) use state::PATIENCE_BEFORE_FIRST_REPLY;

use super::cost_limit::CostLimit;
use super::monitor::Monitor;
use crate::chat::{Error, Usage};
use crate::sync::lock;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::task::Waker;
use std::time::Duration;

pub(crate) struct Limiter {
    state: Mutex<State>,
    monitor: Monitor,
    cost_limit: Option<CostLimit>,
}

struct State {
    server: LimiterState,
    /// The waiting rows. Only the first is ever woken, and it wakes the next as it leaves.
    queue: BTreeMap<QueuePosition, Waker>,
    arrivals: u64,
}

/// A row's position in the queue. Rows that have met no outage go first, since they show best whether
/// the server is up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct QueuePosition {
    has_met_outage: bool,
    arrival: u64,
}

impl Limiter {
    pub fn new(
        concurrency: usize,
        patience: Duration,
        monitor: Monitor,
        cost_limit: Option<CostLimit>,
    ) -> Self {
        let server = LimiterState::new(concurrency, patience);
        let state = Mutex::new(State {
            server,
            queue: BTreeMap::new(),
            arrivals: 0,
        });
        let limiter = Self {
            state,
            monitor,
            cost_limit,
        };
        limiter.stop_at_cost_limit();
        limiter
    }

    pub fn spend(&self, usage: Usage) {
        self.monitor.change(|progress| progress.usage += usage);
        self.stop_at_cost_limit();
    }

    fn stop_at_cost_limit(&self) {
        if let Some(cost_limit) = self.cost_limit
            && let Err(error) = cost_limit.admit_batch(self.monitor.progress().usage)
        {
            self.change(|server| server.stop(error));
        }
    }

    pub fn stop_error(&self) -> Option<Error> {
        self.read(|server| server.stop_error().cloned())
    }

    pub(crate) fn read<R>(&self, read: impl FnOnce(&LimiterState) -> R) -> R {
        read(&lock(&self.state).server)
    }

    pub(crate) fn change<R>(&self, change: impl FnOnce(&mut LimiterState) -> R) -> R {
        let mut state = lock(&self.state);
        let outcome = change(&mut state.server);
        state.wake_first();
        outcome
    }
}

impl State {
    fn wake_first(&self) {
        if let Some((_, waker)) = self.queue.first_key_value() {
            waker.wake_by_ref();
        }
    }

    fn new_position(&mut self, has_met_outage: bool) -> QueuePosition {
        self.arrivals += 1;
        QueuePosition {
            has_met_outage,
            arrival: self.arrivals,
        }
    }

    fn leave(&mut self, position: Option<QueuePosition>) {
        if let Some(position) = position {
            self.queue.remove(&position);
        }
        self.wake_first();
    }
}
