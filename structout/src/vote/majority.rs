//! Merges answers, with the value that most of them have at each place. The earliest answer wins a tie.

use crate::compare::{Fingerprint, align, is_absent, scalar_key, variant_key};
use crate::schema::{ObjectKind, Outline, OutlineEntry, OutlineId};
use crate::value::{AnswerNode, Content};
use std::cmp::Reverse;
use std::collections::HashMap;

/// What one answer has at a place. `None` if it leaves the key out.
type Vote<'n> = Option<&'n AnswerNode>;

/// The votes that count for each other.
#[derive(PartialEq)]
enum Group {
    Absent,
    Scalar(String),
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
        Group::List if entry.is_tuple() => {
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
    match vote.filter(|node| !is_absent(node)) {
        None => Group::Absent,
        Some(node) if node.is_list() => Group::List,
        Some(node) if entry.kind == ObjectKind::Cited => {
            Group::Cited(Fingerprint::of(outline, id, node))
        }
        Some(node) if node.is_object() => Group::Object(variant_key(entry, node)),
        Some(node) => Group::Scalar(scalar_key(entry, node)),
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

/// The items of several lists that stand for the same thing.
struct Cluster<'n> {
    items: Vec<Vote<'n>>,
    /// Its place in the merged list: the cluster's index in the first list, or just after that of the
    /// item before it in a later one.
    rank: (usize, usize),
}

/// Keeps each item that most lists have. If the lists spell an item so differently that it has no
/// majority, the best of the rest make up the lists' median length, so that no item is lost.
fn list(outline: &Outline, id: OutlineId, lists: &[&AnswerNode]) -> Content {
    let mut clusters = clusters_of(outline, id, lists);
    let mut lengths = Vec::from_iter(lists.iter().map(|list| list.items().len()));
    lengths.sort_unstable();
    let median = lengths
        .get(lengths.len().saturating_sub(1) / 2)
        .copied()
        .unwrap_or(0);
    let has_majority = |cluster: &&Cluster<'_>| 2 * cluster.items.len() > lists.len();
    let kept = clusters.iter().filter(has_majority).count().max(median);

    clusters.sort_by_key(|cluster| Reverse(cluster.items.len()));
    clusters.truncate(kept);
    clusters.sort_by_key(|cluster| cluster.rank);
    let merged = clusters
        .iter()
        .filter_map(|cluster| majority(outline, id, &cluster.items));
    Content::List(merged.collect())
}

fn clusters_of<'n>(outline: &Outline, id: OutlineId, lists: &[&'n AnswerNode]) -> Vec<Cluster<'n>> {
    let mut clusters: Vec<Cluster<'_>> = Vec::new();
    // That of each cluster's first item.
    let mut known = Vec::new();
    for (voter, list) in lists.iter().enumerate() {
        let fingerprint = |item| Fingerprint::of(outline, id, item);
        let fingerprints = Vec::from_iter(list.items().iter().map(fingerprint));
        let partners = align(&known, &fingerprints);
        let mut last_index = 0;
        for ((item, fingerprint), partner) in list.items().iter().zip(fingerprints).zip(partners) {
            if let Some(partner) = partner {
                clusters[partner].items.push(Some(item));
                last_index = clusters[partner].rank.0;
                continue;
            }
            last_index += usize::from(voter == 0);
            clusters.push(Cluster {
                items: vec![Some(item)],
                rank: (last_index, clusters.len()),
            });
            known.push(fingerprint);
        }
    }
    clusters
}
