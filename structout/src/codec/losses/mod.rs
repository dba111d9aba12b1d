//! What a retry's answer has lost of an earlier one.
//!
//! Asked to correct a few values, a model may send only those. Such an answer is valid, and would replace
//! the rows that had no fault. So it is only taken once the model, told what is missing, gives it again.

mod earlier;
mod search;

pub(crate) use earlier::EarlierAnswer;

use super::judge::confirms;
use super::verdict::{Rejection, Verdict};
use crate::chat::Reply;
use crate::report::{ParseError, Violation, ViolationKind, excerpt};
use crate::value::Answer;
use search::{Loss, LossSearch};

/// The most places with losses that the model is told of, and the most JSON that it is shown of each.
const MAX_LOSSES: usize = 8;
const MAX_SHOWN_BYTES: usize = 600;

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
