//! The response to rate limits: a smaller window if the server limits the requests in flight, and a
//! slower pace if it limits their rate.

use super::pace::Pace;
use super::window::Window;
use std::time::{Duration, Instant};

/// After so many more refusals at the same number in flight, that number is taken for the limit.
const REFUSALS_AT_ONE_LEVEL: u32 = 2;

/// For so many refusals after time alone has lifted a limit, the limit is taken to be on the rate.
const REFUSALS_AFTER_PROOF: u32 = 6;

pub(super) struct Throttle {
    window: Window,
    pace: Pace,
    sends: u64,
    answers: u64,
    last_refusal: Option<Refusal>,
    refusals_left_to_pace: u32,
}

#[derive(Clone, Copy)]
struct Refusal {
    /// How many other requests were in flight.
    level: usize,
    /// How many refusals at about this level came before, with answers between them.
    repeats: u32,
    sends: u64,
    answers: u64,
}

/// One request, as it was sent.
#[derive(Clone, Copy)]
pub(super) struct Ticket {
    /// The request's number in the batch, from 1.
    pub id: u64,
    pub sent_at: Instant,
    answers: u64,
    window_size: usize,
    /// How many other requests were in flight.
    level: usize,
    /// Whether it follows a refusal with no answer between. If it passes, time alone has lifted the limit.
    tests_pace: bool,
}

impl Throttle {
    pub fn new(concurrency: usize) -> Self {
        Self {
            window: Window::new(concurrency),
            pace: Pace::new(),
            sends: 0,
            answers: 0,
            last_refusal: None,
            refusals_left_to_pace: 0,
        }
    }

    pub fn window_size(&self) -> usize {
        self.window.size()
    }

    pub fn next_send(&self) -> Option<Instant> {
        self.pace.next_send()
    }

    pub fn sends(&self) -> u64 {
        self.sends
    }

    pub fn answers(&self) -> u64 {
        self.answers
    }

    pub fn answers_since(&self, ticket: Ticket) -> usize {
        (self.answers - ticket.answers) as usize
    }

    pub fn send(&mut self, in_flight: usize, now: Instant) -> Ticket {
        self.sends += 1;
        self.pace.sent(self.sends, in_flight, now);
        let is_unanswered = |refusal: Refusal| refusal.answers == self.answers;
        Ticket {
            id: self.sends,
            sent_at: now,
            answers: self.answers,
            window_size: self.window.size(),
            level: in_flight,
            tests_pace: self.last_refusal.is_some_and(is_unanswered),
        }
    }

    pub fn answered(&mut self, ticket: Ticket, now: Instant) {
        self.answers += 1;
        self.window.answered(now);
        if ticket.tests_pace {
            self.refusals_left_to_pace = REFUSALS_AFTER_PROOF;
        }
    }

    /// Notes a failure that says nothing of the server's limits.
    pub fn failed(&mut self, ticket: Ticket) {
        self.pace.give_back_turn(ticket.id);
        self.pace.forget(ticket.id);
    }

    /// Shrinks the window after a refusal that named a `wait`, with so many others `in_flight`.
    pub fn told_to_wait(&mut self, ticket: Ticket, in_flight: usize, wait: Duration, now: Instant) {
        self.pace.forget(ticket.id);
        let others = in_flight + self.answers_since(ticket);
        self.window
            .rate_limited(ticket.window_size, others, wait, now);
    }

    /// Slows down after a refusal that named no wait, with so many others `in_flight`.
    pub fn refused(&mut self, ticket: Ticket, in_flight: usize, now: Instant) {
        self.pace.forget(ticket.id);
        // A request that went out before the last refusal came in tells nothing new.
        let is_news = self.last_refusal.is_none_or(|last| ticket.id > last.sends);
        let is_unanswered = self
            .last_refusal
            .is_some_and(|last| last.answers == self.answers);
        if is_news {
            self.note_refusal(ticket.level);
        }
        let repeats = self.last_refusal.map_or(0, |last| last.repeats);
        let limits_window = repeats >= REFUSALS_AT_ONE_LEVEL && self.refusals_left_to_pace == 0;
        if limits_window {
            self.told_to_wait(ticket, in_flight, Duration::ZERO, now);
        } else if is_news {
            self.window.reopen();
        }
        // A window only waits for answers, so while none comes the requests need a backoff too.
        if is_news && (!limits_window || is_unanswered) {
            self.pace.back_off(ticket.id, ticket.sent_at, now);
        }
    }

    fn note_refusal(&mut self, level: usize) {
        let is_alike = |last: Refusal| level > 0 && level.abs_diff(last.level) <= level / 10;
        let (level, repeats) = match self.last_refusal {
            // With no answer between, the level counts requests whose refusals were on the way.
            Some(last) if last.answers == self.answers => (last.level, last.repeats),
            Some(last) if is_alike(last) => (level, last.repeats + 1),
            _ => (level, 0),
        };
        self.last_refusal = Some(Refusal {
            level,
            repeats,
            sends: self.sends,
            answers: self.answers,
        });
        self.refusals_left_to_pace = self.refusals_left_to_pace.saturating_sub(1);
    }
}
