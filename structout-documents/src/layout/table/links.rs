//! The lines of one cell, by the drawing order: most programs draw a cell whole before the next.

use super::lines::{Lines, MAX_GAP};
use crate::layout::rows::Row;
use crate::layout::rules::Border;
use crate::layout::run::Run;

/// The most white space, in ems, between two lines of a cell.
const MAX_DRAWN_GAP: f32 = 2.0;

/// A run that was drawn right after one above it, in the same column.
struct Link<'t> {
    upper: &'t Run,
    lower: &'t Run,
    /// The indices of their lines.
    from: usize,
    to: usize,
}

/// Sets `goes_on` for each line that the order joins to the one above. Returns whether the program plainly
/// draws its cells whole.
pub(super) fn join_by_order(lines: &Lines<'_>, goes_on: &mut [bool]) -> bool {
    let links = Vec::from_iter((1..lines.rows.len()).flat_map(|index| links_to(lines, index)));
    if is_drawn_by_columns(lines, links.len()) {
        return false;
    }
    let mut draws_cells_whole = false;
    for (index, link) in links.iter().enumerate() {
        let is_proven = link.is_proven(lines);
        draws_cells_whole |= is_proven;
        let is_likely = || match lines.rows[link.to].runs.len() {
            1 => link.ends_cell(lines),
            _ => link.starts_cell(lines, &links[index + 1..]),
        };
        if is_proven || is_likely() {
            goes_on[link.from + 1..=link.to].fill(true);
        }
    }
    draws_cells_whole
}

fn links_to<'t>(lines: &Lines<'t>, to: usize) -> impl Iterator<Item = Link<'t>> {
    lines.rows[to].runs.iter().filter_map(move |lower| {
        let (from, upper) = lines.above(lower, to, 0)?;
        let gap = (lower.baseline - upper.baseline) / lower.size - 1.0;
        let has_order = lower.is_overlay == upper.is_overlay && !lower.is_ocr();
        let is_next = has_order && lower.drawn[0] == upper.drawn[1] + 1;
        (is_next && (-0.5..MAX_DRAWN_GAP).contains(&gap)).then_some(Link {
            upper,
            lower,
            from,
            to,
        })
    })
}

/// Whether each column was drawn from top to bottom, which links all its cells.
fn is_drawn_by_columns(lines: &Lines<'_>, links: usize) -> bool {
    let lower_runs = || lines.rows.iter().skip(1).flat_map(|row| &row.runs);
    let numbers = lower_runs().filter(|run| lines.is_figure(run)).count();
    let mut last_drawn = vec![None; lines.grid.columns.len()];
    let follows_cell_above = |run: &&Run| {
        let above = last_drawn[lines.grid.column_of(run)].replace(run.drawn[1] + 1);
        above == Some(run.drawn[0]) && lines.is_figure(run)
    };
    let all_runs = lines.rows.iter().flat_map(|row| &row.runs);
    let linked_numbers = all_runs.filter(follows_cell_above).count();
    let is_full = lines.rows.iter().all(|row| row.runs.len() > 1);
    linked_numbers * 2 > numbers || (is_full && links == lower_runs().count())
}

impl Link<'_> {
    /// Whether the program has gone back up to draw another cell of the row, or has drawn one before.
    fn is_proven(&self, lines: &Lines<'_>) -> bool {
        let Self {
            upper,
            lower,
            from,
            to,
        } = *self;
        let has = |rows: &[Row], holds: &dyn Fn(&Run) -> bool| {
            let mut runs = rows.iter().flat_map(|row| &row.runs);
            runs.any(|run| !run.is_overlay && holds(run))
        };
        let is_later = |run: &Run| run.drawn[0] > lower.drawn[1] && run.left > upper.left;
        let is_earlier = |run: &Run| run.drawn[1] < upper.drawn[0] && run.left < lower.left;
        let [upper_cells, lower_cells] = [from, to].map(|index| lines.rows[index].runs.len());
        let is_label_then_row = upper_cells == 1 && from + 1 == to;
        let are_numbers = lines.is_figure(upper) && lines.is_figure(lower);
        let are_two_rows = are_numbers && upper_cells == lower_cells;
        let goes_back_up =
            !is_label_then_row && !are_two_rows && has(&lines.rows[from..to], &is_later);
        goes_back_up || (!are_numbers && has(&lines.rows[from + 1..=to], &is_earlier))
    }

    /// For a link to a line that stands alone: whether that is the end of the cell above.
    fn ends_cell(&self, lines: &Lines<'_>) -> bool {
        let (above, line) = (&lines.rows[self.from], &lines.rows[self.to]);
        let keeps_spacing = line.gap < MAX_GAP.max(above.gap + 0.1);
        let is_near = above.runs.len() > 1 || self.lower.starts_lowercase() || keeps_spacing;
        let is_last_cell = lines.grid.column_of(self.lower) > 0 && is_near;
        let is_tight = line.gap < MAX_GAP && line.border == Border::None;
        let has_wrapped = is_tight && lines.grid.is_full(self.upper, self.lower);
        !lines.is_figure(self.lower) && (is_last_cell || has_wrapped)
    }

    /// For a link to a line with other cells: whether the line above starts the row, and is no section's label.
    fn starts_cell(&self, lines: &Lines<'_>, later_links: &[Link<'_>]) -> bool {
        let Self {
            upper,
            lower,
            from,
            to,
        } = *self;
        let (above, line) = (&lines.rows[from], &lines.rows[to]);
        let is_apart = line.border != Border::None || line.gap > MAX_GAP.max(lines.row_gap + 0.1);
        if above.runs.len() > 1 || is_apart || upper.as_str().ends_with(':') {
            return false;
        }
        let mut near_links = later_links.iter().take_while(|link| link.to <= to + 1);
        let is_centred = near_links.any(|link| std::ptr::eq(link.upper, lower));
        let starts_text = !upper.starts_lowercase() && (lower.starts_lowercase() || is_centred);
        let is_nearer = line.gap < above.gap - 0.15;
        let is_boxed = lines.is_ruled && above.border != Border::None;
        is_boxed || (lines.grid.is_full(upper, lower) && (starts_text || is_nearer))
    }
}
