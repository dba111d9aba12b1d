//! The items that a stream has handed over from a source.

use crate::constraint::Constraints;
use crate::decode::is_same_value;
use crate::read::Outline;
use crate::source::{Seeker, Source};
use std::cell::RefCell;

pub(crate) struct EmittedItems {
    seeker: RefCell<Seeker>,
    /// The JSON of each.
    items: RefCell<Vec<String>>,
}

impl EmittedItems {
    pub fn new(source: Source) -> Self {
        Self {
            seeker: Seeker::new(source).into(),
            items: RefCell::default(),
        }
    }

    /// Whether the item's quotes are in the source. If so, it counts as handed over.
    pub fn admit(&self, json: &str, constraints: &Constraints) -> bool {
        let is_found = constraints.finds_item(json, &mut self.seeker.borrow_mut());
        if is_found {
            self.items.borrow_mut().push(json.to_owned());
        }
        is_found
    }

    /// Whether they open this list, which was merged after their own reply was cut off.
    pub fn open(&self, list: &str) -> bool {
        let Some(outline) = Outline::of(list) else {
            return false;
        };
        let merged = outline.parts(Outline::ROOT).into_iter();
        let items = self.items.borrow();
        let mut pairs = items.iter().zip(merged);
        pairs.all(|(item, (_, node))| is_same_value(item, outline.written(node)))
    }
}
