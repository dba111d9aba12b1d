//! Checks a reading against the choices.
//!
//! The check works on the answer's tree, so it is the same for every syntax and vendor, and neither
//! a key's spelling nor a string that holds JSON can hide a value from it.

use super::Choices;
use super::sites::{ChoiceSite, absence, defaulted_sites, faults, sites};
use crate::answer::Reading;
use crate::report::{ParseError, Repair, RepairKind, Violation};
use crate::value::AnswerNode;
use std::collections::HashSet;

impl Choices {
    /// Adds the faults of a reading. One that `is_partial`, as a chunk's is, may leave out any field.
    pub fn check(all: &[Self], reading: &mut Reading, is_partial: bool) {
        let answer = reading.answer.as_ref();
        let faults = match answer.and_then(|answer| Some((answer, answer.tree()?))) {
            Some((answer, root)) => {
                let sites = sites(all, root, &[]);
                if let Ok(repairs) = &mut reading.outcome {
                    clear_doubts(repairs, &sites);
                }
                let mut faults = faults(&sites, answer, root);
                if !is_partial {
                    let absent = defaulted_sites(all, root, &[]);
                    let shown = absent.iter().take(ParseError::MAX_VIOLATIONS);
                    faults.extend(shown.map(|(site, key)| absence(site, key, root)));
                }
                faults
            }
            None if reading.outcome.is_err() => Vec::new(),
            None => vec![Violation::not_json()],
        };
        reading.add_faults(faults);
    }

    /// Whether `value`, at `steps` of the answer, keeps to all choices with no repair.
    pub fn admit(all: &[Self], value: &AnswerNode, steps: &[String]) -> bool {
        let are_allowed = sites(all, value, steps).iter().all(ChoiceSite::is_allowed);
        are_allowed && defaulted_sites(all, value, steps).is_empty()
    }
}

/// Clears the doubt about unquoted text that is one of the choices, and so is no remark.
fn clear_doubts(repairs: &mut [Repair], sites: &[ChoiceSite<'_>]) {
    let chosen = sites.iter().filter(|site| site.is_chosen());
    let chosen: HashSet<_> = chosen.filter_map(|site| site.node.reply.clone()).collect();
    for repair in repairs {
        let is_chosen = repair.span().is_some_and(|span| chosen.contains(&span));
        if repair.kind == RepairKind::BareText && is_chosen {
            repair.kind = RepairKind::BareValue;
        }
    }
}
