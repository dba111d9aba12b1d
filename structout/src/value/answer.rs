//! An answer as strict JSON, and the tree that is built from it on demand.

use super::index::NodeIndex;
use super::node::{AnswerNode, Content};
use crate::read::json_string;
use crate::report::Span;
use std::collections::HashSet;
use std::sync::OnceLock;

/// What a model has answered: strict JSON that follows the type's schema, with all repairs made.
///
/// A plain call only needs the text. Choices, quotes, confidence, patches and chunks share one
/// tree, which is built when the first of them asks for it.
#[derive(Debug, Clone)]
pub(crate) struct Answer {
    json: String,
    /// For each value, the byte at which it starts in `json`, and its span in the reply. In order.
    reply_spans: Vec<(usize, Span)>,
    tree: OnceLock<Option<AnswerNode>>,
}

impl Answer {
    /// Wraps JSON, which must have passed a limit on depth. Any JSON that was written from a tree has.
    pub fn new(json: String) -> Self {
        Self::with_reply_spans(json, Vec::new())
    }

    pub fn with_reply_spans(json: String, reply_spans: Vec<(usize, Span)>) -> Self {
        Self {
            json,
            reply_spans,
            tree: OnceLock::new(),
        }
    }

    pub fn json(&self) -> &str {
        &self.json
    }

    pub fn into_json(self) -> String {
        self.json
    }

    /// The JSON of one of this answer's nodes, with the model's own spacing.
    pub fn json_of(&self, node: &AnswerNode) -> &str {
        &self.json[node.written.clone()]
    }

    /// The root of the tree. `None` if an advisor has replaced the text with something that is not JSON.
    pub fn tree(&self) -> Option<&AnswerNode> {
        self.tree.get_or_init(|| self.build_tree()).as_ref()
    }

    /// The root of the tree, to note places and probabilities in.
    pub fn tree_mut(&mut self) -> Option<&mut AnswerNode> {
        self.tree()?;
        self.tree.get_mut()?.as_mut()
    }

    pub fn into_tree(mut self) -> Option<AnswerNode> {
        self.tree()?;
        self.tree.take()?
    }

    fn build_tree(&self) -> Option<AnswerNode> {
        let mut root = AnswerNode::parse(&self.json, usize::MAX)?;
        let mut spans = self.reply_spans.iter().peekable();
        root.visit_mut(&mut |node| {
            while let Some((start, span)) = spans.next_if(|(at, _)| *at <= node.written.start) {
                node.reply = (*start == node.written.start).then(|| span.clone());
            }
        });
        Some(root)
    }

    /// The JSON with some of its bytes replaced. An edit that overlaps an earlier one is left out.
    ///
    /// The rest keeps the model's spacing, since a retry shows it to the model, and so it is part of a cache key.
    pub fn spliced(&self, mut edits: Vec<(Span, String)>) -> String {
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

    /// The answer with some scalars replaced by others. Each value keeps its span in the reply.
    pub fn with_scalars(&self, edits: Vec<(Span, String)>) -> Self {
        let mut spans = Vec::new();
        if let Some(root) = self.tree() {
            root.visit(&mut |node| spans.push(node.reply.clone()));
        }
        let mut spans = spans.into_iter();
        let mut answer = Self::new(self.spliced(edits));
        if let Some(root) = answer.tree_mut() {
            root.visit_mut(&mut |node| node.reply = spans.next().flatten());
        }
        answer
    }

    /// The answer with values of `patch` put in, each at its steps. A value replaces the one that is
    /// there, or is added to the object that lacks it. An object that is `null` or absent is made.
    pub fn with_values(&self, values: &[(&[String], &AnswerNode)], patch: &Self) -> Option<Self> {
        let index = NodeIndex::of(self.tree()?);
        let mut extended = HashSet::new();
        let mut edits = Vec::new();
        for &(steps, value) in values {
            let json = patch.json_of(value);
            edits.push(match index.at(steps) {
                Some(old) => Some((old.written.clone(), json.to_owned())),
                None => new_member(&index, &mut extended, steps, json),
            });
        }
        let mut tree = index.root.clone();
        tree.set_all(Vec::from_iter(
            values.iter().map(|&(steps, value)| (steps, value.clone())),
        ));
        Some(match edits.into_iter().collect() {
            Some(edits) => Self::of_tree(tree, self.spliced(edits)),
            None => tree.into(),
        })
    }

    /// The answer without the list items at these bytes of its JSON.
    pub fn without_items(&self, items: &[Span]) -> Option<Self> {
        let starts: HashSet<_> = items.iter().map(|item| item.start).collect();
        let mut root = self.tree()?.clone();
        root.visit_mut(&mut |node| {
            if let Content::List(items) = &mut node.content {
                items.retain(|item| !starts.contains(&item.written.start));
            }
        });
        Some(root.into())
    }

    /// The answer whose tree is `root` and whose text is `json`. Both must hold the same value.
    fn of_tree(mut root: AnswerNode, json: String) -> Self {
        let mut spans = Vec::new();
        if let Some(parsed) = AnswerNode::parse(&json, usize::MAX) {
            parsed.visit(&mut |node| spans.push(node.written.clone()));
        }
        let mut spans = spans.into_iter();
        root.visit_mut(&mut |node| node.written = spans.next().unwrap_or_default());
        Self {
            tree: Some(root).into(),
            ..Self::new(json)
        }
    }

    /// The root of the tree, if that has been built. An answer with none has no quotes.
    pub fn tree_if_built(&self) -> Option<&AnswerNode> {
        self.tree.get()?.as_ref()
    }
}

/// The edit of the text that adds a last member to the object which holds `steps`. `None` if the text has
/// no such object. `extended` has the starts of the objects that earlier edits add to.
fn new_member(
    index: &NodeIndex<'_>,
    extended: &mut HashSet<usize>,
    steps: &[String],
    json: &str,
) -> Option<(Span, String)> {
    let (key, above) = steps.split_last()?;
    let object = index.at(above).filter(|node| node.is_object())?;
    let is_first = extended.insert(object.written.start) && object.members().is_empty();
    let separator = if is_first { "" } else { "," };
    let closer = object.written.end - 1;
    let member = format!("{separator}{}:{json}", json_string(key));
    Some((closer..closer, member))
}

/// The answer of a tree that was merged from several.
impl From<AnswerNode> for Answer {
    fn from(root: AnswerNode) -> Self {
        let json = root.to_string();
        Self::of_tree(root, json)
    }
}

impl PartialEq for Answer {
    fn eq(&self, other: &Self) -> bool {
        self.json == other.json
    }
}
