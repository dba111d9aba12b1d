//! How many rows of a lane make one table.

use super::grid::Grid;
use crate::layout::lines::heading_level;
use crate::layout::rows::Row;
use crate::layout::rules::Border;

/// The most white space, in ems, above a row that keeps to the columns, and above one that does not.
const MAX_GAP: f32 = 4.0;
const MAX_GAP_OF_MISFIT: f32 = 1.2;

/// The most white space above a line that stands alone in its row.
const MAX_GAP_OF_LINE: f32 = 1.8;

/// The most lines across several columns, such as a section's title, between two rows of one table.
const MAX_SPANNING_LINES: usize = 3;

/// The most lines of a first row's cell that stand above its other cells.
const MAX_LEADING_LINES: usize = 2;

/// How many rows of a table's top are compared with the top of the next page.
const MAX_HEADER_ROWS: usize = 6;

/// The number of rows of the table that starts with the first of `rows`. Less than two is no table.
pub(in crate::layout) fn length(rows: &[Row], body_size: f32) -> usize {
    let Some(first) = first_full_row(rows) else {
        return 0;
    };
    let mut grid = Grid::default();
    grid.add(&rows[first]);
    let mut end = first + 1;
    let mut spanning_lines = 0;
    let mut index = end;
    while let Some(row) = rows.get(index) {
        let repeated = repeated_header(&rows[..end], &rows[index..]);
        if repeated > 0 {
            index += repeated;
            (end, spanning_lines) = (index, 0);
            continue;
        }
        let fit = grid.fit(row);
        index += 1;
        if row.runs.len() == 1 {
            spanning_lines += usize::from(fit.conflicts > 0 || spanning_lines > 0);
            if row.gap > MAX_GAP_OF_LINE
                || spanning_lines > MAX_SPANNING_LINES
                || heading_level(row, body_size * 1.1).is_some()
            {
                break;
            }
            if spanning_lines == 0 {
                grid.add(row);
                end = index;
            }
            continue;
        }
        let fits = fit.conflicts == 0 && (fit.new < 2 || row.gap <= MAX_GAP_OF_MISFIT);
        let is_close = row.gap <= MAX_GAP_OF_MISFIT && spanning_lines == 0 && !row.starts_page;
        let is_new_header = is_header(row) && end > first + 1 && !is_header(&rows[end - 1]);
        let has_other_size = rows[end - 1].size() > row.size() * 1.3 && row.gap > MAX_GAP_OF_MISFIT;
        let starts_table = has_other_size || (is_new_header && row.runs.len() > grid.columns.len());
        if starts_table || !((fits && row.gap <= MAX_GAP) || is_close) {
            break;
        }
        grid.add(row);
        (end, spanning_lines) = (index, 0);
    }
    end
}

/// The index of the first row with cells side by side, if only lines of those cells stand above it.
fn first_full_row(rows: &[Row]) -> Option<usize> {
    let is_beside = |row: &Row, next: &Row| {
        next.gap < -0.2 && (row.right() < next.left() || next.right() < row.left())
    };
    if matches!(rows, [row, next, ..] if is_beside(row, next)) {
        return Some(0);
    }
    let first = rows
        .iter()
        .take(MAX_LEADING_LINES + 1)
        .position(|row| row.runs.len() > 1)?;
    let [first_cell, .., last_cell] = &rows[first].runs[..] else {
        return None;
    };
    let is_drawn_among =
        |line: &Row| (first_cell.drawn[0]..last_cell.drawn[1]).contains(&line.runs[0].drawn[0]);
    let is_of_cell = |[line, next]: &[Row; 2]| {
        next.gap < -0.1 || (is_drawn_among(line) && next.gap < MAX_GAP_OF_MISFIT)
    };
    rows[..=first]
        .array_windows()
        .all(is_of_cell)
        .then_some(first)
}

fn is_header(row: &Row) -> bool {
    row.runs.len() > 2
        && !row
            .runs
            .iter()
            .any(|run| run.is_number || run.as_str().ends_with(':'))
}

/// How many rows at the top of a page repeat the header of the `table`.
pub(super) fn repeated_header(table: &[Row], rest: &[Row]) -> usize {
    if !rest.first().is_some_and(|row| row.starts_page) {
        return 0;
    }
    let is_year = |text: &str| text.len() == 4 && text.parse::<u16>().is_ok();
    let is_heading = |row: &&Row| {
        row.runs.iter().all(|run| {
            !run.is_number || is_year(run.as_str()) || run.as_str().contains(char::is_alphabetic)
        })
    };
    let before_numbers = table
        .iter()
        .take(MAX_HEADER_ROWS)
        .position(|row| !is_heading(&row));
    // The first lines of a row of data may be alike on two pages too, and must not be lost.
    let goes_on = |row: &&Row| {
        row.border == Border::None && row.gap < 0.5 && (row.runs.len() > 1 || row.gap < 0.0)
    };
    let lines = match before_numbers {
        Some(0) => 0,
        Some(count) => 1 + table[1..count].iter().take_while(goes_on).count(),
        None => 1,
    };
    let same = table
        .iter()
        .take(lines)
        .zip(rest)
        .take_while(|(own, other)| own.text() == other.text());
    same.count()
}
