//! Comparing and moving the values of chunks' answers.

use crate::report::Span;
use crate::shape::Number;
use crate::value::{AnswerNode, Content};

impl AnswerNode {
    /// The source from the first to the last byte that the value quotes.
    pub(super) fn extent(&self) -> Option<Span> {
        let hull = |one: Span, other: Span| one.start.min(other.start)..one.end.max(other.end);
        let of_children = || self.children().filter_map(Self::extent).reduce(hull);
        self.source.clone().or_else(of_children)
    }

    /// The value with each source span mapped by `place`. `None` if a span has no new place.
    pub(super) fn moved(mut self, place: &impl Fn(Span) -> Option<Span>) -> Option<Self> {
        let mut are_all_placed = true;
        self.visit_mut(&mut |node| {
            if let Some(span) = node.source.take() {
                node.source = place(span);
                are_all_placed &= node.source.is_some();
            }
        });
        are_all_placed.then_some(self)
    }

    /// A text that is equal for equal values, whatever their spelling, order of keys and `null`s.
    pub(super) fn canonical(&self) -> String {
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
}
