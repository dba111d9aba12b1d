//! Looking for the quotes of one item after another. Items in the source's order take one pass in all.

use super::text::{Quote, Source};
use std::collections::HashSet;

pub(crate) struct Seeker {
    source: Source,
    /// Where the last item stands in the skeleton.
    cursor: usize,
    found: HashSet<Quote>,
}

impl Seeker {
    pub fn new(source: Source) -> Self {
        Self {
            source,
            cursor: 0,
            found: HashSet::new(),
        }
    }

    pub fn has_all(&mut self, mut quotes: Vec<Quote>) -> bool {
        quotes.retain(|quote| !self.found.contains(quote));
        let places = quotes
            .iter()
            .map(|quote| self.source.find_from(quote, self.cursor));
        let Some(places) = places.collect::<Option<Vec<_>>>() else {
            return false;
        };
        let onward = places.into_iter().filter(|at| *at > self.cursor);
        self.cursor = onward.min().unwrap_or(self.cursor);
        self.found.extend(quotes);
        true
    }
}
