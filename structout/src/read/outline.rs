//! Strict JSON, to find parts in and to replace them.

use super::document::{Document, NodeKind};
use super::reader::Reader;
use super::tree::Tree;
use crate::report::{Span, index_of};
use std::borrow::Cow;

pub(crate) struct Outline<'t> {
    json: &'t str,
    document: Document,
}

impl<'t> Outline<'t> {
    pub const ROOT: u32 = Document::ROOT;

    /// The text must have been made from a tree, so that its depth is known to be within the limit.
    pub fn of(json: &'t str) -> Option<Self> {
        Self::within(json, usize::MAX)
    }

    pub fn within(json: &'t str, max_depth: usize) -> Option<Self> {
        let mut reader = Reader::new(json, max_depth);
        let is_json = reader.is_json();
        is_json.then_some(Self {
            json,
            document: reader.document,
        })
    }

    pub fn tree(&self) -> Tree<'_> {
        Tree::new(self.json, &self.document)
    }

    pub fn kind(&self, node: u32) -> NodeKind {
        self.tree().node(node).kind
    }

    pub fn span(&self, node: u32) -> Span {
        self.document.span(node)
    }

    /// The node's JSON.
    pub fn written(&self, node: u32) -> &'t str {
        &self.json[self.span(node)]
    }

    /// The items or values of a node, each with the step that leads to it.
    pub fn parts(&self, node: u32) -> Vec<(Cow<'_, str>, u32)> {
        let tree = self.tree();
        match self.kind(node) {
            NodeKind::Object => tree
                .children(node)
                .map(|key| (tree.text(key), key + 1))
                .collect(),
            NodeKind::Array => tree
                .children(node)
                .enumerate()
                .map(|(index, item)| (index.to_string().into(), item))
                .collect(),
            _ => Vec::new(),
        }
    }

    pub fn part(&self, node: u32, step: &str) -> Option<u32> {
        match self.kind(node) {
            NodeKind::Object => self.tree().get(node, step),
            NodeKind::Array => self.tree().children(node).nth(index_of(step)?),
            _ => None,
        }
    }

    /// The root, and the node after each step for as far as the steps lead.
    pub fn trail(&self, steps: &[String]) -> Vec<u32> {
        let mut steps = steps.iter();
        let next = |node: &u32| self.part(*node, steps.next()?);
        std::iter::successors(Some(Self::ROOT), next).collect()
    }

    /// The JSON with each span replaced. One that overlaps an earlier one is left out.
    pub fn edited(&self, mut edits: Vec<(Span, String)>) -> String {
        edits.sort_by_key(|(span, _)| span.start);
        let mut json = String::with_capacity(self.json.len());
        let mut at = 0;
        for (span, replacement) in edits {
            let Some(kept) = self.json.get(at..span.start) else {
                continue;
            };
            json.push_str(kept);
            json.push_str(&replacement);
            at = span.end;
        }
        json + &self.json[at..]
    }
}
