//! A tree as the decoder understood it: its JSON and its paths, with all repairs made.
//!
//! Two values are compared by this JSON, since their type need not be `PartialEq`.

use super::context::{Edit, Fix};
use crate::read::{Document, Node, NodeKind, Reader, Tree, push_json_string};
use crate::report::push_segment;
use crate::shape::Number;
use std::borrow::Cow;
use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    AsWritten,
    /// Equal for equal values: members are sorted, and each number has one spelling.
    Canonical,
    /// The same, and a member that is `null` or `[]` counts as absent.
    CanonicalWithoutNulls,
}

pub(crate) struct Normalizer<'a> {
    tree: Tree<'a>,
    edits: HashMap<u32, Edit>,
}

impl<'a> Normalizer<'a> {
    pub(super) fn new(tree: Tree<'a>, fixes: &[Fix]) -> Self {
        let edits = fixes.iter().filter(|fix| !matches!(fix.edit, Edit::None));
        Self {
            tree,
            edits: edits.map(|fix| (fix.node, fix.edit.clone())).collect(),
        }
    }

    pub fn json(&self, node: u32, style: Style) -> String {
        let mut out = String::new();
        self.write(node, style, &mut out);
        out
    }

    /// An object of only these members.
    pub fn object_of(&self, keys: Vec<u32>) -> String {
        let mut out = String::new();
        self.write_object(keys.into_iter(), Style::AsWritten, &mut out);
        out
    }

    fn write(&self, node: u32, style: Style, out: &mut String) {
        match self.edits.get(&node) {
            Some(Edit::Name(name)) => push_json_string(out, name),
            Some(Edit::AsString) => push_json_string(out, &self.tree.text(node)),
            Some(Edit::Json(json)) => write_json(json, style, out),
            Some(Edit::IntoList) => {
                out.push('[');
                self.write_unedited(node, style, out);
                out.push(']');
            }
            _ => self.write_unedited(node, style, out),
        }
    }

    fn write_unedited(&self, node: u32, style: Style, out: &mut String) {
        match self.tree.node(node).kind {
            NodeKind::Array => {
                out.push('[');
                for (position, item) in self.tree.children(node).enumerate() {
                    out.push_str(if position == 0 { "" } else { "," });
                    self.write(item, style, out);
                }
                out.push(']');
            }
            NodeKind::Object => self.write_object(self.tree.children(node), style, out),
            NodeKind::Number => write_json(&self.tree.text(node), style, out),
            _ => self.tree.write_scalar(node, out),
        }
    }

    fn write_object(&self, keys: impl Iterator<Item = u32>, style: Style, out: &mut String) {
        let is_empty = |node: Node| {
            node.kind == NodeKind::Null || (node.kind == NodeKind::Array && node.len() == 0)
        };
        let is_kept = |&key: &u32| {
            let is_absent =
                style == Style::CanonicalWithoutNulls && is_empty(self.tree.node(key + 1));
            !is_absent && !matches!(self.edits.get(&key), Some(Edit::Drop))
        };
        let mut members: Vec<_> = keys
            .filter(is_kept)
            .map(|key| (self.key(key), key))
            .collect();
        if style != Style::AsWritten {
            members.sort();
        }
        out.push('{');
        for (position, (name, key)) in members.iter().enumerate() {
            out.push_str(if position == 0 { "" } else { "," });
            push_json_string(out, name);
            out.push(':');
            self.write(key + 1, style, out);
        }
        out.push('}');
    }

    /// The name that a key was read as.
    pub(super) fn key(&self, key: u32) -> Cow<'a, str> {
        match self.edits.get(&key) {
            Some(Edit::Name(name)) => Cow::Borrowed(name),
            Some(Edit::Json(integer)) => integer.clone().into(),
            _ => self.tree.text(key),
        }
    }

    pub(super) fn paths(self, root: u32) -> Paths<'a> {
        let mut places = vec![None; self.tree.nodes.len()];
        for (parent, node) in (0..)
            .zip(self.tree.nodes)
            .filter(|(_, node)| node.is_container())
        {
            for (position, child) in (0..).zip(self.tree.children(parent)) {
                if node.kind == NodeKind::Object {
                    places[child as usize..][..2].fill(Some((parent, child)));
                } else {
                    places[child as usize] = Some((parent, position));
                }
            }
        }
        Paths {
            names: self,
            root,
            places,
        }
    }
}

/// Writes JSON that is already strict.
fn write_json(json: &str, style: Style, out: &mut String) {
    if style == Style::AsWritten {
        out.push_str(json);
    } else if json.starts_with(['{', '[']) {
        let mut reader = Reader::new(json, usize::MAX);
        _ = reader.whole();
        Normalizer::new(reader.tree(), &[]).write(Document::ROOT, style, out);
    } else {
        out.push_str(
            &Number::parse(json).map_or_else(|| json.to_owned(), |number| number.to_string()),
        );
    }
}

pub(super) struct Paths<'a> {
    names: Normalizer<'a>,
    root: u32,
    /// For each node, its container and its position or key there.
    places: Vec<Option<(u32, u32)>>,
}

impl Paths<'_> {
    /// The JSON Pointer from the root to `node`. Empty for a node outside the root.
    pub fn of(&self, mut node: u32) -> String {
        let mut steps = Vec::new();
        loop {
            if let Some(Edit::IntoList) = self.names.edits.get(&node) {
                steps.push(Cow::Borrowed("0"));
            }
            if node == self.root {
                break;
            }
            let Some(&Some((parent, step))) = self.places.get(node as usize) else {
                return String::new();
            };
            let in_object = self.names.tree.node(parent).kind == NodeKind::Object;
            steps.push(if in_object {
                self.names.key(step)
            } else {
                step.to_string().into()
            });
            node = parent;
        }
        let mut pointer = String::new();
        steps
            .iter()
            .rev()
            .for_each(|step| push_segment(&mut pointer, step));
        pointer
    }
}
