//! The retry advisor, which asks again with a list of the violations.

use super::next::FollowUp;
use super::{Advisor, Next};
use crate::chat::{Error, ErrorKind, Reply, Request};
use crate::report::ParseError;
use crate::sync::BoxFuture;
use std::fmt;
use std::sync::Arc;

type Wording = Arc<dyn Fn(&ParseError) -> String + Send + Sync>;

/// Sends an invalid reply back with its violations, and asks again.
///
/// Every call has a `Retry` unless you add your own. Each new request holds the first request, the last
/// failed reply (at most 16 KiB of it) and the feedback (at most 8 KiB), so the history does not grow.
/// Of a large answer with a few faults, only the broken parts are asked for, and their rows (at most 16
/// KiB) are shown too.
///
/// ```
/// use structout::advisor::Retry;
///
/// let retry = Retry::new().attempts(5).feedback(|error| format!("Bitte korrigieren:\n{error}"));
/// ```
#[derive(Clone)]
#[must_use]
pub struct Retry {
    attempts: Option<usize>,
    feedback: Option<Wording>,
}

impl Default for Retry {
    fn default() -> Self {
        Self::new()
    }
}

impl Retry {
    /// The retry advisor that a call gets by default.
    pub fn new() -> Self {
        Self {
            attempts: None,
            feedback: None,
        }
    }

    /// How many replies to ask for in all, unless the call says otherwise.
    pub fn attempts(self, attempts: usize) -> Self {
        Self {
            attempts: Some(attempts),
            ..self
        }
    }

    /// Sets your own wording of the feedback. Where the model may have meant to decline, a sentence that
    /// offers it `NO_ANSWER` is added. A patch request also adds its instruction.
    pub fn feedback(
        self,
        feedback: impl Fn(&ParseError) -> String + Send + Sync + 'static,
    ) -> Self {
        Self {
            feedback: Some(Arc::new(feedback)),
            ..self
        }
    }

    /// Makes attempts until one is valid or none is left.
    async fn until_valid(&self, first: Request, next: Next<'_>) -> Result<Reply, Error> {
        let mut remaining = next.attempts(self.attempts);
        let mut request = first.clone();
        // The request for the whole answer, in case the server rejects the patch request.
        let mut full_request = None;
        loop {
            let reply = match (next.run(request).await, full_request.take()) {
                (Ok(reply), _) => reply,
                (Err(error), Some(whole)) if may_be_request_rejection(&error) => {
                    request = whole;
                    continue;
                }
                (Err(error), _) => return Err(error),
            };
            let Err(error) = next.validate_async(&reply).await else {
                return Ok(reply);
            };
            remaining = remaining.saturating_sub(1);
            if remaining == 0 {
                return Err(error.into());
            }
            let custom_feedback = self.feedback.as_ref().map(|wording| wording(&error));
            let FollowUp { whole, patch } =
                next.endpoint
                    .follow_up(&first, &reply, &error, custom_feedback);
            (request, full_request) = match patch {
                Some(patch) => (patch, Some(whole)),
                None => (whole, None),
            };
        }
    }
}

/// Whether the server may have rejected a request for its form, so that another form is worth a try.
pub(crate) fn may_be_request_rejection(error: &Error) -> bool {
    use ErrorKind::{BadRequest, ContextTooLong, UnsupportedMode, UnsupportedSchema};
    matches!(
        error.kind(),
        BadRequest | ContextTooLong | UnsupportedMode | UnsupportedSchema
    )
}

impl Advisor for Retry {
    fn advise<'a>(&'a self, first: Request, next: Next<'a>) -> BoxFuture<'a, Result<Reply, Error>> {
        Box::pin(self.until_valid(first, next))
    }

    fn retries(&self) -> bool {
        true
    }
}

impl fmt::Debug for Retry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Retry")
            .field("attempts", &self.attempts)
            .finish_non_exhaustive()
    }
}
