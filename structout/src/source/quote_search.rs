//! Checks the quotes of one item after another against the source. Items that follow the source's
//! order take one pass in total.

use super::text::{Quote, Source};
use std::collections::{HashMap, HashSet};

/// The most repeated items whose places are counted, since each takes a pass over the source.
const MAX_COUNTED: usize = 64;

pub(crate) struct QuoteSearch {
    source: Source,
    /// The skeleton offset of the last item found, where the next search starts.
    cursor: usize,
    found: HashSet<Quote>,
    /// For each fully quoted item so far: its copies, and its places once there is a second copy.
    items: HashMap<Vec<Quote>, (usize, Option<usize>)>,
    counted: usize,
}

impl QuoteSearch {
    pub fn new(source: Source) -> Self {
        Self {
            source,
            cursor: 0,
            found: HashSet::new(),
            items: HashMap::new(),
            counted: 0,
        }
    }

    /// Counts a fully quoted item. Returns whether the source is known to have a place left for it.
    pub fn take_place(&mut self, quotes: &[Quote]) -> bool {
        let (copies, places) = self.items.entry(quotes.to_vec()).or_default();
        *copies += 1;
        if *copies == 2 && self.counted < MAX_COUNTED {
            self.counted += 1;
            let found = self.source.find_all(quotes).unwrap_or_default();
            *places = found.iter().map(Vec::len).max();
        }
        *copies <= places.unwrap_or(0).max(1)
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
