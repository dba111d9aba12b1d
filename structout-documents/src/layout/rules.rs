//! The straight lines of a page, which part a table's rows and cells.

use super::page::{Frame, Rule};

/// What parts two rows. Some programs shade each line of a cell apart, so an edge tells less than a line.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) enum Border {
    #[default]
    None,
    Edge,
    Line,
}

#[derive(Clone, Copy)]
struct Segment {
    /// The `y` of a horizontal segment, or the `x` of a vertical one.
    at: f32,
    from: f32,
    to: f32,
    is_edge: bool,
}

/// The most segments that one look-up examines. Only a drawing has more in so little room.
const MAX_EXAMINED: usize = 512;

#[derive(Default)]
pub(super) struct Rules {
    horizontal: Vec<Segment>,
    vertical: Vec<Segment>,
}

impl Rules {
    pub fn new(rules: &[Rule], frame: Frame) -> Self {
        let mut all = Self::default();
        for rule in rules {
            let [[x0, y0], [x1, y1]] = rule.ends.map(|end| frame.point(end));
            let segment = |at, one: f32, other: f32| Segment {
                at,
                from: one.min(other),
                to: one.max(other),
                is_edge: rule.is_edge,
            };
            if (y1 - y0).abs() < 1.0 {
                all.horizontal.push(segment(y0, x0, x1));
            } else if (x1 - x0).abs() < 1.0 && !rule.is_edge {
                all.vertical.push(segment(x0, y0, y1));
            }
        }
        for segments in [&mut all.horizontal, &mut all.vertical] {
            segments.sort_unstable_by(|left, right| left.at.total_cmp(&right.at));
        }
        all
    }

    /// Whether a line crosses the gap from `left` to `right`, over the height of a letter at `baseline`.
    pub fn part_words(&self, [left, right]: [f32; 2], baseline: f32, size: f32) -> bool {
        let crosses =
            |rule: &Segment| rule.from < baseline - size * 0.7 && rule.to > baseline + size * 0.1;
        within(&self.vertical, left, right).any(crosses)
    }

    /// Whether a line runs through a word's letters, and keeps within the `extent` of the words around it.
    pub fn strike(
        &self,
        [left, right]: [f32; 2],
        extent: [f32; 2],
        baseline: f32,
        size: f32,
    ) -> bool {
        let slack = size * 0.4;
        let covers = |rule: &Segment| {
            !rule.is_edge
                && rule.from < left + slack
                && rule.to > right - slack
                && rule.from < left.midpoint(right)
                && rule.to > left.midpoint(right)
        };
        let is_short = |rule: &Segment| rule.from > extent[0] - size && rule.to < extent[1] + size;
        within(
            &self.horizontal,
            baseline - size * 0.45,
            baseline - size * 0.17,
        )
        .any(|rule| covers(rule) && is_short(rule))
    }

    /// What lies in the band from `top` to `bottom`, over at least half of its width. A line counts unless
    /// it `is_underline`, by its height and its ends.
    pub fn across(
        &self,
        [left, top, right, bottom]: [f32; 4],
        is_underline: impl Fn(f32, [f32; 2]) -> bool,
    ) -> Border {
        let (mut lines, mut edges) = (0.0, 0.0);
        let rules = within(&self.horizontal, top, bottom);
        for rule in rules.filter(|rule| !is_underline(rule.at, [rule.from, rule.to])) {
            let length = if rule.is_edge { &mut edges } else { &mut lines };
            *length += (rule.to.min(right) - rule.from.max(left)).max(0.0);
        }
        match (right - left) / 2.0 {
            half if lines > half => Border::Line,
            half if edges > half => Border::Edge,
            _ => Border::None,
        }
    }
}

fn within(segments: &[Segment], from: f32, to: f32) -> impl Iterator<Item = &Segment> {
    let first = segments.partition_point(|segment| segment.at < from);
    segments[first..]
        .iter()
        .take_while(move |segment| segment.at <= to)
        .take(MAX_EXAMINED)
}
