//! Which lines of a table make one row, since its cells wrap.
//!
//! The drawing order tells best, and then rules and gaps. Where those are silent, a line goes on with the
//! row above if it has none of the numbers that each row has, and looks like the rest of a cell.

use super::lines::{Lines, MAX_GAP, MAX_LINES_BETWEEN};
use super::{links, spacing};
use crate::layout::rules::Border;
use crate::layout::run::Run;

/// The index of each row's first line.
pub(super) fn row_starts(lines: &Lines<'_>) -> Vec<usize> {
    let rows = lines.rows;
    let mut goes_on = vec![false; rows.len()];
    let mut draws_cells_whole = links::join_by_order(lines, &mut goes_on);
    spacing::join_between_borders(lines, &mut goes_on);
    draws_cells_whole &= !part_merged_rows(lines, &mut goes_on);
    let mut is_parted = vec![false; rows.len()];
    if !draws_cells_whole {
        spacing::join_by_gaps(lines, &mut goes_on, &mut is_parted);
    }
    let mut starts = vec![0];
    for (index, row) in rows.iter().enumerate().skip(1) {
        let start = starts[starts.len() - 1];
        let mut joined_below = (index + 1..rows.len()).take_while(|below| goes_on[*below]);
        let starts_next =
            !goes_on[index] && joined_below.any(|below| lines.has_number(&rows[below]));
        let is_open = !starts_next && !is_parted[index] && (!draws_cells_whole || row.starts_page);
        let overlaps = row.gap < -0.2 && !lines.shares_column(row, &rows[index - 1]);
        let is_joined = goes_on[index]
            || overlaps
            || completes(lines, start, index)
            || (is_open && continues(lines, start, index));
        if !is_joined || row.border == Border::Line {
            starts.push(index);
        }
    }
    starts
}

/// Undoes the joins where one cell holds several rows' labels, and the next their numbers. Returns whether any does.
fn part_merged_rows(lines: &Lines<'_>, goes_on: &mut [bool]) -> bool {
    let mut has_merged = false;
    let mut start = 0;
    for row in goes_on.chunk_by_mut(|_, next| *next) {
        if (start + 1..start + row.len()).any(|index| lines.has_own_figures(start, index)) {
            row.fill(false);
            has_merged = true;
        }
        start += row.len();
    }
    has_merged
}

/// Whether the row that starts at `start` has its date or its number and no amounts yet, and the line at
/// `index` has those, as in a bank's statement.
fn completes(lines: &Lines<'_>, start: usize, index: usize) -> bool {
    let (so_far, line) = (&lines.rows[start..index], &lines.rows[index]);
    let is_near =
        so_far.len() <= MAX_LINES_BETWEEN && line.gap < MAX_GAP && line.border == Border::None;
    let is_amount = |run: &Run| lines.is_figure(run) && lines.grid.column_of(run) > 0;
    let has_key = so_far[0].runs.len() > 1 && lines.is_figure(&so_far[0].runs[0]);
    is_near
        && has_key
        && lines.grid.column_of(&line.runs[0]) > 0
        && lines.has_number(line)
        && !so_far.iter().flat_map(|line| &line.runs).any(is_amount)
}

/// Whether the line at `index` goes on with the row that starts at `start`, by its look alone.
fn continues(lines: &Lines<'_>, start: usize, index: usize) -> bool {
    let row = &lines.rows[index];
    if !lines.may_be_of_cell(row) || row.gap > MAX_GAP || row.border != Border::None {
        return false;
    }
    let first_lines = &lines.rows[start..index.min(start + MAX_LINES_BETWEEN)];
    let cells = first_lines
        .iter()
        .map(|line| line.runs.len())
        .max()
        .unwrap_or(0);
    let has_numbers = first_lines.iter().any(|line| lines.has_number(line));
    let is_header = start == 0 && lines.is_numeric.contains(&true) && !has_numbers;
    let uppers: Option<Vec<_>> = row
        .runs
        .iter()
        .map(|run| lines.above(run, index, start))
        .collect();
    let Some(uppers) = uppers.filter(|_| row.runs.len() < cells + usize::from(has_numbers)) else {
        return false;
    };
    let lacks_first_cell =
        lines.grid.column_of(&row.runs[0]) > lines.grid.column_of(&lines.rows[start].runs[0]);
    let is_set_closer = !row.starts_page && (lines.is_ruled || row.gap < lines.row_gap - 0.15);
    let goes_on = |(run, (_, upper)): (&Run, (usize, &Run))| {
        let has_words = upper.as_str().contains([' ', '-']) || !upper.as_str().is_ascii();
        run.starts_lowercase()
            || (lines.grid.is_full(upper, run) && has_words && run.left > upper.left - run.size)
    };
    let may_be_row = row.runs.len() > 1 && !has_numbers && !is_header;
    lacks_first_cell
        || is_header
        || (is_set_closer && has_numbers)
        || (!may_be_row && row.runs.iter().zip(uppers).any(goes_on))
}
