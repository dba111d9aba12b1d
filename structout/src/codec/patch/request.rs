//! The request for the broken parts.

use super::locate::InvalidAnswer;
use super::parts::PatchPlan;
use crate::chat::{Mode, Part, PatchRequest, PatchTarget, Reply};
use crate::codec::plan::Plan;
use crate::codec::request::Codec;
use crate::codec::verdict::{Rejection, Verdict};
use crate::convert::Converter;
use crate::read::{Outline, json_string};
use crate::report::pointer_to;
use crate::schema::Schema;
use crate::words::NO_ANSWER;
use std::fmt::Write;

/// For a shorter answer the saving is small, and the model does better with all of it before it.
const LEAST_ANSWER_BYTES: usize = 1024;

impl<C: Converter> Codec<'_, C> {
    /// `None` if the whole answer is to be asked for.
    pub fn ask_for_parts(
        &self,
        plan: &Plan,
        reply: &Reply,
        verdict: &Verdict<()>,
    ) -> Option<PatchRequest> {
        let Err(Rejection::Invalid(error)) = &verdict.outcome else {
            return None;
        };
        let faults = error.violations();
        let answer = verdict.said.own_form.as_ref()?;
        // What stays is never shown to the model as a question, so it must be beyond doubt.
        let repairs = verdict.said.forgiven.clone()?;
        let has_stalled = reply
            .patched
            .as_ref()
            .is_some_and(|patched| faults.len() >= patched.earlier_faults);
        if has_stalled || answer.json.len() < LEAST_ANSWER_BYTES {
            return None;
        }
        let schema = self.schema_of(plan)?;
        let invalid = InvalidAnswer {
            own_form: answer,
            outline: Outline::of(&answer.json)?,
            schema: &schema,
        };
        let broken = invalid.broken(faults)?;
        let parts_plan = plan_for(&broken.parts, plan, &schema)?;
        Some(PatchRequest {
            output: parts_plan.output(),
            instruction: parts_plan.with_notes(&instruction(&broken, &invalid.outline)),
            patch_target: PatchTarget {
                answer: answer.json.clone(),
                parts: broken.parts,
                repairs,
                confidence: verdict.said.confidence.clone(),
                records: broken.records.into_keys().collect(),
            },
        })
    }
}

/// The plan that asks for the parts as `plan` asks for the whole.
pub(crate) fn plan_for(parts: &[Part], plan: &Plan, schema: &Schema) -> Option<Plan> {
    let paths: Vec<_> = parts.iter().map(|part| &part.steps[..]).collect();
    let schema = schema.of_parts(&paths, plan.mode == Mode::Tool);
    plan.for_schema(&schema.to_string())
}

fn instruction(broken: &PatchPlan, answer: &Outline<'_>) -> String {
    let mut text = String::new();
    for (node, pointer) in &broken.records {
        let json = answer.written(*node);
        _ = writeln!(text, "At {pointer} you wrote: {json}");
    }
    let member = |part: &Part| format!("{}: <value>", json_string(&pointer_to(&part.steps)));
    let members: Vec<_> = broken.parts.iter().map(member).collect();
    _ = write!(
        text,
        "The rest is kept. Write \"{NO_ANSWER}\" for a value that you cannot correct. \
         Answer only with the corrected values, as this JSON object:\n{{{}}}",
        members.join(", ")
    );
    text
}
