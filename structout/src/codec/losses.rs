//! What a retry's answer has lost of an earlier one.
//!
//! Asked to correct a few values, a model may send only those. Such an answer is valid, and would replace
//! the rows that had no fault. So it is only taken once the model, told what is missing, gives it again.

use super::judge::confirms;
use super::patch::InvalidAnswer;
use super::request::Codec;
use super::verdict::{Rejection, Verdict};
use crate::chat::Reply;
use crate::report::{ParseError, Violation, ViolationKind, excerpt, pointer_to};
use crate::value::{Answer, AnswerNode};
use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};

/// How many of the new answer's other rows are tried as the edited form of a row.
const MAX_TRIED: usize = 16;

/// The most places with losses that the model is told of, and the most JSON that it is shown of each.
const MAX_LOSSES: usize = 8;
const MAX_SHOWN_BYTES: usize = 600;

/// An invalid answer, and where its faults are.
pub(crate) struct EarlierAnswer {
    root: AnswerNode,
    faults: FaultTree,
}

#[derive(Default)]
struct FaultTree {
    kinds: Vec<ViolationKind>,
    below: HashMap<String, FaultTree>,
}

/// The values that are missing from one list or object.
struct Loss {
    pointer: String,
    values: Vec<String>,
    /// Whether the list has no more than the rows that were to be corrected. That is never meant.
    has_only_corrections: bool,
}

impl Codec<'_> {
    /// The verdict's answer, if it is plainly the model's answer and only has faults.
    pub fn earlier_answer(&self, verdict: &Verdict) -> Option<EarlierAnswer> {
        let Err(Rejection::Invalid(error)) = &verdict.outcome else {
            return None;
        };
        let root = verdict.answer.as_ref()?.tree()?;
        let schema = self.constraints.schema.as_ref()?.compiled()?;
        // Past the limit on violations, no row is known to be sound.
        if error.violations().len() >= ParseError::MAX_VIOLATIONS {
            return None;
        }
        let mut faults = FaultTree::default();
        for fault in error.violations() {
            if matches!(
                fault.kind(),
                ViolationKind::Ambiguous | ViolationKind::NoAnswer
            ) {
                return None;
            }
            let steps = InvalidAnswer { root, schema }.steps_to(fault).into_iter();
            let tree = steps.fold(&mut faults, |tree, step| {
                tree.below.entry(step).or_default()
            });
            tree.kinds.push(fault.kind());
        }
        let root = root.clone();
        Some(EarlierAnswer { root, faults })
    }
}

impl Verdict {
    /// Rejects a valid answer that lacks what an earlier one had right.
    pub fn with_losses_from(mut self, earlier: &[EarlierAnswer], reply: &Reply) -> Self {
        let may_pass = matches!(self.outcome, Ok(_) | Err(Rejection::Doubtful(..)));
        let Some(new) = self
            .answer
            .as_ref()
            .filter(|_| may_pass && !earlier.is_empty())
            .and_then(Answer::tree)
        else {
            return self;
        };
        let mut search = LossSearch::default();
        for answer in earlier {
            if search.losses.is_empty() {
                search.compare(&answer.root, new, Some(&answer.faults), false);
            }
        }
        let is_unmeant = search.losses.iter().any(|loss| loss.has_only_corrections);
        if search.losses.is_empty() || (!is_unmeant && confirms(reply, self.json())) {
            return self;
        }
        let faults = search
            .losses
            .iter()
            .take(MAX_LOSSES)
            .map(|loss| loss.violation(is_unmeant));
        let mut error: ParseError = faults.collect();
        if let Err(Rejection::Doubtful(doubts, _)) = &self.outcome {
            error.add(doubts.violations.clone());
        }
        let json = self.json().unwrap_or_default().to_owned();
        self.outcome = Err(match is_unmeant {
            true => Rejection::Invalid(error),
            false => Rejection::Doubtful(error.perhaps_refusal(), json),
        });
        self.repairs_if_lossless = None;
        self
    }
}

impl Loss {
    fn violation(&self, is_unmeant: bool) -> Violation {
        let (kind, way_out) = match is_unmeant {
            true => (ViolationKind::Incomplete, ""),
            false => (ViolationKind::Doubtful, ", unless you mean to drop it"),
        };
        let expected = format_args!("all that your earlier answer had right here{way_out}");
        let values = self.values.join(", ");
        let found = format_args!(
            "{} fewer: {}",
            self.values.len(),
            excerpt(&values, MAX_SHOWN_BYTES)
        );
        Violation::mismatch(kind, expected, found).at_path(&self.pointer)
    }
}

#[derive(Default)]
struct LossSearch {
    /// The steps to the current value in the earlier answer.
    steps: Vec<String>,
    losses: Vec<Loss>,
}

impl LossSearch {
    /// Compares a value of the earlier answer with the new one. It `may_change` if a check has refused a
    /// value around it, since any part may then be the cause.
    fn compare(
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
        for (index, row, faults) in changed {
            let position = others
                .iter()
                .take(MAX_TRIED)
                .position(|other| is_edit_of(other, row));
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

/// Whether `new` is the row `old` with a minority of its parts changed.
fn is_edit_of(new: &AnswerNode, old: &AnswerNode) -> bool {
    let is_kept = |(step, own): &(Cow<'_, str>, &AnswerNode)| {
        new.part(step)
            .is_some_and(|part| own.is_container() || part.canonical() == own.canonical())
    };
    let parts = || old.parts().filter(|(_, part)| !part.is_null());
    let kept = parts().filter(is_kept).count();
    kept > 0 && 2 * kept >= parts().count()
}
