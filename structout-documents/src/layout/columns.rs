//! Blocks that stand side by side, and must be read one after the other.
//!
//! A *gutter* is a strip of white that runs down between runs. It parts the columns of an article or two
//! addresses, but also the cells of a table, whose rows must stay whole.

use super::rows::Row;
use super::rules::{Border, Rules};
use super::run::Run;
use std::ops::Range;

/// The narrowest gutter, in ems.
const MIN_GUTTER: f32 = 0.6;

/// White space of so many ems across both sides ends a block.
const BLOCK_GAP: f32 = 1.1;

/// How often columns may be parted into further ones.
const MAX_DEPTH: usize = 6;

/// The most gutters that are followed among the same rows. Only a table has more.
const MAX_GUTTERS_IN_ROW: usize = 12;

/// Rows that are read from the top down.
pub(super) struct Lane {
    pub rows: Vec<Row>,
    pub is_full_width: bool,
}

/// Rows whose two sides are read apart.
struct Split {
    rows: Range<usize>,
    x: f32,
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

struct Gutter<'r> {
    rows: &'r [Row],
    rules: &'r Rules,
    x: f32,
}

/// What stands on each side of a gutter, in some rows.
struct Sides<'r> {
    /// The runs of each row that has any on that side.
    left: Vec<&'r [Run]>,
    right: Vec<&'r [Run]>,
    /// The two sides of each row that has both, on one baseline.
    level: Vec<[&'r [Run]; 2]>,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Table,
    /// One side has too little to tell.
    Open,
    Blocks,
    Prose,
}

impl<'r> Gutter<'r> {
    fn splits(&self, range: Range<usize>) -> Vec<Split> {
        let sections = self.sections(range);
        let verdicts: Vec<_> = sections
            .iter()
            .map(|rows| self.verdict(rows, &sections))
            .collect();
        let mut splits = Vec::new();
        let mut next = 0;
        for index in 0..sections.len() {
            if index < next || !matches!(verdicts[index], Verdict::Blocks | Verdict::Prose) {
                continue;
            }
            let mut rows = sections[index].clone();
            let mut order = self.sides(&rows).order();
            let mut joins = |other: &usize| {
                let both = order.with(self.sides(&sections[*other]).order());
                let are_prose = [verdicts[index], verdicts[*other]] == [Verdict::Prose; 2];
                // Prose that is drawn line by line across the page has no order to go by.
                let goes_on = both.is_left_first() || (are_prose && !order.is_apart());
                let joins = verdicts[*other] != Verdict::Table && goes_on;
                if joins {
                    order = both;
                }
                joins
            };
            let first = (next..index)
                .rev()
                .take_while(&mut joins)
                .last()
                .unwrap_or(index);
            let last = (index + 1..sections.len())
                .take_while(&mut joins)
                .last()
                .unwrap_or(index);
            rows = sections[first].start..sections[last].end;
            splits.push(Split { rows, x: self.x });
            next = last + 1;
        }
        splits
    }

    /// Parts the rows at white space and at lines across the gutter.
    fn sections(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let is_start = |index: &usize| {
            self.rows[index - 1].gap_to(&self.rows[*index]) > BLOCK_GAP
                || self.is_ruled_above(*index)
        };
        let starts = Vec::from_iter((range.start + 1..range.end).filter(is_start));
        let ends = starts.iter().copied().chain([range.end]);
        let starts = std::iter::once(range.start).chain(starts.iter().copied());
        starts.zip(ends).map(|(start, end)| start..end).collect()
    }

    fn is_ruled_above(&self, index: usize) -> bool {
        let (upper, lower) = (&self.rows[index - 1], &self.rows[index]);
        upper.border_to(lower, [self.x - 1.0, self.x + 1.0], self.rules) == Border::Line
    }

    fn sides(&self, rows: &Range<usize>) -> Sides<'r> {
        let mut sides = Sides {
            left: Vec::new(),
            right: Vec::new(),
            level: Vec::new(),
        };
        for row in &self.rows[rows.clone()] {
            let (left, right) = row
                .runs
                .split_at(row.runs.partition_point(|run| run.left < self.x));
            sides
                .left
                .extend(Some(left).filter(|runs| !runs.is_empty()));
            sides
                .right
                .extend(Some(right).filter(|runs| !runs.is_empty()));
            if let Some((last, first)) = left.last().zip(right.first())
                && (last.baseline - first.baseline).abs() < last.size * 0.2
            {
                sides.level.push([left, right]);
            }
        }
        sides
    }

    fn verdict(&self, rows: &Range<usize>, sections: &[Range<usize>]) -> Verdict {
        let sides = self.sides(rows);
        let fewer = sides.left.len().min(sides.right.len());
        if fewer < 2 {
            return match sides.level.iter().any(|[_, right]| right[0].is_number) {
                true => Verdict::Table,
                false => Verdict::Open,
            };
        }
        let is_ruled =
            |index: usize| (1..self.rows.len()).contains(&index) && self.is_ruled_above(index);
        let is_last = rows.end == self.rows.len();
        let is_ruled_row = rows.len() < 12
            && sections.len() > 2
            && is_ruled(rows.start)
            && (is_last || is_ruled(rows.end));
        if is_ruled_row {
            return Verdict::Table;
        }
        if sides.are_prose() && (rows.len() >= 8 || !self.fits_grid_nearby(rows)) {
            return Verdict::Prose;
        }
        let are_apart = sides.order().is_apart() || sides.look_apart();
        match are_apart && !sides.pair_up() && !self.fits_grid_nearby(rows) {
            true => Verdict::Blocks,
            false => Verdict::Table,
        }
    }

    /// Whether the rows keep to the columns of a row just above or below, which has three or more.
    fn fits_grid_nearby(&self, rows: &Range<usize>) -> bool {
        let fits = |neighbour: &Row| {
            let bridges = |run: &Run| {
                let touched = neighbour
                    .runs
                    .iter()
                    .filter(|own| own.left < run.right && run.left < own.right);
                touched.count() > 1
            };
            let own = &self.rows[rows.clone()];
            let is_as_wide = own
                .iter()
                .any(|row| row.runs.len() + 1 >= neighbour.runs.len().max(4));
            neighbour.runs.len() >= 3
                && is_as_wide
                && !own.iter().flat_map(|row| &row.runs).any(bridges)
        };
        let is_near = |upper: usize| self.rows[upper].gap_to(&self.rows[upper + 1]) < 2.5;
        let above = (rows.start.saturating_sub(3)..rows.start)
            .rev()
            .take_while(|index| is_near(*index));
        let below =
            (rows.end..self.rows.len().min(rows.end + 2)).take_while(|index| is_near(index - 1));
        above.chain(below).any(|index| fits(&self.rows[index]))
    }
}

/// When each side was drawn: its first and its last fragment.
#[derive(Clone, Copy)]
struct Order([[usize; 2]; 2]);

impl Order {
    fn with(self, other: Self) -> Self {
        let side = |side: usize| {
            [
                self.0[side][0].min(other.0[side][0]),
                self.0[side][1].max(other.0[side][1]),
            ]
        };
        Self([side(0), side(1)])
    }

    fn is_left_first(self) -> bool {
        self.0[0][1] < self.0[1][0]
    }

    fn is_apart(self) -> bool {
        self.is_left_first() || self.0[1][1] < self.0[0][0]
    }
}

impl Sides<'_> {
    fn order(&self) -> Order {
        Order([&self.left, &self.right].map(|side| {
            let drawn = || {
                side.iter()
                    .copied()
                    .flatten()
                    .filter(|run| !run.is_overlay)
                    .map(|run| run.drawn)
            };
            [
                drawn().map(|[first, _]| first).min().unwrap_or(usize::MAX),
                drawn().map(|[_, last]| last).max().unwrap_or(0),
            ]
        }))
    }

    /// Whether the lines next to the gutter are two columns of running text.
    fn are_prose(&self) -> bool {
        let left: Vec<_> = self.left.iter().filter_map(|runs| runs.last()).collect();
        let right: Vec<_> = self.right.iter().filter_map(|runs| runs.first()).collect();
        let widest = |lines: &[&Run]| lines.iter().map(|run| run.width()).fold(0.0, f32::max);
        let is_drawn_apart = self.order().is_apart();
        let is_prose = |lines: &[&Run]| {
            let width = widest(lines);
            let full = lines
                .iter()
                .filter(|run| run.is_wordy() && run.width() > width * 0.7)
                .count();
            let is_mid_sentence = |run: &&&Run| {
                !run.as_str()
                    .starts_with(|c: char| c.is_uppercase() || c.is_numeric())
            };
            let goes_on =
                is_drawn_apart || lines.iter().filter(is_mid_sentence).count() * 3 >= lines.len();
            lines.len() >= 3 && full * 2 > lines.len() && goes_on
        };
        let with_numbers = self
            .level
            .iter()
            .filter(|sides| sides.iter().copied().flatten().any(|run| run.is_number));
        let are_alike = (0.4..2.5).contains(&(widest(&left) / widest(&right)));
        is_prose(&left)
            && is_prose(&right)
            && are_alike
            && with_numbers.count() * 4 < left.len().min(right.len())
    }

    /// Whether the sides are plainly two blocks, however they were drawn: their lines do not keep step,
    /// both are addresses, or one is plain lines and the other has labels with their values.
    fn look_apart(&self) -> bool {
        let fewer = self.left.len().min(self.right.len());
        let is_field = |runs: &&&[Run]| {
            let label = runs[0].as_str();
            label.contains(": ") || (label.ends_with(':') && runs.len() > 1)
        };
        let has_fields =
            |side: &[&[Run]]| side.iter().filter(is_field).count() * 3 >= side.len() * 2;
        let is_plain = |side: &[&[Run]]| side.iter().all(|runs| runs.len() == 1);
        let are_unlike = (is_plain(&self.left) && has_fields(&self.right))
            || (has_fields(&self.left) && is_plain(&self.right));
        // The numbers of a table may be centred on a cell of two lines.
        let is_of_table = |runs: &&&[Run]| runs[0].is_number || runs.len() > 2;
        let may_be_cells = self.right.iter().filter(is_of_table).count() * 3 > self.right.len();
        let is_out_of_step = fewer >= 3 && self.level.len() * 5 < fewer * 4;
        let are_addresses = [&self.left, &self.right]
            .into_iter()
            .all(|side| is_plain(side) && may_be_address(side));
        are_unlike || are_addresses || (is_out_of_step && is_plain(&self.left) && !may_be_cells)
    }

    /// Whether the right side has the values for the left's labels, or more cells of its rows.
    fn pair_up(&self) -> bool {
        let fewer = self.left.len().min(self.right.len());
        let share = |holds: fn(&[&[Run]; 2]) -> bool| {
            self.level.iter().filter(|sides| holds(sides)).count() as f32 / fewer as f32
        };
        if share(|_| true) < 0.5 {
            return false;
        }
        let is_value = |[left, right]: &[&[Run]; 2]| {
            let has_label = left
                .last()
                .is_some_and(|run| run.as_str().ends_with([':', '：']));
            let is_code =
                !right[0].as_str().contains(' ') && right[0].as_str().contains(char::is_numeric);
            has_label || is_code || right[0].is_number || right[0].is_overlay
        };
        let has_numbers =
            |[_, right]: &[&[Run]; 2]| right.iter().filter(|run| run.is_number).count() >= 2;
        let is_full_grid = self.left.len() == self.right.len()
            && share(|[left, right]| left.len() + right.len() >= 3) >= 1.0;
        // A left side of several columns has its own values.
        let least = if share(|[left, _]| left.len() > 1) >= 0.5 {
            0.75
        } else {
            0.5
        };
        share(is_value) >= least || share(has_numbers) > 0.0 || (is_full_grid && fewer > 5)
    }
}

/// Whether a few lines start with a name, and end with a street and a town, which have digits among their words.
fn may_be_address(lines: &[&[Run]]) -> bool {
    let has_digits = |line: &&[Run]| line[0].as_str().contains(char::is_numeric);
    let is_mixed = |line: &&[Run]| has_digits(line) && !line[0].is_number;
    (3..=9).contains(&lines.len())
        && !has_digits(&lines[0])
        && lines[1..].iter().rev().take(3).any(is_mixed)
}
