//! The pace: how far apart a batch sends its requests, for a server that limits their rate and names no wait.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// How many accepted requests the mean gap is measured over.
const MEASURED_REQUESTS: usize = 16;

/// The share by which the gap shrinks after a request. It doubles with each one that is not refused.
const FIRST_SPEEDUP: f64 = 0.01;
const LARGEST_SPEEDUP: f64 = 0.5;

const SHORTEST_BACKOFF: Duration = Duration::from_millis(2);
const LONGEST_BACKOFF: Duration = Duration::from_secs(16);

/// An adaptive gap between requests. A refusal sets it to the mean gap of the requests that the server
/// has accepted, and it then shrinks until the next refusal.
///
/// A request counts as accepted until it is refused, since a refusal is quick and a reply may be slow.
pub(super) struct Pace {
    /// The ids and times of the latest requests that have not been refused.
    accepted: VecDeque<(u64, Instant)>,
    gap: Duration,
    speedup: f64,
    next_send: Option<Instant>,
    refusals: Option<Refusals>,
    /// What was measured at a refusal, until the next request takes its gap from that.
    measured: Option<Measure>,
    /// How long the last refusal took to come.
    refusal_time: Duration,
}

/// The refusals that follow one accepted request.
#[derive(Clone, Copy)]
struct Refusals {
    accepted_id: Option<u64>,
    /// When that request was sent, or else the first that was refused.
    since: Instant,
    count: u32,
}

/// How many requests were accepted from a time on.
#[derive(Clone, Copy)]
struct Measure {
    since: Instant,
    requests: u32,
}

impl Measure {
    fn mean_gap(self, now: Instant) -> Duration {
        now.saturating_duration_since(self.since) / self.requests.max(1)
    }
}

impl Pace {
    pub fn new() -> Self {
        Self {
            accepted: VecDeque::new(),
            gap: Duration::ZERO,
            speedup: FIRST_SPEEDUP,
            next_send: None,
            refusals: None,
            measured: None,
            refusal_time: Duration::ZERO,
        }
    }

    pub fn next_send(&self) -> Option<Instant> {
        self.next_send
    }

    pub fn sent(&mut self, id: u64, in_flight: usize, now: Instant) {
        if let Some(measured) = self.measured.take() {
            self.gap = measured.mean_gap(now);
            self.speedup = FIRST_SPEEDUP;
        }
        // The gap must not shrink faster than refusals can tell of it.
        let most = self.gap.div_duration_f64(self.refusal_time * 4);
        self.gap = self.gap.mul_f64(1.0 - self.speedup.min(most));
        self.speedup = (self.speedup * 2.0).min(LARGEST_SPEEDUP);
        // A timer fires late by about a millisecond, which must not add up at a high rate.
        let lateness = self.next_send.map(|due| now.saturating_duration_since(due));
        let made_up = lateness.unwrap_or_default().min(SHORTEST_BACKOFF);
        self.next_send = (now + self.gap).checked_sub(made_up);
        // All requests in flight may yet be refused.
        while self.accepted.len() > in_flight + MEASURED_REQUESTS {
            self.accepted.pop_front();
        }
        self.accepted.push_back((id, now));
    }

    /// Notes that a request was not accepted after all.
    pub fn forget(&mut self, id: u64) {
        if let Ok(position) = self.accepted.binary_search_by_key(&id, |(id, _)| *id) {
            self.accepted.remove(position);
        }
    }

    /// Lets the next request go at once, if the last one was `id`, which the server has not worked on.
    pub fn give_back_turn(&mut self, id: u64) {
        let is_last = self.accepted.back().is_some_and(|(last, _)| *last == id);
        if is_last && self.measured.is_none() {
            self.next_send = None;
        }
    }

    /// Backs off after the refusal of the request `id`, which was sent at `sent_at`.
    pub fn back_off(&mut self, id: u64, sent_at: Instant, now: Instant) {
        // Later requests are left out, since their refusals may be on the way.
        let earlier = self.accepted.partition_point(|(own, _)| *own < id);
        let first = earlier.saturating_sub(MEASURED_REQUESTS);
        let mut known = self.accepted.range(first..earlier).copied();
        let (oldest, last) = (known.clone().next(), known.next_back());
        let accepted_id = last.map(|(id, _)| id);
        let same = self.refusals.filter(|all| all.accepted_id == accepted_id);
        let refusals = self.refusals.insert(same.unwrap_or(Refusals {
            accepted_id,
            since: last.map_or(sent_at, |(_, time)| time),
            count: 0,
        }));
        refusals.count += 1;
        let measured = Measure {
            since: oldest.map_or(refusals.since, |(_, time)| time),
            requests: (earlier - first) as u32,
        };
        let backoff = backoff(sent_at - refusals.since, refusals.count);
        let at_mean_gap = refusals.since + measured.mean_gap(sent_at);
        self.next_send = Some(at_mean_gap.clamp(sent_at + backoff, sent_at + LONGEST_BACKOFF));
        self.measured = Some(measured);
        self.refusal_time = now - sent_at;
    }
}

/// The wait after so many `refusals` in a row, when `waited` has passed since the last accepted request.
/// The limit may lift at any moment, so the wait is a share of that time.
fn backoff(waited: Duration, refusals: u32) -> Duration {
    let wait = match refusals {
        1 => waited / 20,
        2 => waited / 6,
        _ => (waited / 2).min(Duration::from_millis(150)).max(waited / 5),
    };
    let least = SHORTEST_BACKOFF * refusals.min(5).pow(2);
    wait.clamp(least, LONGEST_BACKOFF)
}
