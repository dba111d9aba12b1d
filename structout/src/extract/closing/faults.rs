//! Which part of a merged answer to ask about for each of its faults.

use super::Closing;
use crate::extract::merge::{Candidate, Dispute, Step};
use crate::report::{Span, Violation, ViolationKind, index_of, steps_of};
use crate::value::AnswerNode;

/// The most faults that are asked about. More mean that the answer is wrong as a whole.
const MAX_FAULTS: usize = 48;

/// A dispute for each part with faults, the inner ones first. `None` if a fault cannot be asked about.
pub(super) fn disputes_of(
    violations: &[Violation],
    answer: &AnswerNode,
    closing: &Closing<'_>,
) -> Option<Vec<Dispute>> {
    if violations.len() > MAX_FAULTS {
        return None;
    }
    let mut disputes: Vec<Dispute> = Vec::new();
    for violation in violations {
        let steps = part_for(violation, answer)?;
        let fault = violation.to_string();
        match disputes.iter_mut().find(|known| known.steps == steps) {
            Some(known) => known.faults.push(fault),
            None => disputes.push(dispute(steps, fault, answer, closing)?),
        }
    }
    disputes.sort_by_key(|dispute| std::cmp::Reverse(dispute.steps.len()));
    Some(disputes)
}

/// The steps to the innermost item that holds the fault, or else to the value that a check has refused.
/// What no chunk has found, such as a required field, is not asked for: the model would make it up.
fn part_for(violation: &Violation, answer: &AnswerNode) -> Option<Vec<Step>> {
    let path = steps_of(violation.path())?;
    let nodes = answer.path(&path);
    let step = |(parent, text): (&&AnswerNode, &String)| match index_of(text) {
        Some(index) if parent.is_list() => Step::Item(index),
        _ => Step::Key(text.clone()),
    };
    let mut steps: Vec<_> = nodes[..nodes.len() - 1]
        .iter()
        .zip(&path)
        .map(step)
        .collect();
    match steps.iter().rposition(|step| matches!(step, Step::Item(_))) {
        Some(item) => steps.truncate(item + 1),
        None if violation.kind() == ViolationKind::Custom => {}
        None => return None,
    }
    Some(steps)
}

fn dispute(
    steps: Vec<Step>,
    fault: String,
    answer: &AnswerNode,
    closing: &Closing<'_>,
) -> Option<Dispute> {
    let value = answer.at(&Step::texts(&steps))?;
    let is_short = value.to_string().len() <= closing.size.of_window() / 4;
    let (node, lists) = match is_short {
        true => (value.clone(), Vec::new()),
        false => (value.without_items(), value.lists()),
    };
    let place_of = |scalar: &AnswerNode| {
        let mut found = closing
            .chunks
            .iter()
            .flat_map(|chunk| chunk.occurrences_of(scalar));
        scalar.source.clone().or_else(|| found.next().cloned())
    };
    let scalars = node.scalars();
    let places: Vec<Span> = scalars.iter().copied().filter_map(place_of).collect();
    let is_item = matches!(steps.last(), Some(Step::Item(_)));
    if scalars.is_empty() || (is_item && places.is_empty()) {
        return None;
    }
    Some(Dispute {
        steps,
        candidates: vec![Candidate { node, places }],
        lists: lists
            .into_iter()
            .map(|(keys, list)| (keys, list.clone()))
            .collect(),
        faults: vec![fault],
    })
}
