//! Regular placement: items follow one another and keep their fields in one order, like the rows of
//! a table or a form.
//!
//! Even when such items are much alike, this pattern leaves each quote few possible places.

use super::distance::DistanceIndex;
use super::items::{QuotedItem, QuotedValue, Quotes};
use crate::report::Span;
use std::collections::{BTreeMap, BTreeSet};

/// How many candidate passages, each holding all of an item's quotes, are compared per item.
const LOOKAHEAD: usize = 4;

/// The cost of skipping a candidate passage. `REORDERED` is the cost of an item whose fields are
/// not in the answer's order.
const SKIPPED: f32 = 1.0;
const REORDERED: f32 = 0.3;

/// The cost charged to the existing placement for each item that breaks the regular pattern.
const IRREGULAR: f32 = 2.5;

/// The most rotations of a field order that are tried, which limits the work for wide items.
const MAX_ROTATIONS: usize = 16;

/// Replaces `spans` with a regular placement, if one exists that costs no more.
pub(super) fn improve(
    spans: &mut [Vec<Span>],
    items: &[QuotedItem<'_>],
    quotes: &Quotes<'_>,
    distances: &DistanceIndex,
) {
    let claims = || items.iter().flat_map(|item| item.claims);
    let shared: BTreeSet<_> = claims()
        .filter(|claim| quotes.get(**claim).is_shared())
        .map(|claim| claim.field)
        .collect();
    let fields: BTreeSet<_> = claims()
        .map(|claim| claim.field)
        .filter(|field| !shared.contains(field))
        .collect();
    if items.len() < 2 || fields.len() < 2 {
        return;
    }
    let list = RegularSearch {
        items,
        quotes,
        distances,
    };
    let as_answered = Vec::from_iter(fields);
    let likely = list.likely_order(&as_answered);
    let orders: BTreeSet<_> = rotations(&as_answered).chain(rotations(&likely)).collect();
    let with_penalty = |order: &Vec<usize>| {
        let placement = list.placed(order)?;
        let reordered = if *order == as_answered {
            0
        } else {
            items.len()
        };
        Some((placement.cost + REORDERED * reordered as f32, placement))
    };
    let best = orders
        .iter()
        .filter_map(with_penalty)
        .min_by(|left, right| left.0.total_cmp(&right.0));
    let best = best.map(|(_, placement)| placement);
    let Some(best) = best.filter(|best| best.cost <= list.cost_of_existing(spans, &best.rows))
    else {
        return;
    };
    for (own, row) in spans.iter_mut().zip(best.rows) {
        for (position, span) in row {
            own[position] = span;
        }
    }
}

/// The rotations of a field order. A partial record before the first item makes the order appear to
/// start at another field.
fn rotations(order: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..order.len().min(MAX_ROTATIONS)).map(|first| [&order[first..], &order[..first]].concat())
}

struct RegularSearch<'a> {
    items: &'a [QuotedItem<'a>],
    quotes: &'a Quotes<'a>,
    distances: &'a DistanceIndex,
}

/// An item's spans in source order, each paired with the index of its claim.
type ItemSpans = Vec<(usize, Span)>;

struct RegularPlacement {
    rows: Vec<ItemSpans>,
    cost: f32,
}

impl RegularSearch<'_> {
    /// Estimates the field order, by giving each item the first occurrences after the previous item.
    fn likely_order(&self, fields: &[usize]) -> Vec<usize> {
        let mut lateness: BTreeMap<_, _> = fields.iter().map(|field| (*field, 0)).collect();
        let mut cursor = 0;
        for item in self.items {
            let own = item
                .claims
                .iter()
                .filter(|claim| lateness.contains_key(&claim.field));
            let mut found: Vec<_> = own
                .filter_map(|claim| Some((self.first_from(*claim, cursor)?, claim.field)))
                .collect();
            found.sort_by_key(|(span, _)| span.start);
            for (rank, (span, field)) in found.iter().enumerate() {
                let after = found.len() - 1 - rank;
                *lateness.entry(*field).or_default() += rank as isize - after as isize;
                cursor = cursor.max(span.end);
            }
        }
        let mut order = fields.to_vec();
        order.sort_by_key(|field| lateness[field]);
        order
    }

    /// Places all items with their fields in `order`. `None` if the source has no such sequence of items.
    fn placed(&self, order: &[usize]) -> Option<RegularPlacement> {
        let ranks: BTreeMap<_, _> = order.iter().zip(0..).collect();
        let in_order = |item: &QuotedItem<'_>| {
            let mut claims: Vec<_> = item.claims.iter().copied().enumerate().collect();
            claims.retain(|(_, claim)| ranks.contains_key(&claim.field));
            claims.sort_by_key(|(_, claim)| ranks[&claim.field]);
            claims
        };
        let sequences: Vec<_> = self.items.iter().map(in_order).collect();
        // Going backwards, find how late each item may end and still leave room for the items after it.
        let mut limits = Vec::with_capacity(sequences.len());
        let mut limit = usize::MAX;
        for claims in sequences.iter().rev() {
            limits.push(limit);
            limit = self
                .row_before(claims, limit)?
                .first()
                .map_or(limit, |(_, span)| span.start);
        }
        let mut placement = RegularPlacement {
            rows: Vec::new(),
            cost: 0.0,
        };
        let mut cursor = 0;
        for ((item, claims), limit) in self
            .items
            .iter()
            .zip(&sequences)
            .zip(limits.into_iter().rev())
        {
            let row = self.best_row(item, claims, cursor..limit)?;
            placement.cost += self.cost(item, row.iter().map(|(_, span)| span));
            cursor = row.last().map_or(cursor, |(_, span)| span.end);
            placement.rows.push(row);
        }
        Some(placement)
    }

    fn best_row(
        &self,
        item: &QuotedItem<'_>,
        claims: &[(usize, QuotedValue)],
        room: Span,
    ) -> Option<ItemSpans> {
        let tightest_from = |from: usize| {
            let step =
                |at, (_, claim): &(usize, QuotedValue)| Some(self.first_from(*claim, at)?.end);
            let end = claims
                .iter()
                .try_fold(from, step)
                .filter(|end| *end <= room.end)?;
            self.row_before(claims, end)
        };
        let next = |row: &ItemSpans| tightest_from(row.first()?.1.start + 1);
        let rows = std::iter::successors(tightest_from(room.start), next).take(LOOKAHEAD);
        let priced = rows.enumerate().map(|(passed, row)| {
            let cost = self.cost(item, row.iter().map(|(_, span)| span));
            (cost + SKIPPED * passed as f32, row)
        });
        priced
            .min_by(|left, right| left.0.total_cmp(&right.0))
            .map(|(_, row)| row)
    }

    /// The latest occurrences of `claims`, in order, that end by byte `end`.
    fn row_before(&self, claims: &[(usize, QuotedValue)], mut end: usize) -> Option<ItemSpans> {
        let mut row = Vec::with_capacity(claims.len());
        for (position, claim) in claims.iter().rev() {
            let all = &self.quotes.get(*claim).plausible;
            let earlier = all.partition_point(|occurrence| occurrence.span.end <= end);
            let span = &all[..earlier].last()?.span;
            end = span.start;
            row.push((*position, span.clone()));
        }
        row.reverse();
        Some(row)
    }

    fn first_from(&self, claim: QuotedValue, from: usize) -> Option<&Span> {
        let all = &self.quotes.get(claim).plausible;
        let next = all.partition_point(|occurrence| occurrence.span.start < from);
        all.get(next).map(|occurrence| &occurrence.span)
    }

    /// The cost of an item's spans, given in source order: the distances between them, plus the
    /// parent cost.
    fn cost<'s>(
        &self,
        item: &QuotedItem<'_>,
        spans: impl Iterator<Item = &'s Span> + Clone,
    ) -> f32 {
        let pairs = spans.clone().zip(spans.clone().skip(1));
        let of_gaps: f32 = pairs
            .map(|(one, next)| self.distances.between(one, next).cost())
            .sum();
        of_gaps + spans.map(|span| item.parent_cost(span)).fold(0.0, f32::max)
    }

    fn cost_of_existing(&self, spans: &[Vec<Span>], rows: &[ItemSpans]) -> f32 {
        let mut cost = 0.0;
        let mut cursor = 0;
        for ((item, own), row) in self.items.iter().zip(spans).zip(rows) {
            let mut spans: Vec<_> = row.iter().map(|(position, _)| &own[*position]).collect();
            let is_regular = spans.is_sorted_by_key(|span| span.start)
                && spans.iter().all(|span| span.start >= cursor);
            spans.sort_by_key(|span| span.start);
            cost +=
                self.cost(item, spans.iter().copied()) + if is_regular { 0.0 } else { IRREGULAR };
            cursor = spans.last().map_or(cursor, |span| span.end);
        }
        cost
    }
}
