//! Whether a reply is a whole new answer. A reply with only the corrected rows has the same type, but is
//! incomplete.

use crate::report::Span;
use crate::value::AnswerNode;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

/// A whole answer may lack one in this many of the valid values at each place.
const DROPPED_SHARE: usize = 10;

/// How many values stand at one place, where all the items of a list are at the same place.
#[derive(Clone, Copy, Default)]
struct Count {
    valid: usize,
    broken: usize,
}

/// Whether `new` has about all the valid values of `earlier`. `broken` has the bytes of the nodes of
/// `earlier` that were shown to the model as faulty.
pub(super) fn is_whole(new: &AnswerNode, earlier: &AnswerNode, broken: &[Span]) -> bool {
    let hasher = RandomState::new();
    let now = counts(new, &[], &hasher);
    counts(earlier, broken, &hasher)
        .iter()
        .all(|(place, before)| {
            let count = now.get(place).map_or(0, |count| count.valid);
            let has_valid_ones = count >= before.valid - before.valid / DROPPED_SHARE;
            let may_be_only_broken_ones = before.valid > 0 && count <= before.broken;
            has_valid_ones && !may_be_only_broken_ones
        })
}

/// The count at each place, by a hash of the place, since its pointer may be long.
fn counts(root: &AnswerNode, broken: &[Span], hasher: &RandomState) -> HashMap<u64, Count> {
    let mut counts: HashMap<u64, Count> = HashMap::new();
    let mut waiting = vec![(root, 0, false)];
    while let Some((node, place, is_in_broken)) = waiting.pop() {
        let is_broken = is_in_broken || broken.contains(&node.written);
        for (step, part) in node.parts() {
            let key = node.is_object().then_some(step);
            waiting.push((part, hasher.hash_one((place, key)), is_broken));
        }
        if is_empty(node) {
            continue;
        }
        let count = counts.entry(place).or_default();
        count.valid += usize::from(!is_broken);
        count.broken += usize::from(is_broken);
    }
    counts
}

/// Whether leaving the value out would say the same.
fn is_empty(node: &AnswerNode) -> bool {
    let is_empty_container = node.is_container() && node.children().next().is_none();
    node.is_null() || node.as_str() == Some("") || is_empty_container
}
