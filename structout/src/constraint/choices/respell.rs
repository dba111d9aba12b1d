//! Puts choices that are written in another case, or with other separators, into the list's spelling.

use super::Choices;
use super::sites::sites;
use crate::answer::Reading;
use crate::read::json_string;
use crate::report::{ParseError, Repair, RepairKind, Violation};
use crate::value::Answer;
use std::collections::{BTreeMap, HashSet};

pub(crate) struct Respelling {
    /// The answer with the list's spellings.
    answer: Answer,
    repairs: Vec<Repair>,
}

impl Respelling {
    /// Finds the values to respell, or `None` if there are none. `bare_reply` is the reply, if its
    /// syntax needs no quotes.
    pub fn of(all: &[Choices], answer: &Answer, bare_reply: Option<&str>) -> Option<Self> {
        let root = answer.tree()?;
        // Two pointers may name one value.
        let mut found = BTreeMap::new();
        for site in sites(all, root, &[]) {
            let bare = bare_reply.and_then(|reply| reply.get(site.node.reply.clone()?));
            if let Some(value) = site.respelling(bare) {
                found.insert(site.node.written.start, (site.node, value));
            }
        }
        let mut edits = Vec::new();
        let mut repairs = Vec::new();
        for (node, value) in found.into_values() {
            edits.push((node.written.clone(), json_string(value)));
            repairs.push(Repair {
                kind: RepairKind::Name,
                path: root.pointer_to(node),
                span: node.reply.clone(),
            });
        }
        (!edits.is_empty()).then(|| Self {
            answer: answer.with_scalars(edits),
            repairs,
        })
    }

    /// The reading as if the model had used the list's spellings. `read_json` decodes an answer anew.
    pub fn apply(self, first: Reading, read_json: &mut dyn FnMut(&str) -> Reading) -> Reading {
        let Some(mut repairs) = self.repairs_that_stand(&first) else {
            return Reading {
                answer: Some(self.answer),
                ..first
            };
        };
        repairs.extend(self.repairs);
        let json = self.answer.json();
        let second = read_json(json);
        let start = first.decoded.map_or(0, |decoded| decoded.start);
        let decoded = second.decoded;
        Reading {
            outcome: second
                .outcome
                .map(|_| repairs)
                .map_err(ParseError::without_spans),
            decoded: decoded.map(|decoded| decoded.read_from(json.to_owned(), start)),
            answer: Some(self.answer),
            repairs_if_lossless: None,
        }
    }

    /// The reading's repairs. `None` if it has faults other than at the respelled values, whose spelling
    /// may break a pattern.
    fn repairs_that_stand(&self, reading: &Reading) -> Option<Vec<Repair>> {
        let error = match &reading.outcome {
            Ok(repairs) => return Some(repairs.clone()),
            Err(error) => error,
        };
        let spans: HashSet<_> = self.repairs.iter().filter_map(Repair::span).collect();
        let is_respelled =
            |fault: &Violation| fault.span().is_some_and(|span| spans.contains(&span));
        let are_all_respelled = error.violations().iter().all(is_respelled);
        reading
            .repairs_if_lossless
            .clone()
            .filter(|_| are_all_respelled)
    }
}
