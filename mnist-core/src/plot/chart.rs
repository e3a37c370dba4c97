//! Line charts and bar charts.

use super::figure::{Figure, Mark, Point};
use super::style::{BLUE, Colour, GRID, INK, MUTED, SERIES, WHITE, mix};
use super::text::{CENTRED, HEADING, NOTE, RIGHT};
use plotters::coord::{ranged1d::Ranged, types::RangedCoordf64};
use std::fmt;

const PLOT: Point = [340.0, 200.0];
/// A longer line is thinned to its highest and lowest point in each of this many stretches.
const MOST_STRETCHES: usize = 300;
const MOST_BARS: usize = 64;

/// A line chart of your own numbers.
///
/// ```
/// # use mnist_core::prelude::*;
/// let squares: Vec<(f64, f64)> = (0..10).map(|x| (x as f64, (x * x) as f64)).collect();
/// let chart = Chart::new("Squares", "x").line("x × x", &squares);
/// ```
#[derive(Clone, Default)]
#[must_use = "a chart shows only as a cell's last expression, or by `.show()`"]
pub struct Chart {
    title: String,
    x_name: String,
    pub(super) series: Vec<Series>,
    pub(super) logarithmic: [bool; 2],
    /// Where to label the x axis, if not at round numbers.
    pub(super) x_ticks: Vec<f64>,
    /// How far the x axis reaches at least.
    pub(super) x_end: Option<f64>,
}

#[derive(Clone, Default)]
pub(super) struct Series {
    /// Empty for one that is not in the legend.
    pub name: String,
    pub points: Vec<(f64, f64)>,
    pub colour: Colour,
    pub joined: bool,
    pub dot: f32,
    /// The outline of a pale area behind it.
    pub band: Vec<(f64, f64)>,
}

struct Axis {
    low: f64,
    high: f64,
    logarithmic: bool,
}

impl Chart {
    /// An empty chart. The title says what the height shows.
    pub fn new(title: &str, x_name: &str) -> Self {
        Self { title: title.into(), x_name: x_name.into(), ..Self::default() }
    }

    /// Adds a line through these (x, y) points.
    pub fn line(mut self, name: &str, points: &[(f64, f64)]) -> Self {
        let colour = SERIES[self.series.len() % SERIES.len()];
        self.series.push(Series::line(name, points.to_vec(), colour));
        self
    }

    /// The chart as a figure.
    pub fn figure(&self) -> Figure {
        let legend = self.legend(PLOT[0]);
        let plot = self.plot();
        if legend.marks.is_empty() { plot } else { plot.clone().with(legend, [0.0, plot.height + 6.0]) }
    }

    pub(super) fn plot(&self) -> Figure {
        let all = || self.series.iter().flat_map(|series| series.points.iter().chain(&series.band));
        let across = Axis::around(
            &mut all().map(|point| point.0).chain(self.x_ticks.iter().copied()).chain(self.x_end),
            self.logarithmic[0],
            0.03,
        );
        let up = Axis::around(&mut all().map(|point| point.1), self.logarithmic[1], 0.06);
        let y_ticks = up.ticks();
        let left = y_ticks.iter().map(|&tick| NOTE.width(&short(tick))).fold(16.0, f32::max).ceil() + 8.0;
        let mut figure = Figure::blank(left + PLOT[0] + 6.0, PLOT[1] + 40.0);
        let (x_at, y_at) = (|x| left + PLOT[0] * across.share(x), |y| PLOT[1] * (1.0 - up.share(y)));
        let placed = |points: &[(f64, f64)]| -> Vec<Point> {
            points
                .iter()
                .map(|&(x, y)| [x_at(x), y_at(y)])
                .filter(|point| point.iter().all(|place| place.is_finite()))
                .collect()
        };

        for series in self.series.iter().filter(|series| series.band.len() > 2) {
            figure.marks.push(([0.0; 2], Mark::Area(placed(&series.band), mix(WHITE, series.colour, 0.2))));
        }
        for tick in y_ticks {
            figure.rectangle([left, y_at(tick).round()], [PLOT[0], 1.0], GRID);
            figure.text([left - 8.0, y_at(tick)], short(tick), RIGHT);
        }
        figure.rectangle([left, PLOT[1]], [PLOT[0], 1.0], MUTED);
        let mut free_from = f32::MIN;
        for tick in if self.x_ticks.is_empty() { across.ticks() } else { self.x_ticks.clone() } {
            let (x, half) = (x_at(tick), NOTE.width(&short(tick)) / 2.0 + 3.0);
            figure.rectangle([x.round(), PLOT[1]], [1.0, 4.0], MUTED);
            if x - half >= free_from {
                figure.text([x, PLOT[1] + 14.0], short(tick), CENTRED);
                free_from = x + half;
            }
        }
        figure.text([left + PLOT[0] / 2.0, PLOT[1] + 33.0], &self.x_name, CENTRED);
        for series in &self.series {
            let points = placed(&series.points);
            figure.marks.extend(
                points.iter().filter(|_| series.dot > 0.0).map(|&point| (point, Mark::Dot(series.dot, series.colour))),
            );
            if series.joined {
                figure.line(thinned(points), 2.0, series.colour);
            }
        }
        figure.under(&self.title, HEADING)
    }

    pub(super) fn legend(&self, width: f32) -> Figure {
        let (mut legend, mut x, mut y) = (Figure::default(), 0.0, 9.0);
        for series in self.series.iter().filter(|series| !series.name.is_empty()) {
            let length = 22.0 + NOTE.width(&series.name).ceil();
            if x > 0.0 && x + length > width {
                (x, y) = (0.0, y + 18.0);
            }
            legend.marks.push(([x + 6.0, y], Mark::Dot(4.0, series.colour)));
            legend.text([x + 16.0, y], &series.name, NOTE.coloured(INK));
            (legend.width, legend.height, x) = (legend.width.max(x + length), y + 9.0, x + length + 12.0);
        }
        legend
    }
}

impl Series {
    pub fn line(name: &str, points: Vec<(f64, f64)>, colour: Colour) -> Self {
        Self {
            name: name.into(),
            dot: if points.len() <= 12 { 3.0 } else { 0.0 },
            points,
            colour,
            joined: true,
            band: Vec::new(),
        }
    }

    pub fn dots(name: &str, points: Vec<(f64, f64)>, colour: Colour, dot: f32) -> Self {
        Self { joined: false, dot, ..Self::line(name, points, colour) }
    }
}

impl Axis {
    fn around(values: &mut dyn Iterator<Item = f64>, logarithmic: bool, margin: f64) -> Self {
        let values =
            values.map(|value| if logarithmic { value.log10() } else { value }).filter(|value| value.is_finite());
        let (low, high) = values
            .map(|value| value.clamp(-1e300, 1e300))
            .fold((f64::MAX, f64::MIN), |(low, high), value| (value.min(low), value.max(high)));
        let (low, high) = if low <= high { (low, high) } else { (0.0, 1.0) };
        let margin = if high - low > (1e-6 * high.abs()).max(1e-30) {
            margin * (high - low)
        } else {
            (0.1 * high.abs()).max(0.1)
        };
        Self { low: low - margin, high: high + margin, logarithmic }
    }

    fn share(&self, value: f64) -> f32 {
        let value = if self.logarithmic { value.log10() } else { value };
        if value.is_finite() { ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0) as f32 } else { f32::NAN }
    }

    fn ticks(&self) -> Vec<f64> {
        if !self.logarithmic {
            // plotters adds up steps, and so can miss zero by a rounding error.
            let snapped = |tick: f64| if tick.abs() < 1e-9 * (self.high - self.low) { 0.0 } else { tick };
            return RangedCoordf64::from(self.low..self.high).key_points(7).into_iter().map(snapped).collect();
        }
        let multiples: &[f64] = if self.high - self.low < 2.5 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let decades = (self.low.floor() as i32..=self.high as i32).step_by((self.high - self.low) as usize / 8 + 1);
        let ticks = decades.flat_map(|decade| multiples.iter().map(move |multiple| multiple * 10_f64.powi(decade)));
        ticks.filter(|tick| (self.low..self.high).contains(&tick.log10())).collect()
    }
}

impl Figure {
    /// A bar chart of these names and values, which should not be negative.
    pub fn bars(title: &str, bars: &[(impl AsRef<str>, f64)]) -> Self {
        let bars: Vec<_> = bars.iter().map(|(name, value)| (name.as_ref(), *value, BLUE)).collect();
        let longest = bars.iter().map(|bar| bar.1).filter(|value| value.is_finite()).fold(f64::MIN_POSITIVE, f64::max);
        Self::coloured_bars(&bars, longest, &|value| short(format!("{value:.2e}").parse().unwrap_or(value)))
            .under(title, HEADING)
    }

    pub(super) fn coloured_bars(bars: &[(&str, f64, Colour)], longest: f64, format: &dyn Fn(f64) -> String) -> Self {
        let shown = &bars[..bars.len().min(MOST_BARS)];
        let left = shown.iter().map(|bar| NOTE.width(bar.0)).fold(0.0, f32::max).ceil() + 8.0;
        let mut figure = Self::blank(left + 200.0 + 48.0, 22.0 * shown.len() as f32);
        for (row, &(name, value, colour)) in shown.iter().enumerate() {
            let (y, length) =
                (22.0 * row as f32 + 11.0, (200.0 * (value / longest).clamp(0.0, 1.0)).round().max(1.0) as f32);
            figure.text([left - 8.0, y], name, RIGHT.coloured(INK));
            figure.rectangle([left, y - 7.0], [length, 14.0], colour);
            figure.text([left + length + 6.0, y], format(value), NOTE);
        }
        figure.noted(&super::digits::left_out(shown.len(), bars.len()))
    }
}

/// A number without float noise.
pub(super) fn short(value: f64) -> String {
    let value: f64 = format!("{value:.6e}").parse().unwrap_or(value);
    if value == 0.0 || (1e-4..1e7).contains(&value.abs()) { format!("{}", value + 0.0) } else { format!("{value:e}") }
}

fn thinned(points: Vec<Point>) -> Vec<Point> {
    if points.len() <= 2 * MOST_STRETCHES {
        return points;
    }
    let stretch = |point: &Point| (point[0] / PLOT[0] * MOST_STRETCHES as f32) as usize;
    let extremes = |stretch: &[Point]| {
        let by_height = |a: &Point, b: &Point| a[1].total_cmp(&b[1]);
        let mut extremes = [stretch.iter().copied().min_by(by_height), stretch.iter().copied().max_by(by_height)]
            .map(Option::unwrap_or_default);
        extremes.sort_by(|a, b| a[0].total_cmp(&b[0]));
        extremes
    };
    points.chunk_by(|a, b| stretch(a) == stretch(b)).flat_map(extremes).collect()
}

impl fmt::Debug for Chart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Chart({} lines)", self.series.len())
    }
}
