//! Where a fault stands in the answer's own form.

use crate::answer::OwnForm;
use crate::read::{NodeKind, Outline};
use crate::report::{Span, Violation, ViolationKind, pointer_to, steps_of};
use crate::schema::Schema;

/// An answer with faults.
pub(crate) struct InvalidAnswer<'a> {
    pub own_form: &'a OwnForm,
    pub outline: Outline<'a>,
    pub schema: &'a Schema,
}

pub(crate) struct LocatedFault {
    /// The smallest part whose replacement can mend the fault.
    pub part: Vec<String>,
    /// The fault with a path in the type's own form, and with no span in the earlier reply.
    pub fault: Violation,
}

struct FaultSite {
    steps: Vec<String>,
    /// Whether the key at the last step is at fault, and not its value.
    is_key: bool,
}

impl InvalidAnswer<'_> {
    /// `None` if only a whole new answer can mend it.
    pub fn locate(&self, fault: &Violation) -> Option<LocatedFault> {
        let path = steps_of(fault.path())?;
        let FaultSite { steps, is_key } = match fault.span() {
            Some(span) => self.site_at(&span, fault.kind(), path.last()),
            None => self.site_named(&path)?,
        };
        let mut fault = fault.clone();
        fault.span = None;
        if !path.starts_with(&steps) {
            fault.path = pointer_to(&steps);
        }
        // Only what holds a value can leave it out, or give it another key.
        let is_surplus = matches!(
            fault.kind(),
            ViolationKind::UnknownKey | ViolationKind::Duplicate
        );
        let depth = steps.len().checked_sub(usize::from(is_key || is_surplus))?;
        let depth = (1..=depth).rfind(|depth| self.stands_alone(&steps[..*depth]))?;
        Some(LocatedFault {
            part: steps[..depth].to_vec(),
            fault,
        })
    }

    /// The path of a fault that has a span is in the vendor's form. Only its `last_step` is of use,
    /// to name a key.
    fn site_at(&self, span: &Span, kind: ViolationKind, last_step: Option<&String>) -> FaultSite {
        let holds_span = |(_, node): &(_, u32)| {
            let origin = self.own_form.origin(*node);
            origin.is_some_and(|own| own.start <= span.start && span.end <= own.end)
        };
        let mut steps = Vec::new();
        let mut node = Outline::ROOT;
        while let Some((step, part)) = self.outline.parts(node).into_iter().find(holds_span) {
            steps.push(step.into_owned());
            node = part;
        }
        let is_object = self.outline.kind(node) == NodeKind::Object;
        let is_key = is_object && self.own_form.origin(node).as_ref() != Some(span);
        let is_absent_field = is_object && kind == ViolationKind::Missing;
        if is_key || is_absent_field {
            steps.extend(last_step.cloned());
        }
        FaultSite { steps, is_key }
    }

    /// As much of a check's path as leads somewhere. Its last step may be a field that is absent.
    fn site_named(&self, path: &[String]) -> Option<FaultSite> {
        let trail = self.outline.trail(path);
        let ends_in_object = self.outline.kind(*trail.last()?) == NodeKind::Object;
        let depth = trail.len() - 1 + usize::from(ends_in_object);
        let steps = &path[..depth.min(path.len())];
        // A check counts the items of a set in the set's order, which is not the reply's.
        let is_in_set = (0..steps.len()).any(|depth| self.schema.at(&steps[..depth]).is_set());
        (!is_in_set).then(|| FaultSite {
            steps: steps.to_vec(),
            is_key: false,
        })
    }

    /// Whether the schema knows the part, and its siblings do not depend on it as on a tag.
    fn stands_alone(&self, steps: &[String]) -> bool {
        let parent = &steps[..steps.len() - 1];
        self.schema.at(steps).exists() && !self.schema.at(parent).has_variants()
    }
}
