//! Blocks that stand side by side, and must be read one after the other.
//!
//! A *gutter* is a strip of white that runs down between runs. It parts the columns of an article or two
//! addresses, but also the cells of a table, whose rows must stay whole.

mod gutter;
mod sides;

use super::rows::Row;
use super::rules::Rules;
use super::run::Run;
use gutter::{Gutter, Split};
use std::ops::Range;

/// The narrowest gutter, in ems.
const MIN_GUTTER: f32 = 0.6;

/// How often columns may be parted into further ones.
const MAX_DEPTH: usize = 6;

/// The most gutters that are followed among the same rows. Only a table has more.
const MAX_GUTTERS_IN_ROW: usize = 12;

/// Rows that are read from the top down.
pub(super) struct Lane {
    pub rows: Vec<Row>,
    pub is_full_width: bool,
}

pub(super) fn lanes(rows: Vec<Row>, rules: &Rules) -> Vec<Lane> {
    let mut lanes = Vec::new();
    add_lanes(rows, rules, 0, &mut lanes);
    lanes.retain(|lane| !lane.rows.is_empty());
    lanes
}

fn add_lanes(rows: Vec<Row>, rules: &Rules, depth: usize, lanes: &mut Vec<Lane>) {
    let splits = if depth < MAX_DEPTH {
        splits(&rows, rules)
    } else {
        Vec::new()
    };
    let is_full_width = depth == 0;
    let mut rows = rows.into_iter();
    let mut done = 0;
    for split in splits {
        let above = rows.by_ref().take(split.rows.start - done).collect();
        lanes.push(Lane {
            rows: above,
            is_full_width,
        });
        let mut sides = [Vec::new(), Vec::new()];
        for row in rows.by_ref().take(split.rows.len()) {
            let (left, right) = row.runs.into_iter().partition(|run| run.left < split.x);
            for (side, runs) in sides.iter_mut().zip::<[Vec<Run>; 2]>([left, right]) {
                side.extend((!runs.is_empty()).then(|| Row::of(runs)));
            }
        }
        for side in sides {
            add_lanes(side, rules, depth + 1, lanes);
        }
        done = split.rows.end;
    }
    lanes.push(Lane {
        rows: rows.collect(),
        is_full_width,
    });
}

/// The splits from the top. Of those that share rows, the longest is taken.
fn splits(rows: &[Row], rules: &Rules) -> Vec<Split> {
    let mut followed: Vec<Vec<f32>> = vec![Vec::new(); rows.len()];
    let mut found = Vec::new();
    for index in 0..rows.len() {
        for [left, right] in gaps_at(rows, index) {
            let known = &followed[index];
            if known.len() >= MAX_GUTTERS_IN_ROW || known.iter().any(|x| (left..=right).contains(x))
            {
                continue;
            }
            let (range, x) = follow(rows, index, [left, right]);
            followed[range.clone()]
                .iter_mut()
                .for_each(|known| known.push(x));
            found.extend(Gutter { rows, rules, x }.splits(range));
        }
    }
    found.sort_by_key(|split| std::cmp::Reverse(split.rows.len()));
    let mut is_taken = vec![false; rows.len()];
    found.retain(|split| {
        let is_free = !is_taken[split.rows.clone()].contains(&true);
        if is_free {
            is_taken[split.rows.clone()].fill(true);
        }
        is_free
    });
    found.sort_by_key(|split| split.rows.start);
    found
}

/// The gaps between a row's runs, and the one between it and the next row if they are not level but side by side.
fn gaps_at(rows: &[Row], index: usize) -> Vec<[f32; 2]> {
    let row = &rows[index];
    let mut gaps: Vec<_> = row
        .runs
        .array_windows()
        .map(|[run, next]| [run.right, next.left])
        .collect();
    if let Some(next) = rows.get(index + 1).filter(|next| row.gap_to(next) < 0.0) {
        gaps.extend([[row.right(), next.left()], [next.right(), row.left()]]);
    }
    gaps.retain(|[left, right]| right - left >= row.size() * MIN_GUTTER);
    gaps
}

/// Follows a gap down and up for as long as a gutter is left of it. Gives its rows and its middle.
fn follow(rows: &[Row], index: usize, mut free: [f32; 2]) -> (Range<usize>, f32) {
    let least = rows[index].size() * MIN_GUTTER;
    let mut narrows = |row: &&Row| {
        let rights = std::iter::once(f32::MIN).chain(row.runs.iter().map(|run| run.right));
        let lefts = row.runs.iter().map(|run| run.left).chain([f32::MAX]);
        let gaps = rights
            .zip(lefts)
            .map(|(left, right)| [left.max(free[0]), right.min(free[1])]);
        let widest = gaps.max_by(|[l0, r0], [l1, r1]| (r0 - l0).total_cmp(&(r1 - l1)));
        widest
            .filter(|[left, right]| right - left >= least)
            .map(|gap| free = gap)
            .is_some()
    };
    let below = rows[index + 1..].iter().take_while(&mut narrows).count();
    let above = rows[..index].iter().rev().take_while(&mut narrows).count();
    (index - above..index + below + 1, free[0].midpoint(free[1]))
}
