//! Tries many settings, and judges them on images held back from training.

use super::progress::Progress;
use super::{Diagnosis, Recipe};
use crate::Result;
use crate::data::Dataset;
use crate::error::{bail, ensure};
use crate::interrupt::Watch;
use crate::simd::Team;
use std::fmt;
use std::sync::Mutex;

/// MNIST's 60,000 become the customary 50,000 and 10,000.
const TRAINING_SHARE: f64 = 5.0 / 6.0;
const MOST_RUNS: usize = 10_000;

/// One or two settings to vary.
///
/// ```
/// # use mnist_core::prelude::*;
/// let train = Dataset::mnist_train()?.first(6000);
/// let tuning = Recipe::per_sample().epochs(1).sweep().learning_rate(&[0.0001, 0.1]).seeds(2).train(&train)?;
/// assert_eq!(tuning.best()?.values, [0.1]);
/// let run = tuning.best()?.recipe.train(&train)?;
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a sweep does nothing until you call `train`"]
pub struct Sweep {
    recipe: Recipe,
    axes: Vec<(Setting, Vec<f64>)>,
    seeds: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Setting {
    Hidden,
    LearningRate,
    Epochs,
    Lambda,
}

/// What a [`Sweep`] found.
#[derive(Clone)]
pub struct Tuning {
    /// Every combination; the last setting varies fastest.
    pub trials: Vec<Trial>,
    /// Whether the user stopped it.
    pub interrupted: bool,
    pub(crate) axes: Vec<(Setting, Vec<f64>)>,
    pub(crate) validation_images: usize,
}

/// One combination of settings.
#[derive(Clone)]
pub struct Trial {
    /// The value of each varied setting.
    pub values: Vec<f64>,
    /// Ready to train on all the data.
    pub recipe: Recipe,
    /// The validation accuracy of each seed that finished.
    pub accuracies: Vec<f64>,
    /// Whether it diverged with any seed.
    pub diverged: bool,
}

impl Recipe {
    /// Begins a sweep around this recipe.
    pub fn sweep(&self) -> Sweep {
        Sweep { recipe: self.clone(), axes: Vec::new(), seeds: 1 }
    }
}

impl Sweep {
    /// Tries each of these sizes for the first hidden layer.
    pub fn hidden(self, nodes: &[usize]) -> Self {
        self.vary(Setting::Hidden, nodes.iter().map(|&nodes| nodes as f64).collect())
    }

    /// Tries each of these learning rates.
    pub fn learning_rate(self, rates: &[f64]) -> Self {
        self.vary(Setting::LearningRate, rates.to_vec())
    }

    /// Tries each of these numbers of epochs.
    pub fn epochs(self, epochs: &[usize]) -> Self {
        self.vary(Setting::Epochs, epochs.iter().map(|&epochs| epochs as f64).collect())
    }

    /// Tries each of these values of λ.
    pub fn lambda(self, lambdas: &[f64]) -> Self {
        self.vary(Setting::Lambda, lambdas.to_vec())
    }

    /// Repeats each combination with this many seeds, to show how much is luck.
    pub fn seeds(self, seeds: usize) -> Self {
        Self { seeds, ..self }
    }

    /// Trains every combination on five sixths of the data, on all cores, and scores it on the rest.
    pub fn train(&self, data: &Dataset) -> Result<Tuning> {
        data.required_labels()?;
        let (train, validation) = data.split(TRAINING_SHARE)?;
        let mut trials = self.trials()?;
        let (cores, count) = (self.recipe.cores(), trials.len() * self.seeds);
        let threads = (cores / count).max(1);
        let mut runs = Vec::new();
        for (index, trial) in trials.iter().enumerate() {
            let recipe = trial.recipe.clone().quiet().threads(threads);
            let recipe = Recipe { validation: recipe.patience.map(|_| validation.clone()), ..recipe };
            // No epochs: a mistake in any setting shows at once, and later errors can only mean divergence.
            recipe.check().and_then(|()| {
                recipe.clone().epochs(0).train(&train.first(if recipe.searches() { usize::MAX } else { 1 }))
            })?;
            let work = recipe.epochs as f64 * (50 + recipe.hidden.iter().sum::<usize>()) as f64;
            runs.extend(
                (0..self.seeds as u64).map(|k| (index, work, recipe.clone().seed(recipe.seed.wrapping_add(k)))),
            );
        }
        // The longest first, so that no core is left alone with one at the end.
        runs.sort_by(|a, b| b.1.total_cmp(&a.1));

        let (watch, total) = (Watch::start(), runs.iter().map(|run| run.1).sum::<f64>());
        let state = Mutex::new((runs.iter(), Vec::new(), 0.0, Progress::start(self.recipe.quiet)));
        let next = || state.lock().expect("no panics").0.next().filter(|_| !watch.requested());
        Team::with(cores.min(count), |team| {
            team.for_each(&mut vec![(); cores], |_, ()| {
                while let Some((index, work, recipe)) = next() {
                    let accuracy = match recipe.train(&train) {
                        Ok(run) if run.interrupted => return,
                        Ok(run) if run.diagnosis != Some(Diagnosis::Diverged) => {
                            match run.network.score_on(&validation, threads) {
                                Err(_) if Watch::start().requested() => return,
                                score => score.ok().map(|score| score.accuracy()),
                            }
                        }
                        _ => None,
                    };
                    let (_, results, done, progress) = &mut *state.lock().expect("no panics");
                    results.push((*index, recipe.seed.wrapping_sub(self.recipe.seed), accuracy));
                    *done += work;
                    progress.report(*done / total, format_args!("run {} of {count}", results.len()));
                }
            })
        });

        let (_, mut results, _, progress) = state.into_inner().expect("no panics");
        results.sort_by_key(|&(index, seed, _)| (index, seed));
        for &(index, _, accuracy) in &results {
            trials[index].accuracies.extend(accuracy);
            trials[index].diverged |= accuracy.is_none();
        }
        let interrupted = results.len() < count;
        if interrupted {
            progress.say(format_args!("Interrupted. The {} finished runs of {count} are kept.", results.len()));
        }
        Ok(Tuning { trials, interrupted, axes: self.axes.clone(), validation_images: validation.len() })
    }

    fn vary(mut self, setting: Setting, mut values: Vec<f64>) -> Self {
        values.sort_by(f64::total_cmp);
        values.dedup();
        self.axes.retain(|axis| axis.0 != setting);
        self.axes.push((setting, values));
        self
    }

    fn trials(&self) -> Result<Vec<Trial>> {
        let varied = self.axes.len();
        ensure!(
            (1..=2).contains(&varied),
            "this sweep varies {varied} settings; choose one or two of `hidden`, `learning_rate`, `epochs` and `lambda`"
        );
        let runs = self.axes.iter().fold(self.seeds, |runs, axis| runs.saturating_mul(axis.1.len()));
        ensure!(
            (1..=MOST_RUNS).contains(&runs),
            "this sweep has {runs} runs; its values and seeds must make 1 to {MOST_RUNS}"
        );
        let mut trials =
            vec![Trial { values: Vec::new(), recipe: self.recipe.clone(), accuracies: Vec::new(), diverged: false }];
        for (setting, values) in &self.axes {
            let with = |trial: &Trial, value| Trial {
                values: [&trial.values[..], &[value]].concat(),
                recipe: setting.apply(trial.recipe.clone(), value),
                ..trial.clone()
            };
            trials = trials.iter().flat_map(|trial| values.iter().map(|&value| with(trial, value))).collect();
        }
        Ok(trials)
    }
}

impl Setting {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hidden => "hidden nodes",
            Self::LearningRate => "learning rate",
            Self::Epochs => "epochs",
            Self::Lambda => "λ",
        }
    }

    fn apply(self, recipe: Recipe, value: f64) -> Recipe {
        match self {
            Self::Hidden => {
                Recipe { hidden: [&[value as usize], recipe.hidden.get(1..).unwrap_or_default()].concat(), ..recipe }
            }
            Self::LearningRate => recipe.learning_rate(value),
            Self::Epochs => recipe.epochs(value as usize),
            Self::Lambda => recipe.lambda(value),
        }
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
            None => bail!("no run of this sweep finished without diverging; try lower learning rates"),
        }
    }

    /// Such as "hidden nodes 200, learning rate 0.1".
    pub(crate) fn describe(&self, trial: &Trial) -> String {
        let settings = self.axes.iter().zip(&trial.values).map(|(axis, value)| format!("{} {value}", axis.0.name()));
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
        write!(f, "Tuning({} settings, best: {best})", self.trials.len())
    }
}
