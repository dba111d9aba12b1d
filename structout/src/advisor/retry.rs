//! Asking again, with the faults.

use super::{Advisor, Next};
use crate::BoxFuture;
use crate::chat::{Error, Reply, Request, feedback, follow_up};
use crate::report::ParseError;
use std::fmt;
use std::sync::Arc;

/// What one attempt came to.
pub(crate) enum Judged<T> {
    Valid(T),
    Invalid(Box<Reply>, ParseError),
}

/// Sends an invalid reply back with its violations, and asks again.
///
/// Every call has one unless you add your own. Each new request holds the first one, the last failed
/// reply (at most 16 KiB of it) and the feedback (at most 8 KiB), so the history does not grow.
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
    feedback: Arc<dyn Fn(&ParseError) -> String + Send + Sync>,
}

impl Default for Retry {
    fn default() -> Self {
        Self::new()
    }
}

impl Retry {
    /// The same advisor that a call gets by default.
    pub fn new() -> Self {
        Self {
            attempts: None,
            feedback: Arc::new(feedback),
        }
    }

    /// How many replies to ask for in all, unless the call says otherwise.
    pub fn attempts(self, attempts: usize) -> Self {
        Self {
            attempts: Some(attempts),
            ..self
        }
    }

    /// Your own wording of the feedback. Where the model may have meant to decline, a sentence that
    /// offers it `NO_ANSWER` is added.
    pub fn feedback(
        self,
        feedback: impl Fn(&ParseError) -> String + Send + Sync + 'static,
    ) -> Self {
        Self {
            feedback: Arc::new(feedback),
            ..self
        }
    }

    /// Makes attempts until one is valid or none is left.
    pub(crate) async fn until_valid<T, F: Future<Output = Result<Judged<T>, Error>>>(
        &self,
        first: Request,
        attempts: usize,
        attempt: impl Fn(Request) -> F,
    ) -> Result<T, Error> {
        let mut request = first.clone();
        let mut remaining = attempts;
        loop {
            remaining = remaining.saturating_sub(1);
            request = match attempt(request).await? {
                Judged::Valid(valid) => return Ok(valid),
                Judged::Invalid(_, error) if remaining == 0 => return Err(error.into()),
                Judged::Invalid(reply, error) => {
                    let feedback = (self.feedback)(&error);
                    follow_up(first.clone(), &reply, &error, &feedback)
                }
            };
        }
    }
}

impl Advisor for Retry {
    fn advise<'a>(&'a self, first: Request, next: Next<'a>) -> BoxFuture<'a, Result<Reply, Error>> {
        let attempt = move |request| async move {
            let reply = next.run(request).await?;
            Ok(match next.validate(&reply) {
                Ok(()) => Judged::Valid(reply),
                Err(error) => Judged::Invalid(Box::new(reply), error),
            })
        };
        Box::pin(self.until_valid(first, next.attempts(self.attempts), attempt))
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
