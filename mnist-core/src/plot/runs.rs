//! Training curves, and the gradient check.

use super::chart::{Chart, Series};
use super::figure::Figure;
use super::style::{Colour, GREEN, GRID, ORANGE, RED, WHITE, mix, series};
use crate::study::{GradientCheck, LayerCheck};
use crate::train::{History, Point, Run, in_words};
use std::borrow::Borrow;

impl History {
    /// Loss and accuracy against epochs.
    pub fn figure(&self) -> Figure {
        self.curves_up_to(0)
    }

    /// With room for the epochs still to come.
    pub(crate) fn curves_up_to(&self, epochs: usize) -> Figure {
        curves(&[("training".into(), self)], false, epochs)
    }
}

impl Run {
    /// The training curves, and what went wrong if something did.
    pub fn figure(&self) -> Figure {
        self.history
            .figure()
            .titled(&self.headline())
            .noted(&self.diagnosis.map_or(String::new(), |diagnosis| diagnosis.to_string()))
    }

    /// How long each layer's gradient was during the run. A layer whose gradient vanishes hardly learns.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let run = Recipe::full_batch().hidden(&[30; 4]).epochs(20).train(&Dataset::mnist_test()?.first(600))?;
    /// run.show_gradients().show();
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn show_gradients(&self) -> Figure {
        let (stages, looks) = (self.network.convolutions.len(), &self.history.gradients);
        let name = |k: usize| if k < stages { format!("stage {}", k + 1) } else { format!("layer {}", k + 1 - stages) };
        let sizes = |k: usize| {
            Vec::from_iter(looks.iter().filter_map(|(epoch, sizes)| Some((*epoch, f64::from(*sizes.get(k)?)))))
        };
        let chart = Chart::new("Length of the gradient", "epochs").log_y();
        (0..stages + self.network.layers.len()).fold(chart, |chart, k| chart.line(&name(k), &sizes(k))).figure()
    }
}

impl Figure {
    /// Several runs' curves in one figure, labelled by the settings that differ.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let data = Dataset::mnist_test()?.first(600);
    /// let run = Recipe::fast().epochs(10).train(&data)?;
    /// let wider = run.recipe.clone().hidden(&[200]).train(&data)?;
    /// Figure::compare(&[&run, &wider]).show();
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn compare(runs: &[impl Borrow<Run>]) -> Self {
        compare(&runs.iter().map(Borrow::borrow).collect::<Vec<_>>())
    }
}

fn compare(runs: &[&Run]) -> Figure {
    let settings: Vec<_> = runs.iter().map(|run| run.recipe.settings()).collect();
    let named = runs.iter().enumerate().map(|(number, run)| {
        let differs = |(name, value): &&(&str, String)| {
            settings.iter().flatten().any(|other| other.0 == *name && other.1 != *value)
        };
        let is_used = |(name, _): &&(&str, String)| *name != "learning_rate" || !run.recipe.searches();
        let mut words: Vec<_> = settings[number].iter().filter(differs).filter(is_used).map(in_words).collect();
        if words.is_empty() || settings.iter().filter(|other| **other == settings[number]).count() > 1 {
            words.insert(0, format!("run {}", number + 1));
        }
        words.extend(run.interrupted.then(|| "interrupted".into()));
        (words.join(", "), &run.history)
    });
    // A line search goes through the images several times in one epoch.
    let by_work = runs.iter().flat_map(|run| run.history.points.first()).any(|point| point.learning_rate.is_none());
    let losses = runs.iter().map(|run| run.history.final_loss().map_or("none".into(), |loss| format!("{loss:.4}")));
    curves(&named.collect::<Vec<_>>(), by_work, 0)
        .noted(&format!("Final losses: {}", Vec::from_iter(losses).join(", ")))
}

fn curves(histories: &[(String, &History)], by_work: bool, epochs: usize) -> Figure {
    let colours = (0..histories.len()).map(series);
    coloured_curves(
        &Vec::from_iter(
            histories.iter().zip(colours).map(|((name, history), colour)| (name.clone(), *history, colour)),
        ),
        by_work,
        epochs,
    )
}

pub(super) fn coloured_curves(histories: &[(String, &History, Colour)], by_work: bool, epochs: usize) -> Figure {
    let x_name = if by_work { "passes through the images" } else { "epochs" };
    let (mut loss, mut accuracy) = (Chart::new("Loss", x_name), Chart::new("Accuracy, %", x_name));
    for &(ref name, history, colour) in histories {
        let x = |point: &Point| {
            if by_work && point.learning_rate.is_none() { point.evaluations as f64 } else { point.epoch }
        };
        let mut add = |name: &str, colour, measure: fn(&Point) -> Option<(f64, f64)>| {
            let measured = history.points.iter().filter_map(|point| Some((x(point), measure(point)?)));
            let (losses, accuracies): (Vec<_>, _) =
                measured.map(|(x, (loss, share))| ((x, loss), (x, 100.0 * share))).unzip();
            let name = if losses.is_empty() { "" } else { name };
            loss.series.push(Series::line(name, losses, colour));
            accuracy.series.push(Series::line(name, accuracies, colour));
        };
        add(name, colour, |point| Some((point.loss, point.accuracy)));
        let (name, colour) = if histories.len() == 1 {
            ("validation".into(), ORANGE)
        } else {
            (if name.is_empty() { String::new() } else { format!("{name}: validation") }, mix(colour, WHITE, 0.55))
        };
        add(&name, colour, |point| point.validation_loss.zip(point.validation_accuracy));
    }
    let spread = |values: &mut dyn Iterator<Item = f64>| {
        let (least, most) = values.fold((f64::MAX, 0.0), |(least, most), value| (value.min(least), value.max(most)));
        most / least
    };
    loss.x_end = Some(epochs as f64).filter(|_| epochs > 0);
    accuracy.x_end = loss.x_end;
    let long = epochs > 1000 || histories.iter().any(|(_, history, _)| history.points.len() > 1000);
    loss.logarithmic =
        [long, spread(&mut loss.series.iter().flat_map(|series| &series.points).map(|point| point.1)) > 8.0];
    accuracy.logarithmic[0] = long;
    let has_accuracy =
        histories.iter().all(|(_, history, _)| history.points.iter().all(|point| !point.accuracy.is_nan()));
    loss.with_legend(if has_accuracy { loss.plot().beside(accuracy.plot()) } else { loss.plot() })
}

impl GradientCheck {
    /// For each layer, the claimed slopes against the measured ones.
    pub fn figure(&self) -> Figure {
        let chart = |(l, layer): (usize, &LayerCheck)| {
            let mut chart = Chart::new(&format!("Layer {}: {layer:?}", l + 1), "measured slope");
            let diagonal = layer.slopes.iter().map(|&(measured, _)| measured);
            let ends = [diagonal.clone().fold(0.0, f64::min), diagonal.fold(0.0, f64::max)];
            chart.series.push(Series { dot: 0.0, ..Series::line("", ends.map(|end| (end, end)).to_vec(), GRID) });
            chart.series.push(Series::dots("", layer.slopes.clone(), if layer.passed() { GREEN } else { RED }, 2.0));
            chart.plot().noted(&format!("{} of {} parameters checked", layer.slopes.len(), layer.parameters))
        };
        let verdict = if self.passed() {
            "The gradient is right: every dot lies on the line"
        } else {
            "This is not the gradient: the claimed slopes (height) should equal the measured ones"
        };
        Figure::grid(self.layers.iter().enumerate().map(chart).collect(), 2, 24.0).titled(verdict)
    }
}
