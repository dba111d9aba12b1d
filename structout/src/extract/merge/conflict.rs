//! A conflict: a value on which chunks disagree, and the queries that resolve it.

use super::chunk_value::ChunkValue;
use super::single::Lists;
use crate::report::{Span, pointer_to, united};
use crate::source::{Quote, Source, around};
use crate::value::AnswerNode;

/// How much of the source is shown on each side of a candidate, at most.
const CONTEXT_BYTES: usize = 300;

const BETWEEN_PASSAGES: &str = "\n\n[…]\n\n";

pub(crate) struct Conflict {
    /// The keys that lead to the value.
    pub(crate) keys: Vec<String>,
    /// The distinct values, in the order of the source.
    pub candidates: Vec<ChunkValue>,
    pub(crate) lists: Lists,
}

/// Some of a conflict's candidates, which are shown to the model with their passages.
pub(crate) struct ConflictQuery {
    keys: Vec<String>,
    candidates: Vec<ChunkValue>,
    /// The passages around the candidates, sorted and disjoint.
    passages: Vec<Span>,
}

impl Conflict {
    /// Takes the candidates in groups of about `bytes`, so that a query is no longer than a chunk.
    pub fn next_round(&mut self, source: &Source, bytes: usize) -> Vec<ConflictQuery> {
        let margin = CONTEXT_BYTES.min(bytes / 6);
        let mut queries: Vec<ConflictQuery> = Vec::new();
        let mut room = 0;
        for candidate in self.candidates.drain(..) {
            let passage = passage_of(&candidate, source, margin);
            let size = candidate.node.to_string().len() + passage.as_ref().map_or(0, Span::len);
            let is_full = |query: &ConflictQuery| query.candidates.len() > 1 && size > room;
            if queries.last().is_none_or(is_full) {
                room = bytes;
                queries.push(ConflictQuery {
                    keys: self.keys.clone(),
                    candidates: Vec::new(),
                    passages: Vec::new(),
                });
            }
            room = room.saturating_sub(size);
            if let Some(query) = queries.last_mut() {
                query.candidates.push(candidate);
                query.passages.extend(passage);
            }
        }
        for query in &mut queries {
            query.passages = united(std::mem::take(&mut query.passages));
        }
        queries
    }
}

/// The passage to show for a candidate: the text around its quote, or around where its chunk happens to
/// have the value, or else its whole chunk. Prose that is not found, such as a summary, gets no passage.
fn passage_of(candidate: &ChunkValue, source: &Source, margin: usize) -> Option<Span> {
    let ChunkValue { chunk, node } = candidate;
    let text = node.as_str().map(str::to_owned);
    let is_prose = text.as_ref().is_some_and(|text| text.contains(' '));
    let sought = || {
        let quote = text.map_or_else(|| Quote::Number(node.canonical()), Quote::Text);
        let mut found = source.chunk(chunk.clone()).find_all(&[quote]).ok()?;
        Some(found.pop()?.first()?.span.clone())
    };
    let place = node.extent().or_else(sought);
    let passage = place.map(|place| around(source, place, margin));
    passage.or_else(|| (!is_prose).then(|| chunk.clone()))
}

impl ConflictQuery {
    /// Takes the candidate, if it is the only one.
    pub fn take_unopposed(&mut self) -> Option<ChunkValue> {
        let is_alone = self.candidates.len() == 1;
        self.candidates.pop_if(|_| is_alone)
    }

    pub fn pointer(&self) -> String {
        pointer_to(&self.keys)
    }

    pub fn question(&self) -> String {
        let (subject, rest) = match &*self.pointer() {
            "" => ("the answer".to_owned(), ""),
            pointer => (pointer.to_owned(), " Leave out every other field."),
        };
        let mut text = format!(
            "The parts of a long source gave different values for {subject}, in this order:\n"
        );
        for candidate in &self.candidates {
            text.extend(["- ", &candidate.node.to_string(), "\n"]);
        }
        text + "Give the one value that holds for the source as a whole." + rest
    }

    /// The passages as one text.
    pub fn source(&self, source: &Source) -> Source {
        let texts = self
            .passages
            .iter()
            .map(|passage| &source.document()[passage.clone()]);
        Source::new(&texts.collect::<Vec<_>>().join(BETWEEN_PASSAGES))
    }

    /// Whether an answer gives the value in conflict.
    pub fn is_answered_by(&self, answer: &AnswerNode) -> bool {
        answer.at(&self.keys).is_some_and(|node| !node.is_null())
    }

    /// The value that the model has chosen, given its answer with spans in the passages. `None` if the
    /// answer quotes across two passages.
    pub fn winner(mut self, answer: &AnswerNode) -> Option<ChunkValue> {
        let node = answer.at(&self.keys)?;
        let canonical = node.canonical();
        if let Some(position) = self
            .candidates
            .iter()
            .position(|known| known.node.canonical() == canonical)
        {
            return Some(self.candidates.swap_remove(position));
        }
        Some(ChunkValue {
            node: node.clone().moved(&|span| self.in_source(span))?,
            chunk: self.candidates.first()?.chunk.clone(),
        })
    }

    fn in_source(&self, span: Span) -> Option<Span> {
        let mut at = 0;
        for passage in &self.passages {
            if span.start >= at && span.end <= at + passage.len() {
                return Some(passage.start + span.start - at..passage.start + span.end - at);
            }
            at += passage.len() + BETWEEN_PASSAGES.len();
        }
        None
    }
}
