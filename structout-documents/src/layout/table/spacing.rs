//! The lines of one row, by the rules and the white space between them.

use super::lines::{Lines, MAX_GAP};
use crate::layout::median::median;
use crate::layout::rows::Row;
use crate::layout::rules::Border;

/// By how many ems a gap must be wider than the others to part rows.
const CLEARLY_WIDER: f32 = 0.3;

/// In a table that has a line between each two rows, all that stands between two lines is one row.
pub(super) fn join_between_borders(lines: &Lines<'_>, goes_on: &mut [bool]) {
    let is_border = |row: &Row| row.border == Border::Line;
    let last_border = lines.rows.iter().rposition(is_border);
    let Some(end) = last_border.filter(|_| lines.is_ruled) else {
        return;
    };
    let is_of_row = |line: &Row| lines.has_number(line) || lines.may_be_of_cell(line);
    let mut start = 0;
    for boxed in lines.rows[..end].chunk_by(|_, next| !is_border(next) && !next.starts_page) {
        let with_numbers = boxed.iter().filter(|line| lines.has_number(line)).count();
        if with_numbers == 1 && is_border(&boxed[0]) && boxed.iter().all(is_of_row) {
            goes_on[start + 1..start + boxed.len()].fill(true);
        }
        start += boxed.len();
    }
}

/// Between two lines with numbers, a gap that is plainly the widest parts the rows. The lines above it
/// are of the upper row and those below of the lower, wherever the numbers stand in their cells.
pub(super) fn join_by_gaps(lines: &Lines<'_>, goes_on: &mut [bool], is_parted: &mut [bool]) {
    let rows = lines.rows;
    let is_key = |index: &usize| *index == 0 || lines.has_number(&rows[*index]);
    let keys = Vec::from_iter((0..rows.len()).filter(is_key));
    let widest_on_page = |[upper, lower]: &[usize; 2]| {
        let on_page = rows[upper + 1..=*lower]
            .iter()
            .filter(|line| !line.starts_page);
        on_page.map(|line| line.gap).reduce(f32::max)
    };
    let row_gap = median(keys.array_windows().filter_map(widest_on_page)).unwrap_or(0.0);
    for pair @ [upper, lower] in keys.array_windows() {
        let between = || upper + 1..=*lower;
        // A page's end parts the rows, unless another gap does or a sentence goes on.
        let has_row_gap = widest_on_page(pair).is_some_and(|gap| gap > row_gap - CLEARLY_WIDER);
        let gap = |index: usize| match &rows[index] {
            line if !line.starts_page => line.gap,
            line if has_row_gap || line.runs[0].starts_lowercase() => 0.0,
            _ => row_gap,
        };
        let widest = between().max_by(|one, other| gap(*one).total_cmp(&gap(*other)));
        let Some(widest) = widest else { continue };
        let others = || between().filter(|index| *index != widest);
        let are_close = others().all(|index| gap(index) < MAX_GAP.min(gap(widest) - CLEARLY_WIDER));
        if are_close
            && rows[upper + 1..*lower]
                .iter()
                .all(|line| lines.may_be_of_cell(line))
        {
            others().for_each(|index| goes_on[index] = true);
            is_parted[widest] = true;
        }
    }
}
