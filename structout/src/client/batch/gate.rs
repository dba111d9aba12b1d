//! Where the requests of one batch wait for their turn.

use super::ceiling::CostLimit;
use super::monitor::Monitor;
use super::traffic::{LimiterState, RowHistory, SendSnapshot};
use crate::chat::{Error, Usage};
use crate::lock;
use futures_timer::Delay;
use futures_util::FutureExt;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

pub(in crate::client) struct Limiter {
    state: Mutex<State>,
    monitor: Monitor,
    ceiling: Option<CostLimit>,
}

struct State {
    traffic: LimiterState,
    /// Only the first is ever woken, and it wakes the next as it leaves.
    line: BTreeMap<QueuePosition, Waker>,
    arrivals: u64,
}

/// Rows that have not failed go first, since they show best whether the server is up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct QueuePosition {
    is_suspect: bool,
    arrival: u64,
}

/// One row at the gate. If it is dropped midway, it gives back all that it holds.
struct Permit<'a> {
    gate: &'a Limiter,
    history: RowHistory,
    place: Option<QueuePosition>,
    is_in_flight: bool,
    timer: Option<Delay>,
}

impl Limiter {
    pub(super) fn new(traffic: LimiterState, monitor: Monitor, ceiling: Option<CostLimit>) -> Self {
        let state = Mutex::new(State {
            traffic,
            line: BTreeMap::new(),
            arrivals: 0,
        });
        let gate = Self {
            state,
            monitor,
            ceiling,
        };
        gate.stop_at_ceiling();
        gate
    }

    pub fn spend(&self, usage: Usage) {
        self.monitor.change(|progress| progress.usage += usage);
        self.stop_at_ceiling();
    }

    fn stop_at_ceiling(&self) {
        if let Some(ceiling) = self.ceiling
            && let Err(error) = ceiling.admit(self.monitor.progress().usage)
        {
            self.change(|traffic| traffic.stop(error));
        }
    }

    /// Sends in its turn, and again after each failure that may pass.
    pub async fn persist<T, F>(&self, send: impl Fn() -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>>,
    {
        let mut permit = Permit {
            gate: self,
            history: RowHistory::default(),
            place: None,
            is_in_flight: false,
            timer: None,
        };
        loop {
            let sent = std::future::poll_fn(|cx| permit.poll_enter(cx)).await?;
            let error = match send().await {
                Ok(value) => {
                    self.change(|traffic| traffic.answered(Instant::now()));
                    return Ok(value);
                }
                Err(error) => error,
            };
            permit.is_in_flight = false;
            self.change(|traffic| {
                traffic.land();
                traffic.failed(error, sent, &mut permit.history, Instant::now())
            })?;
        }
    }

    pub fn stop_error(&self) -> Option<Error> {
        self.read(|traffic| traffic.stop_error().cloned())
    }

    pub(super) fn read<R>(&self, read: impl FnOnce(&LimiterState) -> R) -> R {
        read(&lock(&self.state).traffic)
    }

    pub(super) fn change<R>(&self, change: impl FnOnce(&mut LimiterState) -> R) -> R {
        let mut state = lock(&self.state);
        let outcome = change(&mut state.traffic);
        state.wake_first();
        outcome
    }
}

impl State {
    fn wake_first(&self) {
        if let Some((_, waker)) = self.line.first_key_value() {
            waker.wake_by_ref();
        }
    }

    fn new_place(&mut self, is_suspect: bool) -> QueuePosition {
        self.arrivals += 1;
        QueuePosition {
            is_suspect,
            arrival: self.arrivals,
        }
    }

    fn leave(&mut self, place: Option<QueuePosition>) {
        if let Some(place) = place {
            self.line.remove(&place);
        }
        self.wake_first();
    }
}

impl Permit<'_> {
    fn poll_enter(&mut self, cx: &mut Context<'_>) -> Poll<Result<SendSnapshot, Error>> {
        let mut state = lock(&self.gate.state);
        if let Some(stop) = state.traffic.stop_error() {
            return Poll::Ready(Err(stop.clone()));
        }
        let is_suspect = self.history.is_suspect;
        let place = *self
            .place
            .get_or_insert_with(|| state.new_place(is_suspect));
        state.line.insert(place, cx.waker().clone());
        let is_first = state.line.keys().next() == Some(&place);
        if !is_first || !state.traffic.has_room() {
            return Poll::Pending;
        }
        while let Some(wait) = state.traffic.pause_left(Instant::now()) {
            std::task::ready!(self.timer.insert(Delay::new(wait)).poll_unpin(cx));
        }
        state.leave(self.place.take());
        self.is_in_flight = true;
        Poll::Ready(Ok(state.traffic.send()))
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.gate.state);
        if self.is_in_flight {
            state.traffic.land();
        }
        state.traffic.release(&self.history);
        state.leave(self.place);
    }
}
