//! The limiter's state: what a batch knows of its server, and how it reacts to each answer or failure.
//!
//! The state has no clock and never waits. The `Limiter` does that.

use super::window::Window;
use crate::chat::{Error, ErrorKind, Outlook};
use std::time::{Duration, Instant};

/// The first backoff in an outage. Each further pause is twice the last.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(16);
/// The cap on patience, since a longer wait can overflow an `Instant` on some systems.
const LONGEST_PATIENCE: Duration = Duration::from_secs(365 * 24 * 3600);

/// The longest wait for a server that has never answered, whose address is likelier wrong than down.
pub(crate) const PATIENCE_BEFORE_FIRST_REPLY: Duration = Duration::from_secs(60);

/// The number of consecutive timeouts or malformed responses that stops the batch.
const MAX_LOST_IN_A_ROW: u32 = 32;

/// The most extra rows that are drawn as probes when all running rows fail, to find out whether those
/// rows or the server are at fault.
const MAX_PROBE_ROWS: usize = 8;

/// The rate limits, outages and crashes after which a row is itself to blame, if other rows have
/// succeeded in between.
const MAX_ROW_FAILURES: u32 = 50;
const MAX_OWN_OUTAGES: u32 = 5;
const MAX_OWN_CRASHES: u32 = 2;

pub(crate) struct LimiterState {
    concurrency: usize,
    patience: Duration,
    window: Window,
    in_flight: usize,
    answers: u64,
    paused_until: Option<Instant>,
    streak: Option<FailureStreak>,
    /// How many rows have met an outage, and are still retrying.
    rows_in_outage: usize,
    /// Whether the last try to draw a prompt found none.
    lacks_prompts: bool,
    stop: Option<Error>,
}

/// The failures since the last answer.
struct FailureStreak {
    since: Instant,
    /// The number of backoff pauses. After the first, requests go one at a time.
    pauses: u32,
    lost_rows: u32,
}

/// The limiter's counters at the time when a request was sent.
#[derive(Clone, Copy)]
pub(crate) struct SendSnapshot {
    window_size: usize,
    answers: u64,
    pauses: u32,
}

/// The failures that one row has met so far.
#[derive(Default)]
pub(crate) struct RowHistory {
    pub has_met_outage: bool,
    outages: u32,
    /// The row's outages and rate limits between which the server has answered other rows.
    own_outages: u32,
    own_rate_limits: u32,
    answers_at_last_failure: Option<u64>,
}

impl LimiterState {
    pub fn new(concurrency: usize, patience: Duration) -> Self {
        Self {
            concurrency,
            patience: patience.min(LONGEST_PATIENCE),
            window: Window::new(concurrency),
            in_flight: 0,
            answers: 0,
            paused_until: None,
            streak: None,
            rows_in_outage: 0,
            lacks_prompts: false,
            stop: None,
        }
    }

    pub fn stop_error(&self) -> Option<&Error> {
        self.stop.as_ref()
    }

    /// Stops the batch, and returns the error of the first stop.
    pub fn stop(&mut self, cause: Error) -> Error {
        let cause = cause.with_outlook(Outlook::Lasting);
        self.stop.get_or_insert(cause).clone()
    }

    pub fn pause_left(&self, now: Instant) -> Option<Duration> {
        let left = self.paused_until?.saturating_duration_since(now);
        (!left.is_zero()).then_some(left)
    }

    pub fn has_room(&self) -> bool {
        self.in_flight < self.capacity()
    }

    /// Whether to draw a prompt while `rows` are running.
    pub fn wants_prompt(&self, rows: usize, now: Instant) -> bool {
        if self.stop.is_some() {
            return false;
        }
        let are_all_failing = self.rows_in_outage == rows && self.pauses() > 0;
        if are_all_failing {
            return rows < self.concurrency.saturating_add(MAX_PROBE_ROWS);
        }
        rows < self.capacity() && self.pause_left(now).is_none()
    }

    pub fn note_draw(&mut self, has_found_prompt: bool, rows: usize) {
        self.lacks_prompts = !has_found_prompt;
        // Time spent waiting for prompts is no outage.
        if rows == 0 && !has_found_prompt {
            self.streak = None;
        }
    }

    pub fn send(&mut self) -> SendSnapshot {
        self.in_flight += 1;
        SendSnapshot {
            window_size: self.window.size(),
            answers: self.answers,
            pauses: self.pauses(),
        }
    }

    /// Notes that a request is no longer in flight, however it ended.
    pub fn end_request(&mut self) {
        self.in_flight -= 1;
    }

    /// Notes that a row has finished, however it ended.
    pub fn release(&mut self, history: &RowHistory) {
        self.rows_in_outage -= usize::from(history.has_met_outage);
    }

    pub fn answered(&mut self, now: Instant) {
        self.answers += 1;
        self.streak = None;
        self.window.answered(now);
    }

    /// Records a request's error. `Ok` means that the row is to retry.
    pub fn failed(
        &mut self,
        error: Error,
        sent: SendSnapshot,
        history: &mut RowHistory,
        now: Instant,
    ) -> Result<(), Error> {
        if error.outlook() != Outlook::Passing {
            return Err(self.failed_for_good(error, now));
        }
        let answers_meanwhile = (self.answers - sent.answers) as usize;
        let named_wait = error.retry_after();
        let is_rate_limited = error.kind() == ErrorKind::RateLimit || named_wait.is_some();
        let is_server_silent = if is_rate_limited {
            let others = self.in_flight + answers_meanwhile;
            let wait = named_wait.unwrap_or_default();
            self.window
                .rate_limited(sent.window_size, others, wait, now);
            others == 0
        } else {
            self.rows_in_outage += usize::from(!history.has_met_outage);
            history.has_met_outage = true;
            answers_meanwhile == 0
        };
        let backoff = is_server_silent.then(|| self.back_off(sent, is_rate_limited, now));
        if let Some(wait) = named_wait.or(backoff) {
            self.pause(wait, &error, now)?;
        }
        if self.is_to_blame(history, sent, &error, is_rate_limited) {
            return Err(error);
        }
        Ok(())
    }

    fn failed_for_good(&mut self, error: Error, now: Instant) -> Error {
        let is_answer = !matches!(error.kind(), ErrorKind::Timeout | ErrorKind::BadResponse);
        if is_answer {
            self.answered(now);
            return error;
        }
        let patience = self.patience;
        let streak = self.streak(now);
        streak.lost_rows += 1;
        if streak.lost_rows >= MAX_LOST_IN_A_ROW || now - streak.since > patience {
            return self.stop(error);
        }
        error
    }

    fn back_off(&mut self, sent: SendSnapshot, is_rate_limited: bool, now: Instant) -> Duration {
        // Requests that fail together make one pause.
        let streak = self.streak(now);
        streak.pauses = streak.pauses.max(sent.pauses + 1);
        let pause = if is_rate_limited {
            // The rate limit may lift at any moment, and any wait beyond that is wasted.
            (now - streak.since) / 4
        } else {
            FIRST_PAUSE * (1 << sent.pauses.min(16))
        };
        pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
    }

    fn pause(&mut self, wait: Duration, cause: &Error, now: Instant) -> Result<(), Error> {
        let is_unreachable = cause.kind() != ErrorKind::RateLimit && cause.status().is_none();
        let patience = if is_unreachable && self.answers == 0 {
            self.patience.min(PATIENCE_BEFORE_FIRST_REPLY)
        } else {
            self.patience
        };
        let waited = now - self.streak(now).since;
        if waited.saturating_add(wait) > patience {
            return Err(self.stop(cause.clone()));
        }
        if self.pause_left(now).is_none() {
            tracing::warn!(target: "structout", kind = ?cause.kind(), ?wait, "the batch pauses");
        }
        self.paused_until = self.paused_until.max(Some(now + wait));
        Ok(())
    }

    /// Whether the row itself, and not the server, must be why it keeps failing.
    fn is_to_blame(
        &self,
        history: &mut RowHistory,
        sent: SendSnapshot,
        error: &Error,
        is_rate_limited: bool,
    ) -> bool {
        let earlier = history.answers_at_last_failure.replace(self.answers);
        let have_others_passed = self.answers > earlier.unwrap_or(sent.answers);
        if is_rate_limited {
            history.own_rate_limits += u32::from(have_others_passed);
            return history.own_rate_limits >= MAX_ROW_FAILURES;
        }
        history.outages += 1;
        history.own_outages += u32::from(have_others_passed);
        // A request can make a server crash or run out of time, but hardly make it unavailable.
        if matches!(error.status(), Some(408 | 500 | 504)) {
            let has_no_probe_row = self.lacks_prompts && history.outages >= MAX_OWN_CRASHES;
            history.own_outages >= MAX_OWN_CRASHES || has_no_probe_row
        } else {
            history.own_outages >= MAX_OWN_OUTAGES
        }
    }

    fn capacity(&self) -> usize {
        match self.pauses() {
            0 => self.window.size(),
            _ => 1,
        }
    }

    fn pauses(&self) -> u32 {
        self.streak.as_ref().map_or(0, |streak| streak.pauses)
    }

    fn streak(&mut self, now: Instant) -> &mut FailureStreak {
        self.streak.get_or_insert(FailureStreak {
            since: now,
            pauses: 0,
            lost_rows: 0,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{Duration, Error, ErrorKind, Instant, LimiterState, Outlook, RowHistory};

    const PATIENCE: Duration = Duration::from_secs(600);

    /// How long one row keeps trying against `error`, and the error that it ends with.
    fn endure(error: &Error) -> (u64, Error) {
        let start = Instant::now();
        let mut now = start;
        let mut server = LimiterState::new(8, PATIENCE);
        let mut history = RowHistory::default();
        loop {
            let sent = server.send();
            server.end_request();
            if let Err(last) = server.failed(error.clone(), sent, &mut history, now) {
                return ((now - start).as_secs(), last);
            }
            now += server.pause_left(now).unwrap();
        }
    }

    #[test]
    fn a_rate_limit_that_lifts_is_overslept_by_at_most_a_quarter() {
        let limited = Error::new(ErrorKind::RateLimit, "");
        for length in [800, 7_000, 59_000].map(Duration::from_millis) {
            let start = Instant::now();
            let mut now = start;
            let mut server = LimiterState::new(8, PATIENCE);
            let mut history = RowHistory::default();
            let mut tries = 0;
            while now - start < length {
                let sent = server.send();
                server.end_request();
                let outcome = server.failed(limited.clone(), sent, &mut history, now);
                assert!(outcome.is_ok());
                now += server.pause_left(now).unwrap();
                tries += 1;
            }
            assert!(now - start <= length * 5 / 4, "{length:?}");
            assert!(tries < 30, "{length:?}");
        }
    }

    #[test]
    fn it_waits_as_long_as_its_patience_lasts() {
        let unreachable = Error::new(ErrorKind::Unavailable, "");
        let limited = Error::new(ErrorKind::RateLimit, "");
        let asks_for = |seconds| {
            limited
                .clone()
                .with_retry_after(Duration::from_secs(seconds))
        };
        for (error, seconds) in [
            (unreachable.clone().with_status(503), 591),
            (unreachable, 47),
            (limited.clone(), 595),
            (asks_for(70), 560),
            (asks_for(601), 0),
            (asks_for(u64::MAX), 0),
        ] {
            let (waited, last) = endure(&error);
            assert_eq!(waited, seconds, "{error:?}");
            assert_eq!(last.outlook(), Outlook::Lasting);
        }
    }
}
