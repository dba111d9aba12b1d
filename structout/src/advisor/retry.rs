//! Asking again, with the faults.

use super::{Advisor, Endpoint, Next};
use crate::BoxFuture;
use crate::chat::{
    Error, ErrorKind, Reply, Request, fault_list, feedback, follow_up, follow_up_for_parts,
};
use crate::report::ParseError;
use std::fmt;
use std::sync::Arc;

type Wording = Arc<dyn Fn(&ParseError) -> String + Send + Sync>;

/// What one attempt came to.
pub(crate) enum Judged<T> {
    Valid(T),
    Invalid(Box<Reply>, ParseError),
}

/// Sends an invalid reply back with its violations, and asks again.
///
/// Every call has one unless you add your own. Each new request holds the first one, the last failed
/// reply (at most 16 KiB of it) and the feedback (at most 8 KiB), so the history does not grow. Of a
/// large answer with a few faults, only the broken parts are asked for, and their rows (at most
/// 16 KiB) are shown too.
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
    /// The same advisor that a call gets by default.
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

    /// Your own wording of the feedback. Where the model may have meant to decline, a sentence that
    /// offers it `NO_ANSWER` is added, and so is the request for parts.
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
    pub(crate) async fn until_valid<T, F: Future<Output = Result<Judged<T>, Error>>>(
        &self,
        first: Request,
        attempts: usize,
        endpoint: &dyn Endpoint,
        attempt: impl Fn(Request) -> F,
    ) -> Result<T, Error> {
        let mut request = first.clone();
        // The request for the whole, in case the server does not take the one for parts.
        let mut spare = None;
        let mut remaining = attempts;
        loop {
            let (reply, error) = match (attempt(request).await, spare.take()) {
                (Ok(Judged::Valid(valid)), _) => return Ok(valid),
                (Ok(Judged::Invalid(reply, error)), _) => (reply, error),
                (Err(error), Some(whole)) if may_blame_request(&error) => {
                    request = whole;
                    continue;
                }
                (Err(error), _) => return Err(error),
            };
            remaining = remaining.saturating_sub(1);
            if remaining == 0 {
                return Err(error.into());
            }
            let own_words = self.feedback.as_ref().map(|wording| wording(&error));
            let words = own_words.clone().unwrap_or_else(|| feedback(&error));
            request = follow_up(first.clone(), &reply, &error, &words);
            if let Some(parts) = endpoint.ask_for_parts(&reply) {
                let faults = own_words.unwrap_or_else(|| fault_list(&parts.patch_target.faults()));
                spare = Some(request);
                request = follow_up_for_parts(first.clone(), &reply, &error, &faults, parts);
            }
        }
    }
}

pub(crate) fn may_blame_request(error: &Error) -> bool {
    use ErrorKind::{BadRequest, ContextTooLong, UnsupportedMode, UnsupportedSchema};
    matches!(
        error.kind(),
        BadRequest | ContextTooLong | UnsupportedMode | UnsupportedSchema
    )
}

impl Advisor for Retry {
    fn advise<'a>(&'a self, first: Request, next: Next<'a>) -> BoxFuture<'a, Result<Reply, Error>> {
        let attempt = move |request| async move {
            let reply = next.run(request).await?;
            Ok(match next.validate_async(&reply).await {
                Ok(()) => Judged::Valid(reply),
                Err(error) => Judged::Invalid(Box::new(reply), error),
            })
        };
        let attempts = next.attempts(self.attempts);
        Box::pin(self.until_valid(first, attempts, next.endpoint, attempt))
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
