//! Merging a single value, such as a string or an enum, which is not combined member by member.

use super::chunk_value::{ChunkValue, joined};
use crate::report::Span;
use crate::value::{AnswerNode, Content};
use std::collections::{BTreeMap, HashMap};

/// The most recent candidates that a new distinct value is compared with, to see whether it agrees with one.
const MAX_COMPARED: usize = 16;

pub(crate) struct Accounts {
    /// The distinct values, in the order of the source.
    pub candidates: Vec<ChunkValue>,
    pub lists: Lists,
}

/// The lists of quotes inside the value, joined over all chunks, by the keys that lead to them. They
/// belong to whichever candidate wins.
#[derive(Default)]
pub(crate) struct Lists(Vec<(Vec<String>, AnswerNode)>);

impl Lists {
    /// Puts the lists into `value`. A variant that has no field for a list fails validation later, so no
    /// chunk's items are lost silently.
    pub fn put_into(self, mut value: AnswerNode) -> AnswerNode {
        for (keys, list) in self.0 {
            value.set(&keys, list);
        }
        value
    }
}

impl Accounts {
    pub fn of(chunk_values: Vec<ChunkValue>, source: &str) -> Self {
        let mut candidates: Vec<ChunkValue> = Vec::new();
        let mut positions = HashMap::new();
        let mut lists = BTreeMap::new();
        for mut chunk_value in without_cut_ones(chunk_values, source) {
            take_lists(
                &mut chunk_value.node,
                &chunk_value.chunk,
                &mut Vec::new(),
                &mut lists,
            );
            let in_agreement = || {
                let mut recent = candidates.iter().enumerate().rev().take(MAX_COMPARED);
                let found = recent.find(|(_, known)| agree(&known.node, &chunk_value.node));
                found.map_or(candidates.len(), |(position, _)| position)
            };
            let position = *positions
                .entry(chunk_value.node.canonical())
                .or_insert_with(in_agreement);
            match candidates.get_mut(position) {
                Some(known) => known.node.complete_from(chunk_value.node),
                None => candidates.push(chunk_value),
            }
        }
        let lists = lists
            .into_iter()
            .map(|(keys, chunk_values)| (keys, joined(chunk_values, false)));
        Self {
            candidates,
            lists: Lists(lists.collect()),
        }
    }
}

fn take_lists(
    node: &mut AnswerNode,
    chunk: &Span,
    keys: &mut Vec<String>,
    lists: &mut BTreeMap<Vec<String>, Vec<ChunkValue>>,
) {
    let Content::Object(members) = &mut node.content else {
        return;
    };
    for (key, member) in members {
        keys.push(key.clone());
        if matches!(member.content, Content::List(_)) && member.extent().is_some() {
            let node = std::mem::replace(member, Content::List(Vec::new()).into());
            let chunk = chunk.clone();
            lists
                .entry(keys.clone())
                .or_default()
                .push(ChunkValue { chunk, node });
        }
        take_lists(member, chunk, keys, lists);
        keys.pop();
    }
}

/// Whether two values agree. An absent value contradicts nothing, and nor do two passages for one
/// `Cited` value.
fn agree(one: &AnswerNode, other: &AnswerNode) -> bool {
    match (&one.content, &other.content) {
        _ if one.is_null() || other.is_null() => true,
        (Content::Object(own), Content::Object(others)) => {
            let is_cited = own.len() == 2 && own.iter().any(|(key, _)| key == "value");
            let is_passage = |key: &str, member: &AnswerNode| {
                is_cited && key == "quote" && member.source.is_some()
            };
            let verdict = |(key, member): &(String, AnswerNode)| {
                let (_, rival) = others.iter().find(|(known, _)| known == key)?;
                Some(is_passage(key, member) || agree(member, rival))
            };
            let mut verdicts = own.iter().filter_map(verdict).peekable();
            verdicts.peek().is_some() && verdicts.all(|agrees| agrees)
        }
        (Content::List(own), Content::List(others)) if own.is_empty() || others.is_empty() => true,
        _ => one.canonical() == other.canonical(),
    }
}

/// Drops each quote that is cut by the edge of its chunk, if the neighbouring chunk has more of it.
fn without_cut_ones(chunk_values: Vec<ChunkValue>, source: &str) -> Vec<ChunkValue> {
    let is_cut_from = |part: &ChunkValue, whole: &ChunkValue| {
        let (Some(own), Some(rival)) = (&part.node.source, &whole.node.source) else {
            return false;
        };
        let is_inside = rival.start <= own.start && own.end <= rival.end;
        let is_blank = |span: Span| source.get(span).is_some_and(|text| text.trim().is_empty());
        let is_cut_at_end = rival.end > part.chunk.end && is_blank(own.end..part.chunk.end);
        let is_cut_at_start =
            rival.start < part.chunk.start && is_blank(part.chunk.start..own.start);
        is_inside && (is_cut_at_end || is_cut_at_start)
    };
    let mut kept: Vec<ChunkValue> = Vec::new();
    for chunk_value in chunk_values {
        kept.pop_if(|last| is_cut_from(last, &chunk_value));
        if !kept
            .last()
            .is_some_and(|last| is_cut_from(&chunk_value, last))
        {
            kept.push(chunk_value);
        }
    }
    kept
}
