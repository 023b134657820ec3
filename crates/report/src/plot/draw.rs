//! Plots as SVG.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use unicode_width::UnicodeWidthStr;

use super::{Marks, Plot, RowMark, Series};

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Chart<'a, 'b, X> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<X, RangedCoordf64>>;
type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

const WIDTH: u32 = 540;
const HEIGHT: u32 = 320;
const LINE_HEIGHT: u32 = 20;
const FONT: (&str, u32) = ("sans-serif", 15);
const GRID: RGBColor = RGBColor(228, 232, 235);
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

pub(super) fn svg(plot: &Plot) -> String {
    let (height, xs): (u32, Vec<f64>) = match &plot.marks {
        Marks::Lines { series, .. } => {
            (HEIGHT + LINE_HEIGHT * series.len().div_ceil(2) as u32, points(series).map(|point| point.0).collect())
        }
        Marks::Histogram { edges, .. } => (HEIGHT, edges.clone()),
        Marks::Rows(rows) => {
            (70 + (LINE_HEIGHT + 4) * rows.len() as u32, rows.iter().flat_map(|(_, mark)| mark.extent()).collect())
        }
    };
    let mut svg = String::new();
    let canvas = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
    let drawn = if plot.x.logarithmic {
        let powers = padded(xs.iter().map(|x| x.ln()));
        draw(&canvas, plot, (powers.start.exp()..powers.end.exp()).log_scale())
    } else {
        draw(&canvas, plot, padded(xs))
    };
    drawn.expect("drawing into memory cannot fail");
    drop(canvas);
    svg
}

fn draw<X>(canvas: &Canvas, plot: &Plot, x: X) -> Drawn
where
    X: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
{
    canvas.fill(&WHITE)?;
    match &plot.marks {
        Marks::Lines { y, series } => {
            let heights = padded(points(series).map(|point| point.1));
            let frame = Frame { x: &plot.x.label, y: Some(y), left: 64, height: HEIGHT };
            lines(canvas, &mut frame.draw(canvas, x, heights)?, series)
        }
        Marks::Histogram { y, edges, counts } => {
            let tallest = counts.iter().copied().fold(1, usize::max) as f64;
            let frame = Frame { x: &plot.x.label, y: Some(y), left: 64, height: HEIGHT };
            let bins = edges.windows(2).zip(counts).map(|(edge, &count)| [(edge[0], 0.0), (edge[1], count as f64)]);
            let bars = bins.map(|corners| Rectangle::new(corners, COLOURS[0].mix(0.8).filled()));
            frame.draw(canvas, x, 0.0..tallest * 1.05)?.draw_series(bars).map(drop)
        }
        Marks::Rows(rows) => {
            let left = rows.iter().map(|(name, _)| 7 * name.width() as u32).fold(0, u32::max).min(WIDTH / 2) + 8;
            let frame = Frame { x: &plot.x.label, y: None, left, height: canvas.dim_in_pixel().1 };
            let mut chart = frame.draw(canvas, x, 0.4 - rows.len().max(1) as f64..0.6)?;
            (0..)
                .zip(rows)
                .try_for_each(|(place, (name, mark))| row(canvas, &mut chart, -f64::from(place), name, *mark))
        }
    }
}

/// The axes' labels and the room they get. Without a `y` label, that axis has no ticks.
struct Frame<'t> {
    x: &'t str,
    y: Option<&'t str>,
    left: u32,
    height: u32,
}

impl Frame<'_> {
    fn draw<'a, 'b, X>(&self, canvas: &'a Canvas<'b>, x: X, y: Range<f64>) -> Drawn<Chart<'a, 'b, X::CoordDescType>>
    where
        X: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
    {
        let mut builder = ChartBuilder::on(canvas);
        builder.margin(12).margin_bottom(canvas.dim_in_pixel().1 - self.height + 6);
        let mut chart = builder.x_label_area_size(42).y_label_area_size(self.left).build_cartesian_2d(x, y)?;
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0).bold_line_style(GRID).label_style(FONT).x_labels(7).y_labels(7).x_desc(self.x);
        mesh.x_label_formatter(&tick).y_label_formatter(&tick);
        match self.y {
            Some(label) => mesh.y_desc(label),
            None => mesh.disable_y_mesh().disable_y_axis(),
        };
        mesh.draw()?;
        Ok(chart)
    }
}

fn lines<X: Ranged<ValueType = f64>>(canvas: &Canvas, chart: &mut Chart<X>, series: &[Series]) -> Drawn {
    for ((place, series), colour) in (0..).zip(series).zip(COLOURS.iter().cycle()) {
        chart.draw_series(LineSeries::new(series.line.iter().copied(), colour.stroke_width(2)))?;
        chart.draw_series(series.dots.iter().map(|&point| Circle::new(point, 3, colour.filled())))?;
        let (x, y) = (40 + place % 2 * (WIDTH as i32 / 2 - 20), HEIGHT as i32 + place / 2 * LINE_HEIGHT as i32);
        canvas.draw(&Rectangle::new([(x, y), (x + 10, y + 10)], colour.filled()))?;
        canvas.draw(&Text::new(series.name.as_str(), (x + 16, y), FONT))?;
    }
    Ok(())
}

fn row<X: Ranged<ValueType = f64>>(canvas: &Canvas, chart: &mut Chart<X>, y: f64, name: &str, mark: RowMark) -> Drawn {
    let (colour, area) = (COLOURS[0], chart.plotting_area());
    let block = |from, to, style| area.draw(&Rectangle::new([(from, y - 0.3), (to, y + 0.3)], style));
    let line = |from, to| area.draw(&PathElement::new([from, to], colour.stroke_width(2)));
    match mark {
        RowMark::Bar(value) => block(0.0, value, colour.filled())?,
        RowMark::Interval(value, [low, high]) => {
            line((low, y), (high, y))?;
            area.draw(&Circle::new((value, y), 4, colour.filled()))?;
        }
        RowMark::Box([low, first, median, third, high]) => {
            line((low, y), (first, y))?;
            line((third, y), (high, y))?;
            block(first, third, colour.mix(0.35).filled())?;
            line((median, y - 0.3), (median, y + 0.3))?;
        }
    }
    canvas.draw(&Text::new(name, (8, area.map_coordinate(&(0.0, y)).1 - 5), FONT))
}

fn points(series: &[Series]) -> impl Iterator<Item = (f64, f64)> {
    series.iter().flat_map(|series| series.line.iter().chain(&series.dots)).copied()
}

/// A range that holds `values` with a little room on each side.
fn padded(values: impl IntoIterator<Item = f64>) -> Range<f64> {
    let ends = values.into_iter().map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let (low, high) = ends.unwrap_or((0.0, 1.0));
    let room = if high - low > 1e-9 { (high - low) * 0.04 } else { 0.5 };
    low - room..high + room
}

/// Rounds away the error that builds up from tick to tick, and the sign of zero.
fn tick(value: &f64) -> String {
    ((value * 1e6).round() / 1e6 + 0.0).to_string()
}
