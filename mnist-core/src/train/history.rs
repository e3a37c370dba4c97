//! The record of a run.

use crate::Result;
use ndarray::Array2;
use std::fmt;
use std::path::Path;

/// Loss and accuracy during a run.
///
/// ```
/// # use mnist_core::prelude::*;
/// let data = Dataset::mnist_test()?.first(600);
/// let run = Recipe::fast().epochs(10).train(&data)?;
/// assert!(run.history.final_loss() < Some(run.history.points[0].loss));
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone)]
pub struct History {
    /// At least one per epoch, so a full batch has one per step.
    pub points: Vec<Point>,
    /// Now and then: the epoch, and the length of the gradient for each stage's and layer's weights, on 16 training images.
    pub gradients: Vec<(f64, Vec<f32>)>,
    /// How many images an epoch has.
    pub(crate) images: usize,
    start: Option<f64>,
    /// The epoch whose network early stopping kept.
    pub(crate) kept_epoch: Option<usize>,
    /// The first hidden nodes' weights, a row each, and the epoch they are from.
    pub(crate) frames: Vec<(f64, Array2<f32>)>,
}

/// One moment of a run.
///
/// ```
/// # use mnist_core::prelude::*;
/// let data = Dataset::mnist_test()?.first(600);
/// let run = Recipe::fast().epochs(10).train(&data)?;
/// let first = run.history.points[0];
/// assert_eq!(first.epoch, 1.0);
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// How many epochs are done.
    pub epoch: f64,
    /// The mean loss since the last point, with λ's penalty. For a full batch, the cost J after this step.
    pub loss: f64,
    /// How the loss differs from the one before, in percent; negative if it fell.
    pub change_percent: f64,
    /// The share of the same training images that were answered right. NaN after `train_to`.
    pub accuracy: f64,
    /// The mean loss on the validation data, where that was measured.
    pub validation_loss: Option<f64>,
    /// The accuracy on the validation data, where that was measured.
    pub validation_accuracy: Option<f64>,
    /// The rate of the last step. A line search has none.
    pub learning_rate: Option<f32>,
    /// How often a batch's cost and gradient have been computed.
    pub evaluations: usize,
    /// The time since training began.
    pub seconds: f64,
}

impl History {
    /// The loss at the last point.
    pub fn final_loss(&self) -> Option<f64> {
        self.points.last().map(|point| point.loss).or(self.start)
    }

    /// Writes a CSV file with a row per point.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let header = [
            "epoch",
            "loss",
            "change_percent",
            "accuracy",
            "validation_loss",
            "validation_accuracy",
            "learning_rate",
            "evaluations",
            "seconds",
        ];
        let text =
            |value: Option<f64>| value.filter(|value| !value.is_nan()).map_or(String::new(), |value| value.to_string());
        let mut rows = self.points.iter().map(|p| {
            let mut row = [
                Some(p.epoch),
                Some(p.loss),
                Some(p.change_percent),
                Some(p.accuracy),
                p.validation_loss,
                p.validation_accuracy,
            ]
            .map(text)
            .to_vec();
            row.extend([
                p.learning_rate.map_or(String::new(), |rate| rate.to_string()),
                p.evaluations.to_string(),
                p.seconds.to_string(),
            ]);
            row
        });
        crate::files::save_csv(path.as_ref(), &header, &mut rows)
    }

    pub(crate) fn epochs(&self) -> f64 {
        self.points.last().map_or(0.0, |point| point.epoch)
    }

    pub(super) fn starting_at(start: Option<f64>, images: usize) -> Self {
        Self { points: Vec::new(), gradients: Vec::new(), images, start, kept_epoch: None, frames: Vec::new() }
    }

    pub(super) fn change_percent(&self, loss: f64) -> f64 {
        self.final_loss().filter(|&before| before > 0.0).map_or(0.0, |before| 100.0 * (loss - before) / before)
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "loss {:.4} ({:+.3}%)", self.loss, self.change_percent)?;
        if !self.accuracy.is_nan() {
            write!(f, "   {:.1}% right", 100.0 * self.accuracy)?;
        }
        self.validation_accuracy.iter().try_for_each(|share| write!(f, "   validation {:.1}%", 100.0 * share))?;
        // Three digits say enough, where a schedule gives eight.
        let short = |rate: &f32| format!("{rate:.2e}").parse().unwrap_or(*rate);
        self.learning_rate.iter().try_for_each(|rate| write!(f, "   rate {}", short(rate)))
    }
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.points.last() {
            Some(last) => write!(f, "History({} epochs, final loss {:.4})", last.epoch as f32, last.loss),
            None => write!(f, "History(0 epochs)"),
        }
    }
}
