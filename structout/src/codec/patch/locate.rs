//! Finding the part of an answer that a fault is in.

use crate::report::{Span, Violation, ViolationKind, pointer_to, steps_of};
use crate::schema::Schema;
use crate::value::AnswerNode;

/// An answer with faults.
pub(in crate::codec) struct InvalidAnswer<'a> {
    pub root: &'a AnswerNode,
    pub schema: &'a Schema,
}

pub(in crate::codec) struct LocatedFault {
    /// The steps to the smallest part whose replacement can fix the fault.
    pub part: Vec<String>,
    /// The fault with a path in the answer, and with no span in the earlier reply.
    pub fault: Violation,
}

struct FaultSite {
    steps: Vec<String>,
    /// Whether the key at the last step is at fault, and not its value.
    is_key: bool,
}

impl InvalidAnswer<'_> {
    /// Finds the part to patch for a fault. `None` if only a whole new answer can fix it.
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
        // Only the parent of a value can leave it out, or give it another key.
        let is_surplus = matches!(
            fault.kind(),
            ViolationKind::UnknownKey | ViolationKind::Duplicate
        );
        let depth = steps.len().checked_sub(usize::from(is_key || is_surplus))?;
        let depth = (1..=depth).rfind(|depth| self.is_patchable(&steps[..*depth]))?;
        Some(LocatedFault {
            part: steps[..depth].to_vec(),
            fault,
        })
    }

    /// The steps to the value that a fault is about, or to the nearest one around it.
    pub fn steps_to(&self, fault: &Violation) -> Vec<String> {
        let path = steps_of(fault.path()).unwrap_or_default();
        let site = match fault.span() {
            Some(span) => Some(self.site_at(&span, fault.kind(), path.last())),
            None => self.site_named(&path),
        };
        site.map(|site| site.steps).unwrap_or_default()
    }

    /// The site of a fault that has a span. Its path is in the vendor's form, so only the `last_step`
    /// is of use, to name a key.
    fn site_at(&self, span: &Span, kind: ViolationKind, last_step: Option<&String>) -> FaultSite {
        let holds_span = |node: &AnswerNode| {
            let own = node.reply.as_ref();
            own.is_some_and(|own| own.start <= span.start && span.end <= own.end)
        };
        let mut steps = Vec::new();
        let mut node = self.root;
        while let Some((step, part)) = node.parts().find(|(_, part)| holds_span(part)) {
            steps.push(step.into_owned());
            node = part;
        }
        let is_key = node.is_object() && node.reply.as_ref() != Some(span);
        let is_absent_field = node.is_object() && kind == ViolationKind::Missing;
        if is_key || is_absent_field {
            steps.extend(last_step.cloned());
        }
        FaultSite { steps, is_key }
    }

    /// The site of a check's fault: as much of its path as leads somewhere. The last step may be a
    /// field that is absent.
    fn site_named(&self, path: &[String]) -> Option<FaultSite> {
        let nodes = self.root.path(path);
        let ends_in_object = nodes.last()?.is_object();
        let depth = nodes.len() - 1 + usize::from(ends_in_object);
        let steps = &path[..depth.min(path.len())];
        // A check counts the items of a set in the set's order, which is not the reply's.
        let is_in_set = (0..steps.len()).any(|depth| self.schema.at(&steps[..depth]).is_set());
        (!is_in_set).then(|| FaultSite {
            steps: steps.to_vec(),
            is_key: false,
        })
    }

    /// Whether the part can be patched alone: the schema knows it, and its siblings do not depend on it
    /// as on a tag.
    fn is_patchable(&self, steps: &[String]) -> bool {
        let parent = &steps[..steps.len() - 1];
        self.schema.at(steps).exists() && !self.schema.at(parent).has_variants()
    }
}
