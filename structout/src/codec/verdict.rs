//! The result of judging a reply.

use crate::answer::DecodedTree;
use crate::chat::Error;
use crate::report::{ParseError, Repair, Violation};
use crate::value::Answer;

pub(crate) struct Verdict {
    pub outcome: Result<Valid, Rejection>,
    /// The reply's answer, valid or not, if one could be read as JSON.
    pub answer: Option<Answer>,
    /// The repairs of the answer, if they are known and lossless.
    pub(super) repairs_if_lossless: Option<Vec<Repair>>,
}

pub(crate) struct Valid {
    pub repairs: Vec<Repair>,
    /// The tree that the value was decoded from, if a built-in converter has read it.
    pub(super) decoded: Option<DecodedTree>,
    /// Whether the value already waits for the caller, so that it need not be decoded again.
    pub(super) is_handed_over: bool,
}

#[derive(Clone)]
pub(crate) enum Rejection {
    /// The reply is invalid, and can be retried.
    Invalid(ParseError),
    /// The value is doubtful, and the model can be asked to confirm it. The string is the answer that
    /// would confirm it.
    Doubtful(ParseError, String),
    /// A retry would not help.
    Final(Error),
}

impl Verdict {
    pub(super) fn rejecting(rejection: Rejection) -> Self {
        Self {
            outcome: Err(rejection),
            answer: None,
            repairs_if_lossless: None,
        }
    }

    pub(super) fn with_faults(mut self, faults: Vec<Violation>) -> Self {
        match &mut self.outcome {
            Ok(_) if faults.is_empty() => {}
            Ok(_) => self.outcome = Err(Rejection::Invalid(faults.into_iter().collect())),
            Err(Rejection::Invalid(error) | Rejection::Doubtful(error, _)) => error.add(faults),
            Err(Rejection::Final(_)) => {}
        }
        self
    }

    pub fn json(&self) -> Option<&str> {
        self.answer.as_ref().map(Answer::json)
    }

    pub fn violations(&self) -> &[Violation] {
        match &self.outcome {
            Err(Rejection::Invalid(error) | Rejection::Doubtful(error, _)) => error.violations(),
            Ok(_) | Err(Rejection::Final(_)) => &[],
        }
    }

    /// The verdict as an advisor is told it.
    pub fn faults(&self) -> Result<(), ParseError> {
        match &self.outcome {
            Ok(_) => Ok(()),
            Err(Rejection::Invalid(error) | Rejection::Doubtful(error, _)) => Err(error.clone()),
            Err(Rejection::Final(error)) => Err(ParseError::new(error.message())),
        }
    }
}

impl Valid {
    /// The byte of the reply at which the answer starts, if a built-in converter has read it.
    pub fn start(&self) -> Option<usize> {
        self.decoded.as_ref().map(|decoded| decoded.start)
    }
}

impl From<Rejection> for Error {
    fn from(rejection: Rejection) -> Self {
        match rejection {
            Rejection::Invalid(error) | Rejection::Doubtful(error, _) => error.into(),
            Rejection::Final(error) => error,
        }
    }
}
