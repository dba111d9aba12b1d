//! A tree as the decoder understood it: its JSON and its paths, with all repairs made.
//!
//! Two values are compared by this JSON, since their type need not be `PartialEq`.

use super::edit::{Edit, Fix};
use crate::read::{Document, Node, NodeKind, Reader, Tree, push_json_string};
use crate::shape::Number;
use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    AsWritten,
    /// Equal for equal values: members are sorted, and each number has one spelling.
    Canonical,
    /// Like `Canonical`, and a member that is `null` or `[]` counts as absent.
    CanonicalWithoutNulls,
}

pub(crate) struct Normalizer<'a> {
    pub(super) tree: Tree<'a>,
    edits: HashMap<u32, Edit>,
    /// The byte at which each value starts in the JSON, with its node, if that is asked for.
    starts: Option<RefCell<Vec<(usize, u32)>>>,
}

impl<'a> Normalizer<'a> {
    pub(super) fn new(tree: Tree<'a>, fixes: &[Fix]) -> Self {
        let edits = fixes.iter().filter(|fix| !matches!(fix.edit, Edit::None));
        Self {
            tree,
            edits: edits.map(|fix| (fix.node, fix.edit.clone())).collect(),
            starts: None,
        }
    }

    pub fn json(&self, node: u32, style: Style) -> String {
        let mut out = String::new();
        self.write(node, style, &mut out);
        out
    }

    /// The JSON as written, and the byte at which each value starts in it, with the value's node.
    pub(super) fn traced_json(mut self, node: u32) -> (String, Vec<(usize, u32)>) {
        self.starts = Some(RefCell::default());
        let json = self.json(node, Style::AsWritten);
        (json, self.starts.unwrap_or_default().into_inner())
    }

    /// An object of only these members.
    pub fn object_of(&self, keys: Vec<u32>) -> String {
        let mut out = String::new();
        self.write_object(keys.into_iter(), Style::AsWritten, &mut out);
        out
    }

    fn write(&self, node: u32, style: Style, out: &mut String) {
        self.note_start(node, out);
        match self.edits.get(&node) {
            Some(Edit::Name(name)) => push_json_string(out, name),
            Some(Edit::AsString) => push_json_string(out, &self.tree.text(node)),
            Some(Edit::Json(json)) => write_json(json, style, out),
            Some(Edit::IntoList) => {
                out.push('[');
                self.note_start(node, out);
                self.write_unedited(node, style, out);
                out.push(']');
            }
            _ => self.write_unedited(node, style, out),
        }
    }

    fn note_start(&self, node: u32, out: &str) {
        if let Some(starts) = &self.starts {
            starts.borrow_mut().push((out.len(), node));
        }
    }

    fn write_unedited(&self, node: u32, style: Style, out: &mut String) {
        match self.tree.node(node).kind {
            NodeKind::Array => {
                out.push('[');
                for (position, item) in self.tree.children(node).enumerate() {
                    if position > 0 {
                        out.push(',');
                    }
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
            let is_dropped = matches!(self.edits.get(&key), Some(Edit::Drop));
            !is_absent && !is_dropped
        };
        let members = keys.filter(is_kept).map(|key| (self.key(key), key));
        if style == Style::AsWritten {
            return self.write_members(members, style, out);
        }
        let mut sorted: Vec<_> = members.collect();
        sorted.sort();
        self.write_members(sorted.into_iter(), style, out);
    }

    fn write_members(
        &self,
        members: impl Iterator<Item = (Cow<'a, str>, u32)>,
        style: Style,
        out: &mut String,
    ) {
        out.push('{');
        for (position, (name, key)) in members.enumerate() {
            if position > 0 {
                out.push(',');
            }
            push_json_string(out, &name);
            out.push(':');
            self.write(key + 1, style, out);
        }
        out.push('}');
    }

    /// The name that a key was read as.
    pub fn key(&self, key: u32) -> Cow<'a, str> {
        match self.edits.get(&key) {
            Some(Edit::Name(name)) => name.clone(),
            Some(Edit::Json(integer)) => integer.clone().into(),
            _ => self.tree.text(key),
        }
    }

    pub(super) fn edit(&self, node: u32) -> Option<&Edit> {
        self.edits.get(&node)
    }
}

/// Whether two strict JSON texts mean one value.
pub(crate) fn is_same_value(left: &str, right: &str) -> bool {
    let canonical = |json| {
        let mut out = String::new();
        write_json(json, Style::Canonical, &mut out);
        out
    };
    canonical(left) == canonical(right)
}

/// Writes JSON that is already strict.
fn write_json(json: &str, style: Style, out: &mut String) {
    if style == Style::AsWritten {
        out.push_str(json);
    } else if json.starts_with(['{', '[']) {
        let mut reader = Reader::new(json, usize::MAX);
        _ = reader.whole();
        Normalizer::new(reader.tree(), &[]).write(Document::ROOT, style, out);
    } else if let Some(number) = Number::parse(json) {
        out.push_str(&number.to_string());
    } else {
        out.push_str(json);
    }
}
