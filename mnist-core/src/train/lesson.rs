//! What a network is shown, and how it is marked.

use super::Recipe;
use crate::Result;
use crate::data::{Dataset, Variation};
use crate::error::ensure;
use crate::network::{Activation, Batch, Dropout, Loss, Network, Pass, Preparation, Tuned, largest};
use crate::simd::{Team, dot};
use ndarray_rand::rand::{RngCore, SeedableRng, rngs::SmallRng};

/// A recipe and its data, checked against a network.
///
/// A sample is an image's index; rotated copies follow on after the last image.
pub(super) struct Lesson {
    pub recipe: Recipe,
    pub data: Dataset,
    classes: usize,
    output: Activation,
}

/// Some samples, ready to learn from.
#[derive(Default)]
pub(super) struct Exercise {
    pub batch: Batch,
    pub targets: Vec<f32>,
    pub labels: Vec<u8>,
}

/// Running totals over some samples.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub loss: f64,
    pub right: usize,
    pub seen: usize,
}

impl Lesson {
    pub fn new(recipe: &Recipe, network: &Network, data: &Dataset) -> Result<Self> {
        recipe.check()?;
        network.labels_of(data)?;
        let output = network.output;
        ensure!(
            recipe.loss != Loss::CrossEntropy || matches!(output, Activation::Sigmoid | Activation::Softmax),
            "cross-entropy needs sigmoid or softmax outputs, not {output:?}; use `.loss(Loss::SquaredError)`"
        );
        Ok(Self { recipe: recipe.clone(), data: data.clone(), classes: network.classes(), output })
    }

    /// Every sample of an epoch, in file order.
    pub fn samples(&self) -> Vec<usize> {
        Vec::from_iter(0..self.data.len() * if self.recipe.rotated_copies == 0.0 { 1 } else { 3 })
    }

    /// A seed of its own for each sample in each epoch, so that no result depends on which thread came first.
    pub fn seed(&self, epoch: usize, sample: usize) -> u64 {
        let mix = |seed, more: usize| SmallRng::seed_from_u64(seed).next_u64() ^ more as u64;
        mix(mix(self.recipe.seed, epoch), sample)
    }

    pub fn prepare(&self, exercise: &mut Exercise, preparation: Preparation, samples: &[usize], epoch: usize) {
        let (count, labels) = (self.data.len(), self.data.labels().unwrap_or_default());
        let image = |&sample: &usize| {
            let turn = [0.0, 1.0, -1.0][sample / count] * self.recipe.rotated_copies;
            (sample % count, Variation { seed: self.seed(epoch, sample), turn })
        };
        let images: Vec<_> = samples.iter().map(image).collect();
        exercise.batch.fill(preparation, &self.data, &self.recipe.distortion, &images);
        exercise.labels = images.iter().map(|&(index, _)| labels[index]).collect();
        exercise.targets = self.targets(&exercise.labels);
    }

    pub fn targets(&self, labels: &[u8]) -> Vec<f32> {
        let (wrong, right) = self.recipe.loss.targets(self.recipe.label_smoothing, self.classes);
        let mut targets = vec![wrong; labels.len() * self.classes];
        for (row, &label) in labels.iter().enumerate() {
            targets[row * self.classes + usize::from(label)] = right;
        }
        targets
    }

    /// Sets up dropout, if the recipe has it, for the samples that begin with this one.
    pub fn set_dropout(&self, pass: &mut Pass, epoch: usize, sample: usize) {
        let rate = self.recipe.dropout;
        let random = || SmallRng::seed_from_u64(!self.seed(epoch, sample));
        pass.dropout = (rate > 0.0).then(|| Dropout { rate, random: random(), layers: Vec::new() });
    }

    /// Marks rows of output sums and outputs.
    pub fn mark(&self, sums: &[f32], outputs: &[f32], targets: &[f32], labels: &[u8]) -> Tally {
        let answers = outputs.chunks(self.classes).map(largest);
        Tally {
            loss: self.recipe.loss.total(self.output, sums, outputs, targets, self.classes),
            right: answers.zip(labels).filter(|&(answer, &label)| answer == usize::from(label)).count(),
            seen: labels.len(),
        }
    }

    /// Marks the network on other images, without learning.
    pub fn examine(&self, model: &Tuned, data: &Dataset, team: &Team) -> Result<Tally> {
        let (labels, [sums, outputs]) = (data.required_labels()?, model.outputs(data, team)?);
        Ok(self.mark(&sums, &outputs, &self.targets(labels), labels))
    }

    /// λ / m: the penalty's gradient is this times the weights.
    pub fn penalty_slope(&self) -> f32 {
        self.recipe.lambda / self.data.len() as f32
    }

    /// J: the mean loss, and the penalty (λ / 2m) Σ w².
    pub fn cost(&self, model: &Tuned, tally: Tally) -> f64 {
        let squares = || model.parameters().take(model.weight_runs()).map(|weights| dot(weights, weights)).sum::<f64>();
        tally.mean_loss()
            + if self.recipe.lambda > 0.0 { f64::from(self.penalty_slope()) / 2.0 * squares() } else { 0.0 }
    }
}

impl Tally {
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
