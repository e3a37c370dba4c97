//! Line charts and bar charts, through plotters' `ChartBuilder`.

use super::axis::{Axis, short};
use super::canvas::Canvas;
use super::figure::Figure;
use super::mark::Point;
use super::style::{BLUE, Colour, GRID, INK, MUTED, WHITE, mix, series};
use super::text::{HEADING, NOTE, PLOTTERS_SIZE, left_out, plain};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::fmt;

const PLOT: Point = [340.0, 200.0];
/// A longer line is thinned to its highest and lowest point in each of this many stretches.
const MOST_STRETCHES: usize = 300;
const FINENESS: u32 = 4;
/// plotters sets the rows of a legend a quarter more than its font size apart.
const LEGEND_ROW: f32 = 1.25 * PLOTTERS_SIZE as f32 * NOTE.size;
const MOST_BARS: usize = 64;

/// A chart of your own numbers.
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
    pub(super) x_ticks: Vec<(f64, String)>,
    /// Whether it is as high as it is wide.
    pub(super) is_square: bool,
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
    /// The outline of an area: a pale one behind its points, if it has any.
    pub band: Vec<(f64, f64)>,
}

impl Chart {
    /// An empty chart. The title says what the height shows.
    pub fn new(title: &str, x_name: &str) -> Self {
        Self { title: title.into(), x_name: x_name.into(), ..Self::default() }
    }

    /// Adds a line through these (x, y) points.
    pub fn line(mut self, name: &str, points: &[(f64, f64)]) -> Self {
        self.series.push(Series::line(name, points.to_vec(), series(self.series.len())));
        self
    }

    /// Adds a dot at each of these (x, y) points, in a colour of their own.
    pub fn dots(mut self, name: &str, points: &[(f64, f64)]) -> Self {
        self.series.push(Series::dots(name, points.to_vec(), series(self.series.len()), dot_for(points.len())));
        self
    }

    /// Gives each power of ten the same room across. Points at 0 or below are left out.
    pub fn log_x(self) -> Self {
        Self { logarithmic: [true, self.logarithmic[1]], ..self }
    }

    /// The same for the height.
    pub fn log_y(self) -> Self {
        Self { logarithmic: [self.logarithmic[0], true], ..self }
    }

    /// The chart as a figure.
    pub fn figure(&self) -> Figure {
        self.with_legend(self.plot())
    }

    pub(super) fn plot(&self) -> Figure {
        let all = || self.series.iter().flat_map(|series| series.points.iter().chain(&series.band));
        let mut xs = all().map(|point| point.0).chain(self.x_ticks.iter().map(|tick| tick.0)).chain(self.x_end);
        let mut across = Axis::around(&mut xs, self.logarithmic[0], 0.03);
        let up = Axis::around(&mut all().map(|point| point.1), self.logarithmic[1], 0.06);
        if !self.x_ticks.is_empty() {
            across.ticks = self.x_ticks.iter().map(|tick| tick.0).collect();
        }
        let name =
            |tick: f64| self.x_ticks.iter().find(|own| own.0 == tick).map_or_else(|| short(tick), |own| own.1.clone());
        let labelled = with_room_for_labels(&across, &name);
        let label = |tick: &f64| if labelled.contains(tick) { name(*tick) } else { String::new() };
        let left = up.ticks.iter().map(|&tick| NOTE.width(&short(tick))).fold(16.0, f32::max).ceil() + 10.0;

        let figure = plotted([left + PLOT[0] + 6.0, PLOT[usize::from(!self.is_square)] + 40.0], &|root| {
            let mut builder = ChartBuilder::on(root);
            builder.margin_right(fine(6.0)).y_label_area_size(fine(left)).x_label_area_size(fine(40.0));
            let mut chart = builder.build_cartesian_2d(across.clone(), up.clone())?;
            let placed = |points: &[(f64, f64)]| {
                let has_place = |&(x, y): &(f64, f64)| across.share(x).and(up.share(y)).is_some();
                Vec::from_iter(points.iter().copied().filter(has_place))
            };
            for series in self.series.iter().filter(|series| series.band.len() > 2) {
                chart.draw_series([Polygon::new(
                    placed(&series.band),
                    paint(mix(WHITE, series.colour, if series.points.is_empty() { 0.75 } else { 0.2 })),
                )])?;
            }
            chart
                .configure_mesh()
                .disable_x_mesh()
                .bold_line_style(pen(GRID, 1.0))
                .axis_style(pen(MUTED, 1.0))
                .set_all_tick_mark_size(fine(4.0))
                .label_style(font(MUTED))
                .x_label_formatter(&label)
                .x_desc(&self.x_name)
                .draw()?;
            for series in &self.series {
                let points = placed(&series.points);
                let dot = |&point| Circle::new(point, fine(series.dot), paint(series.colour).filled());
                chart.draw_series(points.iter().filter(|_| series.dot > 0.0).map(dot))?;
                if series.joined {
                    chart.draw_series(LineSeries::new(thinned(points, &across), pen(series.colour, 2.0)))?;
                }
            }
            Ok(())
        });
        figure.under(&self.title, HEADING)
    }

    /// Puts the series' names below a figure, where they hide no curve.
    pub(super) fn with_legend(&self, figure: Figure) -> Figure {
        // A long name goes on in further rows, which have no key.
        let rows = |series: &Series| {
            NOTE.wrap(&series.name, figure.width.max(400.0) - 24.0)
                .into_iter()
                .zip([series.colour].into_iter().chain(std::iter::repeat(WHITE)))
        };
        let named: Vec<_> = self.series.iter().flat_map(rows).collect();
        if named.is_empty() {
            return figure;
        }
        let width = named.iter().map(|(name, _)| NOTE.width(name)).fold(0.0, f32::max) + 24.0;
        let legend = plotted([width, LEGEND_ROW * named.len() as f32], &|root| {
            let mut chart =
                ChartBuilder::on(root).build_cartesian_2d(Axis::new(0.0..1.0, vec![]), Axis::new(0.0..1.0, vec![]))?;
            for (name, colour) in &named {
                let key = |(x, y)| {
                    Circle::new((x + fine(5.0) as i32, y - fine(1.5) as i32), fine(4.0), paint(*colour).filled())
                };
                chart.draw_series(LineSeries::new([], paint(*colour)))?.label(name).legend(key);
            }
            let mut labels = chart.configure_series_labels();
            labels.position(SeriesLabelPosition::Coordinate(0, 0)).margin(0).legend_area_size(fine(16.0));
            Ok(labels.label_font(font(INK)).draw()?)
        });
        let place = if self.is_square { [figure.width + 12.0, 28.0] } else { [0.0, figure.height + 8.0] };
        figure.with(legend, place)
    }
}

impl Series {
    pub fn line(name: &str, points: Vec<(f64, f64)>, colour: Colour) -> Self {
        let dot = if points.len() <= 12 { 3.0 } else { 0.0 };
        Self { name: plain(name), dot, points, colour, joined: true, band: Vec::new() }
    }

    pub fn dots(name: &str, points: Vec<(f64, f64)>, colour: Colour, dot: f32) -> Self {
        Self { joined: false, dot, ..Self::line(name, points, colour) }
    }
}

impl Figure {
    /// A bar chart of these names and values, which should not be negative.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// Figure::bars("Mistakes, %", &[("the book", 2.5), ("accurate", 0.9)]).show();
    /// ```
    pub fn bars(title: &str, bars: &[(impl AsRef<str>, f64)]) -> Self {
        let bars: Vec<_> = bars.iter().map(|(name, value)| (name.as_ref(), *value, BLUE)).collect();
        let longest = bars.iter().map(|bar| bar.1).filter(|value| value.is_finite()).fold(f64::MIN_POSITIVE, f64::max);
        Self::coloured_bars(&bars, longest, &|value| short(format!("{value:.2e}").parse().unwrap_or(value)))
            .under(title, HEADING)
    }

    pub(super) fn coloured_bars(bars: &[(&str, f64, Colour)], longest: f64, format: &dyn Fn(f64) -> String) -> Self {
        const LENGTH: f64 = 200.0;
        const WITH_NUMBER: f64 = LENGTH + 48.0;
        let shown = &bars[..bars.len().min(MOST_BARS)];
        let left = shown.iter().map(|bar| NOTE.width(&plain(bar.0))).fold(0.0, f32::max).ceil() + 8.0;
        // Row 0 is at the top, so heights are negative.
        let heights = Vec::from_iter((0..shown.len()).map(|row| -(row as f64)));
        let rows = shown.len().max(1);
        let figure = plotted([left + WITH_NUMBER as f32, 22.0 * rows as f32], &|root| {
            let up = Axis::new(0.5 - rows as f64..0.5, heights.clone());
            let mut chart = ChartBuilder::on(root)
                .y_label_area_size(fine(left))
                .build_cartesian_2d(Axis::new(0.0..WITH_NUMBER, vec![]), up)?;
            chart
                .configure_mesh()
                .disable_mesh()
                .axis_style(TRANSPARENT)
                .set_all_tick_mark_size(fine(4.0))
                .label_style(font(INK))
                .y_label_formatter(&|height| shown[-height as usize].0.into())
                .draw()?;
            for (&(_, value, colour), &y) in shown.iter().zip(&heights) {
                let length = (LENGTH * (value / longest).clamp(0.0, 1.0)).round().max(1.0);
                chart.draw_series([Rectangle::new([(0.0, y + 0.32), (length, y - 0.32)], paint(colour).filled())])?;
                let style = font(MUTED).pos(Pos::new(HPos::Left, VPos::Center));
                chart.draw_series([plotters::element::Text::new(format(value), (length + 6.0, y), style)])?;
            }
            Ok(())
        });
        figure.noted(&left_out(shown.len(), bars.len()))
    }
}

/// The more dots there are, the smaller.
pub(super) fn dot_for(count: usize) -> f32 {
    (60.0 / (count as f32).sqrt()).clamp(1.0, 3.0)
}

type Draw<'a> = dyn Fn(&DrawingArea<Canvas, Shift>) -> Result<(), Box<dyn std::error::Error>> + 'a;

fn plotted([width, height]: Point, draw: &Draw<'_>) -> Figure {
    let size = (width.ceil() as u32, height.ceil() as u32);
    Figure::draw_finely(size, FINENESS, |root| draw(&root)).expect("a canvas takes anything")
}

/// A length in plotters' pixels.
fn fine(length: f32) -> u32 {
    (length * FINENESS as f32) as u32
}

fn paint([red, green, blue]: Colour) -> RGBColor {
    RGBColor(red, green, blue)
}

fn pen(colour: Colour, width: f32) -> ShapeStyle {
    paint(colour).stroke_width(fine(width))
}

fn font(colour: Colour) -> TextStyle<'static> {
    ("sans-serif", f64::from(fine(NOTE.size)) * PLOTTERS_SIZE).into_font().color(&paint(colour))
}

/// The ticks whose labels do not run into the one before.
fn with_room_for_labels(across: &Axis, name: &dyn Fn(f64) -> String) -> Vec<f64> {
    let mut free_from = f32::MIN;
    let has_room = |&tick: &f64| {
        let (x, half) = (PLOT[0] * across.share(tick).unwrap_or(0.0) as f32, NOTE.width(&name(tick)) / 2.0 + 3.0);
        let has_room = x - half >= free_from;
        free_from = if has_room { x + half } else { free_from };
        has_room
    };
    across.ticks.iter().copied().filter(has_room).collect()
}

fn thinned(points: Vec<(f64, f64)>, across: &Axis) -> Vec<(f64, f64)> {
    if points.len() <= 2 * MOST_STRETCHES {
        return points;
    }
    let stretch = |point: &(f64, f64)| across.share(point.0).map(|share| (share * MOST_STRETCHES as f64) as usize);
    let extremes = |stretch: &[(f64, f64)]| {
        let by_height = |a: &(f64, f64), b: &(f64, f64)| a.1.total_cmp(&b.1);
        let mut extremes = [stretch.iter().copied().min_by(by_height), stretch.iter().copied().max_by(by_height)]
            .map(Option::unwrap_or_default);
        extremes.sort_by(|a, b| a.0.total_cmp(&b.0));
        extremes
    };
    points.chunk_by(|a, b| stretch(a) == stretch(b)).flat_map(extremes).collect()
}

impl fmt::Debug for Chart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Chart({} lines)", self.series.len())
    }
}
