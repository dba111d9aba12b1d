//! The data that the placement steps share: list items, their quotes and the candidate occurrences.

use crate::report::Span;
use crate::source::occurrence::{MatchQuality, Occurrence};
use std::collections::HashMap;

/// A group of quoted values: the answer as a whole, or one item of a list in the answer.
pub(crate) struct QuoteGroup {
    /// The id of the record's list, shared by all items at one path. An inner list has a greater id
    /// than its outer list.
    pub list: usize,
    /// The index of the record that holds this record's list.
    pub parent: Option<usize>,
    /// The record's own claims, without the claims of its nested lists.
    pub claims: Vec<QuotedValue>,
}

/// One value that the model claims is in the source.
#[derive(Clone, Copy)]
pub(crate) struct QuotedValue {
    /// The index of the value's quote, and so of the quote's occurrences.
    pub quote: usize,
    /// The id of the value's field, shared by all values at one path. Ids follow the order of the answer.
    pub field: usize,
}

/// The candidate occurrences for each quote of one list, by quote index.
pub(super) struct Quotes<'a>(HashMap<usize, QuoteCandidates<'a>>);

/// The occurrences at which one quote may be placed.
pub(super) struct QuoteCandidates<'a> {
    /// How many values claim this quote.
    demand: usize,
    /// The best-matching occurrences, extended by worse matches until there are `demand` of them.
    pub best: Vec<&'a Span>,
    /// The `best` occurrences, plus all that differ from the quote in spelling but not in case.
    pub plausible: Vec<&'a Occurrence>,
}

impl<'a> Quotes<'a> {
    pub fn of<'r>(
        records: impl Iterator<Item = &'r QuoteGroup>,
        found: &'a [Vec<Occurrence>],
    ) -> Self {
        let mut demands: HashMap<usize, usize> = HashMap::new();
        for claim in records.flat_map(|record| &record.claims) {
            *demands.entry(claim.quote).or_default() += 1;
        }
        let candidates =
            |(quote, demand): (usize, usize)| (quote, QuoteCandidates::new(&found[quote], demand));
        Self(demands.into_iter().map(candidates).collect())
    }

    pub fn get(&self, claim: QuotedValue) -> &QuoteCandidates<'a> {
        &self.0[&claim.quote]
    }
}

impl<'a> QuoteCandidates<'a> {
    fn new(all: &'a [Occurrence], demand: usize) -> Self {
        let up_to = |quality: MatchQuality| {
            all.iter()
                .filter(move |occurrence| occurrence.quality <= quality)
        };
        let mut qualities = [
            MatchQuality::AsWritten,
            MatchQuality::Respelled,
            MatchQuality::InCompound,
        ]
        .into_iter();
        let worst = qualities.find(|quality| up_to(*quality).count() >= demand);
        let worst = worst.unwrap_or(MatchQuality::OtherCase);
        Self {
            demand,
            best: up_to(worst).map(|occurrence| &occurrence.span).collect(),
            plausible: up_to(worst.max(MatchQuality::InCompound)).collect(),
        }
    }

    /// Whether several values must share one occurrence, as the items under a heading do.
    pub fn is_shared(&self) -> bool {
        self.best.len() < self.demand
    }

    /// Up to `count` plausible occurrences on each side of byte `at`.
    pub fn near(&self, at: usize, count: usize) -> &[&'a Occurrence] {
        let next = self
            .plausible
            .partition_point(|occurrence| occurrence.span.start < at);
        &self.plausible[next.saturating_sub(count)..(next + count).min(self.plausible.len())]
    }
}

/// A record that is being placed.
pub(super) struct QuotedItem<'a> {
    pub claims: &'a [QuotedValue],
    /// The index in `claims` of the anchor: the claim with the rarest quote.
    pub anchor: usize,
    /// The region of the item that holds this item's list.
    pub parent_region: Option<Region>,
}

impl<'a> QuotedItem<'a> {
    pub fn new(record: &'a QuoteGroup, quotes: &Quotes<'_>, parent_region: Option<Region>) -> Self {
        let rarity = |position: &usize| {
            let candidates = quotes.get(record.claims[*position]);
            (candidates.is_shared(), candidates.best.len())
        };
        Self {
            claims: &record.claims,
            anchor: (0..record.claims.len()).min_by_key(rarity).unwrap_or(0),
            // An unbounded region, such as that of the whole answer, says nothing about where its
            // lists are.
            parent_region: parent_region.filter(|region| region.bounds != (0..usize::MAX)),
        }
    }

    /// The penalty for a quote at `span` that is outside the parent's region, or before the
    /// parent's anchor.
    pub fn parent_cost(&self, span: &Span) -> f32 {
        const OUTSIDE: f32 = 8.0;
        const BEFORE: f32 = 4.0;
        match &self.parent_region {
            Some(parent) if !parent.holds(span) => OUTSIDE,
            Some(parent) if span.start < parent.anchor.start => BEFORE,
            _ => 0.0,
        }
    }

    pub fn anchor(&self) -> QuotedValue {
        self.claims[self.anchor]
    }

    pub fn others(&self) -> impl Iterator<Item = QuotedValue> {
        let all = self.claims.iter().enumerate();
        all.filter(|(position, _)| *position != self.anchor)
            .map(|(_, claim)| *claim)
    }
}

/// An item's anchor, and the stretch of text between the previous anchor and the next.
#[derive(Clone)]
pub(super) struct Region {
    pub anchor: Span,
    bounds: Span,
}

impl Region {
    pub fn around_each(anchors: &[Span]) -> Vec<Self> {
        let mut starts: Vec<_> = anchors.iter().map(|anchor| anchor.start).collect();
        starts.sort_unstable();
        starts.dedup();
        let region = |anchor: &Span| {
            let own = starts.partition_point(|start| *start < anchor.start);
            let from = own.checked_sub(1).map_or(0, |earlier| starts[earlier] + 1);
            let to = starts.get(own + 1).copied().unwrap_or(usize::MAX);
            Self {
                anchor: anchor.clone(),
                bounds: from..to,
            }
        };
        anchors.iter().map(region).collect()
    }

    pub fn holds(&self, span: &Span) -> bool {
        self.bounds.contains(&span.start)
    }
}
