//! The concurrency window: how many requests of a batch may be in flight at once.

use std::time::{Duration, Instant};

/// The fewest answers after a rate limit before the window tries to grow.
const CALM_ANSWERS: usize = 16;

/// How many `Retry-After` waits pass between two tries to grow, since a try that fails costs one such wait.
const WAITS_BETWEEN_TRIES: u32 = 10;
const LONGEST_HOLD: Duration = Duration::from_secs(20);

/// An adaptive limit on requests in flight. It shrinks at once to what the server is seen to serve, and
/// grows by 1, 2, 4 and so on, one step for each windowful of answers.
pub(crate) struct Window {
    most: usize,
    size: usize,
    /// The largest size since the window was last halved. It is kept because a per-minute rate limit
    /// drains `size` to one.
    peak: usize,
    /// Whether the window has been halved since the last answer.
    is_halved: bool,
    step: usize,
    answers_until_growth: usize,
    held_until: Option<Instant>,
}

impl Window {
    pub fn new(most: usize) -> Self {
        Self {
            most,
            size: most,
            peak: most,
            is_halved: false,
            step: 1,
            answers_until_growth: 0,
            held_until: None,
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Undoes all shrinking, since the server's limit has turned out to be on something else.
    pub fn reopen(&mut self) {
        *self = Self::new(self.most);
    }

    pub fn answered(&mut self, now: Instant) {
        self.is_halved = false;
        self.answers_until_growth = self.answers_until_growth.saturating_sub(1);
        let is_held = self.held_until.is_some_and(|until| now < until);
        if self.answers_until_growth == 0 && !is_held {
            self.size = self.size.saturating_add(self.step).min(self.most);
            self.step = self.step.saturating_mul(2);
            self.answers_until_growth = self.size;
            self.peak = self.peak.max(self.size);
        }
    }

    /// Shrinks the window after a rate limit. The request was sent at a window size of `sent_at`, beside
    /// `others` that were not limited.
    pub fn rate_limited(&mut self, sent_at: usize, others: usize, wait: Duration, now: Instant) {
        self.step = 1;
        if others == 0 {
            // The limit is on requests a minute, which says little of how many may run at once.
            if !std::mem::replace(&mut self.is_halved, true) {
                self.peak = self.peak.div_ceil(2);
            }
            self.size = self.peak;
            self.answers_until_growth = self.size;
            self.held_until = None;
            return;
        }
        let served = others.min(sent_at - 1);
        self.size = self.size.min(served).max(1);
        self.answers_until_growth = self.size.max(CALM_ANSWERS);
        let hold = wait.saturating_mul(WAITS_BETWEEN_TRIES).min(LONGEST_HOLD);
        self.held_until = now.checked_add(wait.saturating_add(hold));
    }
}

#[cfg(test)]
mod tests {
    use super::{Duration, Instant, Window};

    fn answer(window: &mut Window, answers: usize, now: Instant) -> usize {
        for _ in 0..answers {
            window.answered(now);
        }
        window.size()
    }

    #[test]
    fn it_falls_to_what_is_served_and_climbs_back_ever_faster() {
        let now = Instant::now();
        let mut window = Window::new(200);
        for others in (4..200).rev() {
            window.rate_limited(200, others, Duration::ZERO, now);
        }
        assert_eq!(answer(&mut window, 15, now), 4);
        assert_eq!(answer(&mut window, 1, now), 5);
        assert_eq!(answer(&mut window, 5, now), 7);
        assert_eq!(answer(&mut window, 7, now), 11);
        assert_eq!(answer(&mut window, 1000, now), 200);
    }

    #[test]
    fn a_named_wait_makes_tries_rare() {
        let now = Instant::now();
        let mut window = Window::new(8);
        window.rate_limited(8, 4, Duration::from_secs(1), now);
        assert_eq!(answer(&mut window, 99, now + Duration::from_secs(10)), 4);
        assert_eq!(answer(&mut window, 1, now + Duration::from_secs(11)), 5);
    }

    #[test]
    fn a_limit_on_time_does_not_drain_it_as_the_last_answers_come_in() {
        let now = Instant::now();
        let mut window = Window::new(12);
        for others in (1..12).rev() {
            window.rate_limited(window.size(), others, Duration::ZERO, now);
            window.answered(now);
        }
        assert_eq!(window.size(), 1);
        window.rate_limited(1, 0, Duration::ZERO, now);
        assert_eq!(window.size(), 6);
    }

    #[test]
    fn a_refusal_of_all_only_halves_it() {
        let now = Instant::now();
        let mut window = Window::new(50);
        for others in (0..50).rev() {
            window.rate_limited(50, others, Duration::from_secs(1), now);
        }
        window.rate_limited(25, 0, Duration::from_secs(1), now);
        assert_eq!(window.size(), 25);
        assert_eq!(answer(&mut window, 25, now), 26);
    }
}
