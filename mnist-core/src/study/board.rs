//! A sweep's runs, and what the cores have made of them so far.

use super::diagnosis::diagnose;
use super::tuning::Tuning;
use crate::data::Dataset;
use crate::interrupt;
use crate::observer::{Observer, Subject};
use crate::train::{Diagnosis, Recipe};

/// One run of a sweep.
pub(super) struct Job {
    pub trial: usize,
    pub recipe: Recipe,
    /// A guess at its time, in any unit.
    pub work: f64,
}

/// What a run came to.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    accuracy: f64,
    /// The epoch that early stopping kept.
    kept_epoch: Option<usize>,
}

impl Job {
    /// None if the run diverged or was interrupted. `advance` hears of the work as it is done.
    pub fn run(&self, train: &Dataset, validation: &Dataset, advance: &mut dyn FnMut(f64)) -> Option<Outcome> {
        let mut done = 0.0;
        let start = self.recipe.network(train).ok()?;
        let run = self.recipe.fit(&start, train, self.recipe.cores(), &mut |history, epochs| {
            let before = std::mem::replace(&mut done, history.epochs() / epochs as f64);
            advance(self.work * (done - before));
        });
        advance(self.work * (1.0 - done));
        let run =
            run.ok().filter(|run| !run.interrupted && diagnose(run, &start, train) != Some(Diagnosis::Diverged))?;
        let accuracy = run.network.score_on(validation, self.recipe.cores()).ok()?.accuracy();
        Some(Outcome { accuracy, kept_epoch: run.history.kept_epoch })
    }
}

/// What the cores have done so far.
pub(super) struct Board {
    /// Without any results.
    blank: Tuning,
    /// Each run's trial, seed and outcome.
    pub finished: Vec<(usize, u64, Option<Outcome>)>,
    runs: usize,
    work_done: f64,
    pub work: f64,
    pub observer: Observer,
}

impl Board {
    pub fn new(blank: Tuning, jobs: &[Job], observer: Observer) -> Self {
        let work = jobs.iter().map(|job| job.work).sum();
        Self { blank, finished: Vec::new(), runs: jobs.len(), work_done: 0.0, work, observer }
    }

    pub fn advance(&mut self, work: f64) {
        self.work_done += work;
        let line = format_args!("run {} of {}", self.finished.len() + 1, self.runs);
        let so_far = || with_results(&self.blank, &self.finished);
        if !interrupt::requested() {
            self.observer.report(self.work_done / self.work, line, Subject::TuningSoFar(&so_far));
        }
    }

    pub fn tuning(&self) -> Tuning {
        Tuning { interrupted: self.finished.len() < self.runs, ..with_results(&self.blank, &self.finished) }
    }
}

fn with_results(blank: &Tuning, results: &[(usize, u64, Option<Outcome>)]) -> Tuning {
    let (mut tuning, mut results) = (blank.clone(), results.to_vec());
    results.sort_by_key(|&(trial, seed, _)| (trial, seed));
    for runs in results.chunk_by(|a, b| a.0 == b.0) {
        let (trial, outcomes) = (&mut tuning.trials[runs[0].0], Vec::from_iter(runs.iter().filter_map(|run| run.2)));
        trial.accuracies = outcomes.iter().map(|outcome| outcome.accuracy).collect();
        trial.diverged = outcomes.len() < runs.len();
        // The images that early stopping watched are training images again.
        if let Some(epochs) = outcomes.iter().filter_map(|outcome| outcome.kept_epoch).max() {
            trial.recipe = Recipe { patience: None, ..trial.recipe.clone().epochs(epochs) };
        }
    }
    tuning
}
