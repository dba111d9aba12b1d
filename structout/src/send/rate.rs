//! The rate limiter for a user's limits on requests and tokens a minute.

use crate::chat::Error;
use crate::sync::lock;
use futures_timer::Delay;
use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// The length of the window. It is a second longer than the server's, since one request takes longer to
/// arrive than another.
const MINUTE: Duration = Duration::from_secs(61);

/// The polling interval of a waiting request. There is no queue, since a stream that nobody reads could
/// stand at its head for ever.
const LOOK_AGAIN: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Rates {
    pub requests: Option<u32>,
    pub tokens: Option<u64>,
}

/// A rate limiter, which tracks what has been sent to one provider in the last minute.
#[derive(Default)]
pub(crate) struct RateLimiter(Mutex<RateWindow>);

#[derive(Default)]
struct RateWindow {
    entries: VecDeque<SentRequest>,
    /// The sequence number of the first entry.
    first: u64,
    /// The tokens of all entries.
    tokens: u128,
    /// The earliest time for the next request. Requests are spread evenly, since vendors also enforce
    /// their limits by the second.
    next_slot: Option<Instant>,
    /// A decaying maximum of the tokens by which a request has exceeded the estimate of its input.
    surplus: Option<u64>,
    waiter: Option<Waiter>,
}

struct SentRequest {
    sent: Instant,
    tokens: u64,
}

/// The request that has waited longest for tokens. Others do not overtake it, so a large request gets
/// its turn.
#[derive(Clone, Copy)]
struct Waiter {
    slot: Instant,
    lapses: Instant,
}

/// One request's share of the rate limits. If it is dropped, it gives back what was not used.
pub(crate) struct Reservation<'a> {
    rate_limiter: &'a RateLimiter,
    interval: Duration,
    entry: Option<u64>,
    input: u64,
    cost: Option<u64>,
}

impl RateLimiter {
    /// Waits until a request with about `input` tokens may be sent, or until there is a `reason_to_leave`.
    pub async fn reserve(
        &self,
        rates: Rates,
        input: u64,
        reason_to_leave: impl Fn() -> Option<Error>,
    ) -> Result<Reservation<'_>, Error> {
        let interval = rates.requests.map_or(Duration::ZERO, |most| MINUTE / most);
        let slot = lock(&self.0).take_slot(interval, Instant::now());
        let mut reservation = Reservation {
            rate_limiter: self,
            interval,
            entry: None,
            input,
            cost: None,
        };
        loop {
            if let Some(error) = reason_to_leave() {
                return Err(error);
            }
            let now = Instant::now();
            if now < slot {
                Delay::new(LOOK_AGAIN.min(slot - now)).await;
                continue;
            }
            reservation.entry = lock(&self.0).admit(rates, input, slot, now);
            if reservation.entry.is_some() {
                return Ok(reservation);
            }
            Delay::new(LOOK_AGAIN).await;
        }
    }
}

impl Reservation<'_> {
    /// Replaces the estimate with the tokens that the reply has used.
    pub fn settle(mut self, tokens: u64) {
        self.cost = Some(tokens);
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut log = lock(&self.rate_limiter.0);
        match self.entry {
            Some(entry) => log.settle(entry, self.input, self.cost),
            None => log.next_slot = log.next_slot.and_then(|at| at.checked_sub(self.interval)),
        }
    }
}

impl RateWindow {
    fn take_slot(&mut self, interval: Duration, now: Instant) -> Instant {
        let slot = self.next_slot.map_or(now, |next| next.max(now));
        self.next_slot = Some(slot + interval);
        slot
    }

    /// Admits the request if it may go now, and returns the number of its entry.
    fn admit(&mut self, rates: Rates, input: u64, slot: Instant, now: Instant) -> Option<u64> {
        self.forget_old(now);
        let is_full = |most| self.entries.len() >= most as usize;
        if rates.requests.is_some_and(is_full) {
            return None;
        }
        let tokens = match rates.tokens {
            Some(most) => self.share_of(most, input, slot, now)?,
            None => input,
        };
        self.tokens += u128::from(tokens);
        self.entries.push_back(SentRequest { sent: now, tokens });
        Some(self.first + self.entries.len() as u64 - 1)
    }

    fn share_of(&mut self, most: u64, input: u64, slot: Instant, now: Instant) -> Option<u64> {
        let is_ahead = |waiter: Waiter| waiter.slot < slot && now < waiter.lapses;
        if self.waiter.is_some_and(is_ahead) {
            return None;
        }
        let used = u64::try_from(self.tokens).unwrap_or(u64::MAX);
        let rest = most.saturating_sub(used);
        let expected = input.saturating_add(self.surplus.unwrap_or(0));
        // A request that is larger than the limit gets a minute to itself.
        if expected.min(most) > rest {
            let lapses = now + 2 * LOOK_AGAIN;
            self.waiter = Some(Waiter { slot, lapses });
            return None;
        }
        self.waiter = None;
        // Until a reply has shown what requests cost, one request reserves all that is left.
        Some(match self.surplus {
            Some(_) => expected,
            None => rest.max(expected),
        })
    }

    /// Replaces an entry's estimate with its `cost` in tokens, which is `None` for a request that got no
    /// reply.
    fn settle(&mut self, number: u64, input: u64, cost: Option<u64>) {
        if let Some(cost) = cost {
            let faded = self.surplus.map_or(0, |surplus| surplus - surplus / 16);
            self.surplus = Some(cost.saturating_sub(input).max(faded));
        }
        let position = number.checked_sub(self.first);
        let Some(entry) = position.and_then(|at| self.entries.get_mut(at as usize)) else {
            return;
        };
        self.tokens -= u128::from(entry.tokens);
        entry.tokens = cost.unwrap_or(input);
        self.tokens += u128::from(entry.tokens);
    }

    fn forget_old(&mut self, now: Instant) {
        let is_old = |entry: &mut SentRequest| now - entry.sent >= MINUTE;
        while let Some(entry) = self.entries.pop_front_if(is_old) {
            self.tokens -= u128::from(entry.tokens);
            self.first += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Duration, Instant, LOOK_AGAIN, MINUTE, RateWindow, Rates};

    const RATES: Rates = Rates {
        requests: None,
        tokens: Some(10_000),
    };

    #[test]
    fn ten_minutes_of_requests_stay_just_under_the_limit_on_tokens() {
        let start = Instant::now();
        let mut log = RateWindow::default();
        let mut sent: Vec<(Instant, u64)> = Vec::new();
        // Eight calls at once, each of which costs five times its input and takes one tick.
        for tick in 0..3000 {
            let now = start + LOOK_AGAIN * tick;
            let admitted = (0..8).filter_map(|_| log.admit(RATES, 100, start, now));
            for entry in Vec::from_iter(admitted) {
                log.settle(entry, 100, Some(500));
                sent.push((now, 500));
            }
            let is_recent = |(at, _): &&(Instant, u64)| now - *at < Duration::from_secs(60);
            let last_minute: u64 = sent.iter().filter(is_recent).map(|(_, cost)| cost).sum();
            assert!(last_minute <= 10_000, "{last_minute} at tick {tick}");
        }
        assert_eq!(sent.len(), 200);
    }

    #[test]
    fn a_large_request_is_not_passed_by_later_ones_unless_it_has_left() {
        let start = Instant::now();
        let later = start + LOOK_AGAIN;
        let mut log = RateWindow::default();
        let first = log.admit(RATES, 100, start, start).unwrap();
        log.settle(first, 100, Some(100));
        assert_eq!(log.admit(RATES, 50_000, start, start), None);
        assert_eq!(log.admit(RATES, 1, later, later), None);
        let after_lapse = later + LOOK_AGAIN;
        assert_eq!(log.admit(RATES, 1, later, after_lapse), Some(1));
        assert_eq!(
            log.admit(RATES, 50_000, start, after_lapse + MINUTE),
            Some(2)
        );
    }

    #[test]
    fn late_requests_do_not_crowd_into_one_minute() {
        let rates = Rates {
            requests: Some(2),
            tokens: None,
        };
        let now = Instant::now();
        let mut log = RateWindow::default();
        let admitted = (0..5).filter_map(|_| log.admit(rates, 1, now, now));
        assert_eq!(admitted.count(), 2);
        assert_eq!(log.admit(rates, 1, now, now + MINUTE), Some(2));
    }
}
