//! The items that a stream has handed over from a source.

use crate::constraint::Constraints;
use crate::decode::is_same_value;
use crate::source::{QuoteSearch, Source};
use crate::value::Answer;
use std::cell::RefCell;

pub(super) struct EmittedItems {
    search: RefCell<QuoteSearch>,
    /// The JSON of each item.
    items: RefCell<Vec<String>>,
}

impl EmittedItems {
    pub fn new(source: Source) -> Self {
        Self {
            search: QuoteSearch::new(source).into(),
            items: RefCell::default(),
        }
    }

    /// Whether the item's quotes are in the source. If so, it counts as handed over.
    pub fn admit(&self, item: &Answer, constraints: &Constraints) -> bool {
        let is_found = constraints.quotes.as_ref().is_none_or(|quotes| {
            let search = &mut self.search.borrow_mut();
            item.tree()
                .is_some_and(|item| quotes.admits_item(item, search))
        });
        if is_found {
            self.items.borrow_mut().push(item.json().to_owned());
        }
        is_found
    }

    /// Counts an item of a merged answer as handed over. Its quotes were found in its chunk.
    pub fn add(&self, json: &str) {
        self.items.borrow_mut().push(json.to_owned());
    }

    /// Whether the items and `list`, which was merged from chunks, start alike. Some items may be from a
    /// reply that was cut off.
    pub fn are_start_of(&self, list: &Answer) -> bool {
        let Some(root) = list.tree() else {
            return false;
        };
        let items = self.items.borrow();
        let mut pairs = items.iter().zip(root.children());
        pairs.all(|(item, merged)| is_same_value(item, list.json_of(merged)))
    }
}
