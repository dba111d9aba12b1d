//! Finding an update's new quotes in its text. The record's other quotes come from earlier texts.

use crate::answer::Reading;
use crate::constraint::SourceConstraint;
use crate::report::{ParseError, Repair, Spans};
use crate::schema::{Marks, Schema};
use crate::source::Source;
use crate::value::{Answer, AnswerNode, Content};
use std::collections::HashSet;

/// The spans of the quotes at or below the `changed` steps, and any doubts about them.
pub(super) fn find_new_quotes<'s>(
    quotes: &dyn SourceConstraint,
    schema: &Schema,
    source: &Source,
    record: &AnswerNode,
    changed: impl Iterator<Item = &'s [String]>,
) -> Result<(Spans, Vec<Repair>), ParseError> {
    let mut new = HashSet::new();
    for steps in changed {
        new.insert(steps.to_vec());
        new.extend(citations_around(schema, steps));
    }
    let mut root = record.clone();
    blank_old_quotes(&mut root, schema.marks(), &mut Vec::new(), &new);
    let mut reading = Reading::from(Ok(Vec::new()));
    reading.answer = Some(Answer::from(root));
    quotes.check(source, &mut reading);
    let doubts = reading.outcome.map_err(ParseError::without_spans)?;
    let root = reading.answer.as_ref().and_then(Answer::tree);
    Ok((
        root.map(AnswerNode::source_spans).unwrap_or_default(),
        doubts,
    ))
}

/// The steps to the passage of each `Cited` whose value holds `steps`. The old passage does not show a
/// new value.
fn citations_around(schema: &Schema, steps: &[String]) -> impl Iterator<Item = Vec<String>> {
    let is_cited = move |depth: &usize| {
        steps[*depth] == "value" && schema.at(&steps[..*depth]).keys() == ["quote", "value"]
    };
    let passage = move |depth: usize| [&steps[..depth], &["quote".to_owned()]].concat();
    (0..steps.len()).filter(is_cited).map(passage)
}

fn blank_old_quotes(
    node: &mut AnswerNode,
    marks: Marks<'_>,
    steps: &mut Vec<String>,
    new: &HashSet<Vec<String>>,
) {
    if new.contains(steps) {
        return;
    }
    let marks = marks.of_value(node);
    if marks.quote(node).is_some() {
        *node = AnswerNode::null();
    }
    let mut visit = |step: String, part: &mut AnswerNode| {
        let marks = marks.part(&step);
        steps.push(step);
        blank_old_quotes(part, marks, steps, new);
        steps.pop();
    };
    match &mut node.content {
        Content::List(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                visit(index.to_string(), item);
            }
        }
        Content::Object(members) => {
            for (key, value) in members {
                visit(key.clone(), value);
            }
        }
        _ => {}
    }
}
