//! Merges answers, with the value that most of them have at each place. The earliest answer wins a tie.

use super::clusters::{Clusters, kept_count};
use crate::compare::{Fingerprint, Form, form_of, leaf_key, variant_key};
use crate::schema::{ObjectKind, Outline, OutlineEntry, OutlineId};
use crate::value::{AnswerNode, Content};
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

/// What one answer has at a place. `None` if it leaves the key out.
type Vote<'n> = Option<&'n AnswerNode>;

/// The votes that count for each other.
#[derive(PartialEq)]
enum Group {
    Absent,
    Leaf(String),
    List,
    /// The objects of one variant.
    Object(String),
    /// The values that rest on a passage. The passage goes with its value, so these are not merged.
    Cited(Fingerprint),
}

/// The merged value. `None` if its key is to be left out.
pub(super) fn majority(outline: &Outline, id: OutlineId, votes: &[Vote<'_>]) -> Option<AnswerNode> {
    let entry = outline.entry(id);
    let groups = Vec::from_iter(votes.iter().map(|vote| group_of(outline, id, *vote)));
    let size = |group: &&Group| groups.iter().filter(|other| other == group).count();
    let largest = groups.iter().min_by_key(|group| Reverse(size(group)))?;
    let mut winners = votes
        .iter()
        .zip(&groups)
        .filter(|(_, group)| *group == largest)
        .map(|(vote, _)| *vote);
    let content = match largest {
        Group::List if entry.is_positional => {
            tuple(outline, entry, &Vec::from_iter(winners.flatten()))
        }
        Group::List => list(outline, entry.items, &Vec::from_iter(winners.flatten())),
        Group::Object(_) => object(outline, entry, &Vec::from_iter(winners.flatten())),
        _ => return winners.next()?.cloned(),
    };
    Some(content.into())
}

fn group_of(outline: &Outline, id: OutlineId, vote: Vote<'_>) -> Group {
    let entry = outline.entry(id);
    let Some(node) = vote else {
        return Group::Absent;
    };
    match form_of(outline, entry, node) {
        Form::Absent => Group::Absent,
        Form::Leaf => Group::Leaf(leaf_key(entry, node)),
        Form::List => Group::List,
        Form::Object if entry.kind == ObjectKind::Cited => {
            Group::Cited(Fingerprint::of(outline, id, node))
        }
        Form::Object => Group::Object(variant_key(entry, node)),
    }
}

fn object(outline: &Outline, entry: &OutlineEntry, objects: &[&AnswerNode]) -> Content {
    let mut keys = Vec::new();
    let mut votes = HashMap::new();
    for (voter, object) in objects.iter().enumerate() {
        for (key, value) in object.members() {
            let own = votes.entry(key).or_insert_with(|| {
                keys.push(key);
                vec![None; objects.len()]
            });
            own[voter] = Some(value);
        }
    }
    if entry.is_map() {
        // A map's keys are voted on as a list's items are, and each value by the votes that have its key.
        votes
            .values_mut()
            .for_each(|own| own.retain(Option::is_some));
        let mut best = keys.clone();
        best.sort_by_key(|key| Reverse(votes[key].len()));
        best.truncate(kept_count(votes.values().map(Vec::len), objects));
        let best = HashSet::<_>::from_iter(best);
        keys.retain(|key| best.contains(key));
    }
    let member = |key: &String| {
        Some((
            key.clone(),
            majority(outline, entry.member(key), &votes[key])?,
        ))
    };
    Content::Object(keys.into_iter().filter_map(member).collect())
}

fn tuple(outline: &Outline, entry: &OutlineEntry, tuples: &[&AnswerNode]) -> Content {
    let item = |index| {
        let votes = Vec::from_iter(tuples.iter().map(|tuple| tuple.items().get(index)));
        majority(outline, entry.item(index), &votes)
    };
    Content::List((0..).map_while(item).collect())
}

fn list(outline: &Outline, id: OutlineId, lists: &[&AnswerNode]) -> Content {
    let clusters = Clusters::of(outline, id, lists).kept(lists);
    let merged = clusters
        .iter()
        .filter_map(|votes| majority(outline, id, votes));
    Content::List(merged.collect())
}
