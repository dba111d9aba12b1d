//! What one chunk has given for one place of the answer.

use super::join::Joined;
use crate::report::Span;
use crate::value::{AnswerNode, Content};
use std::collections::HashSet;

pub(crate) struct ChunkValue {
    pub chunk: Span,
    pub node: AnswerNode,
}

/// Joins the list items of all chunk values, which must be in the order of their chunks.
pub(crate) fn joined(chunk_values: Vec<ChunkValue>, is_set: bool) -> AnswerNode {
    let mut joined = Joined::default();
    for ChunkValue { chunk, node } in chunk_values {
        // A user's own converter has not validated the chunk's answer, so it may be no list.
        let items = match node.content {
            Content::List(items) => items,
            _ => vec![node],
        };
        joined.add(&chunk, items);
    }
    let mut items = joined.into_nodes();
    if is_set {
        let mut seen = HashSet::new();
        items.retain(|item| seen.insert(item.canonical()));
    }
    Content::List(items).into()
}
