//! Dropping the items of a chunk's list whose quotes show that they stand in its context.

use super::item::Item;
use super::joiner::Run;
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
        Self {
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
    run: &mut Run<'_>,
    (before, after): (bool, bool),
    questions: &Questions<'_>,
) {
    let previous = std::iter::once(None).chain(run.items.iter().map(Some));
    let pairs = run.items.iter().zip(previous);
    let positions: Vec<_> = pairs
        .map(|(item, previous)| Position::of(item, previous))
        .collect();
    let last_before = positions.iter().rposition(|item| item.is_before);
    let last_own = positions.iter().rposition(|item| item.has_own_quote);
    // A quote of an earlier row may stand later too, by chance. The order of the items then tells.
    let is_earlier = |index: usize, item: &Position| {
        let is_listed_early =
            Some(index) < last_before || (item.is_outside && Some(index) < last_own);
        item.is_before || (item.may_be_before && is_listed_early)
    };
    let mut has_one_after = false;
    let mut are_kept = positions.iter().enumerate().map(|(index, item)| {
        let is_after = after && item.is_outside && item.has_later_quote;
        let is_further_after = is_after && std::mem::replace(&mut has_one_after, true);
        !(is_further_after || (before && is_earlier(index, item)))
    });
    run.items.retain(|_| are_kept.next() == Some(true));
    if run.items.len() < positions.len() {
        questions.has_repeats.set(true);
    }
}
