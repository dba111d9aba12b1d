//! The places of an item's other quotes, near its anchor.

use super::distance::Ruler;
use super::layout::Layout;
use super::{Cell, Item, Quotes};
use crate::report::Span;
use crate::source::search::Occurrence;
use std::cmp::Ordering;
use std::collections::HashSet;

/// How many occurrences on each side of the anchor are looked at.
const REACH: usize = 4;

pub(super) fn place(
    items: &[Item<'_>],
    cells: &[Cell],
    quotes: &Quotes<'_>,
    ruler: &Ruler,
    layout: &Layout,
) -> Vec<Vec<Span>> {
    let anchors = items.iter().zip(cells);
    let mut used: HashSet<_> = anchors
        .map(|(item, cell)| (item.anchor().quote, cell.anchor.start))
        .collect();
    let mut all = Vec::with_capacity(items.len());
    for (item, cell) in items.iter().zip(cells) {
        let mut spans = vec![cell.anchor.clone(); item.claims.len()];
        for (position, claim) in item.claims.iter().enumerate() {
            if position == item.anchor {
                continue;
            }
            // What several items share is a heading, and stands before them.
            let of_heading = quotes.get(*claim).is_shared().then_some(Ordering::Less);
            let side = of_heading.or(layout.side_of(*claim, item.anchor()));
            let remoteness = |Occurrence { span, fit }: &&Occurrence| {
                let distance = ruler.between(&cell.anchor, span);
                let is_on_other_side =
                    side.is_some_and(|side| side != span.start.cmp(&cell.anchor.start));
                let is_used = used.contains(&(claim.quote, span.start));
                let breaks = (distance.sentences, distance.lines);
                (
                    distance.sentences > 0,
                    !cell.holds(span),
                    is_on_other_side,
                    is_used,
                    breaks,
                    *fit,
                    distance.bytes,
                )
            };
            let near = quotes.get(*claim).near(cell.anchor.start, REACH);
            if let Some(nearest) = near.iter().copied().min_by_key(remoteness) {
                used.insert((claim.quote, nearest.span.start));
                spans[position] = nearest.span.clone();
            }
        }
        all.push(spans);
    }
    all
}
