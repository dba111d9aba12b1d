//! The lines of a table to its cells.

use super::extent::repeated_header;
use super::grid::Grid;
use super::lines::Lines;
use super::wrapping::row_starts;
use crate::Error;
use crate::content::{Block, Inline, Table};
use crate::layout::lines::line_of;
use crate::layout::rows::Row;
use crate::layout::run::{Run, is_unspaced};
use std::collections::BTreeMap;

/// A line that leaves more ems before the next column has not wrapped. That column's text may be set to its right.
const MAX_ROOM: f32 = 12.0;

/// The table, and a paragraph for the lines at its end that are of the first column alone.
pub(in crate::layout) fn blocks(rows: Vec<Row>) -> Result<Vec<Block>, Error> {
    let mut rows = without_repeated_headers(rows);
    let grid = Grid::of(&rows);
    let starts = row_starts(&Lines::new(&rows, &grid));
    let mut lines_of_rows =
        Vec::from_iter(starts.into_iter().rev().map(|start| rows.split_off(start)));
    let is_loose = |lines: &&Vec<Row>| {
        lines
            .iter()
            .flat_map(|line| &line.runs)
            .all(|run| grid.column_of(run) == 0)
    };
    let loose = lines_of_rows.iter().take_while(is_loose).count();
    let mut paragraph = Inline::default();
    for line in lines_of_rows.drain(..loose).rev().flatten() {
        paragraph.append("\n", line_of(line));
    }
    let mut blocks = match &mut lines_of_rows[..] {
        [lines] if are_blocks(lines, &grid) => paragraphs_of(std::mem::take(lines), &grid),
        _ => {
            let rows = lines_of_rows
                .into_iter()
                .rev()
                .map(|lines| cells_of(lines, &grid));
            vec![Block::Table(Table::new(rows.collect())?)]
        }
    };
    blocks.extend((!paragraph.is_empty()).then_some(Block::Paragraph(paragraph)));
    Ok(blocks)
}

fn without_repeated_headers(rows: Vec<Row>) -> Vec<Row> {
    let mut kept: Vec<Row> = Vec::with_capacity(rows.len());
    let mut rest = rows.into_iter();
    loop {
        let repeated = repeated_header(&kept, rest.as_slice());
        let Some(mut row) = rest.nth(repeated) else {
            return kept;
        };
        if repeated > 0 {
            row = Row {
                starts_page: true,
                ..Row::of(row.runs)
            };
        }
        kept.push(row);
    }
}

/// Whether a table's only row is blocks of text that stand side by side, and no item with its number.
fn are_blocks(lines: &[Row], grid: &Grid) -> bool {
    let runs = || lines.iter().flat_map(|line| &line.runs);
    let is_alone = |run: &Run| {
        runs()
            .filter(|other| grid.column_of(other) == grid.column_of(run))
            .nth(1)
            .is_none()
    };
    let is_of_pair = |run: &Run| (run.is_number || run.as_str().ends_with(':')) && is_alone(run);
    lines.len() > 1 && !runs().any(is_of_pair)
}

fn paragraphs_of(lines: Vec<Row>, grid: &Grid) -> Vec<Block> {
    let paragraph = |runs: Vec<Run>| {
        let mut text = Inline::default();
        runs.into_iter().for_each(|run| text.append("\n", run.text));
        Block::Paragraph(text)
    };
    by_column(lines, grid)
        .into_values()
        .map(paragraph)
        .collect()
}

fn by_column(lines: Vec<Row>, grid: &Grid) -> BTreeMap<usize, Vec<Run>> {
    let mut columns: BTreeMap<usize, Vec<Run>> = BTreeMap::new();
    for run in lines.into_iter().flat_map(|line| line.runs) {
        columns.entry(grid.column_of(&run)).or_default().push(run);
    }
    columns
}

fn cells_of(lines: Vec<Row>, grid: &Grid) -> Vec<(usize, Inline)> {
    let cell = |(column, runs): (usize, Vec<Run>)| {
        let separators = runs
            .array_windows()
            .map(|[run, next]| separator(run, next, has_wrapped(run, next, grid)));
        let separators = Vec::from_iter(std::iter::once("").chain(separators));
        let mut text = Inline::default();
        for (run, separator) in runs.into_iter().zip(separators) {
            text.append(separator, run.text);
        }
        (column, text)
    };
    by_column(lines, grid).into_iter().map(cell).collect()
}

/// Whether `next` goes on with the text of `run`, and is not a new line that the author has made.
fn has_wrapped(run: &Run, next: &Run, grid: &Grid) -> bool {
    let is_same_line = (next.baseline - run.baseline).abs() < run.size * 0.3;
    let next_column = grid.columns.get(grid.column_of(run) + 1);
    let room = next_column.map_or(0.0, |[left, _]| left - run.right - next.first_word_width);
    let is_alike = (run.size - next.size).abs() < run.size * 0.1;
    is_same_line || (is_alike && grid.is_full(run, next) && room < run.size * MAX_ROOM)
}

/// A line that has only wrapped goes on after a space, unless that could make one number of two.
fn separator(run: &Run, next: &Run, is_wrapped: bool) -> &'static str {
    let are_both =
        |kind: fn(char) -> bool| run.as_str().ends_with(kind) && next.as_str().starts_with(kind);
    match is_wrapped && !are_both(char::is_numeric) {
        true if are_both(is_unspaced) => "",
        true => " ",
        false => "\n",
    }
}
