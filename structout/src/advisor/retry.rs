//! Asking again, with the faults.

use super::{Advisor, Next};
use crate::BoxFuture;
use crate::chat::{Message, Reply, Request, Role};
use crate::error::Error;
use crate::report::{ParseError, excerpt};
use std::fmt::{self, Write};
use std::sync::Arc;

const MAX_ECHO_BYTES: usize = 16 * 1024;
const MAX_FEEDBACK_BYTES: usize = 8 * 1024;
const MAX_VIOLATION_BYTES: usize = 1024;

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

    /// Your own wording of the feedback.
    pub fn feedback(
        self,
        feedback: impl Fn(&ParseError) -> String + Send + Sync + 'static,
    ) -> Self {
        Self {
            feedback: Arc::new(feedback),
            ..self
        }
    }

    fn follow_up(&self, mut request: Request, failed: &Reply, error: &ParseError) -> Request {
        // Several vendors reject an empty turn, and several chat templates two user turns in a row.
        if !failed.text.trim().is_empty() {
            request.messages.push(Message::assistant(excerpt(
                failed.text.trim(),
                MAX_ECHO_BYTES,
            )));
        }
        let feedback = (self.feedback)(error);
        let feedback = excerpt(&feedback, MAX_FEEDBACK_BYTES);
        match request.messages.last_mut() {
            Some(last) if last.role == Role::User => last.text.extend(["\n\n", &feedback]),
            _ => request.messages.push(Message::user(feedback)),
        }
        request
    }
}

impl Advisor for Retry {
    fn advise<'a>(&'a self, first: Request, next: Next<'a>) -> BoxFuture<'a, Result<Reply, Error>> {
        Box::pin(async move {
            let mut request = first.clone();
            let mut remaining = next.attempts(self.attempts);
            loop {
                let reply = next.run(request).await?;
                remaining -= 1;
                match next.validate(&reply) {
                    Ok(()) => return Ok(reply),
                    Err(error) if remaining == 0 => return Err(error.into()),
                    Err(error) => request = self.follow_up(first.clone(), &reply, &error),
                }
            }
        })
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

fn feedback(error: &ParseError) -> String {
    let mut text = String::from("Your reply has these faults:\n");
    for (index, violation) in error.violations().iter().enumerate() {
        if text.len() > MAX_FEEDBACK_BYTES - 2 * MAX_VIOLATION_BYTES {
            _ = writeln!(text, "- and {} more", error.violations().len() - index);
            break;
        }
        _ = writeln!(
            text,
            "- {}",
            excerpt(&violation.to_string(), MAX_VIOLATION_BYTES)
        );
    }
    text + "Write the whole answer again, corrected, and nothing else."
}
