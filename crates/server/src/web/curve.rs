//! Draws an attention curve.

use askama::Template;
use ebbtide_engine::CurvePoint;

use super::wording;

const LEFT: f32 = 12.0;
const RIGHT: f32 = 268.0;
const TOP: f32 = 6.0;
const BASE: f32 = 76.0;
const LAST_HOUR: f32 = 48.0;
const TICKS: [f32; 6] = [0.0, 1.0, 4.0, 12.0, 24.0, 48.0];

#[derive(Template)]
#[template(path = "curve.html")]
pub struct Curve<'a> {
    pub points: &'a [CurvePoint],
    pub half_life_hours: f32,
}

impl Curve<'_> {
    fn line(&self) -> String {
        let points = self.points.iter().map(|point| format!("{:.1},{:.1}", x(point.hours), y(point.remaining)));
        points.collect::<Vec<_>>().join(" ")
    }

    fn half_way(&self) -> (f32, f32) {
        (x(self.half_life_hours), y(0.5))
    }

    fn ticks(&self) -> [(f32, f32); TICKS.len()] {
        TICKS.map(|hours| (x(hours), hours))
    }

    fn half_life(&self) -> String {
        wording::hours(self.half_life_hours)
    }
}

/// A square-root scale gives room to the first hours, where most happens.
fn x(hours: f32) -> f32 {
    LEFT + (RIGHT - LEFT) * (hours / LAST_HOUR).clamp(0.0, 1.0).sqrt()
}

fn y(remaining: f32) -> f32 {
    BASE - (BASE - TOP) * remaining
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_curve_runs_from_corner_to_corner() {
        let points = [(0.0, 1.0), (12.0, 0.5), (48.0, 0.0)].map(|(hours, remaining)| CurvePoint { hours, remaining });
        let curve = Curve { points: &points, half_life_hours: 12.0 };
        assert_eq!(curve.line(), "12.0,6.0 140.0,41.0 268.0,76.0");
        assert_eq!(curve.half_way(), (140.0, 41.0));
    }
}
