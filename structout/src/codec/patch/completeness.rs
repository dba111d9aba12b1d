//! Whether a reply is a whole new answer. One with only the mended rows has the same type, and is none.

use crate::read::{NodeKind, Outline};
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

/// A whole answer may lack one in so many of the sound values at each place.
const DROPPED_SHARE: usize = 10;

/// How many values stand at one place, where all the items of a list are at the same place.
#[derive(Clone, Copy, Default)]
struct Count {
    sound: usize,
    broken: usize,
}

/// `broken` has the nodes of `earlier` that were shown to the model as faulty.
pub(crate) fn is_whole(new: &Outline<'_>, earlier: &Outline<'_>, broken: &[u32]) -> bool {
    let hasher = RandomState::new();
    let now = census(new, &[], &hasher);
    census(earlier, broken, &hasher)
        .iter()
        .all(|(place, before)| {
            let count = now.get(place).map_or(0, |count| count.sound);
            let has_sound_ones = count >= before.sound - before.sound / DROPPED_SHARE;
            let may_be_only_broken_ones = before.sound > 0 && count <= before.broken;
            has_sound_ones && !may_be_only_broken_ones
        })
}

/// By a hash of the place, since its pointer may be long.
fn census(outline: &Outline<'_>, broken: &[u32], hasher: &RandomState) -> HashMap<u64, Count> {
    let mut counts: HashMap<u64, Count> = HashMap::new();
    let mut waiting = vec![(Outline::ROOT, 0, false)];
    while let Some((node, place, is_in_broken)) = waiting.pop() {
        let is_broken = is_in_broken || broken.contains(&node);
        let is_list = outline.kind(node) == NodeKind::Array;
        for (step, part) in outline.parts(node) {
            let key = (!is_list).then_some(step);
            waiting.push((part, hasher.hash_one((place, key)), is_broken));
        }
        // Leaving out one of these says the same.
        if matches!(outline.written(node), "null" | "[]" | "{}" | "\"\"") {
            continue;
        }
        let count = counts.entry(place).or_default();
        count.sound += usize::from(!is_broken);
        count.broken += usize::from(is_broken);
    }
    counts
}
