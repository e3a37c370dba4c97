//! Tries many settings, and judges them on images held back from training.

use super::board::{Board, Job};
use super::tuning::{Setting, Trial, Tuning};
use crate::data::Dataset;
use crate::engine::Team;
use crate::error::ensure;
use crate::observer::{Observer, Subject};
use crate::train::Recipe;
use crate::{Result, files, interrupt};
use std::fmt::{self, Debug};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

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
    axes: Vec<Axis>,
    seeds: usize,
}

#[derive(Clone)]
struct Axis {
    setting: Setting,
    /// Each value, and its place in the user's list.
    values: Vec<(f64, usize)>,
    /// Takes that place.
    apply: Arc<dyn Fn(Recipe, usize) -> Recipe + Send + Sync>,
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
        self.vary("hidden nodes", nodes, |recipe, nodes| Recipe {
            hidden: [&[nodes], recipe.hidden.get(1..).unwrap_or_default()].concat(),
            ..recipe
        })
    }

    /// Tries each of these learning rates.
    pub fn learning_rate(self, rates: &[f64]) -> Self {
        self.vary("learning rate", rates, Recipe::learning_rate)
    }

    /// Tries each of these numbers of epochs.
    pub fn epochs(self, epochs: &[usize]) -> Self {
        self.vary("epochs", epochs, Recipe::epochs)
    }

    /// Tries each of these values of λ.
    pub fn lambda(self, lambdas: &[f64]) -> Self {
        self.vary("λ", lambdas, Recipe::lambda)
    }

    /// Tries each of these choices for any setting, which `change` puts into a recipe.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let sweep = Recipe::fast().sweep().vary("decay", &[0.0, 30.0], |recipe, decay| recipe.weight_decay(decay));
    /// let sweep = sweep.vary("activation", &[Activation::Relu, Activation::Tanh], Recipe::activation);
    /// assert_eq!(sweep.train(&Dataset::mnist_test()?.first(600))?.best()?.recipe.weight_decay, 0.0);
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn vary<T: Clone + Debug + Send + Sync + 'static>(
        self,
        name: &str,
        choices: &[T],
        change: impl Fn(Recipe, T) -> Recipe + Send + Sync + 'static,
    ) -> Self {
        let (names, choices) = (choices.iter().map(|choice| format!("{choice:?}")).collect(), choices.to_vec());
        self.with_axis(name, names, Arc::new(move |recipe, place| change(recipe, choices[place].clone())))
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
            settings: self.axes.iter().map(|axis| axis.setting.clone()).collect(),
            validation_images: validation.len(),
        };

        let board = Mutex::new(Board::new(tuning, &jobs, observer));
        let lock = || board.lock().expect("no panics");
        let next = AtomicUsize::new(0);
        Team::with(cores.min(count), |team| {
            team.for_each(&mut vec![(); cores], |_, ()| {
                while let Some(job) = jobs.get(next.fetch_add(1, Relaxed)).filter(|_| !interrupt::requested()) {
                    let outcome = job.run(&train, &validation, &mut |work| lock().advance(work));
                    if outcome.is_some() || !interrupt::requested() {
                        lock().finished.push((job.trial, job.recipe.seed.wrapping_sub(self.recipe.seed), outcome));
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

    fn with_axis(
        mut self,
        name: &str,
        choices: Vec<String>,
        apply: Arc<dyn Fn(Recipe, usize) -> Recipe + Send + Sync>,
    ) -> Self {
        let numbers: Option<Vec<f64>> = choices.iter().map(|choice| choice.parse().ok()).collect();
        let places = || (0..choices.len()).map(|place| place as f64).collect();
        let mut values: Vec<_> = numbers.clone().unwrap_or_else(places).into_iter().zip(0..).collect();
        values.sort_by(|a: &(f64, usize), b| a.0.total_cmp(&b.0));
        values.dedup_by_key(|value| value.0);
        let setting = Setting { name: name.into(), choices: if numbers.is_some() { Vec::new() } else { choices } };
        self.axes.retain(|axis| axis.setting.name != name);
        self.axes.push(Axis { setting, values, apply });
        self
    }

    fn trials(&self) -> Result<Vec<Trial>> {
        let varied = self.axes.len();
        ensure!(
            (1..=2).contains(&varied),
            "this sweep varies {varied} settings; choose one or two of `hidden`, `learning_rate`, `epochs`, `lambda` and `vary`"
        );
        let runs = self.axes.iter().fold(self.seeds, |runs, axis| runs.saturating_mul(axis.values.len()));
        ensure!(
            (1..=MOST_RUNS).contains(&runs),
            "this sweep has {runs} runs; its values and seeds must make 1 to {MOST_RUNS}"
        );
        let mut trials =
            vec![Trial { values: Vec::new(), recipe: self.recipe.clone(), accuracies: Vec::new(), diverged: false }];
        for Axis { values, apply, .. } in &self.axes {
            let with = |trial: &Trial, (value, place)| Trial {
                values: [&trial.values[..], &[value]].concat(),
                recipe: apply(trial.recipe.clone(), place),
                ..trial.clone()
            };
            trials = trials.iter().flat_map(|trial| values.iter().map(|&value| with(trial, value))).collect();
        }
        Ok(trials)
    }
}

impl Debug for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} values of {}", self.values.len(), self.setting.name)
    }
}
