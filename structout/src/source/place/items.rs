//! The data that the placement steps share: list items, their quotes and the candidate occurrences.

use crate::report::Span;
use crate::source::occurrence::{MatchQuality, Occurrence};
use std::collections::HashMap;

/// The answer as a whole, or one item of a list in it.
pub(crate) struct Record {
    /// The same for all items at one path. An inner list has a greater number than its outer one.
    pub list: usize,
    /// The position of the item that holds its list.
    pub parent: Option<usize>,
    /// Its own, without those of its lists.
    pub claims: Vec<Claim>,
}

/// One value that is said to be in the source.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    /// The position of its occurrences.
    pub quote: usize,
    /// The same for all values at one path, and in the order of the answer.
    pub field: usize,
}

/// The quotes of one list.
pub(super) struct Quotes<'a>(HashMap<usize, QuoteCandidates<'a>>);

pub(super) struct QuoteCandidates<'a> {
    /// How many values claim it.
    demand: usize,
    /// The occurrences that fit best, with as many worse ones as it takes to meet the demand.
    pub best: Vec<&'a Span>,
    /// The same, and those in another spelling but the same case.
    pub plausible: Vec<&'a Occurrence>,
}

impl<'a> Quotes<'a> {
    pub fn of<'r>(records: impl Iterator<Item = &'r Record>, found: &'a [Vec<Occurrence>]) -> Self {
        let mut demands: HashMap<usize, usize> = HashMap::new();
        for claim in records.flat_map(|record| &record.claims) {
            *demands.entry(claim.quote).or_default() += 1;
        }
        let candidates =
            |(quote, demand): (usize, usize)| (quote, QuoteCandidates::new(&found[quote], demand));
        Self(demands.into_iter().map(candidates).collect())
    }

    pub fn get(&self, claim: Claim) -> &QuoteCandidates<'a> {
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

    /// Whether several values must share an occurrence, as they do a heading.
    pub fn is_shared(&self) -> bool {
        self.best.len() < self.demand
    }

    /// The plausible occurrences up to `count` places before and after a byte.
    pub fn near(&self, at: usize, count: usize) -> &[&'a Occurrence] {
        let next = self
            .plausible
            .partition_point(|occurrence| occurrence.span.start < at);
        &self.plausible[next.saturating_sub(count)..(next + count).min(self.plausible.len())]
    }
}

pub(super) struct QuotedItem<'a> {
    pub claims: &'a [Claim],
    /// The position of the rarest.
    pub anchor: usize,
    /// That of the item that holds its list.
    pub parent_region: Option<Region>,
}

impl<'a> QuotedItem<'a> {
    pub fn new(record: &'a Record, quotes: &Quotes<'_>, parent_region: Option<Region>) -> Self {
        let rarity = |position: &usize| {
            let candidates = quotes.get(record.claims[*position]);
            (candidates.is_shared(), candidates.best.len())
        };
        Self {
            claims: &record.claims,
            anchor: (0..record.claims.len()).min_by_key(rarity).unwrap_or(0),
            // The answer as a whole says nothing of where its lists are.
            parent_region: parent_region.filter(|region| region.bounds != (0..usize::MAX)),
        }
    }

    /// What speaks against a quote at `span`: it is outside the item that holds the list, or before that one's anchor.
    pub fn parent_cost(&self, span: &Span) -> f32 {
        const OUTSIDE: f32 = 8.0;
        const BEFORE: f32 = 4.0;
        match &self.parent_region {
            Some(parent) if !parent.holds(span) => OUTSIDE,
            Some(parent) if span.start < parent.anchor.start => BEFORE,
            _ => 0.0,
        }
    }

    pub fn anchor(&self) -> Claim {
        self.claims[self.anchor]
    }

    pub fn others(&self) -> impl Iterator<Item = Claim> {
        let all = self.claims.iter().enumerate();
        all.filter(|(position, _)| *position != self.anchor)
            .map(|(_, claim)| *claim)
    }
}

/// An item's anchor, and the text from the anchor before it to the one after it.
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
