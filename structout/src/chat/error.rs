//! Why a call failed.

use super::echo::without_echo;
use super::last_value::LastValue;
use super::reply::Attempt;
use super::tool::ToolRun;
use super::usage::Usage;
use crate::report::{ParseError, Violation, excerpt};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

/// What went wrong, to match on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// No reply was valid. See [`Error::violations`] and [`Error::attempts`].
    Invalid,
    /// The reply reached the output limit.
    CutOff,
    /// The model or a filter declined, or the model answered `NO_ANSWER`.
    Refused,
    /// The key is wrong, or lacks a permission.
    Auth,
    /// Too many requests, also after waiting.
    RateLimit,
    /// The credit or the quota is used up.
    Quota,
    /// The prompt does not fit the model's context.
    ContextTooLong,
    /// A time limit passed.
    Timeout,
    /// The server failed or could not be reached, or the connection ended early.
    Unavailable,
    /// The provider lacks the [`Mode`](crate::Mode).
    UnsupportedMode,
    /// The provider has the mode, but cannot take this schema.
    UnsupportedSchema,
    /// The provider rejected the request for another reason, such as an unknown model.
    BadRequest,
    /// The server's answer was too large, or not what its API describes.
    BadResponse,
    /// The call's token budget is spent, the call or its batch has reached its `max_cost`, or the model
    /// still calls tools after its `max_steps`.
    Budget,
    /// The setup is wrong, as with a missing variable, a bad schema or a folder that cannot be used.
    /// [`Error::usage`] tells if anything was paid for before that showed.
    Config,
    /// The batch was [cancelled](crate::Monitor::cancel) before this row had an answer.
    Cancelled,
}

/// What an error means for later requests. It decides whether a batch waits, goes on or stops.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outlook {
    /// The error is transient, as a rate limit or an outage is, so the same request may work later. A
    /// batch waits.
    Passing,
    /// The error concerns this request alone. A batch goes on to the next, unless many in a row fail.
    Isolated,
    /// Every request will fail until someone acts, as with a bad key. A batch stops, but for an error with
    /// an HTTP status only once several rows in a row have failed.
    Lasting,
}

impl ErrorKind {
    /// Whether the model has replied, and what it said is why the call failed.
    pub(crate) fn is_about_reply(self) -> bool {
        matches!(self, Self::Invalid | Self::CutOff | Self::Refused)
    }

    fn usual_outlook(self) -> Outlook {
        match self {
            Self::RateLimit | Self::Unavailable => Outlook::Passing,
            Self::Auth
            | Self::Quota
            | Self::Config
            | Self::Cancelled
            | Self::UnsupportedMode
            | Self::UnsupportedSchema => Outlook::Lasting,
            Self::Invalid
            | Self::CutOff
            | Self::Refused
            | Self::ContextTooLong
            | Self::Timeout
            | Self::BadRequest
            | Self::BadResponse
            | Self::Budget => Outlook::Isolated,
        }
    }
}

/// A failed call, with all that it cost and all that the model said.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Error(Box<Details>);

#[derive(Clone, Serialize, Deserialize)]
struct Details {
    kind: ErrorKind,
    message: String,
    status: Option<u16>,
    request_id: Option<String>,
    outlook: Outlook,
    retry_after: Option<Duration>,
    stopped_batch_at: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    gaps: Vec<Range<usize>>,
    violations: Vec<Violation>,
    attempts: Vec<Attempt>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tool_runs: Vec<ToolRun>,
    last_answer: Option<LastValue>,
    usage: Usage,
    #[serde(skip)]
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error for a provider or an advisor to return.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Details {
            kind,
            message,
            status: None,
            request_id: None,
            outlook: kind.usual_outlook(),
            retry_after: None,
            stopped_batch_at: None,
            gaps: Vec::new(),
            violations: Vec::new(),
            attempts: Vec::new(),
            tool_runs: Vec::new(),
            last_answer: None,
            usage: Usage::default(),
            source: None,
        }))
    }

    /// Adds the error that has caused this one, for [`source`](std::error::Error::source). The cause
    /// is not serialized. It must hold no key.
    #[must_use]
    pub fn with_source(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }

    /// Adds the HTTP status.
    #[must_use]
    pub fn with_status(mut self, status: u16) -> Self {
        self.0.status = Some(status);
        self
    }

    /// Adds the vendor's id of the request.
    #[must_use]
    pub fn with_request_id(mut self, id: impl Into<String>) -> Self {
        self.0.request_id = Some(id.into());
        self
    }

    /// Adds what the failed request is known to have cost.
    #[must_use]
    pub fn with_usage(mut self, usage: Usage) -> Self {
        self.0.usage = usage;
        self
    }

    /// Replaces the outlook that follows from the kind.
    #[must_use]
    pub fn with_outlook(mut self, outlook: Outlook) -> Self {
        self.0.outlook = outlook;
        self
    }

    /// Adds the wait that the server has asked for.
    #[must_use]
    pub fn with_retry_after(mut self, wait: Duration) -> Self {
        self.0.retry_after = Some(wait);
        self
    }

    /// A provider's error without the text of `source` that it may repeat.
    pub(crate) fn without_text_of(mut self, source: &str) -> Self {
        if let Some(message) = without_echo(&self.message().replace("%20", " "), source) {
            self.0.message = message;
        }
        let causes =
            std::iter::successors(std::error::Error::source(&self), |cause| cause.source());
        let causes: String = causes.map(|cause| format!("{cause} {cause:?} ")).collect();
        if !causes.is_empty() && without_echo(&causes, source).is_some() {
            self.0.source = None;
        }
        self
    }

    pub(crate) fn stopping_batch_at(mut self, index: usize) -> Self {
        self.0.stopped_batch_at = Some(index);
        self
    }

    pub(crate) fn with_gaps(mut self, gaps: Vec<Range<usize>>) -> Self {
        const NAMED: usize = 5;
        let named = gaps.iter().take(NAMED).map(|gap| format!("{gap:?}"));
        let mut bytes = named.collect::<Vec<_>>().join(", ");
        if gaps.len() > NAMED {
            bytes += &format!(" and {} more ranges", gaps.len() - NAMED);
        }
        self.0.message = format!(
            "bytes {bytes} of the source gave no answer: {}",
            self.message()
        );
        self.0.gaps = gaps;
        self
    }

    pub(crate) fn with_remark(mut self, remark: impl fmt::Display) -> Self {
        self.0.message = format!("{} ({remark})", self.message());
        self
    }

    pub(crate) fn with_attempts(mut self, attempts: Vec<Attempt>) -> Self {
        self.0.attempts = attempts;
        self
    }

    pub(crate) fn with_tool_runs(mut self, runs: Vec<ToolRun>) -> Self {
        self.0.tool_runs = runs;
        self
    }

    /// Adds the last answer. A refusal withdraws that answer, unless the refusal was for only some
    /// chunks of a source.
    pub(crate) fn with_last_answer(mut self, json: Option<String>) -> Self {
        let stands = self.kind() != ErrorKind::Refused || !self.gaps().is_empty();
        self.0.last_answer = json.filter(|_| stands).map(LastValue::from);
        self
    }

    pub(crate) fn with_violations(mut self, violations: &[Violation]) -> Self {
        self.0.violations = violations.to_vec();
        self
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause in words: the vendor's own, where it gave any.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The HTTP status, if a server answered with an error.
    pub fn status(&self) -> Option<u16> {
        self.0.status
    }

    /// The vendor's id of the request, for its support.
    pub fn request_id(&self) -> Option<&str> {
        self.0.request_id.as_deref()
    }

    /// Whether the error is transient, concerns this request alone, or will last.
    pub fn outlook(&self) -> Outlook {
        self.0.outlook
    }

    /// The wait that the server has asked for, if it named one.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// If this error has stopped a batch, the index of the first prompt that was never drawn.
    ///
    /// The rows to run again are those with such an error, and all from this index on.
    pub fn stopped_batch_at(&self) -> Option<usize> {
        self.0.stopped_batch_at
    }

    /// The bytes of a long source that gave no answer, in order. The error is that of the first chunk
    /// that failed, unless a later one would stop a batch. [`last_value`](Self::last_value) has what the
    /// other chunks gave.
    pub fn gaps(&self) -> &[Range<usize>] {
        &self.0.gaps
    }

    /// The faults of the last reply, if they are why the call failed.
    pub fn violations(&self) -> &[Violation] {
        &self.0.violations
    }

    /// Each reply that the call received, with its violations.
    pub fn attempts(&self) -> &[Attempt] {
        &self.0.attempts
    }

    /// Each call of a tool before the failure, with its result. What the functions did stays done.
    pub fn tool_runs(&self) -> &[ToolRun] {
        &self.0.tool_runs
    }

    /// The last answer that could be read, as JSON of the type's schema, for a person to correct. **It
    /// is not valid.** There is none after a refusal.
    ///
    /// A number that a `Value` would round is a string of its digits.
    pub fn last_value(&self) -> Option<&serde_json::Value> {
        self.0.last_answer.as_ref()?.value()
    }

    /// The tokens of all the call's requests.
    pub fn usage(&self) -> Usage {
        self.0.usage
    }
}

impl From<ParseError> for Error {
    fn from(error: ParseError) -> Self {
        Self::new(ErrorKind::Invalid, "the model gave no valid reply")
            .with_violations(error.violations())
            .with_source(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 10;
        f.write_str(self.message())?;
        let replies = self.attempts().iter().map(|attempt| &attempt.reply);
        let attempts = replies.filter(|reply| reply.tool_calls.is_empty()).count();
        if self.kind() == ErrorKind::Invalid && attempts > 1 && self.gaps().is_empty() {
            write!(f, " in {attempts} attempts")?;
        }
        match (self.status(), self.request_id()) {
            (Some(status), Some(id)) => write!(f, " (HTTP {status}, request {id})")?,
            (Some(status), None) => write!(f, " (HTTP {status})")?,
            (None, Some(id)) => write!(f, " (request {id})")?,
            (None, None) => {}
        }
        if let Some(index) = self.stopped_batch_at() {
            write!(
                f,
                " (the batch has stopped, and runs no prompt from index {index} on)"
            )?;
        }
        for (index, violation) in self.violations().iter().take(SHOWN).enumerate() {
            let separator = if index == 0 { ':' } else { ';' };
            write!(f, "{separator} {}", excerpt(&violation.to_string(), 400))?;
        }
        match self.violations().len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(f, "; and {more} more"),
        }
    }
}

// `main` prints this for a returned error, so it reads as a message and leaves the replies out.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

// The cause is only ever read, so a panic cannot leave it broken.
impl std::panic::UnwindSafe for Error {}
impl std::panic::RefUnwindSafe for Error {}
