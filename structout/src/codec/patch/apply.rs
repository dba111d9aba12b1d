//! Putting the reply to a patch request into the earlier answer.

use super::completeness::is_whole;
use super::request::plan_for;
use crate::answer::has_mark;
use crate::chat::{Part, PatchTarget, Patched, Reply, Stop};
use crate::codec::confidence::note_logprobs;
use crate::codec::ending::{final_error, incomplete};
use crate::codec::plan::Plan;
use crate::codec::request::Codec;
use crate::converter::read_any_json;
use crate::report::{Repair, pointer_to};
use crate::value::{Answer, AnswerNode, Confidence};
use crate::words::NO_ANSWER;
use std::collections::BTreeMap;

/// The wrapper key under which the format prompt may have told the model to put its answer.
const WRAPPER: &str = "value";

impl Codec<'_> {
    /// The earlier answer with the reply's parts in it. `None` if the reply is to be judged as it is.
    pub fn apply_patch(&self, plan: &Plan, target: &PatchTarget, reply: &Reply) -> Option<Reply> {
        if final_error(reply).is_some() {
            return None;
        }
        let patch = self.read_patch(plan, target, reply);
        let applied = patch.and_then(|(patch, repairs)| applied(target, &patch, repairs));
        if applied.is_none() && self.is_full_answer_or_refusal(plan, target, reply) {
            return None;
        }
        let (answer, record) = applied.unwrap_or_else(|| unchanged(target));
        Some(Reply {
            stop: Stop::Done,
            stop_reason: None,
            ..patched_reply(reply, answer, record)
        })
    }

    /// Whether the reply is a whole new answer, or declines.
    fn is_full_answer_or_refusal(&self, plan: &Plan, target: &PatchTarget, reply: &Reply) -> bool {
        let reading = self.read(&mut self.reader(), plan, reply);
        let new = reading.answer.as_ref().and_then(Answer::tree);
        let both = new.zip(target.answer.tree());
        both.is_some_and(|(new, earlier)| is_whole(new, earlier, &target.records))
            || self.reason_to_decline(reply, reading.is_clear()).is_some()
    }

    /// The patch reply's JSON and its repairs. `None` if a repair may have lost something.
    fn read_patch(
        &self,
        plan: &Plan,
        target: &PatchTarget,
        reply: &Reply,
    ) -> Option<(Answer, Vec<Repair>)> {
        let plan = plan_for(&target.parts, plan, self.schema_of(plan)?)?;
        let reading = plan.with_lift(|lift| read_any_json(&reply.text, &self.scope, lift));
        if incomplete(reply, &reading).is_some() {
            return None;
        }
        let repairs = reading.outcome.ok()?;
        let is_lossy = |repair: &Repair| {
            let is_trusted = repair.is_doubtful() && self.scope.trusts_prose;
            repair.kind.may_hide_loss() && !is_trusted
        };
        if repairs.iter().any(is_lossy) {
            return None;
        }
        let mut patch = reading.answer?;
        note_logprobs(reply, &mut patch);
        Some((patch, repairs))
    }
}

/// The reply with `answer` in place of its own text.
pub(in crate::codec) fn patched_reply(reply: &Reply, answer: Answer, record: Patched) -> Reply {
    let confidence = answer.tree().and_then(Confidence::of);
    let text = answer.into_json();
    let patched = Patched {
        confidence: confidence.map(|confidence| (text.clone(), confidence)),
        ..record
    };
    Reply {
        text,
        tokens: Vec::new(),
        patched: Some(patched),
        ..reply.clone()
    }
}

/// The value of each part that the patch gives, by the part's position. `None` if the patch holds
/// anything else, since that would have to be dropped.
fn values_in<'p>(patch: &'p AnswerNode, parts: &[Part]) -> Option<BTreeMap<usize, &'p AnswerNode>> {
    let object = match patch.members() {
        [(key, content)] if key == WRAPPER => content,
        _ => patch,
    };
    let pointers: Vec<_> = parts.iter().map(|part| pointer_to(&part.steps)).collect();
    let mut values = BTreeMap::new();
    for (key, value) in object.members() {
        let position = pointers.iter().position(|pointer| pointer == key)?;
        if values.insert(position, value).is_some() {
            return None;
        }
    }
    (!values.is_empty()).then_some(values)
}

/// The patched answer, and its record. `None` if the reply is no patch.
fn applied(
    target: &PatchTarget,
    patch: &Answer,
    patch_repairs: Vec<Repair>,
) -> Option<(Answer, Patched)> {
    let mut values = values_in(patch.tree()?, &target.parts)?;
    let mut unpatched = Vec::new();
    let mut changes = Vec::new();
    for (position, part) in target.parts.iter().enumerate() {
        match values.remove(&position).filter(|value| !gives_up(value)) {
            Some(value) => changes.push((&part.steps[..], value)),
            None => unpatched.extend_from_slice(&part.faults),
        }
    }
    let answer = target.answer.with_values(&changes, patch)?;
    let without_place = |repair: Repair| Repair::of_whole(repair.kind, None);
    let mut repairs = target.repairs.clone();
    repairs.extend(patch_repairs.into_iter().map(without_place));
    let patched = Patched {
        earlier_faults: target.parts.iter().map(|part| part.faults.len()).sum(),
        unpatched,
        repairs,
        confidence: None,
    };
    Some((answer, patched))
}

fn gives_up(value: &AnswerNode) -> bool {
    let start = value.as_str().and_then(|text| text.get(..NO_ANSWER.len()));
    start.is_some_and(has_mark)
}

fn unchanged(target: &PatchTarget) -> (Answer, Patched) {
    let unpatched = target.faults().violations;
    let patched = Patched {
        earlier_faults: unpatched.len(),
        unpatched,
        repairs: target.repairs.clone(),
        confidence: None,
    };
    (target.answer.clone(), patched)
}
