//! Whether a faulty item of a list is one row, and no stand-in for others.
//!
//! A model that abridges a list writes `"and 120 more"` where a row belongs. Made into one valid row,
//! that would pass for the whole list.

use super::locate::InvalidAnswer;
use crate::chat::Part;
use crate::read::{NodeKind, starts_with_ellipsis};
use crate::report::ViolationKind;

impl InvalidAnswer<'_> {
    pub fn is_in_one_row(&self, part: &Part) -> bool {
        let trail = self.outline.trail(&part.steps);
        let has_elided_key = part.steps.iter().any(|step| starts_with_ellipsis(step));
        let is_item = |depth: &usize| self.outline.kind(trail[depth - 1]) == NodeKind::Array;
        let Some(depth) = (1..trail.len()).rfind(is_item) else {
            return !has_elided_key;
        };
        let (list, item) = (trail[depth - 1], trail[depth]);
        let tree = self.outline.tree();
        let is_last = tree.after(item) == tree.after(list);
        let is_replaced = depth == part.steps.len();
        let has_fault = |kind| part.faults.iter().any(|fault| fault.kind() == kind);
        let place = self.schema.at(&part.steps[..depth]);
        let is_row = match self.outline.kind(item) {
            NodeKind::Object if is_replaced || has_fault(ViolationKind::Missing) => {
                let declared = place.keys();
                let mut keys = self.outline.parts(item).into_iter();
                let has_declared_key = keys.any(|(key, _)| declared.contains(&&*key));
                let may_be_two = has_fault(ViolationKind::Duplicate);
                let may_be_remark = is_last && has_fault(ViolationKind::Missing);
                has_declared_key && !may_be_two && !may_be_remark
            }
            NodeKind::Object => true,
            NodeKind::Array => !is_replaced,
            _ => {
                let mut scalars = ["string", "number", "integer", "boolean"].iter();
                !is_last && scalars.any(|kind| place.takes(kind))
            }
        };
        is_row && !has_elided_key && !self.has_ellipsis(item)
    }

    fn has_ellipsis(&self, node: u32) -> bool {
        let tree = self.outline.tree();
        let mut texts = tree
            .subtree(node)
            .iter()
            .filter(|node| !node.is_container());
        texts.any(|text| starts_with_ellipsis(tree.raw(*text).trim_start()))
    }
}
