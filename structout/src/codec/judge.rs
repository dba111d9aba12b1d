//! Whether a reply gives the call its value.

use super::confidence;
use super::ending::{final_error, incomplete, refused};
use super::plan::Plan;
use super::request::Codec;
use super::verdict::{Rejection, Said, Valid, Verdict};
use crate::answer::{OwnForm, Reading};
use crate::chat::{Confidence, Reply};
use crate::convert::Converter;
use crate::decode::is_same_value;
use crate::report::{
    ParseError, Parsed, Repair, RepairKind, Spans, Violation, ViolationKind, excerpt,
};
use futures_util::future::join_all;

/// The second question shows this many of the things that were dropped.
const MAX_DOUBTS: usize = 20;

impl<C: Converter> Codec<'_, C> {
    /// The verdict of all but the async checks.
    pub fn judge(&self, plan: &Plan, reply: &Reply) -> Verdict<C::Output> {
        self.judge_showing(plan, reply, |_| {})
    }

    /// The full verdict.
    pub async fn judge_async(&self, plan: &Plan, reply: &Reply) -> Verdict<()> {
        let mut pending = Vec::new();
        let start = |value: &C::Output| pending = self.checks.start(value);
        let verdict = self.judge_showing(plan, reply, start).without_value();
        verdict.with_faults(join_all(pending).await.concat())
    }

    /// The value of a reply that has been judged valid. No check runs again.
    pub fn value_again(
        &self,
        plan: &Plan,
        reply: &Reply,
        valid: Valid<()>,
    ) -> Result<Valid<C::Output>, ParseError> {
        let value = match (self.converter.inner(), &valid.answer) {
            (Some(inner), Some(answer)) => answer.decode(&reply.text, inner.0, &self.scope)?,
            _ => self.read(plan, reply).outcome?.value,
        };
        Ok(valid.with_value(value))
    }

    /// `show` is called with a value that the type and the choices allow.
    fn judge_showing(
        &self,
        plan: &Plan,
        reply: &Reply,
        show: impl FnOnce(&C::Output),
    ) -> Verdict<C::Output> {
        if let Some(error) = final_error(reply) {
            return Verdict::rejecting(Rejection::Final(error));
        }
        if let Some(verdict) = unpatched(reply) {
            return verdict;
        }
        let reading = self.read(plan, reply);
        let is_clear = reading.is_clear();
        if let Some(reason) = self.reason_to_decline(reply, is_clear) {
            return Verdict::rejecting(self.declining(&reason));
        }
        let incompleteness = incomplete(reply, &reading);
        let (reading, spans) = self.hold_to_source(reading);
        let forgiven = reading.lossless_repairs();
        let Reading {
            outcome,
            own_form,
            answer,
            ..
        } = reading;
        let said = Said {
            confidence: self.confidence(reply, own_form.as_ref()),
            own_form,
            forgiven,
            spans,
        };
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
            show(&parsed.value);
            self.hold_to_call(&parsed, reply, said.json())?;
            let Parsed { value, repairs, .. } = parsed;
            Ok(Valid {
                value,
                repairs,
                answer,
            })
        });
        Verdict { outcome, said }
    }

    /// Most chunks hold nothing, and `NO_ANSWER` may mean just that. Only an empty answer surely does.
    fn declining(&self, reason: &str) -> Rejection {
        if !self.scope.is_of_chunk {
            return Rejection::Final(refused(reason));
        }
        let expected = "an answer with no values in it, if this part of the source has none";
        let found = refused(reason);
        Rejection::Invalid(ParseError::mismatch(
            ViolationKind::NoAnswer,
            expected,
            found.message(),
        ))
    }

    fn hold_to_source(&self, reading: Reading<C::Output>) -> (Reading<C::Output>, Spans) {
        let (Some(quotes), Some(source)) = (&self.constraints.quotes, &self.prompt.source) else {
            return (reading, Spans::new());
        };
        let (mut reading, spans) = quotes.hold(source, reading);
        // The source may lack a required value, and the model must not be pushed to quote another.
        if let Err(error) = &mut reading.outcome
            && !self.scope.is_of_chunk
        {
            error.may_be_refusal |= error.violations.iter().any(may_be_absent);
        }
        (reading, spans)
    }

    fn confidence(&self, reply: &Reply, answer: Option<&OwnForm>) -> Option<Confidence> {
        match answer {
            _ if !self.steering.wants_confidence => None,
            Some(answer) => confidence::of_answer(reply, answer),
            None if self.is_plain_text() => confidence::of_text(reply),
            None => None,
        }
    }

    /// What a call asks beyond a valid value: its checks, and no doubt.
    fn hold_to_call(
        &self,
        parsed: &Parsed<C::Output>,
        reply: &Reply,
        json: Option<&str>,
    ) -> Result<(), Rejection> {
        let mut error: ParseError = self.checks.faults(&parsed.value).collect();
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

fn may_be_absent(fault: &Violation) -> bool {
    matches!(
        fault.kind(),
        ViolationKind::NotInSource | ViolationKind::Missing
    ) || fault.found() == Some("null")
}

/// A part that the model has not given anew keeps its faults, although its own form may read well.
fn unpatched<T>(reply: &Reply) -> Option<Verdict<T>> {
    let faults = &reply.patched.as_ref()?.unpatched;
    if faults.is_empty() {
        return None;
    }
    let mut verdict = Verdict::rejecting(Rejection::Invalid(faults.iter().cloned().collect()));
    verdict.said.own_form = Some(OwnForm::untraced(reply.text.clone()));
    Some(verdict)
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
