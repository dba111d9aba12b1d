//! What the reply to a request for parts makes of the answer.

use super::completeness::is_whole;
use super::request::plan_for;
use crate::answer::{self, OwnForm};
use crate::chat::{Confidence, Part, PatchTarget, Patched, Reply, Stop};
use crate::codec::confidence;
use crate::codec::custom::AnyJson;
use crate::codec::ending::{final_error, incomplete};
use crate::codec::plan::Plan;
use crate::codec::request::Codec;
use crate::convert::Converter;
use crate::read::{NodeKind, Outline, json_string};
use crate::report::{Repair, Span, pointer_to};
use crate::words::NO_ANSWER;
use std::collections::BTreeMap;

/// A reply that gives new parts and nothing else.
struct Patch {
    /// The JSON of each, by its position among the parts.
    values: BTreeMap<usize, String>,
    repairs: Vec<Repair>,
    confidence: Option<Confidence>,
}

impl<C: Converter> Codec<'_, C> {
    /// The earlier answer with the reply's parts in it. `None` if the reply is to be judged as it is.
    pub fn merge(&self, plan: &Plan, patch_target: &PatchTarget, reply: &Reply) -> Option<Reply> {
        if final_error(reply).is_some() {
            return None;
        }
        let patch = self.patch_in(plan, patch_target, reply);
        if patch.is_none() && self.stands_by_itself(plan, patch_target, reply) {
            return None;
        }
        let (text, patched) = match patch.and_then(|patch| applied(patch_target, patch)) {
            Some(merged) => merged,
            None => unchanged(patch_target),
        };
        Some(Reply {
            text,
            stop: Stop::Done,
            stop_reason: None,
            tokens: Vec::new(),
            patched: Some(patched),
            ..reply.clone()
        })
    }

    /// Whether it is a whole new answer, or declines.
    fn stands_by_itself(&self, plan: &Plan, patch_target: &PatchTarget, reply: &Reply) -> bool {
        let reading = self.read(plan, reply);
        let new = reading
            .own_form
            .as_ref()
            .and_then(|own| Outline::of(&own.json));
        let both = new.zip(Outline::of(&patch_target.answer));
        both.is_some_and(|(new, earlier)| is_whole(&new, &earlier, &patch_target.records))
            || self.reason_to_decline(reply, reading.is_clear()).is_some()
    }

    fn patch_in(&self, plan: &Plan, patch_target: &PatchTarget, reply: &Reply) -> Option<Patch> {
        let plan = plan_for(&patch_target.parts, plan, &*self.schema_of(plan)?)?;
        let reading = plan.with_lift(|lift| answer::read(&reply.text, &AnyJson, &self.scope, lift));
        if incomplete(reply, &reading).is_some() {
            return None;
        }
        let repairs = reading.outcome.ok()?.repairs;
        let is_lossy = |repair: &Repair| {
            let is_trusted = repair.is_doubtful() && self.scope.trusts_prose;
            repair.kind.may_hide_loss() && !is_trusted
        };
        if repairs.iter().any(is_lossy) {
            return None;
        }
        let own_form = reading.own_form?;
        let (values, is_wrapped) = values_in(&own_form, &patch_target.parts)?;
        let mut confidence = confidence::of_answer(reply, &own_form);
        if is_wrapped {
            confidence = confidence.and_then(|mut wrapper| wrapper.parts.remove(WRAPPER));
        }
        Some(Patch {
            values,
            repairs,
            confidence,
        })
    }
}

/// The format prompt may have told the model to put its answer under this key.
const WRAPPER: &str = "value";

/// The value of each part that is given, and whether they stand in a wrapper. `None` if the object
/// holds anything else, since that would have to be dropped.
fn values_in(patch: &OwnForm, parts: &[Part]) -> Option<(BTreeMap<usize, String>, bool)> {
    let outline = Outline::of(&patch.json)?;
    let mut object = Outline::ROOT;
    if let [(key, content)] = &outline.parts(object)[..]
        && key == WRAPPER
    {
        object = *content;
    }
    let pointers: Vec<_> = parts.iter().map(|part| pointer_to(&part.steps)).collect();
    let mut values = BTreeMap::new();
    for (key, node) in outline.parts(object) {
        let position = pointers.iter().position(|pointer| *pointer == key)?;
        let earlier = values.insert(position, outline.written(node).to_owned());
        if earlier.is_some() {
            return None;
        }
    }
    (!values.is_empty()).then_some((values, object != Outline::ROOT))
}

fn applied(patch_target: &PatchTarget, mut patch: Patch) -> Option<(String, Patched)> {
    let outline = Outline::of(&patch_target.answer)?;
    let mut unpatched = Vec::new();
    let mut confidence = patch_target.confidence.clone();
    let mut edits = Edits::default();
    for (position, part) in patch_target.parts.iter().enumerate() {
        let value = patch.values.remove(&position);
        let Some(value) = value.filter(|value| !gives_up(value)) else {
            unpatched.extend_from_slice(&part.faults);
            continue;
        };
        edits.set(&outline, &part.steps, value)?;
        if let Some(confidence) = &mut confidence {
            let of_parts = patch.confidence.as_mut().map(|patch| &mut patch.parts);
            let own = of_parts.and_then(|parts| parts.remove(&pointer_to(&part.steps)));
            confidence.replace(&part.steps, own.unwrap_or_default());
        }
    }
    let text = outline.edited(edits.replacements);
    let of_patch = |repair: Repair| Repair::of_whole(repair.kind, None);
    let mut repairs = patch_target.repairs.clone();
    repairs.extend(patch.repairs.into_iter().map(of_patch));
    let patched = Patched {
        earlier_faults: patch_target
            .parts
            .iter()
            .map(|part| part.faults.len())
            .sum(),
        unpatched,
        repairs,
        confidence: confidence.map(|confidence| (text.clone(), confidence)),
    };
    Some((text, patched))
}

fn gives_up(json: &str) -> bool {
    let text = json.strip_prefix('"').unwrap_or_default();
    answer::has_mark(text.get(..NO_ANSWER.len()).unwrap_or_default())
}

fn unchanged(patch_target: &PatchTarget) -> (String, Patched) {
    let unpatched = patch_target.faults().violations;
    let patched = Patched {
        earlier_faults: unpatched.len(),
        unpatched,
        repairs: patch_target.repairs.clone(),
        confidence: None,
    };
    (patch_target.answer.clone(), patched)
}

#[derive(Default)]
struct Edits {
    replacements: Vec<(Span, String)>,
    /// The objects that have gained a member.
    extended: Vec<u32>,
}

impl Edits {
    /// Replaces the value at `steps`, or adds it to the object that lacks it.
    fn set(&mut self, outline: &Outline<'_>, steps: &[String], value: String) -> Option<()> {
        let trail = outline.trail(steps);
        if let Some(old) = trail.get(steps.len()) {
            self.replacements.push((outline.span(*old), value));
            return Some(());
        }
        let (key, above) = steps.split_last()?;
        let is_object = |node: &&u32| outline.kind(**node) == NodeKind::Object;
        let object = *trail.get(above.len()).filter(is_object)?;
        let is_first = outline.tree().node(object).len() == 0 && !self.extended.contains(&object);
        let separator = if is_first { "" } else { "," };
        let closer = outline.span(object).end - 1;
        let member = format!("{separator}{}:{value}", json_string(key));
        self.replacements.push((closer..closer, member));
        self.extended.push(object);
        Some(())
    }
}
