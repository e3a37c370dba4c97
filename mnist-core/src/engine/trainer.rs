//! A network in training, with the threads that work on it.

use super::gradient::Gradient;
use super::model::Model;
use super::objective::{Metrics, Objective};
use super::simd::{Team, dot};
use super::stepper::Stepper;
use crate::data::Dataset;
use crate::network::Network;
use crate::train::Recipe;
use crate::{Result, interrupt};
use ndarray::{Array2, s};

const PROBED_IMAGES: usize = 16;

pub(crate) struct Trainer<'team> {
    /// How many images an epoch has, with their rotated copies.
    pub samples: usize,
    /// How many of them make a step.
    pub batch: usize,
    pub epochs: usize,
    objective: Objective,
    model: Model,
    stepper: Stepper,
    probe: Gradient,
    team: &'team Team,
}

impl Trainer<'_> {
    /// Lends a trainer to `work`. Its threads end with the call.
    pub fn with<R>(
        recipe: &Recipe,
        network: &Network,
        data: &Dataset,
        threads: usize,
        work: impl FnOnce(&mut Trainer<'_>) -> Result<R>,
    ) -> Result<R> {
        let (objective, model) = (Objective::new(recipe, network, data)?, Model::new(network));
        let samples = objective.samples().len();
        let (stepper, epochs) = Stepper::new(&objective, &model, samples)?;
        Team::with(threads.min(stepper.useful_threads(&model)), |team| {
            let probe = Gradient::probe(&model);
            work(&mut Trainer { samples, batch: stepper.batch, epochs, objective, model, stepper, probe, team })
        })
    }

    /// Call this first. A full batch gives its starting cost.
    pub fn begin(&mut self) -> Option<f64> {
        let metrics = self.stepper.begin(&self.objective, &mut self.model, &self.objective.samples(), self.team)?;
        Some(self.cost(metrics))
    }

    /// Takes a step for each batch of these samples. It sees none after Interrupt, or at a line search's minimum.
    pub fn step(&mut self, samples: &[usize], epoch: usize) -> Metrics {
        if interrupt::requested() {
            return Metrics::default();
        }
        self.stepper.learn(&self.objective, &mut self.model, samples, epoch, self.team)
    }

    /// Measures the network on other images, without learning.
    pub fn evaluate(&self, data: &Dataset) -> Result<Metrics> {
        self.objective.evaluate(&self.model, data, self.team)
    }

    /// The mean loss, with λ's penalty.
    pub fn cost(&self, metrics: Metrics) -> f64 {
        self.objective.cost(&self.model, metrics)
    }

    /// The rate of the last step.
    pub fn learning_rate(&self) -> f32 {
        self.objective.recipe.rate_at(self.stepper.step - 1, self.stepper.steps)
    }

    /// How often a batch's cost and gradient have been computed.
    pub fn evaluations(&self) -> usize {
        self.stepper.evaluations
    }

    pub fn has_finite_weights(&self) -> bool {
        self.model.parameters().all(|run| dot(run, run).is_finite())
    }

    /// The share of right answers. With targets in place of labels there is no such thing.
    pub fn accuracy(&self, metrics: Metrics) -> f64 {
        if self.objective.recipe.targets.is_some() { f64::NAN } else { metrics.accuracy() }
    }

    /// The length of each stage's and layer's gradient, on the same few images each time.
    pub fn gradient_sizes(&mut self) -> Option<Vec<f32>> {
        let samples = self.objective.data.spread(PROBED_IMAGES);
        Team::with(1, |alone| self.probe.compute(&self.objective, &self.model, &samples, 0, alone))?;
        Some(self.probe.sizes())
    }

    /// The weights of up to this many of the first nodes or filters, a row each.
    pub fn first_nodes(&self, most: usize) -> Array2<f32> {
        if let Some(stage) = self.model.stages.first() {
            let filters = stage.to_convolution().to_layer().weights;
            return filters.slice(s![..filters.nrows().min(most), ..]).to_owned();
        }
        let weights = self.model.first.0[0].view();
        weights.slice(s![.., ..weights.ncols().min(most)]).t().to_owned()
    }

    pub fn network(&self) -> Network {
        self.model.to_network()
    }
}
