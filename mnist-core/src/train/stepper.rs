//! The three ways to take steps: per image, per mini-batch, or on all the images at once.

use super::Optimiser;
use super::gradient::Gradient;
use super::lesson::{Lesson, Tally};
use super::line_search::{Position, Search};
use super::per_sample::PerSample;
use crate::Result;
use crate::error::ensure;
use crate::network::{Loss, Tuned};
use crate::simd::Team;

pub(super) struct Stepper {
    method: Method,
    /// The optimiser's running means.
    memory: [Vec<f32>; 2],
    pub batch: usize,
    pub step: usize,
    pub steps: usize,
    /// How often a batch's cost and gradient have been computed.
    pub evaluations: usize,
}

enum Method {
    PerSample(Box<PerSample>),
    MiniBatch(Gradient),
    FullBatch(Gradient, Option<Search>),
}

impl Stepper {
    /// Also returns the number of epochs.
    pub fn new(lesson: &Lesson, model: &Tuned, samples: usize) -> Result<(Self, usize)> {
        let (recipe, batch) = (&lesson.recipe, lesson.recipe.batch.min(samples));
        ensure!(
            !recipe.searches()
                || (batch == samples
                    && recipe.is_steady()
                    && recipe.loss != Loss::BookRule
                    && recipe.weight_decay == 0.0),
            "{:?} needs the true gradient of one fixed cost: begin with `Recipe::full_batch()`, without dropout, distortions or weight decay",
            recipe.optimiser
        );
        let method = match batch {
            _ if batch == samples => Method::FullBatch(Gradient::new(model, batch, recipe.is_steady()), None),
            1 if recipe.optimiser == Optimiser::Descent => Method::PerSample(Box::new(PerSample::new(lesson, model))),
            _ => Method::MiniBatch(Gradient::new(model, batch, false)),
        };
        let per_epoch = samples.div_ceil(batch);
        let epochs = recipe.epochs.max(recipe.least_steps.div_ceil(per_epoch));
        Ok((
            Self { method, memory: Default::default(), batch, step: 0, steps: epochs * per_epoch, evaluations: 0 },
            epochs,
        ))
    }

    /// How many threads have work to do.
    pub fn useful_threads(&self, model: &Tuned) -> usize {
        match &self.method {
            Method::PerSample(_) => model.first.0.len().max(2),
            Method::MiniBatch(gradient) | Method::FullBatch(gradient, _) => gradient.lanes().max(2),
        }
    }

    /// A full batch is marked after each step, so it needs a first gradient, and gives the starting marks.
    pub fn begin(&mut self, lesson: &Lesson, model: &mut Tuned, samples: &[usize], team: &Team) -> Option<Tally> {
        let Method::FullBatch(gradient, search) = &mut self.method else { return None };
        let tally = gradient.compute(lesson, model, samples, 0, team)?;
        self.evaluations += 1;
        if lesson.recipe.searches() {
            let (theta, cost) = (model.to_vector(), lesson.cost(model, tally));
            let here = Position { theta, cost, gradient: gradient.to_vector(lesson, model, team) };
            *search = Some(Search::new(lesson.recipe.optimiser, here));
        }
        Some(tally)
    }

    /// Learns from the samples. Nothing is seen if the user interrupts at once, or a search finds no lower cost.
    pub fn learn(&mut self, lesson: &Lesson, model: &mut Tuned, samples: &[usize], epoch: usize, team: &Team) -> Tally {
        let Self { method, memory, batch, step, steps, evaluations } = self;
        let (recipe, first, steps) = (&lesson.recipe, *step, *steps);
        let mut descend = |gradient: &Gradient, model: &mut Tuned| {
            gradient
                .apply(lesson, model, memory, team, &|piece, gradient| recipe.update(piece, gradient, *step, steps));
            (*step, *evaluations) = (*step + 1, *evaluations + 1);
        };
        let mut tally = Tally::default();
        match method {
            Method::PerSample(per_sample) => {
                tally = per_sample.learn(lesson, model, samples, epoch, &|t| recipe.rate_at(first + t, steps), team);
                (*step, *evaluations) = (first + tally.seen, first + tally.seen);
            }
            Method::MiniBatch(gradient) => {
                for samples in samples.chunks(*batch).take_while(|_| !crate::interrupt::requested()) {
                    let Some(marks) = gradient.compute(lesson, model, samples, epoch, team) else { break };
                    descend(gradient, model);
                    tally.add(marks);
                }
            }
            Method::FullBatch(gradient, None) => {
                descend(gradient, model);
                tally = gradient.compute(lesson, model, samples, epoch + 1, team).unwrap_or_default();
            }
            Method::FullBatch(gradient, Some(search)) => {
                let mut tried = Vec::new();
                let moved = search.step(&mut |theta| {
                    model.set_parameters(&theta);
                    let marks = gradient.compute(lesson, model, samples, epoch, team)?;
                    let cost = lesson.cost(model, marks);
                    tried.push((cost, marks));
                    Some(Position { theta, cost, gradient: gradient.to_vector(lesson, model, team) })
                });
                model.set_parameters(&search.here.theta);
                (*step, *evaluations) = (*step + usize::from(moved), *evaluations + tried.len());
                tally =
                    tried.iter().find(|(cost, _)| moved && *cost == search.here.cost).map_or(tally, |found| found.1);
            }
        }
        tally
    }
}
