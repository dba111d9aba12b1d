//! Judging a reply: whether it gives the call a valid value.

use super::confidence::note_logprobs;
use super::ending::{final_error, incomplete, refused};
use super::plan::Plan;
use super::request::{Codec, Subject};
use super::verdict::{Rejection, Valid, Verdict};
use crate::answer::Reading;
use crate::chat::{Error, Patched, Reply};
use crate::converter::CheckResults;
use crate::decode::{Input, is_same_value};
use crate::report::{ParseError, Repair, RepairKind, Violation, ViolationKind, excerpt};
use crate::value::Answer;
use futures_util::future::join_all;

/// The most doubtful repairs that a follow-up question shows.
const MAX_DOUBTS: usize = 20;

/// When the value of a valid reply is handed over to the caller.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum HandOver {
    /// At once, which spares a second decoding. The call must then end within the same poll.
    Now,
    /// In [`Codec::hand_over`], since something may be awaited before the call ends.
    Later,
}

impl<'a> Codec<'a> {
    /// The verdict of all but the async checks.
    pub fn judge_without_async_checks(&self, plan: &Plan, reply: &Reply) -> Verdict {
        let mut checks = CheckResults {
            faults: Vec::new(),
            pending: None,
        };
        self.judge_with(plan, reply, &mut checks, HandOver::Later)
    }

    pub async fn judge(&self, plan: &Plan, reply: &Reply, hand_over: HandOver) -> Verdict {
        let mut checks = CheckResults {
            faults: Vec::new(),
            pending: Some(Vec::new()),
        };
        if !self.has_async_checks {
            return self.judge_with(plan, reply, &mut checks, hand_over);
        }
        let verdict = self.judge_with(plan, reply, &mut checks, HandOver::Later);
        let faults = join_all(checks.pending.unwrap_or_default()).await;
        verdict.with_faults(faults.concat())
    }

    /// Hands over the value of a reply that has been judged valid. No check runs again. The call must
    /// end within the same poll.
    pub fn hand_over(&self, plan: &Plan, reply: &Reply, valid: &Valid) -> Result<(), ParseError> {
        if valid.is_handed_over {
            return Ok(());
        }
        let mut reader = self.reader();
        match (self.converter.syntax(), &valid.decoded) {
            (Some(syntax), Some(decoded)) => {
                let decoder = |input: Input<'_>| reader.slot.decode(input);
                decoded.decode(&reply.text, syntax, &decoder, &self.scope)?;
            }
            _ => _ = self.read(&mut reader, plan, reply).outcome?,
        }
        reader.slot.hand_over();
        Ok(())
    }

    /// Judges the answer that was merged from a source's chunks, and hands over its value. The codec
    /// must have no source, since each quote has been placed in its own chunk.
    pub async fn accept_merged(&self, json: &str) -> Result<(), Error> {
        let reply = Reply {
            patched: Some(Patched::default()),
            ..Reply::new(json)
        };
        let valid = self
            .judge(&Plan::PROMPT, &reply, HandOver::Now)
            .await
            .outcome?;
        Ok(self.hand_over(&Plan::PROMPT, &reply, &valid)?)
    }

    fn judge_with(
        &self,
        plan: &Plan,
        reply: &Reply,
        checks: &mut CheckResults<'a>,
        hand_over: HandOver,
    ) -> Verdict {
        if let Some(error) = final_error(reply) {
            return Verdict::rejecting(Rejection::Final(error));
        }
        if let Some(verdict) = unpatched(reply) {
            return verdict;
        }
        let quick = (hand_over == HandOver::Now).then(|| self.decode_without_json(plan, reply));
        let (mut reader, mut reading) = quick.flatten().unwrap_or_else(|| {
            let mut reader = self.reader();
            let reading = self.read(&mut reader, plan, reply);
            (reader, reading)
        });
        let is_clear = reading.is_clear();
        if let Some(reason) = self.reason_to_decline(reply, is_clear) {
            return Verdict::rejecting(self.declining(&reason));
        }
        let incompleteness = incomplete(reply, &reading);
        self.check_quotes(&mut reading);
        let repairs_if_lossless = reading.lossless_repairs();
        let mut answer = reading.answer;
        if let Some(answer) = answer.as_mut().filter(|_| self.generation.wants_confidence) {
            note_logprobs(reply, answer);
        }
        let outcome = match (reading.outcome, incompleteness) {
            (outcome, None) => outcome,
            (Ok(_), Some(fault)) if is_clear => Err(fault.into()),
            (Ok(_), Some(fault)) => Err(ParseError::from(fault).perhaps_refusal()),
            (Err(mut error), Some(fault)) => {
                error.violations.push(fault);
                Err(error)
            }
        };
        let outcome = outcome.map_err(Rejection::Invalid).and_then(|repairs| {
            reader.slot.check(answer.as_ref(), checks);
            let faults = std::mem::take(&mut checks.faults);
            self.reject_faults_and_doubts(faults, &repairs, reply, answer.as_ref())?;
            let is_handed_over = hand_over == HandOver::Now;
            if is_handed_over {
                reader.slot.hand_over();
            }
            Ok(Valid {
                repairs,
                decoded: reading.decoded,
                is_handed_over,
            })
        });
        Verdict {
            outcome,
            answer,
            repairs_if_lossless,
        }
    }

    /// The rejection for a reply that declines. For a chunk it is retried: most chunks hold nothing, and
    /// `NO_ANSWER` may mean just that, but only an empty answer surely does.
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

    fn check_quotes(&self, reading: &mut Reading) {
        let (Some(quotes), Some(source)) = (&self.constraints.quotes, &self.prompt.source) else {
            return;
        };
        if self.subject == Subject::Question {
            return;
        }
        quotes.check(source, reading);
        // The source may lack a required value, and the model must not be pushed to quote another.
        if let Err(error) = &mut reading.outcome
            && !self.scope.is_of_chunk
        {
            error.may_be_refusal |= error.violations.iter().any(may_be_absent);
        }
    }

    /// Rejects a valid value for the `faults` that the checks have found, or for a doubtful repair.
    fn reject_faults_and_doubts(
        &self,
        faults: Vec<Violation>,
        repairs: &[Repair],
        reply: &Reply,
        answer: Option<&Answer>,
    ) -> Result<(), Rejection> {
        let json = answer.map(Answer::json);
        let mut error: ParseError = faults.into_iter().collect();
        let is_trusted =
            |repair: &Repair| self.scope.trusts_prose && repair.kind != RepairKind::CrossedRows;
        let mut doubts = repairs
            .iter()
            .filter(|repair| repair.is_doubtful() && !is_trusted(repair))
            .peekable();
        let is_in_doubt = doubts.peek().is_some() && !confirms(reply, json);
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

/// Rejects a patched reply in which the model has left some parts unpatched. Such a part keeps its
/// faults, although its JSON may decode.
fn unpatched(reply: &Reply) -> Option<Verdict> {
    let faults = &reply.patched.as_ref()?.unpatched;
    if faults.is_empty() {
        return None;
    }
    let mut verdict = Verdict::rejecting(Rejection::Invalid(faults.iter().cloned().collect()));
    verdict.answer = Some(Answer::new(reply.text.clone()));
    Some(verdict)
}

/// Whether the reply gives again the value that the model was asked about.
pub(super) fn confirms(reply: &Reply, json: Option<&str>) -> bool {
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
        RepairKind::CrossedRows => (
            "the values of one row of the source",
            "values from several rows",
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
    let found = match quoted {
        "" => found.to_owned(),
        _ => format!("{found}: `{}`", excerpt(quoted, 200)),
    };
    let mut violation =
        Violation::mismatch(ViolationKind::Doubtful, expected, found).at_path(repair.path());
    violation.span = repair.span();
    violation
}
