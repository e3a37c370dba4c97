//! How numbers are spread: histograms, dots by class, and maps of many dimensions.

use super::chart::{Chart, Series, dot_for};
use super::digits::caption_of;
use super::figure::Figure;
use super::style::{BLUE, series};
use super::text::left_out;
use crate::Result;
use crate::data::Dataset;
use crate::error::ensure;
use crate::study::flattened;
use ndarray::{Array2, Axis};

const MOST_BINS: usize = 50;
const MOST_DOTS: usize = 5000;

impl Chart {
    /// Adds a dot for each image of a data set, coloured by its class.
    pub fn dots_by_class(mut self, points: &[(f64, f64)], data: &Dataset) -> Result<Self> {
        let (labels, count) = (data.required_labels()?, points.len());
        ensure!(BadData: count == labels.len(), "there are {count} points, but {} images; give one for each", labels.len());
        for class in data.classes_present() {
            let own = points.iter().zip(labels).filter(|&(_, &label)| label == class).map(|(&point, _)| point);
            self.series.push(Series::dots(
                &caption_of(data.names(), class),
                own.collect(),
                series(class.into()),
                dot_for(count),
            ));
        }
        self.is_square = true;
        Ok(self)
    }
}

impl Figure {
    /// How many of these numbers fall into each of some equal ranges. It takes an array, a `Vec` or a slice.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// Figure::histogram("Weights", &Network::new(&[784, 10])?.layers[0].weights).show();
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn histogram<'a, T: Copy + Into<f64> + 'a>(title: &str, values: impl IntoIterator<Item = &'a T>) -> Self {
        histogram(title, values.into_iter().map(|&value| value.into()).collect())
    }

    /// A dot for each image, coloured by its class, from a row of numbers for each, such as a layer's outputs.
    ///
    /// More than two numbers are seen from the side that spreads them widest: their first two principal components.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let data = Dataset::mnist_test()?.first(600);
    /// Figure::map(&data.images(), &data)?.show();
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn map(rows: &Array2<f32>, data: &Dataset) -> Result<Self> {
        let (count, columns) = rows.dim();
        ensure!(BadData: count == data.len() && columns >= 2, "the numbers are {count}×{columns}; a map needs a row of two or more for each of the {} images", data.len());
        ensure!(BadData: rows.iter().all(|value| value.is_finite()), "a map needs finite numbers, and these are not all");
        let shown = data.spread(MOST_DOTS);
        let (rows, data) = (rows.select(Axis(0), &shown), data.select(&shown)?);
        data.required_labels()?;
        let (places, x_name) =
            if columns == 2 { (rows, "the first number") } else { (flattened(&rows), "the direction of most spread") };
        let points: Vec<_> = places.outer_iter().map(|place| (place[0].into(), place[1].into())).collect();
        let chart = Chart::new(&format!("{columns} numbers for each image"), x_name).dots_by_class(&points, &data)?;
        Ok(chart.figure().noted(&left_out(shown.len(), count)))
    }
}

fn histogram(title: &str, mut values: Vec<f64>) -> Figure {
    let all = values.len();
    values.retain(|value| value.is_finite());
    let (least, most) =
        values.iter().fold((f64::MAX, f64::MIN), |(least, most), &value| (least.min(value), most.max(value)));
    let bins = (2 * values.len().isqrt()).clamp(1, MOST_BINS);
    // Whole numbers must not fall into the bins unevenly.
    let are_whole = values.iter().all(|value| value.fract() == 0.0) || least == most;
    let width = most / bins as f64 - least / bins as f64;
    let (start, width) = if are_whole { (least - 0.5, (width + 1.0 / bins as f64).ceil()) } else { (least, width) };
    let mut counts = vec![0.0; bins];
    values.iter().for_each(|value| counts[(((value - start) / width) as usize).min(bins - 1)] += 1.0);
    counts.truncate(counts.iter().rposition(|&count| count > 0.0).map_or(0, |last| last + 1));

    let corners = |(bin, &count): (usize, &f64)| {
        let [left, right] = [0.04, 0.96].map(|share| start + (bin as f64 + share) * width);
        vec![(left, 0.0), (left, count), (right, count), (right, 0.0)]
    };
    let mut chart = Chart::new(title, "value");
    chart.series =
        counts.iter().enumerate().map(|bin| Series { band: corners(bin), colour: BLUE, ..Series::default() }).collect();
    let note =
        if values.len() < all { format!("Left out, since not finite: {}.", all - values.len()) } else { String::new() };
    chart.figure().noted(&note)
}
