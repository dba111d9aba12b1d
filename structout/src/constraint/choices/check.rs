//! Holds a reading to the choices.
//!
//! It works on the answer's own form, so it is the same for every format and vendor, and a key's
//! spelling or a string that holds JSON cannot hide a value from it.

use super::Choices;
use super::sites::{ChoiceSite, faults, sites};
use crate::answer::{OwnForm, Reading};
use crate::read::Outline;
use crate::report::{Repair, RepairKind, Violation};
use std::collections::HashSet;

impl Choices {
    pub fn hold<T>(all: &[Self], mut reading: Reading<T>) -> Reading<T> {
        let own_form = reading.own_form.as_ref();
        let faults = match own_form.and_then(|own| Some((own, Outline::of(&own.json)?))) {
            Some((own, outline)) => {
                let sites = sites(all, &outline, &[]);
                if let Ok(parsed) = &mut reading.outcome {
                    clear_doubts(&mut parsed.repairs, &sites, own, &outline);
                }
                placed_faults(&sites, own, &outline)
            }
            None if reading.outcome.is_err() => Vec::new(),
            None => vec![Violation::not_json()],
        };
        reading.refused_for(faults)
    }

    /// Whether a value at `steps` of the answer keeps to all choices as it stands.
    pub fn admit(all: &[Self], json: &str, steps: &[String]) -> bool {
        Outline::of(json).is_some_and(|outline| {
            let sites = sites(all, &outline, steps);
            sites.iter().all(|site| site.is_allowed(&outline))
        })
    }
}

/// Text without quotes is no remark if it is one of the choices.
fn clear_doubts(
    repairs: &mut [Repair],
    sites: &[ChoiceSite<'_>],
    own: &OwnForm,
    outline: &Outline<'_>,
) {
    let chosen = sites.iter().filter(|site| site.is_chosen(outline));
    let chosen: HashSet<_> = chosen.filter_map(|site| own.origin(site.node)).collect();
    for repair in repairs {
        let is_chosen = repair.span().is_some_and(|span| chosen.contains(&span));
        if repair.kind == RepairKind::BareText && is_chosen {
            repair.kind = RepairKind::BareValue;
        }
    }
}

fn placed_faults(sites: &[ChoiceSite<'_>], own: &OwnForm, outline: &Outline<'_>) -> Vec<Violation> {
    let place = |(node, mut fault): (u32, Violation)| {
        fault.span = own.origin(node);
        fault
    };
    let faults = faults(sites, outline);
    faults.into_iter().map(place).collect()
}
