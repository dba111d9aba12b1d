//! The straight lines in a path, which may be a table's.

use crate::layout::Rule;
use hayro::kurbo::{BezPath, PathEl, PathSeg, Point, Rect, Shape};

/// A filled rectangle up to this thin, in points, is a line, and a stroke that is thicker is an area.
pub(super) const MAX_LINE_WIDTH: f64 = 2.5;

pub(super) fn is_curve(element: &PathEl) -> bool {
    matches!(element, PathEl::CurveTo(..) | PathEl::QuadTo(..))
}

pub(super) fn is_rectangle(path: &BezPath) -> bool {
    let bounds = path.control_box();
    let is_corner = |point: Point| {
        let is_near =
            |value: f64, edges: [f64; 2]| edges.iter().any(|edge| (value - edge).abs() < 0.01);
        is_near(point.x, [bounds.x0, bounds.x1]) && is_near(point.y, [bounds.y0, bounds.y1])
    };
    let corners = Vec::from_iter(path.elements().iter().take(7).filter_map(PathEl::end_point));
    let has_four_sides = (4..=5).contains(&corners.len()) && !path.elements().iter().any(is_curve);
    // A browser mitres the ends of a border.
    has_four_sides && (is_thin(bounds) || corners.into_iter().all(is_corner))
}

pub(super) fn is_thin(area: Rect) -> bool {
    area.width().min(area.height()) <= MAX_LINE_WIDTH
}

pub(super) fn stroked_rules(path: &BezPath) -> impl Iterator<Item = Rule> {
    path.segments().filter_map(|segment| match segment {
        PathSeg::Line(line) => Some(rule([line.p0.into(), line.p1.into()], false)),
        _ => None,
    })
}

/// The rules that a filled path shows within a `clip`.
pub(super) fn filled_rules(path: &BezPath, is_even_odd: bool, clip: Rect) -> Vec<Rule> {
    let areas = match is_rectangle(path) {
        true => vec![path.control_box()],
        false if is_even_odd => sides_of_frame(path.elements()),
        false => Vec::new(),
    };
    let shown = areas
        .into_iter()
        .map(|area| area.intersect(clip))
        .filter(|area| area.area() > 0.0);
    shown.flat_map(rules_of).collect()
}

/// A browser draws a border as the difference of two rectangles.
fn sides_of_frame(elements: &[PathEl]) -> Vec<Rect> {
    let second = elements
        .iter()
        .rposition(|element| matches!(element, PathEl::MoveTo(_)));
    let Some(second) = second.filter(|index| *index > 0 && elements.len() <= 12) else {
        return Vec::new();
    };
    let (one, other) = elements.split_at(second);
    let (one, other) = (one.bounding_box(), other.bounding_box());
    let (outer, inner) = (one.union(other), one.intersect(other));
    vec![
        Rect {
            y1: inner.y0,
            ..outer
        },
        Rect {
            y0: inner.y1,
            ..outer
        },
        Rect {
            x1: inner.x0,
            ..outer
        },
        Rect {
            x0: inner.x1,
            ..outer
        },
    ]
}

/// A thin area is one line, and any other has four edges.
fn rules_of(area: Rect) -> Vec<Rule> {
    let Rect { x0, y0, x1, y1 } = area;
    let middle = area.center();
    if area.height() <= MAX_LINE_WIDTH {
        return vec![rule([(x0, middle.y), (x1, middle.y)], false)];
    }
    if area.width() <= MAX_LINE_WIDTH {
        return vec![rule([(middle.x, y0), (middle.x, y1)], false)];
    }
    let edges = [
        [(x0, y0), (x1, y0)],
        [(x0, y1), (x1, y1)],
        [(x0, y0), (x0, y1)],
        [(x1, y0), (x1, y1)],
    ];
    edges.map(|ends| rule(ends, true)).into()
}

fn rule(ends: [(f64, f64); 2], is_edge: bool) -> Rule {
    let ends = ends.map(|(x, y)| [x as f32, y as f32]);
    Rule { ends, is_edge }
}
