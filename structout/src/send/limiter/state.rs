//! The limiter's state: what a batch knows of its server, and how it reacts to each answer or failure.
//!
//! The state has no clock and never waits. The `Limiter` does that.

use super::history::{Cause, Comparison, RowHistory};
use super::throttle::{Throttle, Ticket};
use crate::chat::{Error, ErrorKind, Outlook};
use std::time::{Duration, Instant};

/// The first backoff in an outage. Each further pause is twice the last.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// The longest pause in the first two minutes of an outage. After them it is an eighth of the time so far.
const LONGEST_EARLY_PAUSE: Duration = Duration::from_secs(16);
/// The cap on patience, since a longer wait can overflow an `Instant` on some systems.
const LONGEST_PATIENCE: Duration = Duration::from_secs(365 * 24 * 3600);

/// The longest wait for a server that has never answered, whose address is likelier wrong than down.
pub(crate) const PATIENCE_BEFORE_FIRST_REPLY: Duration = Duration::from_secs(60);

/// The most extra rows that are drawn as probes when all running rows fail, to find out whether those
/// rows or the server are at fault.
const MAX_PROBE_ROWS: usize = 8;

/// How long there must have been only failures, with nothing in flight, for probes to be drawn anyway.
const STALL: Duration = Duration::from_secs(2);

pub(crate) struct LimiterState {
    concurrency: usize,
    patience: Duration,
    throttle: Throttle,
    in_flight: usize,
    last_answered: u64,
    /// How many requests have had a transient error, now and when the last prompt was drawn.
    failures: u64,
    failures_before_draw: u64,
    paused_until: Option<Instant>,
    streak: Option<FailureStreak>,
    /// How many rows have had a transient failure, and are still retrying.
    failing_rows: usize,
    /// Whether the last try to draw a prompt found none.
    lacks_prompts: bool,
    stop: Option<Error>,
}

/// The failures since the last answer.
struct FailureStreak {
    since: Instant,
    /// How many different rows have failed.
    rows: usize,
    /// The number of backoff pauses in an outage. After the first, requests go one at a time.
    pauses: u32,
}

/// A request in flight.
#[derive(Clone, Copy)]
pub(super) struct SentRequest {
    ticket: Ticket,
    pauses: u32,
}

impl SentRequest {
    pub fn is_in_outage(self) -> bool {
        self.pauses > 0
    }
}

impl LimiterState {
    pub fn new(concurrency: usize, patience: Duration) -> Self {
        Self {
            concurrency,
            patience: patience.min(LONGEST_PATIENCE),
            throttle: Throttle::new(concurrency),
            in_flight: 0,
            last_answered: 0,
            failures: 0,
            failures_before_draw: 0,
            paused_until: None,
            streak: None,
            failing_rows: 0,
            lacks_prompts: false,
            stop: None,
        }
    }

    pub fn has_retried(&self) -> bool {
        self.failures > 0
    }

    pub fn stop_error(&self) -> Option<&Error> {
        self.stop.as_ref()
    }

    /// Stops the batch, and returns the error of the first stop.
    pub fn stop(&mut self, cause: Error) -> Error {
        let cause = cause.with_outlook(Outlook::Lasting);
        self.stop.get_or_insert(cause).clone()
    }

    /// The time until the next request may be sent, by a pause or by the pace.
    pub(super) fn wait_left(&self, now: Instant) -> Option<Duration> {
        let until = self.paused_until.max(self.throttle.next_send())?;
        (until > now).then(|| until - now)
    }

    fn is_paused(&self, now: Instant) -> bool {
        self.paused_until.is_some_and(|until| until > now)
    }

    pub(super) fn has_room(&self) -> bool {
        self.in_flight < self.capacity()
    }

    /// Whether to draw a prompt while `rows` are running, and `held` more wait to be handed over.
    pub fn wants_prompt(&self, rows: usize, held: usize, now: Instant) -> bool {
        if self.stop.is_some() {
            return false;
        }
        let is_told_to_wait = self.is_paused(now) && self.pauses() == 0;
        if self.are_all_failing(rows, now) && !is_told_to_wait {
            return rows < self.concurrency.saturating_add(MAX_PROBE_ROWS);
        }
        rows + held < self.capacity() && !self.is_paused(now)
    }

    fn are_all_failing(&self, rows: usize, now: Instant) -> bool {
        let Some(streak) = &self.streak else {
            return false;
        };
        // Rows that wait for an equal one neither fail nor send.
        let is_stalled = self.in_flight == 0 && now - streak.since > STALL;
        // One probe for each failure, since a row that retries queues behind them all.
        let has_new_failure = self.failures > self.failures_before_draw;
        self.failing_rows >= rows || (is_stalled && has_new_failure)
    }

    pub fn note_draw(&mut self, has_found_prompt: bool, rows: usize) {
        self.lacks_prompts = !has_found_prompt;
        if has_found_prompt {
            self.failures_before_draw = self.failures;
        }
        // Time spent waiting for prompts is no outage.
        if rows == 0 && !has_found_prompt {
            self.streak = None;
        }
    }

    pub(super) fn send(&mut self, now: Instant) -> SentRequest {
        let ticket = self.throttle.send(self.in_flight, now);
        self.in_flight += 1;
        SentRequest {
            ticket,
            pauses: self.pauses(),
        }
    }

    /// Notes that a request is no longer in flight, however it ended.
    pub(super) fn end_request(&mut self) {
        self.in_flight -= 1;
    }

    /// Notes that a row has had a failure, which it may retry.
    pub(super) fn begin_retries(&mut self) {
        self.failing_rows += 1;
    }

    /// Notes that such a row no longer retries.
    pub(super) fn end_retries(&mut self) {
        self.failing_rows -= 1;
    }

    pub(super) fn answered(&mut self, sent: SentRequest, now: Instant) {
        self.last_answered = self.last_answered.max(sent.ticket.id);
        self.streak = None;
        self.throttle.answered(sent.ticket, now);
    }

    /// Records a request's error. `Ok` means that the row may retry.
    pub(super) fn failed(
        &mut self,
        error: &Error,
        sent: SentRequest,
        history: &mut Option<RowHistory>,
        now: Instant,
    ) -> Result<(), Error> {
        if error.outlook() != Outlook::Passing {
            if !matches!(error.kind(), ErrorKind::Timeout | ErrorKind::BadResponse) {
                self.answered(sent, now);
            }
            return Err(error.clone());
        }
        let new_history = || RowHistory::new(sent.ticket.sent_at, self.comparison());
        let history = history.get_or_insert_with(new_history);
        self.failures += 1;
        let cause = Cause::of(error);
        let is_new_in_streak = history.add(cause, sent.ticket.id, self.comparison());
        self.streak(now).rows += usize::from(is_new_in_streak);
        if self.is_to_blame(history, now) {
            self.throttle.failed(sent.ticket);
            return Err(error.clone());
        }
        match cause {
            Cause::NamedWait => self.after_named_wait(error, sent, history, now),
            Cause::RateLimit => self.after_rate_limit(error, sent, history, now),
            Cause::Crash | Cause::Outage => self.after_outage(error, sent, history, now),
        }
    }

    pub(super) fn is_to_blame(&self, history: &RowHistory, now: Instant) -> bool {
        history.is_to_blame(self.comparison(), now)
    }

    /// Pauses the batch for the time that the server names. A wait that only one row is told again and
    /// again, or that would stop the batch, holds for that row until another is told it too.
    fn after_named_wait(
        &mut self,
        error: &Error,
        sent: SentRequest,
        history: &mut RowHistory,
        now: Instant,
    ) -> Result<(), Error> {
        let wait = error.retry_after().unwrap_or_default();
        let needs_second_row = history.is_repeated() || wait > self.patience;
        if needs_second_row && history.fails_alone(self.comparison()) && self.streak(now).rows < 2 {
            self.throttle.failed(sent.ticket);
            history.waits_until = now + wait.min(LONGEST_PATIENCE * 2);
            return Ok(());
        }
        self.throttle
            .told_to_wait(sent.ticket, self.in_flight, wait, now);
        self.pause(wait, error, now)
    }

    fn after_rate_limit(
        &mut self,
        error: &Error,
        sent: SentRequest,
        history: &mut RowHistory,
        now: Instant,
    ) -> Result<(), Error> {
        let others = self.comparison();
        if history.fails_alone(others) && history.was_ever_overtaken(others) {
            self.throttle.failed(sent.ticket);
            history.waits_until = now + history.backoff();
            return Ok(());
        }
        self.throttle.refused(sent.ticket, self.in_flight, now);
        let wait = self.wait_left(now).unwrap_or_default();
        match self.in_flight {
            0 => self.stop_unless_patient(wait, error, now),
            _ => Ok(()),
        }
    }

    /// Lets the row back off, and pauses the batch if no row shows that the server is up.
    fn after_outage(
        &mut self,
        error: &Error,
        sent: SentRequest,
        history: &mut RowHistory,
        now: Instant,
    ) -> Result<(), Error> {
        history.waits_until = now + history.backoff();
        // A server that is overloaded turns new rows away while it works on others.
        let is_overloaded = matches!(error.status(), Some(503 | 529))
            && !history.is_repeated()
            && self.throttle.answers_since(sent.ticket) > 0;
        if is_overloaded {
            self.throttle.refused(sent.ticket, self.in_flight, now);
            return Ok(());
        }
        self.throttle.failed(sent.ticket);
        let is_silent = self.throttle.answers_since(sent.ticket) == 0;
        let is_widespread = self.comparison().is_idle || self.streak(now).rows > 1;
        if !(is_silent && is_widespread) {
            return Ok(());
        }
        // Requests that fail together make one pause.
        let streak = self.streak(now);
        streak.pauses = streak.pauses.max(sent.pauses + 1);
        let longest = LONGEST_EARLY_PAUSE.max((now - streak.since) / 8);
        let wait = (FIRST_PAUSE * (1 << sent.pauses.min(16))).min(longest);
        self.pause(wait, error, now)
    }

    fn pause(&mut self, wait: Duration, cause: &Error, now: Instant) -> Result<(), Error> {
        self.stop_unless_patient(wait, cause, now)?;
        if !self.is_paused(now) {
            tracing::warn!(target: "structout", kind = ?cause.kind(), ?wait, "the batch pauses");
        }
        self.paused_until = self.paused_until.max(Some(now + wait));
        Ok(())
    }

    /// Stops the batch if its patience would end during `wait`.
    fn stop_unless_patient(
        &mut self,
        wait: Duration,
        cause: &Error,
        now: Instant,
    ) -> Result<(), Error> {
        let is_unreachable = cause.kind() != ErrorKind::RateLimit && cause.status().is_none();
        let patience = if is_unreachable && self.throttle.answers() == 0 {
            self.patience.min(PATIENCE_BEFORE_FIRST_REPLY)
        } else {
            self.patience
        };
        let waited = now - self.streak(now).since;
        if waited.saturating_add(wait) > patience {
            return Err(self.stop(cause.clone()));
        }
        Ok(())
    }

    fn comparison(&self) -> Comparison {
        Comparison {
            sends: self.throttle.sends(),
            last_answered: self.last_answered,
            failures: self.failures,
            failing_rows: self.failing_rows,
            is_idle: self.lacks_prompts && self.in_flight == 0,
            patience: self.patience,
        }
    }

    fn capacity(&self) -> usize {
        match self.pauses() {
            0 => self.throttle.window_size(),
            _ => 1,
        }
    }

    fn pauses(&self) -> u32 {
        self.streak.as_ref().map_or(0, |streak| streak.pauses)
    }

    fn streak(&mut self, now: Instant) -> &mut FailureStreak {
        self.streak.get_or_insert(FailureStreak {
            since: now,
            rows: 0,
            pauses: 0,
        })
    }
}
