//! Building the patch request.

use super::locate::InvalidAnswer;
use super::parts::PatchPlan;
use crate::chat::{Mode, Part, PatchRequest, PatchTarget, Reply};
use crate::codec::plan::Plan;
use crate::codec::request::Codec;
use crate::codec::verdict::{Rejection, Verdict};
use crate::read::json_string;
use crate::report::pointer_to;
use crate::schema::Schema;
use crate::value::Answer;
use crate::words::NO_ANSWER;
use std::fmt::Write;

/// The shortest answer that is patched. Below it the saving is small, and the model does better when it
/// rewrites the whole.
const LEAST_ANSWER_BYTES: usize = 1024;

impl Codec<'_> {
    /// The patch request for an invalid reply. `None` if the whole answer is to be asked for.
    pub fn patch_request(
        &self,
        plan: &Plan,
        reply: &Reply,
        verdict: &Verdict,
    ) -> Option<PatchRequest> {
        let Err(Rejection::Invalid(error)) = &verdict.outcome else {
            return None;
        };
        let faults = error.violations();
        let answer = verdict.answer.as_ref()?;
        // The model is never asked about the parts that are kept, so their repairs must be lossless.
        let repairs = verdict.repairs_if_lossless.clone()?;
        let has_stalled = reply
            .patched
            .as_ref()
            .is_some_and(|patched| faults.len() >= patched.earlier_faults);
        if has_stalled || answer.json().len() < LEAST_ANSWER_BYTES {
            return None;
        }
        let schema = self.schema_of(plan)?;
        let root = answer.tree()?;
        let patch = InvalidAnswer { root, schema }.patch_plan(faults)?;
        let parts_plan = plan_for(&patch.parts, plan, schema)?;
        let records = patch.records.iter().map(|(node, _)| node.written.clone());
        Some(PatchRequest {
            output: parts_plan.output(),
            instruction: parts_plan.with_notes(&instruction(&patch, answer)),
            patch_target: PatchTarget {
                answer: answer.clone(),
                records: records.collect(),
                parts: patch.parts,
                repairs,
            },
        })
    }
}

/// The plan that asks for the parts as `plan` asks for the whole.
pub(crate) fn plan_for(parts: &[Part], plan: &Plan, schema: &Schema) -> Option<Plan> {
    let paths: Vec<_> = parts.iter().map(|part| &part.steps[..]).collect();
    plan.for_schema(schema.of_parts(&paths, plan.mode == Mode::Tool))
}

fn instruction(patch: &PatchPlan<'_>, answer: &Answer) -> String {
    let mut text = String::new();
    for (node, pointer) in &patch.records {
        let json = answer.json_of(node);
        _ = writeln!(text, "At {pointer} you wrote: {json}");
    }
    let member = |part: &Part| format!("{}: <value>", json_string(&pointer_to(&part.steps)));
    let members: Vec<_> = patch.parts.iter().map(member).collect();
    _ = write!(
        text,
        "The rest is kept. Write \"{NO_ANSWER}\" for a value that you cannot correct. \
         Answer only with the corrected values, as this JSON object:\n{{{}}}",
        members.join(", ")
    );
    text
}
