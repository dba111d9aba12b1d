//! Checks the quotes of one item after another against the source. Items that follow the source's
//! order take one pass in total.

use super::text::{Quote, Source};
use std::collections::HashSet;

pub(crate) struct QuoteSearch {
    source: Source,
    /// The skeleton offset of the last item found, where the next search starts.
    cursor: usize,
    found: HashSet<Quote>,
}

impl QuoteSearch {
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
