//! What a reply comes to.

use crate::answer::{DecodedTree, OwnForm};
use crate::chat::{Confidence, Error};
use crate::report::{ParseError, Repair, Spans, Violation};

pub(crate) struct Verdict<T> {
    pub outcome: Result<Valid<T>, Rejection>,
    pub said: Said,
}

/// What is known of a reply's answer, valid or not.
#[derive(Default)]
pub(crate) struct Said {
    pub own_form: Option<OwnForm>,
    pub confidence: Option<Confidence>,
    /// Those of a valid answer's quotes.
    pub spans: Spans,
    /// What was forgiven in it. `None` if that may have lost something, or is not known.
    pub(crate) forgiven: Option<Vec<Repair>>,
}

pub(crate) struct Valid<T> {
    pub value: T,
    pub repairs: Vec<Repair>,
    /// The tree, if one of our converters has read it.
    pub(crate) answer: Option<DecodedTree>,
}

#[derive(Clone)]
pub(crate) enum Rejection {
    /// The model can be asked again.
    Invalid(ParseError),
    /// It can be asked whether it meant this value, given as the reply that would confirm it.
    Doubtful(ParseError, String),
    /// Asking again would not help.
    Final(Error),
}

impl<T> Verdict<T> {
    pub(crate) fn rejecting(rejection: Rejection) -> Self {
        Self {
            outcome: Err(rejection),
            said: Said::default(),
        }
    }

    /// Unlike a value, the rest can always be held across an await.
    pub fn without_value(self) -> Verdict<()> {
        Verdict {
            outcome: self.outcome.map(|valid| valid.with_value(())),
            said: self.said,
        }
    }

    pub(crate) fn with_faults(mut self, faults: Vec<Violation>) -> Self {
        match &mut self.outcome {
            Ok(_) if faults.is_empty() => {}
            Ok(_) => self.outcome = Err(Rejection::Invalid(faults.into_iter().collect())),
            Err(Rejection::Invalid(error) | Rejection::Doubtful(error, _)) => error.add(faults),
            Err(Rejection::Final(_)) => {}
        }
        self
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

impl Said {
    pub fn json(&self) -> Option<&str> {
        self.own_form.as_ref().map(|own| own.json.as_str())
    }
}

impl<T> Valid<T> {
    /// The byte of the reply at which the answer starts, if one of our converters has read it.
    pub fn start(&self) -> Option<usize> {
        self.answer.as_ref().map(|answer| answer.start)
    }

    pub(crate) fn with_value<U>(self, value: U) -> Valid<U> {
        Valid {
            value,
            repairs: self.repairs,
            answer: self.answer,
        }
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
