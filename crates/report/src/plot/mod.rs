//! What a plot shows.

mod draw;

/// A named axis.
#[derive(Clone, Debug)]
pub struct Axis {
    label: String,
    logarithmic: bool,
}

impl Axis {
    /// An axis with evenly spaced values.
    pub fn linear(label: impl Into<String>) -> Self {
        Self { label: label.into(), logarithmic: false }
    }

    /// An axis with evenly spaced powers of ten. Values of zero or less are left out.
    pub fn logarithmic(label: impl Into<String>) -> Self {
        Self { label: label.into(), logarithmic: true }
    }
}

/// Named points, with a line through them unless said otherwise.
#[derive(Clone, Debug)]
pub struct Series {
    name: String,
    line: Vec<(f64, f64)>,
    dots: Vec<(f64, f64)>,
}

impl Series {
    /// A line with a dot at each point.
    pub fn line(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = finite(points);
        Self { name: name.into(), line: points.clone(), dots: points }
    }

    /// A fitted curve as a line, and what was observed as dots of the same colour.
    pub fn fitted(
        name: impl Into<String>,
        curve: impl IntoIterator<Item = (f64, f64)>,
        observed: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        Self { name: name.into(), line: finite(curve), dots: finite(observed) }
    }
}

fn finite(points: impl IntoIterator<Item = (f64, f64)>) -> Vec<(f64, f64)> {
    points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite()).collect()
}

/// A titled chart. Values that are not finite are left out.
#[derive(Clone, Debug)]
pub struct Plot {
    pub(crate) title: String,
    x: Axis,
    marks: Marks,
}

#[derive(Clone, Debug)]
enum Marks {
    Lines { y: String, series: Vec<Series> },
    Histogram { y: String, edges: Vec<f64>, counts: Vec<usize> },
    Rows(Vec<(String, RowMark)>),
}

#[derive(Clone, Copy, Debug)]
enum RowMark {
    Bar(f64),
    /// An estimate and its interval.
    Interval(f64, [f64; 2]),
    /// Minimum, quartiles and maximum.
    Box([f64; 5]),
}

impl Plot {
    /// Lines over a shared x axis, with a legend.
    pub fn lines(title: impl Into<String>, x: Axis, y: impl Into<String>, mut series: Vec<Series>) -> Self {
        for series in series.iter_mut().filter(|_| x.logarithmic) {
            series.line.retain(|point| point.0 > 0.0);
            series.dots.retain(|point| point.0 > 0.0);
        }
        Self { title: title.into(), x, marks: Marks::Lines { y: y.into(), series } }
    }

    /// How many of `values` fall in each of `bins` bins of equal width on the axis. `y` says what is counted.
    pub fn histogram(title: impl Into<String>, x: Axis, y: impl Into<String>, values: &[f64], bins: usize) -> Self {
        let placed = values.iter().map(|&value| if x.logarithmic { value.ln() } else { value });
        let (placed, bins) = (sorted(placed), bins.max(1));
        let (low, high) = (placed.first().copied().unwrap_or(0.0), placed.last().copied().unwrap_or(1.0));
        let width = if high > low { (high - low) / bins as f64 } else { 1.0 };
        let mut counts = vec![0; bins];
        for value in placed {
            counts[(((value - low) / width) as usize).min(bins - 1)] += 1;
        }
        let edges = (0..=bins).map(|bin| low + width * bin as f64);
        let edges = edges.map(|edge| if x.logarithmic { edge.exp() } else { edge }).collect();
        Self { title: title.into(), x, marks: Marks::Histogram { y: y.into(), edges, counts } }
    }

    /// One horizontal bar for each name.
    pub fn bars(title: impl Into<String>, x: impl Into<String>, bars: impl IntoIterator<Item = (String, f64)>) -> Self {
        Self::rows(title.into(), x.into(), bars.into_iter().map(|(name, value)| (name, RowMark::Bar(value))))
    }

    /// One estimate with its interval for each name.
    pub fn intervals(
        title: impl Into<String>,
        x: impl Into<String>,
        estimates: impl IntoIterator<Item = (String, f64, [f64; 2])>,
    ) -> Self {
        let mark = |value, ends: [f64; 2]| RowMark::Interval(value, if ends[0].is_nan() { [value; 2] } else { ends });
        let marks = estimates.into_iter().map(|(name, value, ends)| (name, mark(value, ends)));
        Self::rows(title.into(), x.into(), marks)
    }

    /// One box for each name: the quartiles of its values, with whiskers to the extremes.
    pub fn boxes(
        title: impl Into<String>,
        x: impl Into<String>,
        samples: impl IntoIterator<Item = (String, Vec<f64>)>,
    ) -> Self {
        let marks = samples.into_iter().filter_map(|(name, values)| Some((name, RowMark::Box(quartiles(values)?))));
        Self::rows(title.into(), x.into(), marks)
    }

    /// The plot as an SVG image, without its title.
    pub fn to_svg(&self) -> String {
        draw::svg(self)
    }

    fn rows(title: String, x: String, marks: impl Iterator<Item = (String, RowMark)>) -> Self {
        let marks = marks.filter(|(_, mark)| mark.extent().iter().all(|end| end.is_finite()));
        Self { title, x: Axis::linear(x), marks: Marks::Rows(marks.collect()) }
    }
}

impl RowMark {
    fn extent(self) -> [f64; 2] {
        match self {
            Self::Bar(value) => [0.0, value],
            Self::Interval(_, ends) => ends,
            Self::Box([low, .., high]) => [low, high],
        }
    }
}

fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
    values.sort_by(f64::total_cmp);
    values
}

fn quartiles(values: Vec<f64>) -> Option<[f64; 5]> {
    let values = sorted(values);
    let last = values.len().checked_sub(1)?;
    Some([0.0, 0.25, 0.5, 0.75, 1.0].map(|share| {
        let place = share * last as f64;
        let (below, above) = (values[place.floor() as usize], values[place.ceil() as usize]);
        below + (above - below) * place.fract()
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quartiles_interpolate_and_skip_what_is_not_a_number() {
        assert_eq!(quartiles(vec![4.0, f64::NAN, 1.0, 2.0, 3.0]), Some([1.0, 1.75, 2.5, 3.25, 4.0]));
        assert_eq!(quartiles(vec![]), None);
    }

    #[test]
    fn a_histogram_counts_every_value_once() {
        let plot = Plot::histogram("", Axis::logarithmic(""), "", &[1.0, 2.0, 20.0, 100.0, 0.0], 2);
        assert!(matches!(plot.marks, Marks::Histogram { counts, .. } if counts == [2, 2]));
    }
}
