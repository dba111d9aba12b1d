//! Which parts of an answer to ask for again, if that is worth it and safe.

use super::locate::{InvalidAnswer, LocatedFault};
use crate::chat::Part;
use crate::read::{NodeKind, Outline};
use crate::report::{Violation, pointer_to};
use std::collections::BTreeMap;

/// The feedback has room to name so many.
const MAX_FAULTS: usize = 48;

/// A larger record is not shown whole for the sake of one field.
const MAX_RECORD_BYTES: usize = 1024;
const MAX_SHOWN_BYTES: usize = 16 * 1024;

/// The records with faults may make up one part in so many of the answer.
const MOST_BROKEN_SHARE: usize = 4;

pub(crate) struct PatchPlan {
    pub parts: Vec<Part>,
    /// The pointer of the record around each part, by its node. They are shown, since a model cannot
    /// count its way to the 142nd row.
    pub records: BTreeMap<u32, String>,
}

impl InvalidAnswer<'_> {
    pub fn broken(&self, faults: &[Violation]) -> Option<PatchPlan> {
        if faults.len() > MAX_FAULTS {
            return None;
        }
        let located = faults.iter().map(|fault| self.locate(fault));
        let mut parts = outermost(located.collect::<Option<_>>()?);
        if !parts.iter().all(|part| self.is_in_one_row(part)) {
            return None;
        }
        parts.sort_by_cached_key(|part| self.outline.trail(&part.steps));
        let records = parts.iter().filter_map(|part| self.record_around(part));
        let records: BTreeMap<_, _> = records.collect();
        let bytes_of = |node: &u32| self.outline.written(*node).len();
        let most = bytes_of(&Outline::ROOT) / MOST_BROKEN_SHARE;
        let are_few = records.keys().map(bytes_of).sum::<usize>() <= most.min(MAX_SHOWN_BYTES);
        are_few.then_some(PatchPlan { parts, records })
    }

    /// The nearest small row that holds the part, or else its small parent, or else itself.
    fn record_around(&self, part: &Part) -> Option<(u32, String)> {
        let trail = self.outline.trail(&part.steps);
        let is_small = |depth: &usize| {
            let node = trail.get(*depth);
            node.is_some_and(|node| self.outline.written(*node).len() <= MAX_RECORD_BYTES)
        };
        let is_row = |depth: &usize| {
            self.outline.kind(trail[depth - 1]) == NodeKind::Array
                && self.outline.tree().node(trail[*depth]).is_container()
        };
        let row = (1..trail.len()).rfind(is_row).filter(is_small);
        let parent = Some(part.steps.len() - 1).filter(|depth| *depth > 0 && is_small(depth));
        let depth = row.or(parent).unwrap_or(part.steps.len());
        Some((*trail.get(depth)?, pointer_to(&part.steps[..depth])))
    }
}

/// A part that another holds is mended with that one.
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
