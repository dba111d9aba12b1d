//! The last check of a joined list, for rows of a chunk's context that have passed for its own.
//!
//! That happens when one of such a row's values stands in the chunk too, by chance. Its other values
//! then look like a heading, but no neighbour shares them.

use super::Joined;
use super::item::{FoundValue, Item};
use super::site::ListSite;
use crate::chat::ErrorKind;
use crate::extract::merge::windows::Questions;
use std::collections::HashSet;

/// Drops each such row that the list already has. In a map, one that the list lacks is an error, since
/// it may be another key's.
pub(super) fn drop_strays(joined: &mut Joined<'_>, site: &ListSite<'_>, questions: &Questions<'_>) {
    let is_stray = |index: usize| {
        let previous = index.checked_sub(1).map(|index| &joined.items[index]);
        may_be_row_of_context(&joined.items[index], previous)
    };
    let strays: HashSet<_> = (0..joined.settled)
        .filter(|index| is_stray(*index))
        .collect();
    if strays.is_empty() {
        return;
    }
    let mut seen = HashSet::new();
    for (index, item) in std::mem::take(&mut joined.items).into_iter().enumerate() {
        let is_new = seen.insert(item.piece.node.canonical());
        if strays.contains(&index) && !is_new {
            joined.settled -= 1;
            questions.has_repeats.set(true);
            continue;
        }
        if strays.contains(&index) && site.is_in_map {
            let why = "the model has given an item there that may be another key's";
            questions.fail(ErrorKind::Invalid, why, item.piece.answer.span());
        }
        joined.items.push(item);
    }
}

/// Whether all of a fully quoted item stands on one line before its chunk, and a value that stands nowhere
/// else is no heading that the `previous` item shares.
fn may_be_row_of_context(item: &Item<'_>, previous: Option<&Item<'_>>) -> bool {
    let answer = item.piece.answer;
    let is_own_line = |value: &FoundValue<'_>| {
        let line = answer.view.lines_around(&value.last());
        let has_all = item.found.iter().all(|other| other.occurs_in(&line));
        has_all && line.end <= answer.span().start
    };
    let is_unshared = |value: &&FoundValue<'_>| {
        value.is_before_chunk() && !previous.is_some_and(|previous| previous.has(value))
    };
    let mut unshared = item.found.iter().filter(is_unshared);
    unshared.any(is_own_line)
        && !item.is_confirmed
        && !item.is_group()
        && item.piece.node.is_fully_quoted()
}
