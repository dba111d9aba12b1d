//! Whether a faulty item of a list is one row, and no stand-in for others.
//!
//! A model that abridges a list writes `"and 120 more"` where a row belongs. Made into one valid row,
//! that would pass for the whole list.

use super::locate::InvalidAnswer;
use crate::chat::Part;
use crate::read::starts_with_ellipsis;
use crate::report::ViolationKind;
use crate::value::{AnswerNode, Content};

impl InvalidAnswer<'_> {
    pub fn is_in_one_row(&self, part: &Part) -> bool {
        let nodes = self.root.path(&part.steps);
        let has_elided_key = part.steps.iter().any(|step| starts_with_ellipsis(step));
        let is_item = |depth: &usize| nodes[depth - 1].is_list();
        let Some(depth) = (1..nodes.len()).rfind(is_item) else {
            return !has_elided_key;
        };
        let (list, item) = (nodes[depth - 1], nodes[depth]);
        let is_last = list
            .items()
            .last()
            .is_some_and(|last| std::ptr::eq(last, item));
        let is_replaced = depth == part.steps.len();
        let has_fault = |kind| part.faults.iter().any(|fault| fault.kind() == kind);
        let place = self.schema.at(&part.steps[..depth]);
        let is_row = match item.content {
            Content::Object(_) if is_replaced || has_fault(ViolationKind::Missing) => {
                let declared = place.keys();
                let mut keys = item.parts();
                let has_declared_key = keys.any(|(key, _)| declared.contains(&&*key));
                let may_be_two = has_fault(ViolationKind::Duplicate);
                let may_be_remark = is_last && has_fault(ViolationKind::Missing);
                has_declared_key && !may_be_two && !may_be_remark
            }
            Content::Object(_) => true,
            Content::List(_) => !is_replaced,
            _ => {
                let mut scalars = ["string", "number", "integer", "boolean"].iter();
                !is_last && scalars.any(|kind| place.takes(kind))
            }
        };
        is_row && !has_elided_key && !has_ellipsis(item)
    }
}

/// Whether a key or a string in the value starts as an abridgement does.
fn has_ellipsis(value: &AnswerNode) -> bool {
    let mut has_one = false;
    value.visit(&mut |node| {
        let keys = node.members().iter().map(|(key, _)| key.as_str());
        let mut texts = keys.chain(node.as_str());
        has_one |= texts.any(|text| starts_with_ellipsis(text.trim_start()));
    });
    has_one
}
