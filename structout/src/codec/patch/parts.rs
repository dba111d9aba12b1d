//! Which parts of an answer to ask for again, if patching is worthwhile and safe.

use super::locate::{InvalidAnswer, LocatedFault};
use crate::chat::Part;
use crate::report::{Violation, pointer_to};
use crate::value::AnswerNode;

/// The most faults to patch, which is as many as the feedback has room to name.
const MAX_FAULTS: usize = 48;

/// The largest record that is shown whole for the sake of one field.
const MAX_RECORD_BYTES: usize = 1024;
const MAX_SHOWN_BYTES: usize = 16 * 1024;

/// The records with faults may make up at most one part in this many of the answer.
const MOST_BROKEN_SHARE: usize = 4;

pub(crate) struct PatchPlan<'a> {
    pub parts: Vec<Part>,
    /// The record around each part and its pointer, in the answer's order. They are shown, since a
    /// model cannot count its way to the 142nd row.
    pub records: Vec<(&'a AnswerNode, String)>,
}

impl<'a> InvalidAnswer<'a> {
    pub fn patch_plan(&self, faults: &[Violation]) -> Option<PatchPlan<'a>> {
        if faults.len() > MAX_FAULTS {
            return None;
        }
        let located = faults.iter().map(|fault| self.locate(fault));
        let mut parts = outermost(located.collect::<Option<_>>()?);
        if !parts.iter().all(|part| self.is_in_one_row(part)) {
            return None;
        }
        let starts_on_path = |part: &Part| {
            let nodes = self.root.path(&part.steps).into_iter();
            nodes.map(|node| node.written.start).collect::<Vec<_>>()
        };
        parts.sort_by_cached_key(starts_on_path);
        let mut records: Vec<_> = parts
            .iter()
            .filter_map(|part| self.record_around(part))
            .collect();
        records.sort_by_key(|(record, _)| record.written.start);
        records.dedup_by_key(|(record, _)| record.written.start);
        let shown: usize = records.iter().map(|(record, _)| record.written.len()).sum();
        let most = self.root.written.len() / MOST_BROKEN_SHARE;
        (shown <= most.min(MAX_SHOWN_BYTES)).then_some(PatchPlan { parts, records })
    }

    /// The record to show for a part: the nearest small row that holds it, or else its small parent, or
    /// else the part itself.
    fn record_around(&self, part: &Part) -> Option<(&'a AnswerNode, String)> {
        let nodes = self.root.path(&part.steps);
        let is_small = |depth: &usize| {
            let node = nodes.get(*depth);
            node.is_some_and(|node| node.written.len() <= MAX_RECORD_BYTES)
        };
        let is_row = |depth: &usize| nodes[depth - 1].is_list() && nodes[*depth].is_container();
        let row = (1..nodes.len()).rfind(is_row).filter(is_small);
        let parent = Some(part.steps.len() - 1).filter(|depth| *depth > 0 && is_small(depth));
        let depth = row.or(parent).unwrap_or(part.steps.len());
        Some((*nodes.get(depth)?, pointer_to(&part.steps[..depth])))
    }
}

/// Groups the faults into parts. A part inside another is patched with the outer part.
fn outermost(mut located: Vec<LocatedFault>) -> Vec<Part> {
    located.sort_by(|left, right| left.part.cmp(&right.part));
    let mut parts: Vec<Part> = Vec::new();
    for LocatedFault { part, fault } in located {
        match parts.last_mut() {
            Some(outer) if part.starts_with(&outer.steps) => outer.faults.push(fault),
            _ => parts.push(Part {
                steps: part,
                faults: vec![fault],
            }),
        }
    }
    parts
}
