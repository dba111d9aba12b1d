//! Whether a reply gives the call its value.

use super::custom;
use super::ending::{final_error, incomplete, refused};
use super::plan::Plan;
use super::request::Job;
use crate::answer::{self, Answer, Reading};
use crate::chat::{Error, Reply};
use crate::convert::Converter;
use crate::decode::is_same_value;
use crate::report::{ParseError, Parsed, Repair, RepairKind, Violation, ViolationKind, excerpt};

/// The second question shows this many of the things that were dropped.
const MAX_DOUBTS: usize = 20;

pub(crate) struct Verdict<T> {
    pub outcome: Result<Valid<T>, Rejection>,
    /// The answer in the type's own form.
    pub json: Option<String>,
}

pub(crate) struct Valid<T> {
    pub value: T,
    pub kept: Kept,
}

/// All of a valid answer but its value.
pub(crate) struct Kept {
    pub repairs: Vec<Repair>,
    answer: Option<Answer>,
}

impl Kept {
    /// The byte of the reply at which the answer starts, if one of our converters has read it.
    pub fn start(&self) -> Option<usize> {
        self.answer.as_ref().map(|answer| answer.start)
    }
}

impl<T> From<Valid<T>> for Parsed<T> {
    fn from(valid: Valid<T>) -> Self {
        Self {
            value: valid.value,
            repairs: valid.kept.repairs,
        }
    }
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

impl Rejection {
    pub fn violations(&self) -> &[Violation] {
        match self {
            Self::Invalid(error) | Self::Doubtful(error, _) => error.violations(),
            Self::Final(_) => &[],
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

impl<C: Converter> Job<'_, C> {
    pub fn judge(&self, plan: &Plan, reply: &Reply) -> Verdict<C::Output> {
        if let Some(error) = final_error(reply) {
            return Verdict {
                outcome: Err(Rejection::Final(error)),
                json: None,
            };
        }
        let reading = self.read(plan, &reply.text);
        let incompleteness = incomplete(reply, &reading);
        let Reading {
            outcome,
            json,
            answer,
        } = reading;
        let is_clear = outcome
            .as_ref()
            .is_ok_and(|parsed| !parsed.repairs.iter().any(Repair::is_doubtful));
        if let Some(reason) = self.reason_to_decline(reply, is_clear) {
            return Verdict {
                outcome: Err(Rejection::Final(refused(&reason))),
                json: None,
            };
        }
        let outcome = match (outcome, incompleteness) {
            (outcome, None) => outcome,
            (Ok(_), Some(fault)) if is_clear => Err(fault.into()),
            (Ok(_), Some(fault)) => Err(ParseError::from(fault).perhaps_refusal()),
            (Err(mut error), Some(fault)) => {
                error.violations.push(fault);
                Err(error)
            }
        };
        let outcome = outcome.map_err(Rejection::Invalid).and_then(|parsed| {
            self.hold_to_call(&parsed, reply, json.as_deref())?;
            let Parsed { value, repairs } = parsed;
            Ok(Valid {
                value,
                kept: Kept { repairs, answer },
            })
        });
        Verdict { outcome, json }
    }

    /// The value of a reply that has been judged valid. No check runs again.
    pub fn value_again(
        &self,
        plan: &Plan,
        reply: &str,
        kept: Kept,
    ) -> Result<Parsed<C::Output>, ParseError> {
        let value = match (self.converter.inner(), &kept.answer) {
            (Some(inner), Some(answer)) => answer.decode(reply, inner.0, &self.scope)?,
            _ => self.read(plan, reply).outcome?.value,
        };
        Ok(Valid { value, kept }.into())
    }

    fn read(&self, plan: &Plan, reply: &str) -> Reading<C::Output> {
        let Some(inner) = self.converter.inner() else {
            return custom::read(self.converter, reply, plan, &self.scope);
        };
        let mut reading = plan.with_lift(|lift| answer::read(reply, inner.0, &self.scope, lift));
        if let Ok(parsed) = &mut reading.outcome
            && inner.0.has_only_undeclared_keys(&parsed.value)
        {
            let whole = Some(0..reply.len());
            parsed
                .repairs
                .push(Repair::of_whole(RepairKind::NoDeclaredKey, whole));
        }
        reading
    }

    /// What a call asks beyond a valid value: its checks, and no doubt.
    fn hold_to_call(
        &self,
        parsed: &Parsed<C::Output>,
        reply: &Reply,
        json: Option<&str>,
    ) -> Result<(), Rejection> {
        let faults = self
            .checks
            .iter()
            .filter_map(|check| check(&parsed.value).err());
        let mut error: ParseError = faults.map(|fault| Violation::new("", fault)).collect();
        let mut doubts = parsed
            .repairs
            .iter()
            .filter(|repair| repair.is_doubtful())
            .peekable();
        let is_in_doubt =
            doubts.peek().is_some() && !self.scope.trusts_prose && !confirms(reply, json);
        if is_in_doubt {
            let shown = doubts
                .take(MAX_DOUBTS)
                .map(|repair| doubt(repair, &reply.text));
            error.violations.extend(shown);
            let answer = json.unwrap_or(&reply.text).to_owned();
            return Err(Rejection::Doubtful(error.perhaps_refusal(), answer));
        }
        if error.violations.is_empty() {
            Ok(())
        } else {
            Err(Rejection::Invalid(error))
        }
    }
}

/// Whether the reply gives again the value that the model was asked about.
fn confirms(reply: &Reply, json: Option<&str>) -> bool {
    let asked_about = reply
        .question
        .as_ref()
        .and_then(|question| question.about.as_deref());
    match (asked_about, json) {
        (Some(earlier), Some(json)) => is_same_value(earlier, json),
        (Some(earlier), None) => earlier == reply.text,
        (None, _) => false,
    }
}

/// A doubtful repair as a violation that quotes what was dropped.
fn doubt(repair: &Repair, reply: &str) -> Violation {
    let (expected, found) = match repair.kind {
        RepairKind::BareText => ("text in double quotes", "text without them"),
        RepairKind::StrayRow => (
            "only records, with their text in quotes",
            "a row that may be none",
        ),
        RepairKind::UnknownKey => ("only the declared fields", "an unknown key"),
        RepairKind::NoDeclaredKey => ("the declared fields", "none of them"),
        RepairKind::UnknownVariant => ("a declared value", "another"),
        RepairKind::Comment => ("the answer alone", "a comment"),
        _ => ("the answer alone", "other text"),
    };
    let quoted = repair
        .span()
        .and_then(|span| reply.get(span))
        .unwrap_or_default();
    let found = format_args!("{found}: `{}`", excerpt(quoted, 200));
    let mut violation =
        Violation::mismatch(ViolationKind::Doubtful, expected, found).at_path(repair.path());
    violation.span = repair.span();
    violation
}
