//! Tries many settings, and judges them on images held back from training.

use super::board::{Board, Job};
use super::tuning::{Setting, Trial, Tuning};
use crate::data::Dataset;
use crate::engine::Team;
use crate::error::ensure;
use crate::observer::{Observer, Subject};
use crate::train::Recipe;
use crate::{Result, files, interrupt};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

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
        let observer = Observer::start(self.recipe.quiet)?;
        data.required_labels()?;
        let (train, validation) = data.split(TRAINING_SHARE)?;
        let trials = self.trials()?;
        let (cores, count) = (self.recipe.cores(), trials.len() * self.seeds);
        let jobs = self.jobs(&trials, &train, &validation, (cores / count).max(1))?;
        let tuning = Tuning {
            trials,
            interrupted: false,
            settings: self.axes.iter().map(|axis| axis.0).collect(),
            validation_images: validation.len(),
        };

        let board = Mutex::new(Board::new(tuning, &jobs, observer));
        let lock = || board.lock().expect("no panics");
        let next = AtomicUsize::new(0);
        Team::with(cores.min(count), |team| {
            team.for_each(&mut vec![(); cores], |_, ()| {
                while let Some(job) = jobs.get(next.fetch_add(1, Relaxed)).filter(|_| !interrupt::requested()) {
                    let accuracy = job.run(&train, &validation, &mut |work| lock().advance(work));
                    if accuracy.is_some() || !interrupt::requested() {
                        lock().finished.push((job.trial, job.recipe.seed.wrapping_sub(self.recipe.seed), accuracy));
                    }
                }
            })
        });

        let board = lock();
        let (tuning, finished) = (board.tuning(), board.finished.len());
        board.observer.finish(Subject::Tuning(&tuning));
        if tuning.interrupted {
            files::say(format_args!("Interrupted. The {finished} finished runs of {count} are kept."));
        }
        Ok(tuning)
    }

    /// The longest first, so that no core is left alone with one at the end.
    fn jobs(&self, trials: &[Trial], train: &Dataset, validation: &Dataset, threads: usize) -> Result<Vec<Job>> {
        let mut jobs = Vec::new();
        for (index, trial) in trials.iter().enumerate() {
            let recipe = trial.recipe.clone().quiet().threads(threads);
            let recipe = Recipe { validation: recipe.patience.map(|_| validation.clone()), ..recipe };
            // No epochs: a mistake in any setting shows at once, and later errors can only mean divergence.
            recipe.check()?;
            recipe.clone().epochs(0).train(&train.first(if recipe.searches() { usize::MAX } else { 1 }))?;
            let work = recipe.epochs as f64 * (50 + recipe.hidden.iter().sum::<usize>()) as f64;
            let seeds = (0..self.seeds as u64).map(|k| recipe.seed.wrapping_add(k));
            jobs.extend(seeds.map(|seed| Job { trial: index, work, recipe: recipe.clone().seed(seed) }));
        }
        jobs.sort_by(|a, b| b.work.total_cmp(&a.work));
        Ok(jobs)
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
