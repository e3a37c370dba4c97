//! The three ways to take steps: per image, per mini-batch, or on all the images at once.

use super::gradient::{Gradient, Piece};
use super::model::Model;
use super::objective::{Metrics, Objective};
use super::per_sample::PerSample;
use super::simd::{Slab, Team, vectorised};
use crate::Result;
use crate::error::ensure;
use crate::network::Loss;
use crate::train::Optimiser;
use crate::train::line_search::{Position, Search};

pub(super) struct Stepper {
    method: Method,
    /// The optimiser's running means.
    memory: [Slab; 2],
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
    pub fn new(objective: &Objective, model: &Model, samples: usize) -> Result<(Self, usize)> {
        let (recipe, batch) = (&objective.recipe, objective.recipe.batch.min(samples));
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
            1 if recipe.optimiser == Optimiser::Descent && model.stages.is_empty() => {
                Method::PerSample(Box::new(PerSample::new(model)))
            }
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
    pub fn useful_threads(&self, model: &Model) -> usize {
        match &self.method {
            Method::PerSample(_) => model.first.0.len().max(2),
            Method::MiniBatch(gradient) | Method::FullBatch(gradient, _) => gradient.lanes().max(2),
        }
    }

    /// A full batch is measured after each step, so it needs a first gradient, and gives the starting metrics.
    pub fn begin(
        &mut self,
        objective: &Objective,
        model: &mut Model,
        samples: &[usize],
        team: &Team,
    ) -> Option<Metrics> {
        let Method::FullBatch(gradient, search) = &mut self.method else { return None };
        let metrics = gradient.compute(objective, model, samples, 0, team)?;
        self.evaluations += 1;
        if objective.recipe.searches() {
            let (theta, cost) = (model.to_vector(), objective.cost(model, metrics));
            let here = Position { theta, cost, gradient: gradient.sum_of_lanes(objective, model, team) };
            *search = Some(Search::new(objective.recipe.optimiser, here));
        }
        Some(metrics)
    }

    /// Learns from the samples. Nothing is seen if the user interrupts at once, or a search finds no lower cost.
    pub fn learn(
        &mut self,
        objective: &Objective,
        model: &mut Model,
        samples: &[usize],
        epoch: usize,
        team: &Team,
    ) -> Metrics {
        let Self { method, memory, batch, step, steps, evaluations } = self;
        let (recipe, first, steps) = (&objective.recipe, *step, *steps);
        let mut descend = |gradient: &Gradient, model: &mut Model| {
            let update = recipe.update_at(*step, steps);
            gradient.apply(objective, model, memory, team, &|piece, gradient| {
                let Piece { parameters, memory: [means, squares], are_weights, .. } = piece;
                vectorised!(update.apply(parameters, *are_weights, gradient, means, squares));
            });
            model.pack();
            (*step, *evaluations) = (*step + 1, *evaluations + 1);
        };
        let mut metrics = Metrics::default();
        match method {
            Method::PerSample(per_sample) => {
                metrics =
                    per_sample.learn(objective, model, samples, epoch, &|t| recipe.rate_at(first + t, steps), team);
                (*step, *evaluations) = (first + metrics.seen, first + metrics.seen);
            }
            Method::MiniBatch(gradient) => {
                for samples in samples.chunks(*batch).take_while(|_| !crate::interrupt::requested()) {
                    let Some(measured) = gradient.compute(objective, model, samples, epoch, team) else { break };
                    descend(gradient, model);
                    metrics.add(measured);
                }
            }
            Method::FullBatch(gradient, None) => {
                descend(gradient, model);
                metrics = gradient.compute(objective, model, samples, epoch + 1, team).unwrap_or_default();
            }
            Method::FullBatch(gradient, Some(search)) => {
                let mut tried = Vec::new();
                let moved = search.step(&mut |theta| {
                    model.set_parameters(&theta);
                    let measured = gradient.compute(objective, model, samples, epoch, team)?;
                    let cost = objective.cost(model, measured);
                    tried.push((cost, measured));
                    Some(Position { theta, cost, gradient: gradient.sum_of_lanes(objective, model, team) })
                });
                model.set_parameters(&search.here.theta);
                (*step, *evaluations) = (*step + usize::from(moved), *evaluations + tried.len());
                metrics =
                    tried.iter().find(|(cost, _)| moved && *cost == search.here.cost).map_or(metrics, |found| found.1);
            }
        }
        metrics
    }
}
