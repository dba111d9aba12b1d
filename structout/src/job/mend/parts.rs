//! Which parts of an answer to ask for again, if that is worth it and safe.

use crate::answer::OwnForm;
use crate::chat::Part;
use crate::dialect::Schema;
use crate::read::{NodeKind, Outline};
use crate::report::{Span, Violation, ViolationKind, pointer_to, steps_of};
use std::collections::BTreeMap;

/// The feedback has room to name so many.
const MAX_FAULTS: usize = 48;

/// A larger record is not shown whole for the sake of one field.
const MAX_RECORD_BYTES: usize = 1024;
const MAX_SHOWN_BYTES: usize = 16 * 1024;

/// The records with faults may make up one part in so many of the answer.
const MOST_BROKEN_SHARE: usize = 4;

pub(super) struct Broken<'t> {
    pub parts: Vec<Part>,
    /// The JSON around each part, by pointer. A model cannot count its way to the 142nd row.
    pub records: Vec<(String, &'t str)>,
    /// How much the answer says outside those records.
    pub sound_bulk: usize,
}

pub(super) fn broken<'t>(
    answer: &'t OwnForm,
    faults: &[Violation],
    schema: &Schema,
) -> Option<Broken<'t>> {
    if faults.len() > MAX_FAULTS {
        return None;
    }
    let finder = Finder {
        answer,
        outline: Outline::of(&answer.json)?,
        schema,
    };
    let mut by_part: BTreeMap<Vec<String>, Vec<Violation>> = BTreeMap::new();
    for fault in faults {
        let steps = finder.part_for(fault)?;
        let restated = restated(fault, &steps);
        by_part.entry(steps).or_default().push(restated);
    }
    let mut parts = finder.outermost(by_part);
    parts.sort_by_cached_key(|part| finder.outline.trail(&part.steps));
    finder.with_records(parts)
}

/// The fault with a path in the type's own form and no span, to stand beside another reply.
fn restated(fault: &Violation, part: &[String]) -> Violation {
    let mut fault = fault.clone();
    fault.span = None;
    let steps = steps_of(fault.path()).unwrap_or_default();
    let own_start = steps.windows(part.len()).position(|run| run == part);
    match own_start {
        Some(start) => fault.at_path(pointer_to(&steps[start..])),
        None => fault,
    }
}

struct Finder<'a, 't> {
    answer: &'t OwnForm,
    outline: Outline<'t>,
    schema: &'a Schema,
}

impl<'t> Finder<'_, 't> {
    /// The smallest part whose replacement can mend the fault. `None` if that is the whole.
    fn part_for(&self, fault: &Violation) -> Option<Vec<String>> {
        let path = steps_of(fault.path())?;
        let mut steps = match fault.span() {
            Some(span) => self.written_at(&span, fault.kind(), path.last()),
            None => self.named_by(path),
        };
        // Only what holds it can leave it out.
        let is_surplus = matches!(
            fault.kind(),
            ViolationKind::UnknownKey | ViolationKind::Duplicate
        );
        let trail = self.outline.trail(&steps);
        let is_of_key = fault.span.is_some() && fault.span != self.answer.origin(*trail.last()?);
        if is_surplus && !is_of_key {
            steps.pop();
        }
        while !self.stands_alone(&steps)? {
            steps.pop();
        }
        Some(steps)
    }

    /// The innermost value around a span, which for a key is its object. The path is of no use
    /// here, since it is in the vendor's form, but its last step names a field that is missing.
    fn written_at(&self, span: &Span, kind: ViolationKind, key: Option<&String>) -> Vec<String> {
        let is_around = |node: u32| {
            let origin = self.answer.origin(node);
            origin.is_some_and(|own| own.start <= span.start && span.end <= own.end)
        };
        let mut steps = Vec::new();
        let mut node = Outline::ROOT;
        while let Some((step, part)) = self
            .outline
            .parts(node)
            .into_iter()
            .find(|(_, part)| is_around(*part))
        {
            steps.push(step.into_owned());
            node = part;
        }
        if kind == ViolationKind::Missing && self.outline.kind(node) == NodeKind::Object {
            steps.extend(key.cloned());
        }
        steps
    }

    /// As much of a check's path as leads somewhere. Its last step may be a field that is absent.
    fn named_by(&self, mut path: Vec<String>) -> Vec<String> {
        let trail = self.outline.trail(&path);
        let ends_in_object =
            trail.last().map(|node| self.outline.kind(*node)) == Some(NodeKind::Object);
        path.truncate(trail.len() - 1 + usize::from(ends_in_object));
        path
    }

    /// Whether the schema knows the part, and its siblings do not depend on it as on a tag.
    fn stands_alone(&self, steps: &[String]) -> Option<bool> {
        let (_, parent) = steps.split_last()?;
        Some(self.schema.at(steps).exists() && !self.schema.at(parent).has_variants())
    }

    /// In sorted order, a part comes right before those that it holds.
    fn outermost(&self, by_part: BTreeMap<Vec<String>, Vec<Violation>>) -> Vec<Part> {
        let mut parts: Vec<Part> = Vec::new();
        for (steps, faults) in by_part {
            match parts.last_mut() {
                Some(outer) if steps.starts_with(&outer.steps) => outer.faults.extend(faults),
                _ => parts.push(Part {
                    is_nullable: self.schema.at(&steps).takes("null"),
                    steps,
                    faults,
                }),
            }
        }
        parts
    }

    fn with_records(&self, parts: Vec<Part>) -> Option<Broken<'t>> {
        let mut records = BTreeMap::new();
        for part in &parts {
            let trail = self.outline.trail(&part.steps);
            if let Some(depth) = self.depth_of_record(&trail, part.steps.len()) {
                records.insert(trail[depth], pointer_to(&part.steps[..depth]));
            }
        }
        let whole_bulk = self.outline.bulk(Outline::ROOT);
        let broken_bulk: usize = records.keys().map(|node| self.outline.bulk(*node)).sum();
        let written = |(node, pointer)| (pointer, self.outline.written(node));
        let records: Vec<_> = records.into_iter().map(written).collect();
        let shown_bytes: usize = records.iter().map(|(_, json)| json.len()).sum();
        let are_few = broken_bulk * MOST_BROKEN_SHARE <= whole_bulk;
        (are_few && shown_bytes <= MAX_SHOWN_BYTES).then(|| Broken {
            parts,
            records,
            sound_bulk: whole_bulk - broken_bulk,
        })
    }

    /// The nearest small item of a list that holds the part, or else its small parent, or else itself.
    fn depth_of_record(&self, trail: &[u32], part_depth: usize) -> Option<usize> {
        let is_small = |depth: &usize| {
            let node = trail.get(*depth);
            node.is_some_and(|node| self.outline.written(*node).len() <= MAX_RECORD_BYTES)
        };
        let is_record = |depth: &usize| {
            self.outline.kind(trail[depth - 1]) == NodeKind::Array
                && self.outline.tree().node(trail[*depth]).is_container()
        };
        let item = (1..trail.len()).rev().find(is_record).filter(is_small);
        let parent = Some(part_depth - 1).filter(|depth| *depth > 0 && is_small(depth));
        let itself = Some(part_depth).filter(|depth| *depth < trail.len());
        item.or(parent).or(itself)
    }
}
