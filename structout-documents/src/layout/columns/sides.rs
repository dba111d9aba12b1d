//! What the two sides of a gutter look like, and in what order they were drawn.

use crate::layout::rows::Row;
use crate::layout::run::Run;

/// What stands on each side of a gutter, in some rows.
pub(super) struct Sides<'r> {
    /// The runs of each row that has any on that side.
    pub left: Vec<&'r [Run]>,
    pub right: Vec<&'r [Run]>,
    /// The two sides of each row that has both, on one baseline.
    pub level: Vec<[&'r [Run]; 2]>,
}

/// When each side was drawn: its first and its last fragment.
#[derive(Clone, Copy)]
pub(super) struct Order([[usize; 2]; 2]);

impl Order {
    pub fn with(self, other: Self) -> Self {
        let side = |side: usize| {
            [
                self.0[side][0].min(other.0[side][0]),
                self.0[side][1].max(other.0[side][1]),
            ]
        };
        Self([side(0), side(1)])
    }

    pub fn is_left_first(self) -> bool {
        self.0[0][1] < self.0[1][0]
    }

    pub fn is_apart(self) -> bool {
        self.is_left_first() || self.0[1][1] < self.0[0][0]
    }
}

impl<'r> Sides<'r> {
    /// The sides of a gutter at `x`.
    pub fn new(rows: &'r [Row], x: f32) -> Self {
        let mut sides = Self {
            left: Vec::new(),
            right: Vec::new(),
            level: Vec::new(),
        };
        for row in rows {
            let (left, right) = row
                .runs
                .split_at(row.runs.partition_point(|run| run.left < x));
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

    pub fn order(&self) -> Order {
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
    pub fn are_prose(&self) -> bool {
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
    pub fn look_apart(&self) -> bool {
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
    pub fn pair_up(&self) -> bool {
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
