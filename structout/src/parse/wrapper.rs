//! One needless wrapper around the answer.

use super::relevance::Target;
use crate::decode::{loosely_equal, takes_any_key};
use crate::read::{NodeKind, Tree};
use crate::shape::Kind;

/// Keys that say nothing but "here it is".
const NEUTRAL: [&str; 9] = [
    "result",
    "results",
    "answer",
    "value",
    "output",
    "response",
    "data",
    "json",
    "properties",
];

/// Words that mark what they hold as something other than the answer.
const WARNINGS: [&str; 12] = [
    "error",
    "exception",
    "refus",
    "fail",
    "warning",
    "invalid",
    "missing",
    "unknown",
    "example",
    "schema",
    "template",
    "draft",
];

/// Numbers that say something about an answer, or about its absence.
const METADATA: [&str; 3] = ["status", "code", "confidence"];

impl Target {
    /// The value that the container at `root` may only be wrapping.
    pub(super) fn content(&self, tree: Tree<'_>, root: u32, is_alone: bool) -> Option<u32> {
        let node = tree.node(root);
        if !node.is_container() || node.len() != 1 || node.has(crate::read::flags::OPEN) {
            return None;
        }
        if node.kind == NodeKind::Array {
            let item = tree.node(root + 1);
            return (item.is_container() || (is_alone && self.item.is_none())).then_some(root + 1);
        }
        let (key, content) = (tree.text(root + 1), tree.node(root + 2));
        let is = |name: &&str| loosely_equal(&key, name);
        let lowercase = key.to_lowercase();
        let is_named = NEUTRAL.iter().any(is) || self.shape.name().as_ref().is_some_and(is);
        // Otherwise the key may itself be data, or the value a remark.
        let speaks_for_itself = match content.kind {
            NodeKind::Object => content.len() > 0 && !takes_any_key(self.shape),
            NodeKind::Array => true,
            NodeKind::Null | NodeKind::Bool => false,
            _ => {
                !matches!(
                    self.shape.present().kind,
                    Kind::String | Kind::Bool | Kind::Any
                ) && is_alone
                    && !is(&"id")
                    && !METADATA.iter().any(|word| lowercase.contains(word))
            }
        };
        let is_warning = WARNINGS.iter().any(|word| lowercase.contains(word));
        ((!self.declares(&key) || self.shape.name() == Some(&key))
            && (is_named || (speaks_for_itself && !is_warning)))
            .then_some(root + 2)
    }
}
