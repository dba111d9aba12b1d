//! Holds a reading to the choices.
//!
//! It works on the answer's own form, so it is the same for every format and vendor, and a key's
//! spelling or a string that holds JSON cannot hide a value from it.

use super::Choices;

use super::review::{Spot, faults, spots};
use crate::answer::{OwnForm, Reading};
use crate::read::{Outline, json_string};
use crate::report::{Repair, RepairKind, Violation, ViolationKind};
use std::collections::{BTreeMap, HashSet};

/// Reads an answer in its own form.
type Reread<'a, T> = &'a dyn Fn(&str) -> Reading<T>;

impl Choices {
    /// `reread` is `None` if nothing may be repaired.
    pub fn hold<T>(
        all: &[Self],
        mut reading: Reading<T>,
        reread: Option<Reread<'_, T>>,
    ) -> Reading<T> {
        if let Some(reread) = reread {
            reading = respelled(all, reading, reread);
        }
        let own_form = reading.own_form.as_ref();
        let faults = match own_form.and_then(|own| Some((own, Outline::of(&own.json)?))) {
            Some((own, outline)) => {
                let spots = spots(all, &outline, &[]);
                if let Ok(parsed) = &mut reading.outcome {
                    clear_doubts(&mut parsed.repairs, &spots, own, &outline);
                }
                placed_faults(&spots, own, &outline)
            }
            None if reading.outcome.is_err() => Vec::new(),
            None => vec![Violation::mismatch(
                ViolationKind::Syntax,
                "JSON",
                "other text",
            )],
        };
        reading.refused_for(faults)
    }

    /// Whether a value at `steps` of the answer keeps to all choices as it stands.
    pub fn admit(all: &[Self], json: &str, steps: &[String]) -> bool {
        Outline::of(json).is_some_and(|outline| {
            let spots = spots(all, &outline, steps);
            spots.iter().all(|spot| spot.is_allowed(&outline))
        })
    }
}

/// Text without quotes is no remark if it is one of the choices.
fn clear_doubts(repairs: &mut [Repair], spots: &[Spot<'_>], own: &OwnForm, outline: &Outline<'_>) {
    let chosen = spots.iter().filter(|spot| spot.is_chosen(outline));
    let chosen: HashSet<_> = chosen.filter_map(|spot| own.origin(spot.node)).collect();
    for repair in repairs {
        let is_chosen = repair.span().is_some_and(|span| chosen.contains(&span));
        if repair.kind == RepairKind::BareText && is_chosen {
            repair.kind = RepairKind::BareValue;
        }
    }
}

fn placed_faults(spots: &[Spot<'_>], own: &OwnForm, outline: &Outline<'_>) -> Vec<Violation> {
    let place = |(node, mut fault): (u32, Violation)| {
        fault.span = own.origin(node);
        fault
    };
    let faults = faults(spots, outline);
    faults.into_iter().map(place).collect()
}

/// The reading with each choice in the list's own spelling.
fn respelled<T>(all: &[Choices], mut reading: Reading<T>, reread: Reread<'_, T>) -> Reading<T> {
    let Some(own) = &mut reading.own_form else {
        return reading;
    };
    let Some((json, repairs)) = respell(all, own) else {
        return reading;
    };
    own.json = json.clone();
    let spans: HashSet<_> = repairs.iter().filter_map(Repair::span).collect();
    let mut all_repairs = match &mut reading.outcome {
        Ok(parsed) => std::mem::take(&mut parsed.repairs),
        // The old spelling may have broken a pattern.
        Err(error) => {
            let is_respelled =
                |fault: &Violation| fault.span().is_some_and(|span| spans.contains(&span));
            let are_all_respelled = error.violations.iter().all(is_respelled);
            match reading.forgiven.take_if(|_| are_all_respelled) {
                Some(forgiven) => forgiven,
                None => return reading,
            }
        }
    };
    all_repairs.extend(repairs);
    let second = reread(&json);
    let start = reading.answer.map_or(0, |answer| answer.start);
    Reading {
        outcome: match second.outcome {
            Ok(mut parsed) => {
                parsed.repairs = all_repairs;
                Ok(parsed)
            }
            Err(error) => Err(error.without_spans()),
        },
        answer: second.answer.map(|answer| answer.read_from(json, start)),
        ..reading
    }
}

/// The JSON with other spellings replaced, if it has any, and a repair for each.
fn respell(all: &[Choices], own: &OwnForm) -> Option<(String, Vec<Repair>)> {
    let outline = Outline::of(&own.json)?;
    // Two pointers may name one value.
    let mut found: BTreeMap<u32, (Spot<'_>, &str)> = BTreeMap::new();
    for spot in spots(all, &outline, &[]) {
        if let Some(value) = spot.respelling(&outline) {
            found.insert(spot.node, (spot, value));
        }
    }
    let mut edits = Vec::new();
    let mut repairs = Vec::new();
    for (node, (spot, value)) in found {
        edits.push((outline.span(node), json_string(value)));
        repairs.push(Repair {
            kind: RepairKind::Name,
            path: spot.path,
            span: own.origin(node),
        });
    }
    (!edits.is_empty()).then(|| (outline.edited(edits), repairs))
}
