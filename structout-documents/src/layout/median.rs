//! Medians, which a few odd sizes or gaps do not move.

pub(crate) fn median(values: impl Iterator<Item = f32>) -> Option<f32> {
    let mut values: Vec<_> = values.collect();
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f32::total_cmp).1)
}

pub(super) fn weighted_median(mut values: Vec<(f32, usize)>) -> f32 {
    values.sort_unstable_by(|left, right| left.0.total_cmp(&right.0));
    let mut left = values.iter().map(|(_, weight)| weight).sum::<usize>() / 2;
    let is_middle = |(_, weight): &(f32, usize)| {
        left = left.saturating_sub(*weight);
        left == 0
    };
    values
        .into_iter()
        .find(is_middle)
        .map_or(0.0, |(value, _)| value)
}
