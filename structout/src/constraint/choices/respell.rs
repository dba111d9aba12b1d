//! Puts choices that are written in another case, or with other separators, into the list's spelling.

use super::Choices;
use super::sites::sites;
use crate::answer::{OwnForm, Reading};
use crate::read::{Outline, json_string};
use crate::report::{Repair, RepairKind, Violation};
use std::collections::{BTreeMap, HashSet};

pub(crate) struct Respelling {
    /// The answer in its own form, with the list's spellings.
    json: String,
    repairs: Vec<Repair>,
}

impl Respelling {
    /// `None` if there is nothing to respell. `bare_reply` is the reply, if its format needs no quotes.
    pub fn of(all: &[Choices], own: &OwnForm, bare_reply: Option<&str>) -> Option<Self> {
        let outline = Outline::of(&own.json)?;
        // Two pointers may name one value.
        let mut found = BTreeMap::new();
        for site in sites(all, &outline, &[]) {
            let bare = bare_reply.and_then(|reply| reply.get(own.origin(site.node)?));
            if let Some(value) = site.respelling(&outline, bare) {
                found.insert(site.node, (site.path, value));
            }
        }
        let mut edits = Vec::new();
        let mut repairs = Vec::new();
        for (node, (path, value)) in found {
            edits.push((outline.span(node), json_string(value)));
            repairs.push(Repair {
                kind: RepairKind::Name,
                path,
                span: own.origin(node),
            });
        }
        (!edits.is_empty()).then(|| Self {
            json: outline.edited(edits),
            repairs,
        })
    }

    /// The reading as if the model had spelled them so. `reread` reads an answer in its own form.
    pub fn apply<T>(
        self,
        mut first: Reading<T>,
        reread: impl Fn(&str) -> Reading<T>,
    ) -> Reading<T> {
        let earlier_repairs = self.repairs_that_stand(&first);
        if let Some(own) = &mut first.own_form {
            own.json.clone_from(&self.json);
        }
        let Some(mut repairs) = earlier_repairs else {
            return first;
        };
        repairs.extend(self.repairs);
        let second = reread(&self.json);
        let start = first.answer.map_or(0, |answer| answer.start);
        Reading {
            outcome: match second.outcome {
                Ok(mut parsed) => {
                    parsed.repairs = repairs;
                    Ok(parsed)
                }
                Err(error) => Err(error.without_spans()),
            },
            answer: second
                .answer
                .map(|answer| answer.read_from(self.json, start)),
            own_form: first.own_form,
            forgiven: None,
        }
    }

    /// The reading's repairs, unless it has other faults than the spellings, which may break a pattern.
    fn repairs_that_stand<T>(&self, reading: &Reading<T>) -> Option<Vec<Repair>> {
        let error = match &reading.outcome {
            Ok(parsed) => return Some(parsed.repairs.clone()),
            Err(error) => error,
        };
        let spans: HashSet<_> = self.repairs.iter().filter_map(Repair::span).collect();
        let is_respelled =
            |fault: &Violation| fault.span().is_some_and(|span| spans.contains(&span));
        let are_all_respelled = error.violations().iter().all(is_respelled);
        reading.forgiven.clone().filter(|_| are_all_respelled)
    }
}
