//! Which items of several lists stand for the same thing, and which of those the merged list keeps.

use crate::compare::{Fingerprint, align};
use crate::schema::{Outline, OutlineId};
use crate::value::AnswerNode;
use std::cmp::Reverse;
use std::collections::HashMap;

pub(super) struct Clusters<'n> {
    /// The items of each cluster, at most one from each list.
    items: Vec<Vec<Option<&'n AnswerNode>>>,
    /// For each list, the clusters of its items.
    orders: Vec<Vec<usize>>,
}

impl<'n> Clusters<'n> {
    pub fn of(outline: &Outline, id: OutlineId, lists: &[&'n AnswerNode]) -> Self {
        let mut items = Vec::new();
        let mut orders = Vec::new();
        // That of each cluster's first item.
        let mut known = Vec::new();
        for list in lists {
            let fingerprint = |item| Fingerprint::of(outline, id, item);
            let fingerprints = Vec::from_iter(list.items().iter().map(fingerprint));
            let partners = align(&known, &fingerprints);
            let mut order = Vec::new();
            for ((item, fingerprint), partner) in
                list.items().iter().zip(fingerprints).zip(partners)
            {
                let cluster = partner.unwrap_or_else(|| {
                    known.push(fingerprint);
                    items.push(Vec::new());
                    items.len() - 1
                });
                items[cluster].push(Some(item));
                order.push(cluster);
            }
            orders.push(order);
        }
        Self { items, orders }
    }

    /// The items of each cluster that the merged list keeps, in its order.
    pub fn kept(mut self, lists: &[&AnswerNode]) -> Vec<Vec<Option<&'n AnswerNode>>> {
        let mut kept = Vec::from_iter(0..self.items.len());
        kept.sort_by_key(|cluster| Reverse(self.items[*cluster].len()));
        kept.truncate(kept_count(self.items.iter().map(Vec::len), lists));
        let ranks = self.ranks();
        kept.sort_by_key(|cluster| ranks[cluster]);
        let take = |cluster: usize| std::mem::take(&mut self.items[cluster]);
        kept.into_iter().map(take).collect()
    }

    /// Each cluster's place: its index in the list whose order the others contradict least, or else just
    /// after the item before it in its own list.
    fn ranks(&self) -> HashMap<usize, (usize, usize)> {
        let positions_in =
            |order: &Vec<usize>| HashMap::<_, _>::from_iter(order.iter().copied().zip(0..));
        let positions = Vec::from_iter(self.orders.iter().map(positions_in));
        let contradictions = |order: &&Vec<usize>| {
            let steps_back = |other: &HashMap<usize, usize>| {
                let shared = Vec::from_iter(order.iter().filter_map(|cluster| other.get(cluster)));
                shared.windows(2).filter(|pair| pair[0] > pair[1]).count()
            };
            positions.iter().map(steps_back).sum::<usize>()
        };
        let typical = self.orders.iter().min_by_key(contradictions);

        let mut ranks = HashMap::new();
        for (index, cluster) in (1..).zip(typical.into_iter().flatten()) {
            ranks.insert(*cluster, (index, 0));
        }
        for order in &self.orders {
            let mut last_index = 0;
            for cluster in order {
                let after_last = (last_index, ranks.len());
                last_index = ranks.entry(*cluster).or_insert(after_last).0;
            }
        }
        ranks
    }
}

/// How many items or keys to keep, given each one's number of votes: those that most `containers` have.
/// If one is spelled so differently that it has no majority, the best of the rest make up the median
/// length, so that nothing is lost.
pub(super) fn kept_count(votes: impl Iterator<Item = usize>, containers: &[&AnswerNode]) -> usize {
    let mut lengths = Vec::from_iter(
        containers
            .iter()
            .map(|container| container.children().count()),
    );
    lengths.sort_unstable();
    let median = lengths.get(lengths.len().saturating_sub(1) / 2);
    let with_majority = votes.filter(|votes| 2 * votes > containers.len());
    with_majority.count().max(median.copied().unwrap_or(0))
}
