//! Places the other quotes of each item near the item's anchor.

use super::distance::DistanceIndex;
use super::field_order::FieldOrder;
use super::items::{QuotedItem, Quotes, Region};
use crate::report::Span;
use crate::source::occurrence::Occurrence;
use std::cmp::Ordering;
use std::collections::HashSet;

/// How many occurrences on each side of the anchor are considered.
const REACH: usize = 4;

pub(super) fn place(
    items: &[QuotedItem<'_>],
    regions: &[Region],
    quotes: &Quotes<'_>,
    distances: &DistanceIndex,
    field_order: &FieldOrder,
) -> Vec<Vec<Span>> {
    let anchors = items.iter().zip(regions);
    let mut used: HashSet<_> = anchors
        .map(|(item, region)| (item.anchor().quote, region.anchor.start))
        .collect();
    let mut all = Vec::with_capacity(items.len());
    for (item, region) in items.iter().zip(regions) {
        let mut spans = vec![region.anchor.clone(); item.claims.len()];
        for (position, claim) in item.claims.iter().enumerate() {
            if position == item.anchor {
                continue;
            }
            // A quote that several items share is a heading, so it is expected before the anchor.
            let of_heading = quotes.get(*claim).is_shared().then_some(Ordering::Less);
            let side = of_heading.or(field_order.side_of(*claim, item.anchor()));
            let rank = |Occurrence { span, quality }: &&Occurrence| {
                let distance = distances.between(&region.anchor, span);
                let is_on_other_side =
                    side.is_some_and(|side| side != span.start.cmp(&region.anchor.start));
                let is_used = used.contains(&(claim.quote, span.start));
                let breaks = (distance.sentences, distance.lines);
                (
                    distance.sentences > 0,
                    !region.holds(span),
                    is_on_other_side,
                    is_used,
                    breaks,
                    *quality,
                    distance.bytes,
                )
            };
            let near = quotes.get(*claim).near(region.anchor.start, REACH);
            if let Some(nearest) = near.iter().copied().min_by_key(rank) {
                used.insert((claim.quote, nearest.span.start));
                spans[position] = nearest.span.clone();
            }
        }
        all.push(spans);
    }
    all
}
