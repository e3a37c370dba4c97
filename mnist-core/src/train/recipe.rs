//! Every setting of a training run.

use super::{Optimiser, Schedule, Start};
use crate::Result;
use crate::data::{Dataset, Distortion};
use crate::error::{check_setting, ensure};
use crate::network::{Activation, Loss};
use std::fmt;

const MOST_EPOCHS: usize = 10_000_000;

/// How to build and train a network. Begin with a preset, and change what you like.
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
    pub(super) hidden: Vec<usize>,
    pub(super) activation: Activation,
    pub(super) output: Activation,
    pub(super) biases: bool,
    pub(super) start: Start,
    pub(super) paper: f32,
    pub(super) straighten: bool,
    pub(super) loss: Loss,
    pub(super) label_smoothing: f32,
    pub(super) lambda: f32,
    pub(super) dropout: f32,
    pub(super) distortion: Distortion,
    pub(super) rotated_copies: f32,
    pub(super) optimiser: Optimiser,
    pub(super) weight_decay: f32,
    pub(super) learning_rate: f32,
    pub(super) schedule: Schedule,
    pub(super) batch: usize,
    pub(super) epochs: usize,
    /// A preset goes on past its epochs until it has made this many steps, so that it suits small data sets too.
    pub(super) least_steps: usize,
    pub(super) shuffle: bool,
    pub(super) seed: u64,
    pub(super) validation: Option<Dataset>,
    pub(super) patience: Option<usize>,
    pub(super) threads: Option<usize>,
    pub(super) quiet: bool,
}

impl Recipe {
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
        Self { straighten, ..self }
    }

    /// Distorts every training image afresh in each epoch.
    pub fn distort(self, distortion: Distortion) -> Self {
        Self { distortion, ..self }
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

    pub(super) fn cores(&self) -> usize {
        crate::simd::cores().min(self.threads.unwrap_or(usize::MAX))
    }

    /// Whether the same image always gives the same loss.
    pub(super) fn is_steady(&self) -> bool {
        self.dropout == 0.0 && self.distortion == Distortion::none()
    }

    pub(super) fn check(&self) -> Result<()> {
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
            self.label_smoothing == 0.0 || self.loss == Loss::CrossEntropy,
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
        settings.push(("early_stopping", self.patience.unwrap_or(0).to_string()));
        settings
    }
}

impl fmt::Debug for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let idle = ["0", "0.0", "false", "Constant", "Distortion::none()"];
        let is_used = |(name, value): &(&str, String)| {
            if *name == "shuffle" { !self.shuffle } else { !idle.contains(&value.as_str()) }
        };
        let used = self.settings().into_iter().filter(is_used);
        write!(f, "Recipe({})", used.map(|(name, value)| format!("{name} {value}")).collect::<Vec<_>>().join(", "))
    }
}
