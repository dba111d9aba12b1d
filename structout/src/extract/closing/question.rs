//! A closing question: some disputes, each with some of its candidates, and its text.

use crate::extract::merge::{Candidate, Dispute, Step};
use crate::report::{Span, pointer_to};
use crate::source::{Source, around};
use crate::value::AnswerNode;
use std::fmt::Write;

/// How much of the source is shown on each side of a value, at most.
const MAX_MARGIN_BYTES: usize = 300;

/// The most joined lists whose lengths a question tells.
const MAX_LISTS: usize = 16;

pub(super) struct Question {
    pub entries: Vec<Entry>,
    margin: usize,
}

/// Some of one dispute's candidates.
pub(super) struct Entry {
    /// The dispute's position.
    pub dispute: usize,
    pub steps: Vec<Step>,
    pub candidates: Vec<Candidate>,
    pub faults: Vec<String>,
}

impl Entry {
    /// The steps to the value in the model's reply, in which each list has only the item that is asked about.
    pub fn steps_in_reply(&self) -> Vec<String> {
        let first = |step: &Step| match step {
            Step::Item(_) => Step::Item(0),
            key => key.clone(),
        };
        Step::texts(&Vec::from_iter(self.steps.iter().map(first)))
    }

    pub fn pointer(&self) -> String {
        pointer_to(&Step::texts(&self.steps))
    }

    pub fn is_open(&self) -> bool {
        self.candidates.len() > 1 || !self.faults.is_empty()
    }

    /// Makes `node` the only candidate.
    pub fn settle(&mut self, node: AnswerNode) {
        let places = node
            .scalars()
            .into_iter()
            .filter_map(|scalar| scalar.source.clone());
        let places = places.collect();
        self.candidates = vec![Candidate { node, places }];
        self.faults.clear();
    }
}

/// The steps to the innermost item on the way, if there is one.
fn item_of(steps: &[Step]) -> &[Step] {
    let last = steps.iter().rposition(|step| matches!(step, Step::Item(_)));
    &steps[..last.map_or(0, |last| last + 1)]
}

impl Question {
    /// Takes the candidates of the open disputes, in questions of about `bytes`.
    pub fn next_round(disputes: &mut [Dispute], bytes: usize) -> Vec<Self> {
        let margin = MAX_MARGIN_BYTES.min(bytes / 12);
        let size_of = |candidate: &Candidate| {
            let passages = candidate
                .places
                .iter()
                .map(|place| place.len() + 2 * margin);
            candidate.node.to_string().len() + passages.sum::<usize>()
        };
        let mut questions: Vec<Self> = Vec::new();
        let mut room = 0;
        for (position, dispute) in disputes.iter_mut().enumerate() {
            if dispute.candidates.len() < 2 && dispute.faults.is_empty() {
                continue;
            }
            let mut candidates = std::mem::take(&mut dispute.candidates)
                .into_iter()
                .peekable();
            let is_about_same_item = |last: &Self| {
                let mut entries = last.entries.iter().take(1);
                entries.all(|entry| item_of(&entry.steps) == item_of(&dispute.steps))
            };
            let mut may_share = questions.last().is_some_and(is_about_same_item);
            while candidates.peek().is_some() {
                // Two are always taken, so that each round leaves fewer.
                let mut own: Vec<_> = candidates.by_ref().take(2).collect();
                let mut size =
                    dispute.pointer().len() + 80 + own.iter().map(size_of).sum::<usize>();
                while let Some(next) = candidates.next_if(|next| size + size_of(next) <= bytes) {
                    size += size_of(&next);
                    own.push(next);
                }
                if !std::mem::take(&mut may_share) || size > room {
                    room = bytes;
                    let entries = Vec::new();
                    questions.push(Self { entries, margin });
                }
                room = room.saturating_sub(size);
                let entry = Entry {
                    dispute: position,
                    steps: dispute.steps.clone(),
                    candidates: own,
                    faults: std::mem::take(&mut dispute.faults),
                };
                if let Some(question) = questions.last_mut() {
                    question.entries.push(entry);
                }
            }
        }
        questions
    }

    pub fn is_open(&self) -> bool {
        self.entries.iter().any(Entry::is_open)
    }

    /// The text around the places of all candidates.
    pub fn passages(&self, source: &Source) -> Source {
        let open = self.entries.iter().filter(|entry| entry.is_open());
        let candidates = open.flat_map(|entry| &entry.candidates);
        let places = candidates.flat_map(|candidate| &candidate.places);
        let passage = |place: &Span| around(source, place.clone(), self.margin);
        source.passages(places.map(passage).collect())
    }

    /// The question, given the merged answer so far.
    pub fn text(&self, answer: &AnswerNode) -> String {
        let mut text = String::new();
        let steps = self.entries.first().map_or(&[][..], |entry| &entry.steps);
        let item_steps = item_of(steps);
        let subject = answer.at(&Step::texts(item_steps)).unwrap_or(answer);
        if !item_steps.is_empty() && item_steps != steps {
            _ = writeln!(
                text,
                "This is about one item of a list: {}",
                subject.without_items()
            );
        }
        for entry in self.entries.iter().filter(|entry| entry.is_open()) {
            describe(entry, &mut text);
        }
        for (keys, list) in subject.lists().into_iter().take(MAX_LISTS) {
            let (pointer, count) = (pointer_to(&keys), list.items().len());
            _ = writeln!(
                text,
                "All parts together gave {count} items for the list {pointer}."
            );
        }
        text += "Each part's value is for that part alone. Give the value that holds for the source as a \
            whole, so add up what was counted or summed. Leave out every other field";
        text + match item_steps {
            [] => ", and the items of lists that are not shown.",
            _ => " that you may, and give no other item.",
        }
    }
}

fn describe(entry: &Entry, text: &mut String) {
    let subject = match pointer_to(&entry.steps_in_reply()) {
        pointer if pointer.is_empty() => "the answer".to_owned(),
        pointer => pointer,
    };
    let mut said = entry
        .candidates
        .iter()
        .map(|candidate| candidate.node.canonical());
    let first = said.next();
    let values = match (&*entry.faults, said.all(|other| Some(other) == first)) {
        ([], true) => "these values",
        ([], false) => "different values",
        _ => "together this value",
    };
    _ = writeln!(
        text,
        "The parts of a long source gave {values} for {subject}, in this order:"
    );
    for candidate in &entry.candidates {
        _ = writeln!(text, "- {}", candidate.node);
    }
    for fault in &entry.faults {
        _ = writeln!(
            text,
            "It has this fault, which you are to correct from the source: {fault}"
        );
    }
}
