//! A vendor's batch API, as a deferred batch uses it.
//!
//! The module serves `structout-providers`, and is not stable.

use super::{Error, Profile, Reply, Request, Usage};
use crate::sync::{BoxFuture, BoxStream};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// Jobs of many requests, which a vendor answers in its own time.
///
/// No method repeats a request by itself. The batch does, after a [passing](super::Outlook::Passing) error.
pub trait BatchApi: Send + Sync {
    /// What the provider can do inside a job.
    fn profile(&self) -> Profile;

    /// The most requests and bytes that one job may have.
    fn limits(&self) -> Size;

    /// One line of a job's input, without a line break. `id` has at most 64 letters, digits and
    /// hyphens. `earlier` is how the same request has failed in other jobs. A failure that changes the
    /// line costs no attempt.
    fn encode(&self, id: &str, request: &Request, earlier: &[Outcome]) -> Result<String, Error>;

    /// Reads the outcome of what [`encode`](Self::encode) has made of `request` and `earlier`.
    fn decode(
        &self,
        request: &Request,
        earlier: &[Outcome],
        outcome: &Outcome,
    ) -> Result<Reply, Error>;

    /// Takes the free steps before a job is created, such as an upload. The ticket that it gives is
    /// stored, and is handed to `create` and `find`.
    fn prepare<'a>(&'a self, order: Order<'a>) -> BoxFuture<'a, Result<String, Error>>;

    /// Creates the job, and gives its id.
    fn create<'a>(
        &'a self,
        order: Order<'a>,
        ticket: &'a str,
    ) -> BoxFuture<'a, Result<String, Error>>;

    /// Whether the request that failed with `error` has surely not reached the vendor.
    fn was_never_sent(&self, _error: &Error) -> bool {
        false
    }

    /// Deletes what `prepare` has uploaded for this ticket, if anything.
    fn delete_upload<'a>(&'a self, _ticket: &'a str) -> BoxFuture<'a, Result<(), Error>> {
        Box::pin(std::future::ready(Ok(())))
    }

    /// Looks for the job that a `create` whose reply was lost may have made. The input may be gone.
    fn find<'a>(&'a self, order: Order<'a>, ticket: &'a str)
    -> BoxFuture<'a, Result<Found, Error>>;

    /// How far a job has come.
    fn status<'a>(&'a self, job: &'a str) -> BoxFuture<'a, Result<Status, Error>>;

    /// The lines of one of the files that [`Status::Ended`] names, in any order.
    fn results<'a>(&'a self, file: &'a str) -> BoxStream<'a, Result<Line, Error>>;

    /// Asks for a job to end early.
    fn cancel<'a>(&'a self, job: &'a str) -> BoxFuture<'a, Result<(), Error>>;
}

/// How large a job is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct Size {
    /// The number of requests, one a line.
    pub requests: usize,
    /// The bytes of the job's input, with a line break after each line.
    pub bytes: u64,
}

/// A job that is to be created.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Order<'a> {
    /// A name that no other job has, of letters, digits and hyphens.
    pub label: &'a str,
    /// The job's input file.
    pub input: &'a Path,
    /// The size of that file.
    pub size: Size,
}

/// What a search for a job has found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Found {
    /// The job with this id.
    Job(String),
    /// The job has one of these ids, or does not exist. Only the request ids in their results can tell.
    AtMost(Vec<String>),
}

/// How far a job has come.
#[derive(Debug, Clone)]
pub enum Status {
    /// The job is queued or running.
    Running {
        /// How many requests the vendor reports as finished.
        finished: usize,
    },
    /// The job has ended.
    Ended {
        /// The files of results. Even a job that has failed may have some.
        files: Vec<String>,
        /// How many requests the vendor reports as answered.
        answered: usize,
        /// Why the job has ended early. [`Cancelled`](super::ErrorKind::Cancelled) is for a job that
        /// someone has cancelled, and [`RateLimit`](super::ErrorKind::RateLimit) for a job that did not
        /// fit the account's queue. A [lasting](super::Outlook::Lasting) error stops the batch.
        failure: Option<Error>,
    },
}

/// One line of a job's results.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    /// The request's id.
    pub id: String,
    /// The request's outcome.
    pub outcome: Outcome,
    /// The usage that the vendor has counted for the request.
    pub usage: Usage,
}

/// The outcome of one request. It is stored, so it must hold no API key.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// What the vendor would have answered outside a job.
    Response {
        /// The HTTP status.
        status: u16,
        /// The body, as the vendor has written it.
        body: String,
        /// The vendor's id of the request.
        request_id: Option<String>,
    },
    /// The request was not run, for this reason.
    NotRun(String),
}
