//! One value of an answer's tree.

use crate::read::{
    Document, NodeKind, Reader, Tree, json_string, write_json_array, write_json_object,
};
use crate::report::{Span, Spans, index_of, push_segment, push_span_key};
use crate::shape::Number;
use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

/// A value with its places and its probability, which it keeps wherever it is moved.
#[derive(Debug, Clone)]
pub(crate) struct AnswerNode {
    pub content: Content,
    /// The value's bytes in the JSON of its [`Answer`](super::Answer). No two nodes start at the same byte.
    pub written: Span,
    /// The value's bytes in the reply, if they were traced. A part of JSON inside a string has none.
    pub reply: Option<Span>,
    /// The bytes of the source that the value quotes.
    pub source: Option<Span>,
    /// The sum of the log-probabilities of the value's tokens. A value that was merged from several
    /// replies has none.
    pub logprob: Option<f64>,
}

/// A JSON value. Objects keep the order of their keys, and numbers their digits.
#[derive(Debug, Clone)]
pub(crate) enum Content {
    Null,
    Bool(bool),
    Number(String),
    String(String),
    List(Vec<AnswerNode>),
    Object(Vec<(String, AnswerNode)>),
}

impl From<Content> for AnswerNode {
    fn from(content: Content) -> Self {
        Self {
            content,
            written: 0..0,
            reply: None,
            source: None,
            logprob: None,
        }
    }
}

impl AnswerNode {
    pub fn null() -> Self {
        Content::Null.into()
    }

    /// Parses a tree. `None` unless the text is strict JSON of at most `max_depth` levels.
    pub fn parse(json: &str, max_depth: usize) -> Option<Self> {
        let mut reader = Reader::new(json, max_depth);
        let is_json = reader.is_json();
        is_json.then(|| Self::of(reader.tree(), &reader.document, Document::ROOT))
    }

    fn of(tree: Tree<'_>, document: &Document, index: u32) -> Self {
        let node = tree.node(index);
        let part = |index| Self::of(tree, document, index);
        let content = match node.kind {
            NodeKind::Array => Content::List(tree.children(index).map(part).collect()),
            NodeKind::Object => {
                let member = |key: u32| (tree.text(key).into_owned(), part(key + 1));
                Content::Object(tree.children(index).map(member).collect())
            }
            NodeKind::Null => Content::Null,
            NodeKind::Bool => Content::Bool(tree.is_true(node)),
            NodeKind::Number => Content::Number(tree.raw(node).to_owned()),
            _ => Content::String(tree.text(index).into_owned()),
        };
        Self {
            written: document.span(index),
            ..content.into()
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Null)
    }

    pub fn is_list(&self) -> bool {
        matches!(self.content, Content::List(_))
    }

    pub fn is_object(&self) -> bool {
        matches!(self.content, Content::Object(_))
    }

    pub fn is_container(&self) -> bool {
        self.is_list() || self.is_object()
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.content {
            Content::String(text) => Some(text),
            _ => None,
        }
    }

    /// The items of a list. Any other value has none.
    pub fn items(&self) -> &[Self] {
        match &self.content {
            Content::List(items) => items,
            _ => &[],
        }
    }

    /// The members of an object. Any other value has none.
    pub fn members(&self) -> &[(String, Self)] {
        match &self.content {
            Content::Object(members) => members,
            _ => &[],
        }
    }

    /// The items or the members' values.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let values = self.members().iter().map(|(_, value)| value);
        self.items().iter().chain(values)
    }

    /// The children, each with the step of a pointer that leads to it.
    pub fn parts(&self) -> impl Iterator<Item = (Cow<'_, str>, &Self)> {
        let indices = (0..self.items().len()).map(|index| index.to_string().into());
        let keys = self.members().iter().map(|(key, _)| key.into());
        indices.chain(keys).zip(self.children())
    }

    pub fn part(&self, step: &str) -> Option<&Self> {
        if self.is_list() {
            return self.items().get(index_of(step)?);
        }
        let member = self.members().iter().find(|(key, _)| key == step);
        member.map(|(_, value)| value)
    }

    pub fn at(&self, steps: &[String]) -> Option<&Self> {
        steps.iter().try_fold(self, |node, step| node.part(step))
    }

    /// This node, and the node after each step, for as far as the steps lead.
    pub fn path(&self, steps: &[String]) -> Vec<&Self> {
        let mut steps = steps.iter();
        std::iter::successors(Some(self), |node| node.part(steps.next()?)).collect()
    }

    /// The pointer from this node to one below it.
    pub fn pointer_to(&self, descendant: &Self) -> String {
        let start = descendant.written.start;
        let mut pointer = String::new();
        let mut node = self;
        while node.written.start < start {
            let is_before = |child: &Self| child.written.end <= start;
            let index = node.items().partition_point(is_before);
            let position = node.members().partition_point(|(_, own)| is_before(own));
            if let Some(item) = node.items().get(index) {
                push_segment(&mut pointer, &index.to_string());
                node = item;
            } else if let Some((key, value)) = node.members().get(position) {
                push_segment(&mut pointer, key);
                node = value;
            } else {
                break;
            }
        }
        pointer
    }

    /// Calls `visitor` on this node and on each below it, in the order of the text.
    pub fn visit<'a>(&'a self, visitor: &mut dyn FnMut(&'a Self)) {
        visitor(self);
        for child in self.children() {
            child.visit(visitor);
        }
    }

    /// Like [`visit`](Self::visit), for a visitor that changes the nodes.
    pub fn visit_mut(&mut self, visitor: &mut dyn FnMut(&mut Self)) {
        visitor(self);
        match &mut self.content {
            Content::List(items) => items.iter_mut().for_each(|item| item.visit_mut(visitor)),
            Content::Object(members) => {
                for (_, value) in members {
                    value.visit_mut(visitor);
                }
            }
            _ => {}
        }
    }

    pub fn set(&mut self, steps: &[String], value: Self) {
        self.set_all(vec![(steps, value)]);
    }

    /// Replaces the value at each path, or adds it to the object that lacks it. Each node on the way
    /// then counts the new value's tokens in place of the old one's.
    pub fn set_all(&mut self, values: Vec<(&[String], Self)>) {
        // The values below each step, in the order in which the steps first come.
        let mut groups: Vec<(&String, Vec<_>)> = Vec::new();
        let mut group_of = HashMap::new();
        for (steps, value) in values {
            let Some((step, rest)) = steps.split_first() else {
                *self = value;
                continue;
            };
            let group = *group_of.entry(step).or_insert_with(|| {
                groups.push((step, Vec::new()));
                groups.len() - 1
            });
            groups[group].1.push((rest, value));
        }
        let mut positions = vec![None; groups.len()];
        for (position, (key, _)) in self.members().iter().enumerate().rev() {
            if let Some(group) = group_of.get(key) {
                positions[*group] = Some(position);
            }
        }
        for ((step, values), position) in groups.into_iter().zip(positions) {
            let Some(part) = self.part_or_new(step, position) else {
                continue;
            };
            let before = part.logprob;
            part.set_all(values);
            let after = part.logprob;
            self.logprob = match (self.logprob, before, after) {
                (Some(whole), Some(before), Some(after)) => Some(whole - before + after),
                _ => None,
            };
        }
    }

    /// The part at `step`. For an object, `position` is that of its member, if it has the key.
    fn part_or_new(&mut self, step: &str, position: Option<usize>) -> Option<&mut Self> {
        if self.is_null() {
            self.content = Content::Object(Vec::new());
        }
        let members = match &mut self.content {
            Content::List(items) => return items.get_mut(index_of(step)?),
            Content::Object(members) => members,
            _ => return None,
        };
        let position = position.unwrap_or_else(|| {
            let unwritten = Self {
                logprob: Some(0.0),
                ..Self::null()
            };
            members.push((step.to_owned(), unwritten));
            members.len() - 1
        });
        Some(&mut members[position].1)
    }

    /// A text that is equal for equal values, whatever their spelling, order of keys and `null`s.
    pub fn canonical(&self) -> String {
        match &self.content {
            Content::Number(digits) if let Some(number) = Number::parse(digits) => {
                number.to_string()
            }
            Content::List(items) => {
                let items: Vec<_> = items.iter().map(Self::canonical).collect();
                format!("[{}]", items.join(","))
            }
            Content::Object(members) => {
                let kept = members.iter().filter(|(_, member)| !member.is_null());
                let mut members: Vec<_> = kept
                    .map(|(key, member)| format!("{key:?}:{}", member.canonical()))
                    .collect();
                members.sort_unstable();
                format!("{{{}}}", members.join(","))
            }
            _ => self.to_string(),
        }
    }

    pub fn source_spans(&self) -> Spans {
        let mut spans = Vec::new();
        self.list_source_spans(&mut String::new(), &mut spans);
        spans.into_iter().collect()
    }

    fn list_source_spans(&self, key: &mut String, spans: &mut Vec<(String, Span)>) {
        spans.extend(self.source.clone().map(|span| (key.clone(), span)));
        for (step, part) in self.parts() {
            let len = key.len();
            push_span_key(key, &step);
            part.list_source_spans(key, spans);
            key.truncate(len);
        }
    }
}

/// Compact JSON. The alternate form has a space after each separator, as models write it.
impl fmt::Display for AnswerNode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.content {
            Content::Null => f.write_str("null"),
            Content::Bool(value) => value.fmt(f),
            Content::Number(digits) => f.write_str(digits),
            Content::String(text) => f.write_str(&json_string(text)),
            Content::List(items) => write_json_array(f, items),
            Content::Object(members) => write_json_object(f, members),
        }
    }
}
