//! Which lines of a table make one row, since its cells wrap.
//!
//! Most programs draw a cell whole before the next, so the drawing order tells. For the others, and for
//! scans, a line goes on with the row above if it has none of the numbers that each row has.

use super::grid::Grid;
use crate::layout::median::median;
use crate::layout::rows::Row;
use crate::layout::rules::Border;
use crate::layout::run::Run;

/// How many lines above a run its cell's last line may be. Other cells may be centred in between.
const MAX_LINES_BETWEEN: usize = 4;

/// The most white space, in ems, between two lines of a cell: if the drawing order says so, and if not.
const MAX_DRAWN_GAP: f32 = 2.0;
const MAX_GAP: f32 = 0.8;

/// By how many ems a gap must be wider than the others to part rows.
const CLEARLY_WIDER: f32 = 0.3;

pub(super) struct Lines<'t> {
    rows: &'t [Row],
    grid: &'t Grid,
    /// Whether at least half of each column's runs are numbers.
    is_numeric: Vec<bool>,
    links: Vec<Link<'t>>,
    /// Whether most rows have a border above them.
    is_ruled: bool,
    /// The usual white space above a row.
    row_gap: f32,
}

/// A run that was drawn right after one above it, in the same column.
struct Link<'t> {
    upper: (usize, &'t Run),
    lower: (usize, &'t Run),
}

impl<'t> Lines<'t> {
    pub fn new(rows: &'t [Row], grid: &'t Grid) -> Self {
        let mut counts = vec![(0, 0); grid.columns.len()];
        for run in rows
            .iter()
            .filter(|row| row.runs.len() > 1)
            .flat_map(|row| &row.runs)
        {
            let (numbers, all) = &mut counts[grid.column_of(run)];
            *numbers += usize::from(run.is_number);
            *all += usize::from(run.is_number || *numbers > 0);
        }
        let mut lines = Self {
            rows,
            grid,
            is_numeric: counts
                .into_iter()
                .map(|(numbers, all)| numbers > 0 && numbers * 2 > all)
                .collect(),
            links: Vec::new(),
            is_ruled: false,
            row_gap: 0.0,
        };
        let keyed = Vec::from_iter(
            rows.iter()
                .skip(1)
                .filter(|row| lines.has_number(row) && !row.starts_page),
        );
        let ruled = rows.iter().filter(|row| row.border != Border::None).count();
        lines.is_ruled = keyed.len() > 1 && ruled * 10 >= keyed.len() * 9;
        lines.row_gap = median(keyed.iter().map(|row| row.gap)).unwrap_or(0.0);
        lines.links = (1..rows.len())
            .flat_map(|index| lines.links_to(index))
            .collect();
        if lines.is_drawn_by_columns() {
            lines.links.clear();
        }
        lines
    }

    /// The index of each row's first line.
    pub fn row_starts(&self) -> Vec<usize> {
        let mut goes_on = vec![false; self.rows.len()];
        let mut draws_cells_whole = false;
        for link in &self.links {
            let is_proven = self.is_proven(link);
            draws_cells_whole |= is_proven;
            if is_proven || self.is_likely(link) {
                goes_on[link.upper.0 + 1..=link.lower.0].fill(true);
            }
        }
        self.join_between_borders(&mut goes_on);
        // A cell may hold several rows' labels, and the next one their numbers.
        let mut start = 0;
        for lines in goes_on.chunk_by_mut(|_, next| *next) {
            if (start + 1..start + lines.len()).any(|index| self.has_own_figures(start, index)) {
                lines.fill(false);
                draws_cells_whole = false;
            }
            start += lines.len();
        }
        let mut is_parted = vec![false; self.rows.len()];
        if !draws_cells_whole {
            self.join_by_spacing(&mut goes_on, &mut is_parted);
        }
        let mut starts = vec![0];
        for (index, row) in self.rows.iter().enumerate().skip(1) {
            let start = starts[starts.len() - 1];
            let mut joined_below = (index + 1..self.rows.len()).take_while(|below| goes_on[*below]);
            let is_claimed =
                !goes_on[index] && joined_below.any(|below| self.has_number(&self.rows[below]));
            let may_guess =
                !is_claimed && !is_parted[index] && (!draws_cells_whole || row.starts_page);
            let overlaps = row.gap < -0.2 && !self.shares_column(row, &self.rows[index - 1]);
            let continues = goes_on[index]
                || overlaps
                || self.completes(start, index)
                || (may_guess && self.continues(start, index));
            if !continues || row.border == Border::Line {
                starts.push(index);
            }
        }
        starts
    }

    /// In a table that has a line between each two rows, all that stands between two lines is one row.
    fn join_between_borders(&self, goes_on: &mut [bool]) {
        let is_border = |row: &Row| row.border == Border::Line;
        let Some(last) = self
            .rows
            .iter()
            .rposition(is_border)
            .filter(|_| self.is_ruled)
        else {
            return;
        };
        let mut start = 0;
        for lines in self.rows[..last].chunk_by(|_, next| !is_border(next) && !next.starts_page) {
            let with_numbers = lines.iter().filter(|line| self.has_number(line)).count();
            if with_numbers == 1
                && is_border(&lines[0])
                && lines
                    .iter()
                    .all(|line| self.has_number(line) || self.may_be_of_cell(line))
            {
                goes_on[start + 1..start + lines.len()].fill(true);
            }
            start += lines.len();
        }
    }

    /// Between two lines with numbers, a gap that is plainly the widest parts the rows. The lines above it
    /// are of the upper row and those below of the lower, wherever the numbers stand in their cells.
    fn join_by_spacing(&self, goes_on: &mut [bool], is_parted: &mut [bool]) {
        let is_key = |index: &usize| *index == 0 || self.has_number(&self.rows[*index]);
        let keys = Vec::from_iter((0..self.rows.len()).filter(is_key));
        let widest_on_page = |[upper, lower]: &[usize; 2]| {
            let lines = self.rows[upper + 1..=*lower]
                .iter()
                .filter(|line| !line.starts_page);
            lines.map(|line| line.gap).reduce(f32::max)
        };
        let row_gap = median(keys.array_windows().filter_map(widest_on_page)).unwrap_or(0.0);
        for between @ [upper, lower] in keys.array_windows() {
            let lines = upper + 1..=*lower;
            // A page's end parts the rows, unless another gap does or a sentence goes on.
            let has_row_gap =
                widest_on_page(between).is_some_and(|gap| gap > row_gap - CLEARLY_WIDER);
            let gap = |index: &usize| match &self.rows[*index] {
                line if !line.starts_page => line.gap,
                line if has_row_gap || line.runs[0].starts_lowercase() => 0.0,
                _ => row_gap,
            };
            let Some(widest) = lines
                .clone()
                .max_by(|one, other| gap(one).total_cmp(&gap(other)))
            else {
                continue;
            };
            let is_close = |index: &usize| gap(index) < MAX_GAP.min(gap(&widest) - CLEARLY_WIDER);
            let is_plain = |index: usize| index == *lower || self.may_be_of_cell(&self.rows[index]);
            if lines
                .clone()
                .all(|index| is_plain(index) && (index == widest || is_close(&index)))
            {
                lines
                    .filter(|index| *index != widest)
                    .for_each(|index| goes_on[index] = true);
                is_parted[widest] = true;
            }
        }
    }

    /// Whether a line has nothing that marks a row of its own: a span, a label's colon or an amount.
    fn may_be_of_cell(&self, line: &Row) -> bool {
        line.runs.iter().all(|run| {
            let has_amount = self.is_numeric[self.grid.column_of(run)]
                && run.as_str().contains(char::is_numeric);
            self.grid.touched(run).len() <= 1 && !run.as_str().ends_with(':') && !has_amount
        })
    }

    fn is_figure(&self, run: &Run) -> bool {
        run.is_number && self.is_numeric[self.grid.column_of(run)]
    }

    fn has_number(&self, row: &Row) -> bool {
        row.runs.iter().any(|run| self.is_figure(run))
    }

    /// Whether the line at `index` has numbers under most of those of the row that starts at `start`.
    fn has_own_figures(&self, start: usize, index: usize) -> bool {
        let mut first_lines = self.rows[start..index].iter().take(MAX_LINES_BETWEEN);
        let Some(first) = first_lines.find(|line| self.has_number(line)) else {
            return false;
        };
        let figures = Vec::from_iter(first.runs.iter().filter(|run| self.is_figure(run)));
        let is_repeated = |run: &&&Run| {
            self.in_column_of(run, &self.rows[index])
                .is_some_and(|own| own.is_number)
        };
        let repeated = figures.iter().filter(is_repeated).count();
        let is_mid_sentence = self.rows[index].runs[0].starts_lowercase();
        repeated * 4 >= figures.len() * 3 && repeated > usize::from(is_mid_sentence)
    }

    /// Whether the row that starts at `start` has its date or its number and no amounts yet, and the line at
    /// `index` has those, as in a bank's statement.
    fn completes(&self, start: usize, index: usize) -> bool {
        let (lines, line) = (&self.rows[start..index], &self.rows[index]);
        let is_near =
            lines.len() <= MAX_LINES_BETWEEN && line.gap < MAX_GAP && line.border == Border::None;
        let is_amount = |run: &Run| self.is_figure(run) && self.grid.column_of(run) > 0;
        let has_key = lines[0].runs.len() > 1 && self.is_figure(&lines[0].runs[0]);
        is_near
            && has_key
            && self.grid.column_of(&line.runs[0]) > 0
            && self.has_number(line)
            && !lines.iter().flat_map(|line| &line.runs).any(is_amount)
    }

    fn shares_column(&self, row: &Row, other: &Row) -> bool {
        row.runs
            .iter()
            .any(|run| self.in_column_of(run, other).is_some())
    }

    fn in_column_of(&self, run: &Run, row: &'t Row) -> Option<&'t Run> {
        let column = self.grid.column_of(run);
        let index = row
            .runs
            .partition_point(|other| self.grid.column_of(other) < column);
        row.runs
            .get(index)
            .filter(|other| self.grid.column_of(other) == column)
    }

    /// The nearest run above one of the line at `index`, in its column, and no higher than the line `top`.
    fn above(&self, run: &Run, index: usize, top: usize) -> Option<(usize, &'t Run)> {
        let mut upper_lines = (top.max(index.saturating_sub(MAX_LINES_BETWEEN))..index).rev();
        upper_lines.find_map(|upper| Some((upper, self.in_column_of(run, &self.rows[upper])?)))
    }

    fn links_to(&self, index: usize) -> Vec<Link<'t>> {
        let link = |lower: &'t Run| {
            let (upper_index, upper) = self.above(lower, index, 0)?;
            let gap = (lower.baseline - upper.baseline) / lower.size - 1.0;
            let has_order = lower.is_overlay == upper.is_overlay && !lower.is_ocr();
            let is_next = has_order && lower.drawn[0] == upper.drawn[1] + 1;
            (is_next && (-0.5..MAX_DRAWN_GAP).contains(&gap)).then_some(Link {
                upper: (upper_index, upper),
                lower: (index, lower),
            })
        };
        self.rows[index].runs.iter().filter_map(link).collect()
    }

    /// Whether each column was drawn from top to bottom, which links all its cells.
    fn is_drawn_by_columns(&self) -> bool {
        let lower_runs = || self.rows.iter().skip(1).flat_map(|row| &row.runs);
        let numbers = lower_runs().filter(|run| self.is_figure(run)).count();
        let mut last_drawn = vec![None; self.grid.columns.len()];
        let follows_cell_above = |run: &&Run| {
            let above = last_drawn[self.grid.column_of(run)].replace(run.drawn[1] + 1);
            above == Some(run.drawn[0]) && self.is_figure(run)
        };
        let linked_numbers = self
            .rows
            .iter()
            .flat_map(|row| &row.runs)
            .filter(follows_cell_above)
            .count();
        let is_full = self.rows.iter().all(|row| row.runs.len() > 1);
        linked_numbers * 2 > numbers || (is_full && self.links.len() == lower_runs().count())
    }

    /// Whether the program has gone back up to draw another cell of the row, or has drawn one before.
    fn is_proven(&self, link: &Link<'_>) -> bool {
        let (upper, lower) = (link.upper, link.lower);
        let drawn = |rows: &'t [Row]| {
            rows.iter()
                .flat_map(|row| &row.runs)
                .filter(|run| !run.is_overlay)
        };
        let is_later = |run: &Run| run.drawn[0] > lower.1.drawn[1] && run.left > upper.1.left;
        let is_earlier = |run: &Run| run.drawn[1] < upper.1.drawn[0] && run.left < lower.1.left;
        let is_label_then_row = self.rows[upper.0].runs.len() == 1 && upper.0 + 1 == lower.0;
        let is_of_two_rows = self.is_figure(upper.1) && self.is_figure(lower.1);
        let has_later = !is_label_then_row && drawn(&self.rows[upper.0..lower.0]).any(is_later);
        (has_later
            && !(is_of_two_rows && self.rows[lower.0].runs.len() == self.rows[upper.0].runs.len()))
            || drawn(&self.rows[upper.0 + 1..=lower.0]).any(is_earlier) && !is_of_two_rows
    }

    /// For a link in the last cell of a row, or from a line that stands alone above the rest of its row.
    fn is_likely(&self, link: &Link<'_>) -> bool {
        let ((upper_index, upper), (index, lower)) = (link.upper, link.lower);
        let row = &self.rows[index];
        if row.runs.len() == 1 {
            let line = &self.rows[upper_index];
            let keeps_spacing = line.runs.len() > 1
                || lower.starts_lowercase()
                || row.gap < MAX_GAP.max(line.gap + 0.1);
            let is_last_cell = self.grid.column_of(lower) > 0 && keeps_spacing;
            let is_tight = row.gap < MAX_GAP && row.border == Border::None;
            return !self.is_figure(lower)
                && (is_last_cell || (is_tight && self.grid.is_full(upper, lower)));
        }
        let line = &self.rows[upper_index];
        let is_far = row.gap > MAX_GAP.max(self.row_gap + 0.1);
        if line.runs.len() > 1
            || row.border != Border::None
            || is_far
            || upper.as_str().ends_with(':')
        {
            return false;
        }
        let is_centred = || {
            let next = self.links.partition_point(|other| other.lower.0 <= index);
            let mut below = self.links[next..]
                .iter()
                .take_while(|other| other.lower.0 == index + 1);
            below.any(|other| std::ptr::eq(other.upper.1, lower))
        };
        let is_nearer =
            row.gap < line.gap - 0.15 && row.gap < self.row_gap.max(line.gap - 0.15) + 0.01;
        let is_boxed = self.is_ruled && line.border != Border::None;
        let goes_on = lower.starts_lowercase() && !upper.starts_lowercase();
        is_boxed
            || (self.grid.is_full(upper, lower)
                && (goes_on || is_nearer || (is_centred() && !upper.starts_lowercase())))
    }

    /// Whether the line at `index` goes on with the row that starts at `start`, by its look alone.
    fn continues(&self, start: usize, index: usize) -> bool {
        let row = &self.rows[index];
        if !self.may_be_of_cell(row) || row.gap > MAX_GAP || row.border != Border::None {
            return false;
        }
        let first_lines = &self.rows[start..index.min(start + MAX_LINES_BETWEEN)];
        let cells = first_lines
            .iter()
            .map(|line| line.runs.len())
            .max()
            .unwrap_or(0);
        let has_numbers = first_lines.iter().any(|line| self.has_number(line));
        let is_header = start == 0 && self.is_numeric.contains(&true) && !has_numbers;
        let uppers: Option<Vec<_>> = row
            .runs
            .iter()
            .map(|run| self.above(run, index, start))
            .collect();
        let Some(uppers) = uppers.filter(|_| row.runs.len() < cells + usize::from(has_numbers))
        else {
            return false;
        };
        let lacks_first_cell =
            self.grid.column_of(&row.runs[0]) > self.grid.column_of(&self.rows[start].runs[0]);
        let is_set_closer = !row.starts_page && (self.is_ruled || row.gap < self.row_gap - 0.15);
        let goes_on = |(run, (_, upper)): (&Run, (usize, &Run))| {
            let has_words = upper.as_str().contains([' ', '-']) || !upper.as_str().is_ascii();
            run.starts_lowercase()
                || (self.grid.is_full(upper, run) && has_words && run.left > upper.left - run.size)
        };
        let may_be_row = row.runs.len() > 1 && !has_numbers && !is_header;
        lacks_first_cell
            || is_header
            || (is_set_closer && has_numbers)
            || (!may_be_row && row.runs.iter().zip(uppers).any(goes_on))
    }
}
