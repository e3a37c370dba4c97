//! The record of a run.

use crate::Result;
use crate::network::Tuned;
use ndarray::{Array2, s};
use std::fmt;
use std::path::Path;

/// How many hidden nodes the animation follows.
const FILMED_NODES: usize = 16;
/// Larger images would make the frames take more memory than the network.
const MOST_FILMED_PIXELS: usize = 10_000;

/// Loss and accuracy during a run.
#[derive(Clone)]
pub struct History {
    /// At least one per epoch, so a full batch has one per step.
    pub points: Vec<Point>,
    start: Option<f64>,
    /// The epoch whose network early stopping kept.
    pub(super) kept_epoch: Option<usize>,
    /// The first hidden nodes' weights, a row each, and the epoch they are from.
    pub(crate) frames: Vec<(f64, Array2<f32>)>,
    next_frame: usize,
}

/// One moment of a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// How many epochs are done.
    pub epoch: f64,
    /// The mean loss since the last point, with λ's penalty. For a full batch, the cost J after this step.
    pub loss: f64,
    /// How the loss differs from the one before, in percent; negative if it fell.
    pub change_percent: f64,
    /// The share of the same training images that were answered right.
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
        let text = |value: Option<f64>| value.map_or(String::new(), |value| value.to_string());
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

    pub(super) fn epochs(&self) -> f64 {
        self.points.last().map_or(0.0, |point| point.epoch)
    }

    pub(super) fn starting_at(start: Option<f64>, model: &Tuned) -> Self {
        let mut history = Self { points: Vec::new(), start, kept_epoch: None, frames: Vec::new(), next_frame: 0 };
        history.film(0.0, model);
        history
    }

    pub(super) fn change_percent(&self, loss: f64) -> f64 {
        self.final_loss().filter(|&before| before > 0.0).map_or(0.0, |before| 100.0 * (loss - before) / before)
    }

    pub(super) fn record(&mut self, point: Point, model: &Tuned) {
        self.points.push(point);
        self.film(point.epoch, model);
    }

    /// Frames thin out, since weights change most at first.
    fn film(&mut self, epoch: f64, model: &Tuned) {
        let weights = model.first.0[0].view();
        if self.points.len() >= self.next_frame && weights.nrows() <= MOST_FILMED_PIXELS {
            self.frames.push((epoch, weights.slice(s![.., ..weights.ncols().min(FILMED_NODES)]).t().to_owned()));
            self.next_frame += 1 + self.next_frame / 6;
        }
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "loss {:.4} ({:+.3}%)   {:.1}% right", self.loss, self.change_percent, 100.0 * self.accuracy)?;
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
