//! Looking up many paths in one tree.

use super::node::AnswerNode;
use std::cell::RefCell;
use std::collections::HashMap;

/// The most members that are searched one by one.
const MAX_SCANNED: usize = 16;

/// A tree whose large objects get a hash map when they are first searched.
pub(crate) struct NodeIndex<'a> {
    pub root: &'a AnswerNode,
    /// The members of each such object, by the byte at which it starts.
    objects: RefCell<HashMap<usize, HashMap<&'a str, &'a AnswerNode>>>,
}

impl<'a> NodeIndex<'a> {
    pub fn of(root: &'a AnswerNode) -> Self {
        Self {
            root,
            objects: RefCell::default(),
        }
    }

    pub fn at(&self, steps: &[String]) -> Option<&'a AnswerNode> {
        steps
            .iter()
            .try_fold(self.root, |node, step| self.part(node, step))
    }

    /// The part of one of this tree's nodes.
    pub fn part(&self, node: &'a AnswerNode, step: &str) -> Option<&'a AnswerNode> {
        if node.members().len() <= MAX_SCANNED {
            return node.part(step);
        }
        // Of two members with one key, the first is found.
        let members = node.members().iter().rev();
        let by_key = || members.map(|(key, value)| (key.as_str(), value)).collect();
        let mut objects = self.objects.borrow_mut();
        let object = objects.entry(node.written.start).or_insert_with(by_key);
        object.get(step).copied()
    }
}
