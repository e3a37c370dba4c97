//! What a sweep found.

use crate::Result;
use crate::error::bail;
use crate::train::Recipe;
use std::fmt;

/// What a sweep varies.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub name: String,
    /// If its choices are no numbers: their names. A trial's value is then a place in this list.
    pub choices: Vec<String>,
}

/// What a [`Sweep`](crate::study::Sweep) found.
///
/// ```
/// # use mnist_core::prelude::*;
/// let data = Dataset::mnist_test()?.first(600);
/// let tuning: Tuning = Recipe::per_sample().sweep().hidden(&[2, 50]).train(&data)?;
/// assert_eq!(tuning.best()?.recipe.hidden, [50]);
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Tuning {
    /// Every combination; the last setting varies fastest.
    pub trials: Vec<Trial>,
    /// Whether the user stopped it.
    pub interrupted: bool,
    /// What the trials' values stand for. All else is taken from the trials, so they can be sorted or thinned out.
    pub(crate) settings: Vec<Setting>,
    /// How many images the trials were judged on.
    pub validation_images: usize,
}

/// One combination of settings.
///
/// ```
/// # use mnist_core::prelude::*;
/// let data = Dataset::mnist_test()?.first(600);
/// let tuning = Recipe::per_sample().sweep().hidden(&[50]).seeds(3).train(&data)?;
/// let trial: &Trial = &tuning.trials[0];
/// assert_eq!(trial.accuracies.len(), 3);
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Trial {
    /// The value of each varied setting; or its place in the list, for choices that are no numbers.
    pub values: Vec<f64>,
    /// Ready to train on all the data. Early stopping gives way to the number of epochs that it kept.
    pub recipe: Recipe,
    /// The validation accuracy of each seed that finished.
    pub accuracies: Vec<f64>,
    /// Whether it diverged with any seed.
    pub diverged: bool,
}

impl Setting {
    pub fn label(&self, value: f64) -> String {
        // A setting has only float32's digits.
        self.choices.get(value as usize).cloned().unwrap_or_else(|| (value as f32).to_string())
    }
}

impl Trial {
    /// The mean validation accuracy, unless it diverged or never ran.
    pub fn accuracy(&self) -> Option<f64> {
        let runs = self.accuracies.len();
        (runs > 0 && !self.diverged).then(|| self.accuracies.iter().sum::<f64>() / runs as f64)
    }
}

impl Tuning {
    /// The combination with the highest mean validation accuracy.
    pub fn best(&self) -> Result<Trial> {
        let finished = self.trials.iter().rev().filter_map(|trial| Some((trial.accuracy()?, trial)));
        match finished.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, best)) => Ok(best.clone()),
            None if self.interrupted => {
                bail!(Interrupted: "this sweep was interrupted before any run gave a score; run it again")
            }
            None => bail!(Diverged: "no run of this sweep finished without diverging; try lower learning rates"),
        }
    }

    /// Such as "hidden nodes 200, learning rate 0.1".
    pub(crate) fn describe(&self, trial: &Trial) -> String {
        let settings = self
            .settings
            .iter()
            .zip(&trial.values)
            .map(|(setting, value)| format!("{} {}", setting.name, setting.label(*value)));
        settings.collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Debug for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.accuracy() {
            Some(accuracy) => write!(f, "Trial({:?}: {:.2}%)", self.values, 100.0 * accuracy),
            None => write!(f, "Trial({:?}: {})", self.values, if self.diverged { "diverged" } else { "not run" }),
        }
    }
}

impl fmt::Debug for Tuning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let best = self.best().map_or("none".into(), |best| self.describe(&best));
        let stopped = if self.interrupted { ", interrupted" } else { "" };
        write!(f, "Tuning({} settings, best: {best}{stopped})", self.trials.len())
    }
}
