//! Tries many settings, and judges them on images held back from training.

use super::{Diagnosis, Recipe};
use crate::data::Dataset;
use crate::error::{bail, ensure};
use crate::observer::Observer;
use crate::simd::Team;
use crate::{Result, files, interrupt};
use std::fmt;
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
        let observer = Observer::start(self.recipe.quiet)?;
        data.required_labels()?;
        let (train, validation) = data.split(TRAINING_SHARE)?;
        let trials = self.trials()?;
        let (cores, count) = (self.recipe.cores(), trials.len() * self.seeds);
        let jobs = self.jobs(&trials, &train, &validation, (cores / count).max(1))?;
        let tuning =
            Tuning { trials, interrupted: false, axes: self.axes.clone(), validation_images: validation.len() };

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
        board.observer.finish(&|| tuning.figure());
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

/// One run of a sweep.
struct Job {
    trial: usize,
    recipe: Recipe,
    /// A guess at its time, in any unit.
    work: f64,
}

impl Job {
    /// The validation accuracy, unless the run diverged or was interrupted. `advance` hears of the work as it is done.
    fn run(&self, train: &Dataset, validation: &Dataset, advance: &mut dyn FnMut(f64)) -> Option<f64> {
        let mut done = 0.0;
        let run = self.recipe.fit(&self.recipe.network(train).ok()?, train, &mut |history, epochs| {
            let before = std::mem::replace(&mut done, history.epochs() / epochs as f64);
            advance(self.work * (done - before));
        });
        advance(self.work * (1.0 - done));
        let run = run.ok().filter(|run| !run.interrupted && run.diagnosis != Some(Diagnosis::Diverged))?;
        Some(run.network.score_on(validation, self.recipe.cores()).ok()?.accuracy())
    }
}

/// What the cores have done so far.
struct Board {
    /// Without any results.
    blank: Tuning,
    /// Each run's trial, seed and accuracy.
    finished: Vec<(usize, u64, Option<f64>)>,
    runs: usize,
    work_done: f64,
    work: f64,
    observer: Observer,
}

impl Board {
    fn new(blank: Tuning, jobs: &[Job], observer: Observer) -> Self {
        let work = jobs.iter().map(|job| job.work).sum();
        Self { blank, finished: Vec::new(), runs: jobs.len(), work_done: 0.0, work, observer }
    }

    fn advance(&mut self, work: f64) {
        self.work_done += work;
        let line = format_args!("run {} of {}", self.finished.len() + 1, self.runs);
        let draw = || with_results(&self.blank, &self.finished).chart(None);
        if !interrupt::requested() {
            self.observer.report(self.work_done / self.work, line, &draw);
        }
    }

    fn tuning(&self) -> Tuning {
        Tuning { interrupted: self.finished.len() < self.runs, ..with_results(&self.blank, &self.finished) }
    }
}

fn with_results(blank: &Tuning, results: &[(usize, u64, Option<f64>)]) -> Tuning {
    let (mut tuning, mut results) = (blank.clone(), results.to_vec());
    results.sort_by_key(|&(trial, seed, _)| (trial, seed));
    for (trial, _, accuracy) in results {
        tuning.trials[trial].accuracies.extend(accuracy);
        tuning.trials[trial].diverged |= accuracy.is_none();
    }
    tuning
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
            None if self.interrupted => bail!("this sweep was interrupted before any run gave a score; run it again"),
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
        let stopped = if self.interrupted { ", interrupted" } else { "" };
        write!(f, "Tuning({} settings, best: {best}{stopped})", self.trials.len())
    }
}
