//! What a network is shown, and how its outputs are measured.

use super::batch::{Batch, Intake};
use super::model::Model;
use super::pass::{Dropout, Pass};
use super::simd::{Team, dot, precise_sum, vectorised};
use crate::Result;
use crate::data::{Dataset, Variation};
use crate::error::ensure;
use crate::network::{Activation, Loss, Network, argmax};
use crate::train::Recipe;
use ndarray_rand::rand::{SeedableRng, rngs::SmallRng};

/// A recipe and its data, checked against a network.
///
/// A sample is an image's index; rotated copies follow on after the last image.
pub(super) struct Objective {
    pub recipe: Recipe,
    pub data: Dataset,
    pub intake: Intake,
    classes: usize,
    output: Activation,
}

/// Some samples, ready to learn from.
#[derive(Default)]
pub(super) struct LabelledBatch {
    pub batch: Batch,
    pub targets: Vec<f32>,
    pub labels: Vec<u8>,
}

/// Running totals over some samples.
#[derive(Clone, Copy, Default)]
pub(crate) struct Metrics {
    pub loss: f64,
    pub right: usize,
    pub seen: usize,
}

impl Objective {
    pub fn new(recipe: &Recipe, network: &Network, data: &Dataset) -> Result<Self> {
        recipe.check()?;
        recipe.check_weights(network.layers.iter().map(|layer| layer.weights.len() as f64).sum())?;
        let data = if recipe.targets.is_some() { data.clone() } else { network.matched(data)? };
        let output = network.output;
        ensure!(
            recipe.loss != Loss::CrossEntropy || matches!(output, Activation::Sigmoid | Activation::Softmax),
            "cross-entropy needs sigmoid or softmax outputs, not {output:?}; use `.loss(Loss::SquaredError)`"
        );
        Ok(Self { recipe: recipe.clone(), intake: Intake::new(network), data, classes: network.classes(), output })
    }

    /// Every sample of an epoch, in file order.
    pub fn samples(&self) -> Vec<usize> {
        Vec::from_iter(0..self.data.len() * if self.recipe.rotated_copies == 0.0 { 1 } else { 3 })
    }

    pub fn prepare(&self, labelled: &mut LabelledBatch, samples: &[usize], epoch: usize) {
        let (count, labels) = (self.data.len(), self.data.labels().unwrap_or_default());
        let image = |&sample: &usize| {
            let turn = [0.0, 1.0, -1.0][sample / count] * self.recipe.rotated_copies;
            (sample % count, Variation { seed: self.recipe.seed_for(epoch, sample), turn })
        };
        let images: Vec<_> = samples.iter().map(image).collect();
        labelled.batch.fill(self.intake, &self.data, &self.recipe.distortion, &images);
        labelled.labels = images.iter().map(|&(index, _)| labels.get(index).copied().unwrap_or(0)).collect();
        labelled.targets = match self.recipe.targets.as_ref().and_then(|own| own.as_slice()) {
            Some(own) => {
                Vec::from_iter(images.iter().map(|&(index, _)| &own[index * self.classes..][..self.classes])).concat()
            }
            None => self.targets(&labelled.labels),
        };
    }

    pub fn targets(&self, labels: &[u8]) -> Vec<f32> {
        self.recipe.loss.targets(labels, self.classes, self.recipe.label_smoothing)
    }

    /// Sets up dropout, if the recipe has it, for the samples that begin with this one.
    pub fn set_dropout(&self, pass: &mut Pass, epoch: usize, sample: usize) {
        let rate = self.recipe.dropout;
        let random = || SmallRng::seed_from_u64(!self.recipe.seed_for(epoch, sample));
        pass.dropout = (rate > 0.0).then(|| Dropout { rate, random: random(), layers: Vec::new() });
    }

    /// Measures rows of output sums and outputs.
    pub fn measure(&self, sums: &[f32], outputs: &[f32], targets: &[f32], labels: &[u8]) -> Metrics {
        let answers = outputs.chunks(self.classes).map(argmax).take_while(|_| self.recipe.targets.is_none());
        let terms = vectorised!(self.recipe.loss.terms(self.output, sums, outputs, targets, self.classes));
        Metrics {
            loss: precise_sum(&terms),
            right: answers.zip(labels).filter(|&(answer, &label)| answer == usize::from(label)).count(),
            seen: labels.len(),
        }
    }

    /// Measures the network on other images, without learning.
    pub fn evaluate(&self, model: &Model, data: &Dataset, team: &Team) -> Result<Metrics> {
        let data = &data.numbered_like(&model.rest.class_names)?;
        let labels = data.required_labels()?;
        let found = model.collect(
            data,
            &[self.classes; 2],
            &|pass, which| [pass.output_sums(), pass.outputs()][which],
            team,
        )?;
        Ok(self.measure(&found[0], &found[1], &self.targets(labels), labels))
    }

    /// λ / m: the penalty's gradient is this times the weights.
    pub fn penalty_slope(&self) -> f32 {
        self.recipe.lambda / self.data.len() as f32
    }

    /// J: the mean loss, and the penalty (λ / 2m) Σ w².
    pub fn cost(&self, model: &Model, metrics: Metrics) -> f64 {
        let squares = || model.parameters().take(model.weight_runs()).map(|weights| dot(weights, weights)).sum::<f64>();
        metrics.mean_loss()
            + if self.recipe.lambda > 0.0 { f64::from(self.penalty_slope()) / 2.0 * squares() } else { 0.0 }
    }
}

impl Metrics {
    pub fn mean_loss(self) -> f64 {
        self.loss / self.seen as f64
    }

    pub fn accuracy(self) -> f64 {
        self.right as f64 / self.seen as f64
    }

    pub fn add(&mut self, other: Self) {
        *self = Self { loss: self.loss + other.loss, right: self.right + other.right, seen: self.seen + other.seen };
    }
}
