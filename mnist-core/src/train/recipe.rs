//! Every setting of a training run.

use super::optimiser::{Optimiser, Schedule, Update};
use crate::Result;
use crate::data::{Dataset, Distortion};
use crate::error::{check_setting, ensure};
use crate::network::start::Start;
use crate::network::{Activation, Loss};
use ndarray::Array2;
use ndarray_rand::rand::{RngCore, SeedableRng, rngs::SmallRng};
use std::fmt;
use std::sync::Arc;

const MOST_EPOCHS: usize = 10_000_000;

pub(crate) const LEFT_OUT: &str =
    "the preset's straightening and distortion are left out, since the images are not handwriting";

/// How to build and train a network. Begin with a preset, and change what you like. Its fields are there to read.
///
/// ```
/// # use mnist_core::prelude::*;
/// let train = Dataset::mnist_train()?;
/// let run = Recipe::per_sample().hidden(&[100]).learning_rate(0.2).epochs(1).train(&train)?;
/// assert!(run.network.score(&Dataset::mnist_test()?)?.accuracy() > 0.94);
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "a recipe does nothing until you call `train`"]
pub struct Recipe {
    /// The filters in each convolution stage.
    pub convolution: Vec<usize>,
    /// Their height and width.
    pub filter_size: usize,
    /// The nodes in each hidden layer.
    pub hidden: Vec<usize>,
    /// What the hidden nodes do with their sums.
    pub activation: Activation,
    /// What the output nodes do with theirs.
    pub output: Activation,
    /// Whether each node has a bias.
    pub biases: bool,
    /// How the starting weights are drawn.
    pub start: Start,
    /// The input for blank paper.
    pub paper: f32,
    /// Whether each digit is sheared upright first.
    pub straighten: bool,
    /// What training makes smaller.
    pub loss: Loss,
    /// The share of each target that is spread over all classes.
    pub label_smoothing: f32,
    /// λ, the penalty on large weights.
    pub lambda: f32,
    /// The share of hidden nodes silenced.
    pub dropout: f32,
    /// How much the images are varied.
    pub distortion: Distortion,
    /// The angle of the rotated copies; 0 for none.
    pub rotated_copies: f32,
    /// How a gradient becomes a step.
    pub optimiser: Optimiser,
    /// How fast the weights shrink, apart from the gradient.
    pub weight_decay: f32,
    /// η, or α.
    pub learning_rate: f32,
    /// How the learning rate changes.
    pub schedule: Schedule,
    /// How many images make one step.
    pub batch: usize,
    /// How often the data is gone through. A preset adds more for a small data set, as a run's recipe shows.
    pub epochs: usize,
    /// A preset goes on past its epochs until it has made this many steps, so that it suits small data sets too.
    pub(crate) least_steps: usize,
    /// Whether the straightening, and the distortion, are a preset's. Those apply only to handwriting.
    pub(crate) for_handwriting: (bool, bool),
    /// Whether one of them was left out for that reason.
    pub(crate) left_out: bool,
    /// Whether `output` is the user's choice, which `train_to` then leaves alone.
    pub(crate) has_chosen_output: bool,
    /// In place of the labels, while `train_to` runs.
    pub(crate) targets: Option<Arc<Array2<f32>>>,
    /// Whether each epoch has a new order.
    pub shuffle: bool,
    /// Decides all that is random.
    pub seed: u64,
    /// The images that are measured but not learnt from.
    pub validation: Option<Dataset>,
    /// How many epochs early stopping waits.
    pub patience: Option<usize>,
    /// The most cores to use.
    pub threads: Option<usize>,
    /// Whether progress and advice are left out.
    pub quiet: bool,
}

impl Recipe {
    /// The number of filters in each convolution stage, such as `&[8, 16]`. The stages come before the hidden layers.
    pub fn convolution(self, filters: &[usize]) -> Self {
        Self { convolution: filters.to_vec(), ..self }
    }

    /// The filters' height and width, from 2 to 7.
    pub fn filter_size(self, size: usize) -> Self {
        Self { filter_size: size, ..self }
    }

    /// The number of nodes in each hidden layer, such as `&[200]` or `&[256, 128]`.
    pub fn hidden(self, nodes: &[usize]) -> Self {
        Self { hidden: nodes.to_vec(), ..self }
    }

    /// η, or α: how far each step moves the weights.
    pub fn learning_rate(self, rate: impl Into<f64>) -> Self {
        Self { learning_rate: rate.into() as f32, ..self }
    }

    /// How often to go through the data. With a full batch, an epoch is one step.
    pub fn epochs(self, epochs: usize) -> Self {
        Self { epochs, least_steps: 0, ..self }
    }

    /// How many images make one step: 1 is per-sample, and `usize::MAX` a full batch.
    pub fn batch(self, images: usize) -> Self {
        Self { batch: images, ..self }
    }

    /// λ: adds (λ / 2m) Σ w² to the loss of m images, which keeps the weights small.
    pub fn lambda(self, lambda: impl Into<f64>) -> Self {
        Self { lambda: lambda.into() as f32, ..self }
    }

    /// Decides the starting weights, the order of the images and their distortions.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Whether each epoch takes the images in a new order. It does unless you say `false`.
    pub fn shuffle(self, shuffle: bool) -> Self {
        Self { shuffle, ..self }
    }

    /// What the hidden nodes do with their sums.
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// What the output nodes do with their sums.
    pub fn output(self, output: Activation) -> Self {
        Self { output, has_chosen_output: true, ..self }
    }

    /// Softmax outputs, trained on cross-entropy.
    pub fn softmax(self) -> Self {
        Self { output: Activation::Softmax, loss: Loss::CrossEntropy, ..self }
    }

    /// What training makes smaller.
    pub fn loss(self, loss: Loss) -> Self {
        Self { loss, ..self }
    }

    /// Spreads this share of each cross-entropy target over all the classes, against overconfidence.
    pub fn label_smoothing(self, share: impl Into<f64>) -> Self {
        Self { label_smoothing: share.into() as f32, ..self }
    }

    /// Whether each node has a bias.
    pub fn biases(self, biases: bool) -> Self {
        Self { biases, ..self }
    }

    /// How the starting weights are drawn.
    pub fn start(self, start: Start) -> Self {
        Self { start, ..self }
    }

    /// How a gradient becomes a step.
    pub fn optimiser(self, optimiser: Optimiser) -> Self {
        Self { optimiser, ..self }
    }

    /// Shrinks every weight by rate × decay each step, apart from the gradient, as AdamW does.
    pub fn weight_decay(self, decay: impl Into<f64>) -> Self {
        Self { weight_decay: decay.into() as f32, ..self }
    }

    /// How the learning rate changes during the run.
    pub fn schedule(self, schedule: Schedule) -> Self {
        Self { schedule, ..self }
    }

    /// Silences this share of the hidden nodes, at random, for each training image.
    pub fn dropout(self, share: impl Into<f64>) -> Self {
        Self { dropout: share.into() as f32, ..self }
    }

    /// Whether the network shears each digit upright and centres it before reading it.
    pub fn straighten(self, straighten: bool) -> Self {
        Self { straighten, for_handwriting: (false, self.for_handwriting.1), ..self }
    }

    /// Distorts every training image afresh in each epoch.
    pub fn distort(self, distortion: Distortion) -> Self {
        Self { distortion, for_handwriting: (self.for_handwriting.0, false), ..self }
    }

    /// Also trains on each image turned this many degrees left and right, as the book does.
    pub fn rotated_copies(self, degrees: impl Into<f64>) -> Self {
        Self { rotated_copies: degrees.into() as f32, ..self }
    }

    /// Measures loss and accuracy on these images as training goes, without learning from them.
    pub fn validation(self, data: &Dataset) -> Self {
        Self { validation: Some(data.clone()), ..self }
    }

    /// Stops when the validation loss has not improved for this many epochs, and keeps the best network.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let (train, held_back) = Dataset::mnist_test()?.first(600).split(0.5)?;
    /// let run = Recipe::fast().epochs(500).validation(&held_back).early_stopping(3).train(&train)?;
    /// assert!(run.history.points.len() < 500);
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn early_stopping(self, patience: usize) -> Self {
        Self { patience: Some(patience), ..self }
    }

    /// Uses at most this many cores. The result is the same on any number.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Shows neither progress nor advice. An interrupted run still says so.
    pub fn quiet(self) -> Self {
        Self { quiet: true, ..self }
    }

    /// A seed of its own for each sample in each epoch, so that no result depends on which thread came first.
    pub(crate) fn seed_for(&self, epoch: usize, sample: usize) -> u64 {
        let mix = |seed, more: usize| SmallRng::seed_from_u64(seed).next_u64() ^ more as u64;
        mix(mix(self.seed, epoch), sample)
    }

    /// The learning rate for one of `steps` steps, counted from 0.
    pub(crate) fn rate_at(&self, step: usize, steps: usize) -> f32 {
        let done = (step as f64 + 0.5) / steps as f64;
        match self.schedule {
            Schedule::Constant => self.learning_rate,
            Schedule::WarmUpAndDecay => self.learning_rate * (done / 0.1).min((1.0 - done) / 0.9) as f32,
        }
    }

    pub(crate) fn searches(&self) -> bool {
        matches!(self.optimiser, Optimiser::ConjugateGradient | Optimiser::Lbfgs)
    }

    pub(crate) fn update_at(&self, step: usize, steps: usize) -> Update {
        let rate = self.rate_at(step, steps);
        Update { optimiser: self.optimiser, rate, weight_decay: self.weight_decay, number: step as f32 + 1.0 }
    }

    pub(crate) fn cores(&self) -> usize {
        crate::engine::simd::cores().min(self.threads.unwrap_or(usize::MAX))
    }

    /// Whether the same image always gives the same loss.
    pub(crate) fn is_steady(&self) -> bool {
        self.dropout == 0.0 && self.distortion == Distortion::none()
    }

    pub(crate) fn check(&self) -> Result<()> {
        check_setting("the learning rate", self.learning_rate, 0.0..=f32::MAX)?;
        check_setting("lambda", self.lambda, 0.0..=f32::MAX)?;
        check_setting("the weight decay", self.weight_decay, 0.0..=f32::MAX)?;
        check_setting("the label smoothing", self.label_smoothing, 0.0..=0.99)?;
        check_setting("the dropout", self.dropout, 0.0..=0.99)?;
        check_setting("the angle of the rotated copies", self.rotated_copies.abs(), 0.0..=180.0)?;
        self.distortion.check()?;
        ensure!(self.batch > 0, "the batch is 0 images; it must be 1 or more");
        ensure!(self.threads != Some(0), "threads is 0; it must be 1 or more");
        ensure!(self.epochs <= MOST_EPOCHS, "{} epochs are too many; the limit is {MOST_EPOCHS}", self.epochs);
        ensure!(self.patience != Some(0), "the patience of early stopping is 0 epochs; it must be 1 or more");
        ensure!(
            self.patience.is_none() || self.validation.is_some(),
            "early stopping needs images to watch; add `.validation(&data)`"
        );
        ensure!(
            self.label_smoothing == 0.0 || matches!(self.loss, Loss::CrossEntropy | Loss::Custom(_)),
            "label smoothing {} needs cross-entropy; add `.softmax()`, or say `.label_smoothing(0.0)`",
            self.label_smoothing
        );
        Ok(())
    }

    /// Each setting that shapes the result, by name.
    pub(crate) fn settings(&self) -> Vec<(&'static str, String)> {
        macro_rules! named {
            ($($field:ident),*) => { vec![$((stringify!($field), format!("{:?}", self.$field))),*] };
        }
        let mut settings = named!(
            hidden,
            learning_rate,
            epochs,
            activation,
            output,
            loss,
            optimiser,
            schedule,
            start,
            biases,
            lambda,
            weight_decay,
            label_smoothing,
            dropout,
            straighten,
            distortion,
            rotated_copies,
            shuffle,
            seed
        );
        settings.insert(3, ("batch", if self.batch == usize::MAX { "all".into() } else { self.batch.to_string() }));
        let stages = named!(convolution, filter_size);
        settings.splice(
            0..0,
            stages
                .into_iter()
                .map(|(name, value)| (name, if self.convolution.is_empty() { "0".into() } else { value })),
        );
        settings.push(("early_stopping", self.patience.unwrap_or(0).to_string()));
        settings
    }
}

/// One of [`Recipe::settings`], such as "learning rate 0.1".
pub(crate) fn in_words((name, value): &(&str, String)) -> String {
    format!("{} {value}", name.replace('_', " "))
}

impl fmt::Debug for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let idle = ["0", "0.0", "false", "Constant", "Distortion::none()"];
        let is_used = |(name, value): &(&str, String)| {
            if *name == "shuffle" { !self.shuffle } else { !idle.contains(&value.as_str()) }
        };
        let used = self.settings().into_iter().filter(is_used);
        let used = used.map(|(name, value)| format!("{name} {value}")).collect::<Vec<_>>().join(", ");
        write!(f, "Recipe({used}{})", if self.left_out { format!("; {LEFT_OUT}") } else { String::new() })
    }
}
