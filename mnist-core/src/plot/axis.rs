//! A range for plotters' charts that fits the data, and may be logarithmic. Which it is, is known only at run time.

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use std::ops::Range;

#[derive(Clone)]
pub(super) struct Axis {
    /// Its ends; their logarithms, on such an axis.
    low: f64,
    high: f64,
    logarithmic: bool,
    pub ticks: Vec<f64>,
}

impl Axis {
    pub fn new(range: Range<f64>, ticks: Vec<f64>) -> Self {
        Self { low: range.start, high: range.end, logarithmic: false, ticks }
    }

    /// With room for these values, and `margin` of their span to spare at each end.
    pub fn around(values: &mut dyn Iterator<Item = f64>, logarithmic: bool, margin: f64) -> Self {
        let places = values.map(|value| place(value, logarithmic)).filter(|place| place.is_finite());
        let places = places.map(|place| place.clamp(-1e300, 1e300));
        let (low, high) = places.fold((f64::MAX, f64::MIN), |(low, high), place| (place.min(low), place.max(high)));
        let (low, high) = if low <= high { (low, high) } else { (0.0, 1.0) };
        let has_span = high - low > (1e-6 * high.abs()).max(1e-30);
        let margin = if has_span { margin * (high - low) } else { (0.1 * high.abs()).max(0.1) };
        let (low, high) = (low - margin, high + margin);
        Self { low, high, logarithmic, ticks: if logarithmic { decades(low, high) } else { round_numbers(low, high) } }
    }

    /// How far along a value lies, from 0 to 1, if it has a place at all.
    pub fn share(&self, value: f64) -> Option<f64> {
        let place = Some(place(value, self.logarithmic)).filter(|place| place.is_finite())?;
        Some(((place - self.low) / (self.high - self.low)).clamp(0.0, 1.0))
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        start + (self.share(*value).unwrap_or(0.0) * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() { Vec::new() } else { self.ticks.clone() }
    }

    fn range(&self) -> Range<f64> {
        if self.logarithmic { 10_f64.powf(self.low)..10_f64.powf(self.high) } else { self.low..self.high }
    }
}

impl ValueFormatter<f64> for Axis {
    fn format(value: &f64) -> String {
        short(*value)
    }
}

/// A number without float noise.
pub(super) fn short(value: f64) -> String {
    let value: f64 = format!("{value:.6e}").parse().unwrap_or(value);
    if value == 0.0 || (1e-4..1e7).contains(&value.abs()) { format!("{}", value + 0.0) } else { format!("{value:e}") }
}

fn place(value: f64, logarithmic: bool) -> f64 {
    if logarithmic { value.log10() } else { value }
}

fn round_numbers(low: f64, high: f64) -> Vec<f64> {
    // plotters adds up steps, and so can miss zero by a rounding error.
    let snapped = |tick: f64| if tick.abs() < 1e-9 * (high - low) { 0.0 } else { tick };
    RangedCoordf64::from(low..high).key_points(7).into_iter().map(snapped).collect()
}

fn decades(low: f64, high: f64) -> Vec<f64> {
    let multiples: &[f64] = if high - low < 2.5 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let decades = (low.floor() as i32..=high as i32).step_by((high - low) as usize / 8 + 1);
    let ticks = decades.flat_map(|decade| multiples.iter().map(move |multiple| multiple * 10_f64.powi(decade)));
    ticks.filter(|tick| (low..high).contains(&tick.log10())).collect()
}
