//! Pairs the items of two lists so that they share as many leaves as they can.

use super::assignment::best_assignment;
use super::fingerprint::Fingerprint;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, VecDeque};

/// The most items of each list in one optimal assignment, which takes quadratic memory.
const MAX_BLOCK: usize = 2500;

/// For each item of `right`, the index of its partner in `left`. Unequal items that share no leaf are never paired.
pub(crate) fn align(left: &[Fingerprint], right: &[Fingerprint]) -> Vec<Option<usize>> {
    let mut alignment = Alignment {
        left,
        right,
        partners: vec![None; right.len()],
        is_taken: vec![false; left.len()],
    };
    alignment.pair_equal_items();
    let (lefts, rights) = alignment.unpaired();
    if lefts.len().max(rights.len()) > MAX_BLOCK {
        alignment.pair_by_unique_leaves(&lefts, &rights);
    }
    let (lefts, rights) = alignment.unpaired();
    for (lefts, rights) in lefts.chunks(MAX_BLOCK).zip(rights.chunks(MAX_BLOCK)) {
        alignment.pair_optimally(lefts, rights);
    }
    alignment.partners
}

struct Alignment<'a> {
    left: &'a [Fingerprint],
    right: &'a [Fingerprint],
    partners: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl Alignment<'_> {
    fn pair(&mut self, left: usize, right: usize) {
        if !self.is_taken[left] && self.partners[right].is_none() {
            self.is_taken[left] = true;
            self.partners[right] = Some(left);
        }
    }

    fn unpaired(&self) -> (Vec<usize>, Vec<usize>) {
        let lefts = (0..self.left.len()).filter(|index| !self.is_taken[*index]);
        let rights = (0..self.right.len()).filter(|index| self.partners[*index].is_none());
        (lefts.collect(), rights.collect())
    }

    fn pair_equal_items(&mut self) {
        let mut copies: HashMap<_, VecDeque<_>> = HashMap::new();
        for (index, item) in self.left.iter().enumerate() {
            copies.entry(item).or_default().push_back(index);
        }
        for (right, item) in self.right.iter().enumerate() {
            if let Some(left) = copies.get_mut(item).and_then(VecDeque::pop_front) {
                self.pair(left, right);
            }
        }
    }

    /// Pairs items by the leaves that no other item has, such as an identifier.
    fn pair_by_unique_leaves(&mut self, lefts: &[usize], rights: &[usize]) {
        let right_owners = owners(self.right, rights);
        let mut shared = BTreeMap::new();
        for (leaf, left_owners) in owners(self.left, lefts) {
            if let ([left], Some([right])) =
                (&left_owners[..], right_owners.get(&leaf).map(Vec::as_slice))
            {
                *shared.entry((lefts[*left], rights[*right])).or_insert(0) += 1;
            }
        }
        let mut pairs = Vec::from_iter(shared);
        pairs.sort_by_key(|(_, count)| Reverse(*count));
        for ((left, right), _) in pairs {
            self.pair(left, right);
        }
    }

    fn pair_optimally(&mut self, lefts: &[usize], rights: &[usize]) {
        let right_owners = owners(self.right, rights);
        // Columns that stand for no item take the rows that are too many.
        let columns = lefts.len().max(rights.len());
        let mut shared = vec![0; lefts.len() * columns];
        for (row, left) in shared.chunks_mut(columns).zip(lefts) {
            let leaves = self.left[*left].leaves().iter();
            for column in leaves.filter_map(|leaf| right_owners.get(leaf)).flatten() {
                row[*column] += 1;
            }
        }
        for (column, row) in best_assignment(&shared, columns).into_iter().enumerate() {
            if let Some(row) = row.filter(|row| shared[row * columns + column] > 0) {
                self.pair(lefts[row], rights[column]);
            }
        }
    }
}

/// For each leaf, the positions in `chosen` of the items that have it.
fn owners(items: &[Fingerprint], chosen: &[usize]) -> HashMap<u64, Vec<usize>> {
    let mut owners: HashMap<_, Vec<_>> = HashMap::new();
    for (position, index) in chosen.iter().enumerate() {
        for leaf in items[*index].leaves() {
            owners.entry(*leaf).or_default().push(position);
        }
    }
    owners
}
