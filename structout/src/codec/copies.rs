//! Dropping the copies of a bare quote that a model has repeated.
//!
//! A text or number in a list of quotes is nothing but its place in the source. So a copy for which the
//! source has no place is the same mention again, and the answer says the same without it.

use super::patch::patched_reply;
use super::request::Codec;
use super::verdict::{Rejection, Verdict};
use crate::chat::{Patched, Reply};
use crate::report::{Repair, RepairKind, Span, Violation, ViolationKind, steps_of};

impl Codec<'_> {
    /// The reply without those copies, if they are its only faults.
    pub fn without_copies(&self, reply: &Reply, verdict: &Verdict) -> Option<Reply> {
        let Err(Rejection::Invalid(error)) = &verdict.outcome else {
            return None;
        };
        self.constraints.quotes.as_ref()?;
        let schema = self.constraints.schema.as_ref()?.compiled()?;
        let answer = verdict.answer.as_ref()?;
        let root = answer.tree()?;
        let copy_at = |fault: &Violation| -> Option<Span> {
            let steps =
                steps_of(fault.path()).filter(|_| fault.kind() == ViolationKind::Duplicate)?;
            let (_, list) = steps.split_last()?;
            let is_in_list = root.at(list)?.is_list() && !schema.at(list).is_set();
            let copy = root
                .at(&steps)
                .filter(|node| is_in_list && !node.is_container())?;
            Some(copy.written.clone())
        };
        let copies: Vec<_> = error
            .violations()
            .iter()
            .map(copy_at)
            .collect::<Option<_>>()?;
        let mut repairs = verdict.repairs_if_lossless.clone()?;
        repairs.push(Repair::of_whole(RepairKind::RepeatedQuote, None));
        let rest = answer.without_items(&copies)?;
        let record = Patched {
            repairs,
            ..Patched::default()
        };
        Some(patched_reply(reply, rest, record))
    }
}
