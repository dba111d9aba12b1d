//! How far the votes agree with an answer.

use crate::compare::{compare, leaves, with_ancestors};
use crate::schema::Outline;
use crate::value::{AnswerNode, Confidence};
use std::collections::{HashMap, HashSet};

/// For each value of `answer`, absent ones too, the share of all `asked` votes that have it. A list or
/// an object counts the votes that have all of it.
pub(super) fn agreement(
    outline: &Outline,
    answer: &AnswerNode,
    votes: &[&AnswerNode],
    asked: usize,
) -> Confidence {
    let mut dissent: HashMap<String, usize> = HashMap::new();
    for vote in votes {
        let mut disputed = HashSet::new();
        compare(outline, vote, answer, &mut |leaf| {
            if leaf.outcome.is_mistake() {
                disputed.extend(with_ancestors(leaf.pointer).map(str::to_owned));
            }
        });
        for pointer in disputed {
            *dissent.entry(pointer).or_default() += 1;
        }
    }
    let mut confidence = Confidence::default();
    leaves(outline, answer, &mut |leaf, _| {
        for pointer in with_ancestors(leaf) {
            let agreeing = votes.len() - dissent.get(pointer).unwrap_or(&0);
            confidence.set_agreement(pointer, agreeing as f64 / asked as f64);
        }
    });
    confidence
}

/// The position of the vote that differs least from the others.
pub(super) fn most_typical(outline: &Outline, votes: &[&AnswerNode]) -> usize {
    let differences = |position: &usize| {
        let mut count = 0;
        for other in votes {
            compare(outline, other, votes[*position], &mut |leaf| {
                count += usize::from(leaf.outcome.is_mistake())
            });
        }
        count
    };
    (0..votes.len()).min_by_key(differences).unwrap_or(0)
}
