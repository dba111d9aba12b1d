//! The error rate against the share of values that is accepted.

use crate::eval::evaluation::Evaluation;
use serde::Serialize;

const POINTS: usize = 100;

#[derive(Serialize)]
pub(super) struct Point {
    /// The least confidence that is accepted.
    pub confidence: f64,
    pub share_accepted: f64,
    pub error_rate: f64,
}

/// From the surest values to all that have a confidence. Values of equal confidence are never parted.
pub(super) fn curve(run: &Evaluation) -> Vec<Point> {
    let values = run.scored.iter().flat_map(|row| &row.values);
    let total = values.clone().count();
    let mut rated =
        Vec::from_iter(values.filter_map(|value| Some((value.confidence?, value.is_wrong))));
    rated.sort_by(|left, right| right.0.total_cmp(&left.0));
    let mut points = Vec::new();
    let (mut accepted, mut wrong) = (0, 0);
    for equal in rated.chunk_by(|left, right| left.0 == right.0) {
        let step_before = accepted * POINTS / rated.len();
        accepted += equal.len();
        wrong += equal.iter().filter(|(_, is_wrong)| *is_wrong).count();
        if accepted * POINTS / rated.len() > step_before {
            points.push(Point {
                confidence: equal[0].0,
                share_accepted: accepted as f64 / total as f64,
                error_rate: wrong as f64 / accepted as f64,
            });
        }
    }
    points
}

/// The curve as SVG. It must have a point.
pub(super) fn plot(points: &[Point]) -> String {
    const LEFT: f64 = 60.0;
    const BOTTOM: f64 = 220.0;
    const WIDTH: f64 = 480.0;
    const HEIGHT: f64 = 200.0;
    const TICKS: u32 = 5;

    let highest = points
        .iter()
        .map(|point| point.error_rate)
        .fold(0.01, f64::max);
    let top_rate = (highest * 20.0).ceil() / 20.0;
    let x = |share: f64| LEFT + WIDTH * share;
    let y = |rate: f64| BOTTOM - HEIGHT * rate / top_rate;
    let mut svg = String::from(
        r#"<svg viewBox="0 0 570 270" role="img" aria-label="Wrong values against the share accepted">"#,
    );
    for tick in (0..=TICKS).map(|tick| f64::from(tick) / f64::from(TICKS)) {
        let (level, rate) = (y(tick * top_rate), 100.0 * tick * top_rate);
        svg += &format!(r#"<path class="grid" d="M{LEFT} {level:.1}h{WIDTH}"/>"#);
        svg +=
            &format!(r#"<text x="54" y="{level:.1}" dy="4" text-anchor="end">{rate:.0}%</text>"#);
        svg += &format!(
            r#"<text x="{:.1}" y="238" text-anchor="middle">{:.0}%</text>"#,
            x(tick),
            100.0 * tick
        );
    }
    svg += r#"<text x="300" y="262" text-anchor="middle">values accepted, the surest first</text>"#;
    svg += r#"<text transform="translate(14 120) rotate(-90)" text-anchor="middle">wrong among them</text>"#;
    let place = |point: &Point| (x(point.share_accepted), y(point.error_rate));
    let line = String::from_iter(
        points
            .iter()
            .map(place)
            .map(|(x, y)| format!("{x:.1},{y:.1} ")),
    );
    svg += &format!(r#"<polyline points="{line}"/>"#);
    for point in points {
        let (x, y) = place(point);
        let [share, rate] = [point.share_accepted, point.error_rate].map(|share| 100.0 * share);
        let title = format!(
            "From {:.4}: {share:.0}% accepted, {rate:.1}% wrong",
            point.confidence
        );
        svg +=
            &format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="2.5"><title>{title}</title></circle>"#);
    }
    svg + "</svg>"
}
