//! Where a schema has lists, which decides whether and how a source is cut.

use super::graph::{NodeId, Schema};
use super::keywords::{is_list, takes};
use super::relax::is_cited;
use std::collections::HashSet;

impl Schema {
    pub fn has_list(&self) -> bool {
        !self.lists_from(vec![Self::ROOT]).is_empty()
    }

    /// Whether the items of some list may be objects or arrays.
    pub fn has_list_of_records(&self) -> bool {
        let has_parts = |list: &NodeId| {
            let item = self.place_of(vec![self.node(*list).items]);
            item.takes("object") || item.takes("array")
        };
        self.lists_from(vec![Self::ROOT]).iter().any(has_parts)
    }

    /// Whether an item of some list has a list of its own.
    pub fn has_list_in_item(&self) -> bool {
        let lists = self.lists_from(vec![Self::ROOT]).into_iter();
        let items = lists.map(|list| self.node(list).items);
        !self.lists_from(items.collect()).is_empty()
    }

    /// Whether the value at a node may be an object with a list in it. A `Cited` list is one value.
    pub(super) fn has_list_in_object(&self, id: NodeId) -> bool {
        let mut objects = self.place_of(vec![id]).variants;
        objects.retain(|id| takes(self.keywords(*id), "object") && !is_cited(self.keywords(*id)));
        !self.lists_from(objects).is_empty()
    }

    /// The lists that the nodes are or lead to.
    fn lists_from(&self, mut waiting: Vec<NodeId>) -> Vec<NodeId> {
        let mut seen = HashSet::new();
        let mut lists = Vec::new();
        while let Some(id) = waiting.pop() {
            if seen.insert(id) {
                lists.extend(is_list(self.keywords(id)).then_some(id));
                waiting.extend(self.node(id).edges());
            }
        }
        lists
    }
}
