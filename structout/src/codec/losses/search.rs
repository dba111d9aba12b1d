//! Finds what an answer lacks of an earlier one.

use super::earlier::FaultTree;
use crate::report::{ViolationKind, pointer_to};
use crate::value::AnswerNode;
use std::collections::{HashMap, HashSet, VecDeque};

/// How many of the new answer's other rows are tried as the edited form of a row.
const MAX_TRIED: usize = 16;

/// The values that are missing from one list or object.
pub(super) struct Loss {
    pub pointer: String,
    pub values: Vec<String>,
    /// Whether the list has no more than the rows that were to be corrected. That is never meant.
    pub has_only_corrections: bool,
}

#[derive(Default)]
pub(super) struct LossSearch {
    /// The steps to the current value in the earlier answer.
    steps: Vec<String>,
    pub losses: Vec<Loss>,
}

impl LossSearch {
    /// Compares a value of the earlier answer with the new one. It `may_change` if a check has refused a
    /// value around it, since any part may then be the cause.
    pub fn compare(
        &mut self,
        old: &AnswerNode,
        new: &AnswerNode,
        faults: Option<&FaultTree>,
        may_change: bool,
    ) {
        let kinds = faults.map_or(&[][..], |faults| &faults.kinds);
        // A value of the wrong type or size, or with a repeat, is to lose something.
        let is_to_shrink = |kind: &ViolationKind| {
            use ViolationKind::{Duplicate, Length, WrongType};
            matches!(kind, Length | Duplicate | WrongType)
        };
        let is_replaced =
            !new.is_null() && (old.is_list(), old.is_object()) != (new.is_list(), new.is_object());
        if is_replaced || kinds.iter().any(is_to_shrink) {
            return;
        }
        let may_change = may_change || !kinds.is_empty();
        let faults_at = |step: &str| faults.and_then(|faults| faults.below.get(step));
        if old.is_list() {
            self.compare_rows(old.items(), new.items(), &faults_at, may_change);
            return;
        }
        let members: HashMap<_, _> = new
            .members()
            .iter()
            .map(|(key, value)| (key, value))
            .collect();
        let mut lost = Vec::new();
        for (key, own) in old.members() {
            let again = members.get(key).copied().filter(|value| !value.is_null());
            if own.is_container() {
                self.descend(key, own, again, faults_at(key), may_change);
            } else if again.is_none() && !own.is_null() && faults_at(key).is_none() && !may_change {
                lost.push(format!("{key:?}: {own}"));
            }
        }
        self.add(lost, false);
    }

    fn descend(
        &mut self,
        step: &str,
        old: &AnswerNode,
        new: Option<&AnswerNode>,
        faults: Option<&FaultTree>,
        may_change: bool,
    ) {
        self.steps.push(step.to_owned());
        self.compare(old, new.unwrap_or(&AnswerNode::null()), faults, may_change);
        self.steps.pop();
    }

    fn compare_rows<'f>(
        &mut self,
        old: &[AnswerNode],
        new: &[AnswerNode],
        faults_at: &dyn Fn(&str) -> Option<&'f FaultTree>,
        may_change: bool,
    ) {
        let mut positions: HashMap<_, Vec<_>> = HashMap::new();
        for (position, row) in new.iter().enumerate().rev() {
            positions.entry(row.canonical()).or_default().push(position);
        }
        let mut others: Vec<_> = new.iter().map(Some).collect();
        let mut changed = Vec::new();
        for (index, row) in old.iter().enumerate() {
            let faults = faults_at(&index.to_string());
            let same = positions
                .get_mut(&row.canonical())
                .filter(|_| faults.is_none());
            match same.and_then(Vec::pop) {
                Some(position) => others[position] = None,
                None => changed.push((index, row, faults)),
            }
        }
        let broken = changed
            .iter()
            .filter(|(.., faults)| faults.is_some())
            .count();
        let mut others: VecDeque<_> = others.into_iter().flatten().collect();
        let mut lost = Vec::new();
        let values = RowValues::of(old);
        // A corrected row must not pass for an edit of a sound one.
        changed.sort_by_key(|(.., faults)| faults.is_none());
        for (index, row, faults) in changed {
            let position = others
                .iter()
                .take(MAX_TRIED)
                .position(|other| values.is_edit(other, row, faults.is_none()));
            match position.and_then(|position| others.remove(position)) {
                Some(edited) => {
                    self.descend(&index.to_string(), row, Some(edited), faults, may_change)
                }
                None if faults.is_none() => lost.push(row.to_string()),
                None => {}
            }
        }
        // Where any row may change, only their number tells.
        if may_change && new.len() + broken >= old.len() {
            return;
        }
        let has_only_corrections =
            broken > 0 && new.len() <= broken && lost.len() + broken == old.len();
        self.add(lost, has_only_corrections);
    }

    fn add(&mut self, values: Vec<String>, has_only_corrections: bool) {
        if !values.is_empty() {
            self.losses.push(Loss {
                pointer: pointer_to(&self.steps),
                values,
                has_only_corrections,
            });
        }
    }
}

/// The values of a list's rows, by which a row is recognised after an edit.
struct RowValues(HashMap<(String, String), usize>);

impl RowValues {
    fn of(rows: &[AnswerNode]) -> Self {
        let mut counts = HashMap::new();
        for value in rows.iter().flat_map(values_of) {
            *counts.entry(value).or_default() += 1;
        }
        Self(counts)
    }

    /// Whether `new` is the row `old` with at most half of its values changed. A row that `is_sound`
    /// must keep a value that no other row has.
    fn is_edit(&self, new: &AnswerNode, old: &AnswerNode, is_sound: bool) -> bool {
        let again: HashSet<_> = values_of(new).collect();
        let (kept, changed): (Vec<_>, Vec<_>) =
            values_of(old).partition(|value| again.contains(value));
        let has_only_containers =
            kept.is_empty() && changed.is_empty() && old.children().next().is_some();
        let is_recognised = kept.iter().any(|value| !is_sound || self.0[value] == 1);
        has_only_containers || (is_recognised && kept.len() >= changed.len())
    }
}

/// The row's own scalars, each with its key or position.
fn values_of(row: &AnswerNode) -> impl Iterator<Item = (String, String)> {
    let scalars = row
        .parts()
        .filter(|(_, part)| !part.is_null() && !part.is_container());
    scalars.map(|(step, part)| (step.into_owned(), part.canonical()))
}
