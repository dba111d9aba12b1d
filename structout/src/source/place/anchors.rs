//! Places each item's anchor, by a beam search for the cheapest path through the source.

use super::distance::{DistanceIndex, OTHER_LINE, of_bytes};
use super::field_order::FieldOrder;
use super::items::{QuotedItem, QuotedValue, Quotes};
use crate::report::Span;
use std::collections::{BTreeSet, HashMap};

/// The beam width: how many paths are followed at a time.
const BEAM: usize = 6;

/// The bounds on how many of a quote's next occurrences each path tries. The items of a short list
/// may try more.
const LOOKAHEAD: (usize, usize) = (4, 64);
const LOOKAHEAD_OF_LIST: usize = 4096;

/// The cost of an item that is out of order. `SKIPPED` is that of skipping an occurrence of an anchor.
const OUT_OF_ORDER: f32 = 6.0;
const SKIPPED: f32 = 0.5;

/// The cost of a quote on the wrong side of its anchor, judged by the inferred field order.
/// `AGAINST_ANSWER` applies when only the answer's order is known.
const AGAINST_FIELD_ORDER: f32 = 2.5;
const AGAINST_ANSWER: f32 = 0.3;

/// The weight of the distance between consecutive items, relative to distances within an item.
const STEP_WEIGHT: f32 = 0.3;

pub(super) fn place(
    items: &[QuotedItem<'_>],
    quotes: &Quotes<'_>,
    distances: &DistanceIndex,
    field_order: &FieldOrder,
) -> Vec<Span> {
    let search = BeamSearch {
        quotes,
        distances,
        field_order,
        lookahead: (LOOKAHEAD_OF_LIST / items.len()).clamp(LOOKAHEAD.0, LOOKAHEAD.1),
    };
    let mut chosen = search.in_order(items);
    search.place_out_of_order(items, &mut chosen);
    let span = |(item, position): (&QuotedItem<'_>, Option<usize>)| {
        quotes.get(item.anchor()).best[position.unwrap_or(0)].clone()
    };
    items.iter().zip(chosen).map(span).collect()
}

struct BeamSearch<'a> {
    quotes: &'a Quotes<'a>,
    distances: &'a DistanceIndex,
    field_order: &'a FieldOrder,
    lookahead: usize,
}

/// One placement of the items so far.
#[derive(Clone, Copy)]
struct BeamPath {
    /// The byte at which the last anchor ends.
    cursor: usize,
    cost: f32,
    out_of_order: usize,
    /// The occurrence chosen for the last item. `None` if that item is out of order.
    taken: Option<usize>,
    /// The index, in the previous beam, of the path that this path extends.
    earlier: usize,
}

impl BeamSearch<'_> {
    /// Runs the beam search. Returns each item's index among its anchor's `best` occurrences, or
    /// `None` for an item that is out of order.
    fn in_order(&self, items: &[QuotedItem<'_>]) -> Vec<Option<usize>> {
        let start = BeamPath {
            cursor: 0,
            cost: 0.0,
            out_of_order: 0,
            taken: None,
            earlier: 0,
        };
        let mut beams = vec![vec![start]];
        for item in items {
            let paths = self.extended(&beams[beams.len() - 1], item);
            beams.push(pruned(paths));
        }
        let mut chosen = Vec::with_capacity(items.len());
        let mut position = 0;
        for beam in beams[1..].iter().rev() {
            chosen.push(beam[position].taken);
            position = beam[position].earlier;
        }
        chosen.reverse();
        chosen
    }

    fn extended(&self, beam: &[BeamPath], item: &QuotedItem<'_>) -> Vec<BeamPath> {
        let candidates = &self.quotes.get(item.anchor()).best;
        let first_from = |at: usize| candidates.partition_point(|span| span.start < at);
        let nexts: Vec<_> = beam.iter().map(|path| first_from(path.cursor)).collect();
        let in_parent = item
            .parent_region
            .as_ref()
            .map(|parent| first_from(parent.anchor.start));
        // Occurrences before a cursor are tried only to see whether the item would fit better out of order.
        let near = |next: usize| {
            next.saturating_sub(self.lookahead)..(next + self.lookahead).min(candidates.len())
        };
        let tried: BTreeSet<_> = nexts
            .iter()
            .copied()
            .chain(in_parent)
            .flat_map(near)
            .collect();

        let mut paths = Vec::new();
        let mut least_anchor_cost = f32::INFINITY;
        for position in tried {
            let span = candidates[position];
            let anchor_cost = self.anchor_cost(item, span);
            least_anchor_cost = least_anchor_cost.min(anchor_cost);
            let onward = |(earlier, (path, next)): (usize, (&BeamPath, &usize))| {
                let passed = position.checked_sub(*next)?;
                Some(BeamPath {
                    cursor: span.end,
                    cost: path.cost + step_cost(path.cursor, span, passed) + anchor_cost,
                    taken: Some(position),
                    earlier,
                    ..*path
                })
            };
            let ways = beam.iter().zip(&nexts).enumerate().filter_map(onward);
            paths.extend(ways.min_by(|left, right| left.cost.total_cmp(&right.cost)));
        }
        for (earlier, path) in beam.iter().enumerate() {
            paths.push(BeamPath {
                cost: path.cost + OUT_OF_ORDER + least_anchor_cost,
                out_of_order: path.out_of_order + 1,
                taken: None,
                earlier,
                ..*path
            });
        }
        paths
    }

    /// The cost of putting the item's anchor at `span`, ignoring the order of the items.
    fn anchor_cost(&self, item: &QuotedItem<'_>, span: &Span) -> f32 {
        let cost_of = |other: &Span| self.distances.between(span, other).cost();
        let nearest = |claim: QuotedValue| {
            let (side, penalty) = match self.field_order.side_of(claim, item.anchor()) {
                Some(side) => (side, AGAINST_FIELD_ORDER),
                None => (claim.field.cmp(&item.anchor().field), AGAINST_ANSWER),
            };
            let of_side = |other: &Span| {
                if other.start.cmp(&span.start) == side {
                    0.0
                } else {
                    penalty
                }
            };
            let near = self.quotes.get(claim).near(span.start, 1).iter();
            let costs = near.map(|other| cost_of(&other.span) + of_side(&other.span));
            costs.fold(f32::INFINITY, f32::min)
        };
        item.parent_cost(span) + item.others().map(nearest).sum::<f32>()
    }

    /// Places the out-of-order items. Each takes an unused occurrence, if that fits as well as a used one.
    fn place_out_of_order(&self, items: &[QuotedItem<'_>], chosen: &mut [Option<usize>]) {
        let mut unused: HashMap<usize, BTreeSet<usize>> = HashMap::new();
        for (item, position) in items.iter().zip(&*chosen) {
            let all = || (0..self.quotes.get(item.anchor()).best.len()).collect();
            let of_quote = unused.entry(item.anchor().quote).or_insert_with(all);
            if let Some(position) = position {
                of_quote.remove(position);
            }
        }
        let mut cursor = 0;
        for (item, position) in items.iter().zip(chosen) {
            let candidates = &self.quotes.get(item.anchor()).best;
            let unused = unused.entry(item.anchor().quote).or_default();
            if position.is_none() {
                let last_before = candidates
                    .partition_point(|span| span.start < cursor)
                    .saturating_sub(1);
                let free = unused
                    .iter()
                    .take(LOOKAHEAD.1)
                    .map(|position| (0.0, *position));
                let cost = |(penalty, position): (f32, usize)| {
                    (
                        penalty + self.anchor_cost(item, candidates[position]),
                        position,
                    )
                };
                let costs = free.chain([(OTHER_LINE, last_before)]).map(cost);
                let best = costs.min_by(|left, right| left.0.total_cmp(&right.0));
                *position = best.map(|(_, position)| position);
            }
            if let Some(position) = position {
                unused.remove(position);
                cursor = candidates[*position].end;
            }
        }
    }
}

/// The cost of moving from `cursor` to `span`, skipping `passed` occurrences. It stays below
/// `OUT_OF_ORDER`.
fn step_cost(cursor: usize, span: &Span, passed: usize) -> f32 {
    let of_distance = if cursor == 0 {
        0.0
    } else {
        STEP_WEIGHT * of_bytes(span.start - cursor)
    };
    of_distance.min(OUT_OF_ORDER / 2.0) + SKIPPED * (passed as f32).ln_1p()
}

/// Keeps the cheapest paths, cheapest first. The path that has advanced least is kept too, since a
/// long run of equal items shows only at its end that no occurrence could be skipped.
fn pruned(mut paths: Vec<BeamPath>) -> Vec<BeamPath> {
    paths.sort_by(|left, right| left.cost.total_cmp(&right.cost));
    let earliest = paths
        .iter()
        .copied()
        .min_by_key(|path| (path.out_of_order, path.cursor));
    let least = paths.first().map_or(0.0, |path| path.cost);
    let mut beam: Vec<BeamPath> = Vec::with_capacity(BEAM + 1);
    for path in paths {
        if beam.len() < BEAM && beam.iter().all(|kept| kept.cursor != path.cursor) {
            beam.push(path);
        }
    }
    beam.extend(earliest);
    // Subtract the lowest cost: only differences matter, and an `f32` sum over a long list would lose them.
    for path in &mut beam {
        path.cost -= least;
    }
    beam
}
