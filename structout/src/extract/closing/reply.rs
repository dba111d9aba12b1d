//! Reading the reply to a closing question.

use super::question::{Entry, Question};
use crate::constraint::SourceConstraint;
use crate::extract::merge::Step;
use crate::report::{Violation, pointer_to};
use crate::source::Source;
use crate::value::{Answer, AnswerNode, Content};

/// The model's value for each entry that it has answered, with the spans of its quotes. The reply's
/// other values were not asked for, and are not looked at.
pub(super) fn winners(
    question: &Question,
    reply: &AnswerNode,
    answer: &AnswerNode,
    quotes: Option<&dyn SourceConstraint>,
    passages: &Source,
) -> Result<Vec<Option<AnswerNode>>, Vec<Violation>> {
    let mut winners = Vec::new();
    for entry in &question.entries {
        let node = value_in(reply, answer, &entry.steps).filter(|_| entry.is_open());
        winners.push(
            node.map(|node| winner(entry, node, quotes, passages))
                .transpose()?,
        );
    }
    if winners.iter().any(Option::is_some) {
        return Ok(winners);
    }
    let unanswered = |entry: &Entry| {
        let pointer = pointer_to(&entry.steps_in_reply());
        let why = format!("the parts of the source disagree on `{pointer}`, so give its value");
        Violation::new("", why)
    };
    let open = question.entries.iter().filter(|entry| entry.is_open());
    Err(open.map(unanswered).collect())
}

/// The reply's value for the place at `steps` of the merged answer.
fn value_in<'r>(
    reply: &'r AnswerNode,
    answer: &AnswerNode,
    steps: &[Step],
) -> Option<&'r AnswerNode> {
    let Some((step, rest)) = steps.split_first() else {
        return Some(reply).filter(|value| !value.is_null());
    };
    match step {
        Step::Key(key) => value_in(reply.part(key)?, answer.part(key).unwrap_or(answer), rest),
        Step::Item(index) => {
            let item = answer.items().get(*index)?;
            value_in(same_item(reply.items(), item)?, item, rest)
        }
    }
}

/// The one of `items` that is most like `item`.
fn same_item<'r>(items: &'r [AnswerNode], item: &AnswerNode) -> Option<&'r AnswerNode> {
    let fields = || {
        item.members()
            .iter()
            .filter(|(_, value)| !value.is_container() && !value.is_null())
    };
    let likeness = |other: &AnswerNode| {
        let is_equal = |(key, own): &&(String, AnswerNode)| {
            other
                .part(key)
                .is_some_and(|value| value.canonical() == own.canonical())
        };
        fields().filter(is_equal).count()
    };
    let most = items.iter().map(likeness).max()?;
    let mut best = items.iter().filter(|other| likeness(other) == most);
    let is_alike = most > 0 || fields().nth(1).is_none();
    best.next().filter(|_| is_alike && best.next().is_none())
}

fn winner(
    entry: &Entry,
    node: &AnswerNode,
    quotes: Option<&dyn SourceConstraint>,
    passages: &Source,
) -> Result<AnswerNode, Vec<Violation>> {
    // Lists that the question has not shown are joined already.
    let has_shown_items = |node: &AnswerNode| {
        node.lists()
            .iter()
            .any(|(_, list)| !list.items().is_empty())
    };
    let shows_items = entry
        .candidates
        .iter()
        .any(|candidate| has_shown_items(&candidate.node));
    let node = if shows_items {
        node.clone()
    } else {
        node.without_items()
    };
    let said = node.canonical();
    let mut known = entry.candidates.iter().map(|candidate| &candidate.node);
    if let Some(known) = known.find(|known| known.canonical() == said) {
        return Ok(known.clone());
    }
    let steps = entry.steps_in_reply();
    if let ([faulty], false) = (&entry.candidates[..], entry.faults.is_empty())
        && item_count(&node) < item_count(&faulty.node)
    {
        let why = "this has fewer items than the parts of the source gave: keep them all";
        return Err(vec![Violation::new(pointer_to(&steps), why)]);
    }
    let Some(quotes) = quotes else {
        return Ok(node);
    };
    let mut alone = Answer::from(inside(&entry.steps, node.clone()));
    let Some(root) = alone.tree_mut() else {
        return Ok(node);
    };
    quotes.place(passages, root)?;
    Ok(root.at(&steps).cloned().unwrap_or(node))
}

fn item_count(node: &AnswerNode) -> usize {
    node.lists()
        .iter()
        .map(|(_, list)| list.items().len())
        .sum()
}

/// An answer that has only `node`, at `steps`.
fn inside(steps: &[Step], node: AnswerNode) -> AnswerNode {
    let wrap = |inner, step: &Step| match step {
        Step::Key(key) => Content::Object(vec![(key.clone(), inner)]).into(),
        Step::Item(_) => Content::List(vec![inner]).into(),
    };
    steps.iter().rev().fold(node, wrap)
}
