//! Where the requests of one batch wait for their turn.

use super::ceiling::Ceiling;
use super::monitor::Monitor;
use super::traffic::{Record, Sent, Traffic};
use crate::chat::{Error, Usage};
use crate::lock;
use futures_timer::Delay;
use futures_util::FutureExt;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

pub(in crate::client) struct Gate {
    state: Mutex<State>,
    monitor: Monitor,
    ceiling: Option<Ceiling>,
}

struct State {
    traffic: Traffic,
    /// Only the first is ever woken, and it wakes the next as it leaves.
    line: BTreeMap<Place, Waker>,
    arrivals: u64,
}

/// Rows that have not failed go first, since they show best whether the server is up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    is_suspect: bool,
    arrival: u64,
}

/// One row at the gate. If it is dropped midway, it gives back all that it holds.
struct Visitor<'a> {
    gate: &'a Gate,
    record: Record,
    place: Option<Place>,
    is_in_flight: bool,
    timer: Option<Delay>,
}

impl Gate {
    pub(super) fn new(traffic: Traffic, monitor: Monitor, ceiling: Option<Ceiling>) -> Self {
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
        let mut visitor = Visitor {
            gate: self,
            record: Record::default(),
            place: None,
            is_in_flight: false,
            timer: None,
        };
        loop {
            let sent = std::future::poll_fn(|cx| visitor.poll_enter(cx)).await?;
            let error = match send().await {
                Ok(value) => {
                    self.change(|traffic| traffic.answered(Instant::now()));
                    return Ok(value);
                }
                Err(error) => error,
            };
            visitor.is_in_flight = false;
            self.change(|traffic| {
                traffic.land();
                traffic.failed(error, sent, &mut visitor.record, Instant::now())
            })?;
        }
    }

    pub fn stop_error(&self) -> Option<Error> {
        self.read(|traffic| traffic.stop_error().cloned())
    }

    pub(super) fn read<R>(&self, read: impl FnOnce(&Traffic) -> R) -> R {
        read(&lock(&self.state).traffic)
    }

    pub(super) fn change<R>(&self, change: impl FnOnce(&mut Traffic) -> R) -> R {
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

    fn new_place(&mut self, is_suspect: bool) -> Place {
        self.arrivals += 1;
        Place {
            is_suspect,
            arrival: self.arrivals,
        }
    }

    fn leave(&mut self, place: Option<Place>) {
        if let Some(place) = place {
            self.line.remove(&place);
        }
        self.wake_first();
    }
}

impl Visitor<'_> {
    fn poll_enter(&mut self, cx: &mut Context<'_>) -> Poll<Result<Sent, Error>> {
        let mut state = lock(&self.gate.state);
        if let Some(stop) = state.traffic.stop_error() {
            return Poll::Ready(Err(stop.clone()));
        }
        let is_suspect = self.record.is_suspect;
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

impl Drop for Visitor<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.gate.state);
        if self.is_in_flight {
            state.traffic.land();
        }
        state.traffic.release(&self.record);
        state.leave(self.place);
    }
}
