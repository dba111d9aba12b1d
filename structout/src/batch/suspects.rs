//! The rows that a server has failed, until other rows show whether the fault is theirs or the server's.
//!
//! A status or a message cannot tell: a firewall gives one row a 403, and a gateway gives all rows a 400.

use super::options::RowResult;
use crate::chat::{Error, ErrorKind, Outlook};
use std::time::{Duration, Instant};

/// The failed rows in a row that stop a batch, if their errors look lasting, as a bad key's does.
const MAX_LASTING_FAILURES: usize = 8;
/// The least of those that stop a batch which runs few rows at once, and has had no answer.
const MIN_LASTING_FAILURES: usize = 4;
/// The failed rows that stop a batch after any other error, before the first answer.
const MAX_FIRST_FAILURES: usize = 24;
/// The failed requests that do so at any time, if they are of several rows. A row may make many.
const MAX_FAILED_REQUESTS: usize = 48;

pub(super) struct Suspects {
    concurrency: usize,
    patience: Duration,
    held: Vec<Suspect>,
    /// The failed rows since the last answered one that were handed over, since no other row could run.
    released: FailureCount,
    /// The highest index of a row that the model has answered.
    last_answered: Option<usize>,
    /// Whether an error that looks lasting has come since the last answer.
    has_new_lasting: bool,
}

struct Suspect {
    index: usize,
    error: Error,
    /// How many prompts had been drawn when the row failed. An answer to a later one clears the server.
    drawn: usize,
    failed_requests: usize,
    failed_at: Instant,
}

#[derive(Clone, Copy, Default)]
struct FailureCount {
    all: usize,
    lasting: usize,
    requests: usize,
}

impl FailureCount {
    fn with(self, suspect: &Suspect) -> Self {
        Self {
            all: self.all + 1,
            lasting: self.lasting + usize::from(suspect.looks_lasting()),
            requests: self.requests + suspect.failed_requests.max(1),
        }
    }
}

impl Suspect {
    fn looks_lasting(&self) -> bool {
        self.error.outlook() == Outlook::Lasting
    }

    fn into_own_failure(self) -> RowResult {
        let error = match self.looks_lasting() {
            true => self.error.with_outlook(Outlook::Isolated),
            false => self.error,
        };
        (self.index, Err(error))
    }
}

/// Whether the error may be one that the server gives every row. A lasting error with no status is no
/// server's word: it is our own, or that of the user's provider or advisor.
pub(super) fn may_be_servers(error: &Error) -> bool {
    let is_certain = error.outlook() == Outlook::Lasting && error.status().is_none();
    let is_ours = matches!(
        error.kind(),
        ErrorKind::Budget | ErrorKind::Config | ErrorKind::Cancelled
    );
    !is_certain && !is_ours && !is_about_content(error)
}

/// Whether the server has worked on the row, and the error is about the row's prompt or its reply.
pub(super) fn is_about_content(error: &Error) -> bool {
    error.kind().is_about_reply() || error.kind() == ErrorKind::ContextTooLong
}

impl Suspects {
    pub fn new(concurrency: usize, patience: Duration) -> Self {
        Self {
            concurrency,
            patience,
            held: Vec::new(),
            released: FailureCount::default(),
            last_answered: None,
            has_new_lasting: false,
        }
    }

    pub fn len(&self) -> usize {
        self.held.len()
    }

    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    pub fn hold(&mut self, index: usize, error: Error, failed_requests: usize, drawn: usize) {
        let suspect = Suspect {
            index,
            error,
            drawn,
            failed_requests,
            failed_at: Instant::now(),
        };
        self.has_new_lasting |= suspect.looks_lasting();
        self.held.push(suspect);
    }

    /// Notes that the model has answered a row. Returns the rows that this shows to have failed by themselves.
    pub fn answered(&mut self, index: usize) -> impl Iterator<Item = RowResult> {
        self.last_answered = self.last_answered.max(Some(index));
        self.released = FailureCount::default();
        self.has_new_lasting = false;
        let cleared = self.held.extract_if(.., move |held| held.drawn <= index);
        cleared.map(Suspect::into_own_failure)
    }

    /// Whether another prompt may be drawn while so many rows are `running`.
    pub fn allows_draw(&self, running: usize) -> bool {
        let will_be_enough = || self.streak().lasting + running >= self.max_lasting_failures();
        self.is_empty()
            || !(self.is_server_at_fault() || (self.has_new_lasting && will_be_enough()))
    }

    /// Decides on the held rows, once none is running and none is drawn. `Err` has the cause of a stop.
    pub fn decide(&mut self, has_more_prompts: bool) -> Result<Vec<RowResult>, Error> {
        let streak = self.streak();
        let stands_alone = streak.all == 1 && self.last_answered.is_some();
        let ends_batch = !has_more_prompts && streak.lasting > 0 && !stands_alone;
        if let Some(last) = self.held.last()
            && (ends_batch || self.is_server_at_fault())
        {
            return Err(last.error.clone());
        }
        self.released = streak;
        Ok(self.held.drain(..).map(Suspect::into_own_failure).collect())
    }

    /// The held rows' indices and errors, for a batch that has stopped.
    pub fn take(&mut self) -> Vec<(usize, Error)> {
        let held = self.held.drain(..);
        held.map(|suspect| (suspect.index, suspect.error)).collect()
    }

    /// The failures of the rows after the last answered one.
    fn streak(&self) -> FailureCount {
        self.after_last_answer()
            .fold(self.released, FailureCount::with)
    }

    fn after_last_answer(&self) -> impl Iterator<Item = &Suspect> {
        let held = self.held.iter();
        held.filter(|suspect| Some(suspect.index) > self.last_answered)
    }

    fn max_lasting_failures(&self) -> usize {
        match self.last_answered {
            Some(_) => MAX_LASTING_FAILURES,
            None => self
                .concurrency
                .clamp(MIN_LASTING_FAILURES, MAX_LASTING_FAILURES),
        }
    }

    fn is_server_at_fault(&self) -> bool {
        let streak = self.streak();
        let first = self.after_last_answer().next();
        let has_lasted = first.is_some_and(|first| first.failed_at.elapsed() > self.patience);
        (self.last_answered.is_none() && streak.all >= MAX_FIRST_FAILURES)
            || (streak.all >= MAX_LASTING_FAILURES && streak.requests >= MAX_FAILED_REQUESTS)
            || streak.lasting >= self.max_lasting_failures()
            || (streak.all > 1 && has_lasted)
    }
}
