//! Walks a label and an answer side by side, and gives each leaf its outcome.

use super::align::align;
use super::equality::{Form, form_of, leaf_key, variant_key};
use super::fingerprint::Fingerprint;
use crate::report::{EACH, escaped_step};
use crate::schema::{ObjectKind, Outline, OutlineEntry, OutlineId};
use crate::value::AnswerNode;
use std::collections::BTreeMap;

/// The step of a pointer to an item that the answer's list lacks, as in JSON Patch.
const MISSING_ITEM: &str = "-";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Right,
    Wrong,
    /// Only the label has a value.
    Missed,
    /// Only the answer has a value.
    Spurious,
    /// Neither has a value.
    Absent,
}

impl Outcome {
    pub fn is_mistake(self) -> bool {
        matches!(self, Self::Wrong | Self::Missed | Self::Spurious)
    }
}

pub(crate) struct Leaf<'a> {
    /// Where the value stands in the answer, or would stand.
    pub pointer: &'a str,
    /// The pointer with `*` for each index of a list and each key of a map.
    pub field: &'a str,
    pub outcome: Outcome,
    pub label: Option<&'a AnswerNode>,
    pub answer: Option<&'a AnswerNode>,
}

/// Calls `visit` on each leaf of either value.
pub(crate) fn compare(
    outline: &Outline,
    label: &AnswerNode,
    answer: &AnswerNode,
    visit: &mut dyn FnMut(Leaf<'_>),
) {
    let mut walk = Walk {
        outline,
        pointer: String::new(),
        field: String::new(),
        visit,
    };
    walk.values(Outline::ROOT, Some(label), Some(answer));
}

/// Calls `visit` with the pointer of each leaf of an answer, and with whether its value is absent.
pub(crate) fn leaves(outline: &Outline, answer: &AnswerNode, visit: &mut dyn FnMut(&str, bool)) {
    compare(outline, answer, answer, &mut |leaf| {
        visit(leaf.pointer, leaf.outcome == Outcome::Absent);
    });
}

/// A pointer, and then those of the values that hold it.
pub(crate) fn with_ancestors(pointer: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(pointer), |pointer| Some(pointer.rsplit_once('/')?.0))
}

type Side<'n> = Option<&'n AnswerNode>;

struct Walk<'a> {
    outline: &'a Outline,
    pointer: String,
    field: String,
    visit: &'a mut dyn FnMut(Leaf<'_>),
}

impl Walk<'_> {
    fn values(&mut self, id: OutlineId, label: Side<'_>, answer: Side<'_>) {
        let entry = self.outline.entry(id);
        let form =
            |side: Side<'_>| side.map_or(Form::Absent, |node| form_of(self.outline, entry, node));
        let forms = [label, answer].map(form);
        let label = label.filter(|_| forms[0] != Form::Absent);
        let answer = answer.filter(|_| forms[1] != Form::Absent);
        match forms {
            [Form::Absent | Form::Leaf, Form::Absent | Form::Leaf] => {
                let is_equal = |(left, right)| leaf_key(entry, left) == leaf_key(entry, right);
                self.leaf(label.zip(answer).is_some_and(is_equal), label, answer);
            }
            [Form::Absent | Form::List, Form::Absent | Form::List] => {
                self.lists(entry, label, answer)
            }
            [Form::Absent | Form::Object, Form::Absent | Form::Object] => {
                self.objects(entry, label, answer)
            }
            _ if entry.kind == ObjectKind::KeyedEnum && !forms.contains(&Form::List) => {
                self.objects(entry, label, answer)
            }
            _ => {
                self.values(id, label, None);
                self.values(id, None, answer);
            }
        }
    }

    fn objects(&mut self, entry: &OutlineEntry, label: Side<'_>, answer: Side<'_>) {
        let mut members: BTreeMap<&str, [Side<'_>; 2]> = BTreeMap::new();
        for (side, object) in [label, answer].into_iter().enumerate() {
            for (key, value) in object.map_or(&[][..], AnswerNode::members) {
                members.entry(key).or_default()[side] = Some(value);
            }
        }
        let is_same = |(left, right)| variant_key(entry, left) == variant_key(entry, right);
        let is_one_variant = label.zip(answer).is_none_or(is_same);
        match entry.kind {
            // Many passages can show the same value, so only the value counts.
            ObjectKind::Cited => _ = members.remove("quote"),
            ObjectKind::KeyedEnum => self.leaf(is_one_variant, label, answer),
            _ if members.is_empty() && entry.properties.is_empty() => self.leaf(true, None, None),
            _ => {}
        }
        let is_tag = |key| matches!(&entry.kind, ObjectKind::Tagged { tags } if tags.contains(key));
        for (key, id) in &entry.properties {
            // The keys of an enum's other variants are not absent values.
            let left_out = (entry.kind == ObjectKind::Record).then_some([None, None]);
            if let Some([label, answer]) = members.remove(&**key).or(left_out) {
                let step = escaped_step(key);
                if is_one_variant || is_tag(key) || label.is_none() || answer.is_none() {
                    self.part([&step, &step], *id, label, answer);
                } else {
                    // The same key means something else in another variant.
                    self.part([&step, &step], *id, label, None);
                    self.part([&step, &step], *id, None, answer);
                }
            }
        }
        for (key, [label, answer]) in members {
            self.part(
                [&escaped_step(key), EACH],
                entry.other_values,
                label,
                answer,
            );
        }
    }

    fn lists(&mut self, entry: &OutlineEntry, label: Side<'_>, answer: Side<'_>) {
        let [labels, answers] = [label, answer].map(|list| list.map_or(&[][..], AnswerNode::items));
        if entry.is_positional {
            for index in 0..labels.len().max(answers.len()) {
                let step = index.to_string();
                self.part(
                    [&step, &step],
                    entry.item(index),
                    labels.get(index),
                    answers.get(index),
                );
            }
            return;
        }
        let fingerprint = |item| Fingerprint::of(self.outline, entry.items, item);
        let [left, right] =
            [labels, answers].map(|items| Vec::from_iter(items.iter().map(fingerprint)));
        let mut unpaired: Vec<_> = labels.iter().map(Some).collect();
        for (index, partner) in align(&left, &right).into_iter().enumerate() {
            let label = partner.and_then(|partner| unpaired[partner].take());
            self.part(
                [&index.to_string(), EACH],
                entry.items,
                label,
                answers.get(index),
            );
        }
        for label in unpaired.into_iter().flatten() {
            self.part([MISSING_ITEM, EACH], entry.items, Some(label), None);
        }
    }

    /// Compares the values one step below. `steps` are that of the pointer, and that of the field.
    fn part(&mut self, steps: [&str; 2], id: OutlineId, label: Side<'_>, answer: Side<'_>) {
        let (pointer_len, field_len) = (self.pointer.len(), self.field.len());
        self.pointer.extend(["/", steps[0]]);
        self.field.extend(["/", steps[1]]);
        self.values(id, label, answer);
        self.pointer.truncate(pointer_len);
        self.field.truncate(field_len);
    }

    fn leaf(&mut self, is_equal: bool, label: Side<'_>, answer: Side<'_>) {
        let outcome = match (label, answer) {
            (Some(_), Some(_)) if is_equal => Outcome::Right,
            (Some(_), Some(_)) => Outcome::Wrong,
            (Some(_), None) => Outcome::Missed,
            (None, Some(_)) => Outcome::Spurious,
            (None, None) => Outcome::Absent,
        };
        (self.visit)(Leaf {
            pointer: &self.pointer,
            field: &self.field,
            outcome,
            label,
            answer,
        });
    }
}
