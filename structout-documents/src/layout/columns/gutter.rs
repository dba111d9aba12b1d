//! Which rows along one gutter are two blocks, and which are a table.

use super::sides::Sides;
use crate::layout::rows::Row;
use crate::layout::rules::{Border, Rules};
use crate::layout::run::Run;
use std::ops::Range;

/// White space of so many ems across both sides ends a block.
const BLOCK_GAP: f32 = 1.1;

/// Rows whose two sides are read apart.
pub(super) struct Split {
    pub rows: Range<usize>,
    pub x: f32,
}

pub(super) struct Gutter<'r> {
    pub rows: &'r [Row],
    pub rules: &'r Rules,
    pub x: f32,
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
    pub fn splits(&self, range: Range<usize>) -> Vec<Split> {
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
            let mut order = self.sides(&sections[index]).order();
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
            // What is only on the left above, or only on the right below, is in order as it is.
            let first = (first..index)
                .find(|above| !self.sides(&sections[*above]).right.is_empty())
                .unwrap_or(index);
            let last = (index + 1..=last)
                .rfind(|below| !self.sides(&sections[*below]).left.is_empty())
                .unwrap_or(index);
            let rows = sections[first].start..sections[last].end;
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
        Sides::new(&self.rows[rows.clone()], self.x)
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
