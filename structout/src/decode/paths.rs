//! Where each node stands in the value that the model wrote.

use super::edit::Edit;
use super::normalize::Normalizer;
use crate::read::{NodeKind, Tree};
use crate::report::push_segment;
use std::borrow::Cow;

#[derive(Clone, Copy)]
struct Place {
    parent: u32,
    /// The position in an array, or the node of the key in an object.
    step: u32,
}

/// The place of each node below one root.
pub(super) struct Places {
    root: u32,
    all: Vec<Option<Place>>,
}

impl Places {
    pub fn below(tree: Tree<'_>, root: u32) -> Self {
        let nodes = tree.subtree(root);
        let mut all = vec![None; nodes.len()];
        for (parent, node) in (root..).zip(nodes).filter(|(_, node)| node.is_container()) {
            for (position, child) in (0..).zip(tree.children(parent)) {
                let slot = (child - root) as usize;
                if node.kind == NodeKind::Object {
                    all[slot..][..2].fill(Some(Place {
                        parent,
                        step: child,
                    }));
                } else {
                    all[slot] = Some(Place {
                        parent,
                        step: position,
                    });
                }
            }
        }
        Self { root, all }
    }

    /// The places from the node's own up to the root. Empty for a node outside the root.
    fn upwards(&self, node: u32) -> impl Iterator<Item = Place> {
        let place_of = |node: u32| *self.all.get(node.checked_sub(self.root)? as usize)?;
        std::iter::successors(place_of(node), move |place| place_of(place.parent))
    }

    /// How many containers hold the node.
    pub fn depth(&self, node: u32) -> usize {
        self.upwards(node).count()
    }

    /// The JSON Pointer of the node, under the names that its keys were read as.
    pub fn pointer(&self, node: u32, names: &Normalizer<'_>) -> String {
        let is_lone_item = |node| matches!(names.edit(node), Some(Edit::IntoList));
        let mut steps = Vec::new();
        if is_lone_item(node) {
            steps.push(Cow::Borrowed("0"));
        }
        for Place { parent, step } in self.upwards(node) {
            steps.push(match names.tree.node(parent).kind {
                NodeKind::Object => names.key(step),
                _ => step.to_string().into(),
            });
            if is_lone_item(parent) {
                steps.push(Cow::Borrowed("0"));
            }
        }
        let mut pointer = String::new();
        for step in steps.iter().rev() {
            push_segment(&mut pointer, step);
        }
        pointer
    }
}
