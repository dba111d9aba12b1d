//! Dropping the items of a chunk's list whose quotes show that they stand in its context.

use super::item::Item;
use crate::extract::merge::piece::Piece;
use crate::extract::merge::windows::Questions;
use crate::report::Span;

/// Where the quotes of an item stand, relative to its chunk. All is `false` unless it is fully quoted.
#[derive(Default)]
struct Position {
    /// Whether each quote stands before the chunk, and perhaps elsewhere too.
    may_be_before: bool,
    /// Whether each quote stands before the chunk, and nowhere else.
    is_before: bool,
    /// Whether no quote stands in the chunk, other than a heading that the previous item shares.
    is_outside: bool,
    /// Whether some quote stands after the chunk, and each other one may be a heading or stands there too.
    may_be_after: bool,
    /// Whether some quote stands only in the chunk, or only after it.
    has_own_quote: bool,
    has_later_quote: bool,
}

impl Position {
    fn of(item: &Item<'_>, previous: Option<&Item<'_>>) -> Self {
        let Piece { answer, node } = item.piece;
        if !node.is_fully_quoted() {
            return Self::default();
        }
        let own = answer.span();
        let scalars = node.scalars();
        let quotes = || scalars.iter().map(|scalar| answer.occurrences_of(scalar));
        let is_before = |span: &Span| span.start < own.start;
        let is_own = |span: &Span| own.contains(&span.start);
        let is_after = |span: &Span| span.start >= own.end;
        let is_heading = |spans: &[Span]| {
            let mut shared = previous.iter().flat_map(|previous| &previous.found);
            shared.any(|value| {
                value
                    .only_place()
                    .is_some_and(|place| spans == [place.clone()])
            })
        };
        let is_in_context = |spans: &[Span]| !spans.iter().all(is_own) || is_heading(spans);
        Self {
            may_be_after: quotes().any(|spans| spans.iter().any(is_after))
                && quotes().all(is_in_context),
            may_be_before: quotes().all(|spans| spans.first().is_some_and(is_before)),
            is_before: quotes().all(|spans| spans.iter().all(is_before)),
            is_outside: quotes().all(|spans| !spans.iter().any(is_own) || is_heading(spans)),
            has_own_quote: quotes().any(|spans| spans.iter().all(is_own)),
            has_later_quote: quotes().any(|spans| spans.iter().all(is_after)),
        }
    }
}

/// Drops the items that stand in the context, on the sides that are asked for. The first in the text
/// after the chunk stays, since its label may start in the chunk.
pub(super) fn drop_neighbours_items(
    items: &mut Vec<Item<'_>>,
    (before, after): (bool, bool),
    questions: &Questions<'_>,
) {
    let previous = std::iter::once(None).chain(items.iter().map(Some));
    let pairs = items.iter().zip(previous);
    let positions: Vec<_> = pairs
        .map(|(item, previous)| Position::of(item, previous))
        .collect();
    let last_before = positions.iter().rposition(|item| item.is_before);
    let last_own = positions.iter().rposition(|item| item.has_own_quote);
    let is_after =
        |index: &usize| positions[*index].is_outside && positions[*index].has_later_quote;
    let second_after = (0..positions.len()).filter(is_after).nth(1);
    // A quote of a row in the context may stand in the chunk too, by chance. The order of the items then tells.
    let is_earlier = |index: usize, item: &Position| {
        let is_listed_early =
            Some(index) < last_before || (item.is_outside && Some(index) < last_own);
        item.is_before || (item.may_be_before && is_listed_early)
    };
    let is_later = |index: usize, item: &Position| {
        second_after.is_some_and(|second| index >= second) && item.may_be_after
    };
    let is_neighbours =
        |(index, item)| (before && is_earlier(index, item)) || (after && is_later(index, item));
    let mut are_neighbours = positions.iter().enumerate().map(is_neighbours);
    items.retain(|_| are_neighbours.next() == Some(false));
    if items.len() < positions.len() {
        questions.has_repeats.set(true);
    }
}
