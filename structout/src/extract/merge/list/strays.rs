//! The last checks of a joined list, for rows of a chunk's context that have passed for its own.

use super::Joined;
use super::item::{FoundValue, Item};
use super::repeats::UNCOUNTABLE;
use super::site::ListSite;
use crate::chat::ErrorKind;
use crate::extract::merge::windows::Questions;
use std::collections::{HashMap, HashSet};

/// Drops each item whose one place in the source another chunk's item has taken. A copy beside it that
/// may have a place of its own is an error.
pub(super) fn drop_copies(joined: &mut Joined<'_>, questions: &Questions<'_>) {
    let mut givers = HashMap::new();
    let mut is_copy = |item: &Item<'_>| {
        let Some(places) = item.only_places() else {
            return false;
        };
        let chunk = item.piece.answer.span();
        let giver = givers.entry((item.piece.node.canonical(), places));
        *giver.or_insert(chunk.clone()) != chunk
    };
    let mut are_copies: Vec<_> = joined.items[..joined.settled]
        .iter()
        .map(&mut is_copy)
        .collect();
    if !are_copies.contains(&true) {
        return;
    }
    questions.has_repeats.set(true);
    let mut seen = HashSet::new();
    for (index, item) in joined.items[..joined.settled].iter().enumerate() {
        let is_new = seen.insert(item.piece.node.canonical());
        let is_copy_at = |index: usize| are_copies.get(index) == Some(&true);
        let is_beside_copy = is_copy_at(index.wrapping_sub(1)) || is_copy_at(index + 1);
        if !is_new && !is_copy_at(index) && is_beside_copy {
            questions.fail(ErrorKind::Invalid, UNCOUNTABLE, item.piece.answer.span());
        }
    }
    joined.settled -= are_copies.iter().filter(|is_copy| **is_copy).count();
    are_copies.reverse();
    joined.items.retain(|_| are_copies.pop() != Some(true));
}

/// Drops each row that the list already has, and one of whose values stands in the chunk too, by chance.
/// Its other values then look like a heading, but no neighbour shares them. In a map, such a row that the
/// list lacks is an error, since it may be another key's.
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
