//! The transient failures of one row, and whether the row itself must be their cause.

use crate::chat::{Error, ErrorKind};
use std::time::{Duration, Instant};

/// How long a row may fail while the server answers others. With the longest pause, it is under a minute.
const ROW_PATIENCE: Duration = Duration::from_secs(40);

/// The same for a rate limit that other rows have met too, which may take a full minute to lift.
const PATIENCE_UNDER_RATE_LIMIT: Duration = Duration::from_secs(150);

/// The failures after which a row is given up, if other rows were answered between them.
const MAX_RATE_LIMITS: u32 = 50;
const MAX_OUTAGES: u32 = 8;

/// The crashes after which a row is given up, if no other row is left to compare it with.
const MAX_CRASHES: u32 = 4;

const FIRST_BACKOFF: Duration = Duration::from_millis(50);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);

/// What the other rows of a batch have met.
#[derive(Clone, Copy)]
pub(super) struct Comparison {
    pub sends: u64,
    /// The id of the last request among those that were answered, or 0.
    pub last_answered: u64,
    /// The transient failures of all rows.
    pub failures: u64,
    pub failing_rows: usize,
    /// Whether no request is in flight, and no prompt is left to draw.
    pub is_idle: bool,
    pub patience: Duration,
}

/// The history of a row that has failed at least once.
pub(crate) struct RowHistory {
    /// When the first request that failed was sent.
    since: Instant,
    failures: u64,
    /// The same, with requests that were in flight together counted as one.
    rounds: u32,
    /// The batch's counts before this row's first failure, and at its last.
    first: Comparison,
    last: Comparison,
    /// How often a later request of another row was answered between two failures of this one.
    overtaken: u32,
    cause: Cause,
    /// The end of a wait that holds for this row alone.
    pub(super) waits_until: Instant,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    RateLimit,
    NamedWait,
    /// A request can make a server crash or run out of time, but hardly make it unavailable.
    Crash,
    Outage,
}

impl Cause {
    pub fn of(error: &Error) -> Self {
        match (error.retry_after(), error.kind(), error.status()) {
            (Some(_), ..) => Self::NamedWait,
            (_, ErrorKind::RateLimit, _) => Self::RateLimit,
            (.., Some(408 | 500 | 504)) => Self::Crash,
            _ => Self::Outage,
        }
    }
}

impl RowHistory {
    /// The history before a row's first failure, which is of a request sent at `since`.
    pub(super) fn new(since: Instant, others: Comparison) -> Self {
        Self {
            since,
            failures: 0,
            rounds: 0,
            first: others,
            last: others,
            overtaken: 0,
            cause: Cause::Outage,
            waits_until: since,
        }
    }

    /// Adds the failure of the request `id`, and returns whether it is the row's first since the server last answered.
    pub(super) fn add(&mut self, cause: Cause, id: u64, others: Comparison) -> bool {
        let is_first = self.failures == 0 || others.last_answered > self.last.last_answered;
        self.overtaken += u32::from(self.is_overtaken(others));
        self.rounds += u32::from(self.failures == 0 || id > self.last.sends);
        self.failures += 1;
        self.last = others;
        self.cause = cause;
        is_first
    }

    pub(super) fn has_met_outage(&self) -> bool {
        matches!(self.cause, Cause::Crash | Cause::Outage)
    }

    pub(super) fn is_repeated(&self) -> bool {
        self.rounds > 1
    }

    pub(super) fn backoff(&self) -> Duration {
        (FIRST_BACKOFF * (1 << self.rounds.min(16)) / 2).min(LONGEST_BACKOFF)
    }

    /// Whether no other row has failed since this one first did.
    pub(super) fn fails_alone(&self, others: Comparison) -> bool {
        others.failures - self.first.failures == self.failures
    }

    /// Whether a request that was sent after the row's last failure has been answered.
    fn is_overtaken(&self, others: Comparison) -> bool {
        others.last_answered > self.last.sends
    }

    /// The same since its first failure. A slow reply may take longer than the row's retries lie apart.
    pub(super) fn was_ever_overtaken(&self, others: Comparison) -> bool {
        others.last_answered > self.first.sends
    }

    /// Whether the row itself, and not the server, must be why it keeps failing.
    pub(super) fn is_to_blame(&self, others: Comparison, now: Instant) -> bool {
        if now - self.since > others.patience + ROW_PATIENCE {
            return true;
        }
        let lasts = now.max(self.waits_until) - self.since;
        let outlasts = |patience: Duration| lasts >= patience.min(others.patience / 2);
        let was_overtaken = self.was_ever_overtaken(others);
        let is_last_row = others.is_idle && others.failing_rows == 1 && others.last_answered > 0;
        if self.has_met_outage() {
            let keeps_crashing = self.cause == Cause::Crash && self.rounds >= MAX_CRASHES;
            let is_alone = others.is_idle || self.fails_alone(others);
            let stands_out =
                self.is_overtaken(others) || is_last_row || (is_alone && was_overtaken);
            return self.overtaken >= MAX_OUTAGES
                || (others.is_idle && keeps_crashing)
                || (stands_out && outlasts(ROW_PATIENCE));
        }
        let patience = match self.first.failures {
            0 => ROW_PATIENCE,
            _ => PATIENCE_UNDER_RATE_LIMIT,
        };
        let stands_out = was_overtaken || (is_last_row && self.is_repeated());
        let waits_in_vain = others.is_idle && lasts > others.patience;
        self.overtaken >= MAX_RATE_LIMITS
            || waits_in_vain
            || (self.fails_alone(others) && stands_out && outlasts(patience))
    }
}
