//! The spans of an answer's quotes, in the form that a response keeps and lists.

use crate::report::{Evidence, Parsed, Span, Spans, escaped_step, push_span_key};
use crate::schema::{Place, Schema};
use crate::value::{Answer, AnswerNode, Content};
use std::ops::Range;

impl Evidence {
    pub fn of(answer: &Answer, schema: Option<&Schema>, source: &str) -> Self {
        let Some((root, schema)) = answer.tree_if_built().zip(schema) else {
            return Self::new(answer.json().to_owned(), Spans::new(), source);
        };
        let mut ordered = root.clone();
        sort_fields(&mut ordered, &schema.at(&[]));
        Self::new(ordered.to_string(), root.source_spans(), source)
    }

    /// Each quoted value's pointer and span, in the answer's order.
    pub fn listed(evidence: Option<&Self>) -> std::vec::IntoIter<(String, Span)> {
        let mut listed = Vec::new();
        if let Some(evidence) = evidence
            && let Some(root) = AnswerNode::parse(&evidence.answer, MAX_DEPTH)
        {
            evidence.list(&root, &mut Default::default(), &mut listed);
        }
        listed.into_iter()
    }

    /// `path` has the node's pointer, and its key among the spans.
    fn list(
        &self,
        node: &AnswerNode,
        path: &mut (String, String),
        listed: &mut Vec<(String, Span)>,
    ) {
        listed.extend(
            self.spans
                .get(&path.1)
                .map(|span| (path.0.clone(), span.clone())),
        );
        for (step, part) in node.parts() {
            let lengths = (path.0.len(), path.1.len());
            path.0.extend(["/", &escaped_step(&step)]);
            push_span_key(&mut path.1, &step);
            self.list(part, path, listed);
            path.0.truncate(lengths.0);
            path.1.truncate(lengths.1);
        }
    }
}

/// The deepest answer that is listed. A deserialized response may hold any text.
const MAX_DEPTH: usize = 512;

impl<T> Parsed<T> {
    /// After [`parse_from`](crate::Structured::parse_from), each quoted value's pointer and span. See
    /// [`Response::spans`](crate::Response::spans).
    pub fn spans(&self) -> impl Iterator<Item = (String, Range<usize>)> + use<T> {
        Evidence::listed(self.evidence.as_deref())
    }
}

/// Puts the members of each object into the order in which the schema declares them.
fn sort_fields(node: &mut AnswerNode, place: &Place<'_>) {
    match &mut node.content {
        Content::List(items) if place.is_list() => {
            let item = place.part("0");
            items.iter_mut().for_each(|node| sort_fields(node, &item));
        }
        Content::List(items) => {
            for (index, node) in items.iter_mut().enumerate() {
                sort_fields(node, &place.part(&index.to_string()));
            }
        }
        Content::Object(members) => {
            let position = |key: &str| place.keys_in_order().position(|own| own == key);
            members.sort_by_cached_key(|(key, _)| position(key).unwrap_or(usize::MAX));
            for (key, member) in members
                .iter_mut()
                .filter(|(_, member)| member.is_container())
            {
                sort_fields(member, &place.part(key));
            }
        }
        _ => {}
    }
}
