//! The network. Begin with `pass.rs`, which has its maths on one page. `convolution.rs` is the second page.

mod activation;
mod checks;
pub(crate) mod convolution;
mod custom;
mod inside;
mod layer;
mod loss;
mod parameters;
pub(crate) mod pass;
mod preparation;
pub(crate) mod stages;
pub(crate) mod start;
mod suiting;
pub(crate) mod trace;
mod unbend;

pub use activation::Activation;
pub(crate) use activation::argmax;
pub(crate) use checks::check_outputs;
pub use convolution::Convolution;
pub use custom::Custom;
pub use layer::Layer;
pub use loss::Loss;
pub use preparation::Preparation;

use crate::data::Digit;
use crate::error::check_setting;
use crate::{Result, interrupt};
use checks::check_vector;
use ndarray::Array1;
use start::Start;
use std::fmt;

/// Fully connected layers, after any convolution stages.
///
/// ```
/// # use mnist_core::prelude::*;
/// let mut network = Network::new(&[2, 8, 1])?;
/// let (input, target) = ([0.9, 0.1], [0.8]);
/// for _ in 0..1000 {
///     network.train_step(&input, &target, 0.5)?;
/// }
/// assert!((network.query(&input)?[0] - 0.8).abs() < 0.01);
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Network {
    /// The stages that an image goes through first, if any.
    pub convolutions: Vec<Convolution>,
    /// From the input side to the output side.
    pub layers: Vec<Layer>,
    /// What the filters and the hidden nodes do with their sums.
    pub activation: Activation,
    /// What the output nodes do with theirs.
    pub output: Activation,
    /// How an image becomes the first layer's input.
    pub preparation: Preparation,
    /// What each output stands for. Empty if that is just its number.
    pub class_names: Vec<String>,
}

impl Network {
    /// The book's untrained network, with this many inputs and nodes in each layer, such as `&[784, 200, 10]`.
    pub fn new(sizes: &[usize]) -> Result<Self> {
        let preparation = Preparation { paper: 0.01, ..Preparation::default() };
        Ok(Self { preparation, ..Self::of_layers(Start::Book.layers(sizes, false, 0)?) })
    }

    /// Sigmoid layers, which take an image as it is.
    pub(crate) fn of_layers(layers: Vec<Layer>) -> Self {
        let (activation, output) = (Activation::Sigmoid, Activation::Sigmoid);
        Self {
            convolutions: Vec::new(),
            layers,
            activation,
            output,
            preparation: Preparation::default(),
            class_names: Vec::new(),
        }
    }

    /// Another network with just these layers, and the same settings.
    pub(crate) fn with_layers(&self, layers: Vec<Layer>) -> Self {
        Self { convolutions: Vec::new(), layers, class_names: self.class_names.clone(), ..*self }
    }

    /// The number of the first layer's inputs, then of each layer's nodes.
    pub fn sizes(&self) -> Vec<usize> {
        let inputs = self.layers.first().map(|layer| layer.weights.ncols());
        inputs.into_iter().chain(self.layers.iter().map(Layer::nodes)).collect()
    }

    /// The outputs for one input vector, taken as it is. [`Network::predict`] takes an image.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let mut network = Network::new(&[2, 1])?;
    /// network.layers[0].weights = array![[1.0, -1.0]];
    /// assert_eq!(network.query(&[0.3, 0.3])?, array![0.5]);
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn query(&self, input: &[f32]) -> Result<Array1<f32>> {
        Ok(self.forward(input)?.layers.output().clone())
    }

    /// Moves the outputs for one input a little towards the target, by the book's rule.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let mut network = Network::new(&[2, 3, 1])?;
    /// let before = network.query(&[1.0, 0.0])?[0];
    /// network.train_step(&[1.0, 0.0], &[0.99], 0.1)?;
    /// assert!(network.query(&[1.0, 0.0])?[0] > before);
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn train_step(&mut self, input: &[f32], target: &[f32], learning_rate: f32) -> Result<()> {
        check_setting("the learning rate", learning_rate, 0.0..=f32::MAX)?;
        interrupt::refuse()?;
        let trace = self.forward(input)?;
        check_vector("target", target, self.classes())?;
        let deltas = self.backward(&trace, &target.to_vec().into(), Loss::BookRule);
        self.step(&trace, &deltas, learning_rate);
        Ok(())
    }

    /// The input vector that this network makes of an image.
    pub fn input(&self, digit: &Digit) -> Result<Vec<f32>> {
        self.check_size(digit.pixels.dim())?;
        let input = self.preparation.input(digit);
        check_vector("input", &input, input.len()).map(|()| input)
    }

    pub(crate) fn layer_activations(&self) -> Vec<Activation> {
        (0..self.layers.len()).map(|layer| self.activation_of(layer)).collect()
    }

    pub(crate) fn activation_of(&self, layer: usize) -> Activation {
        if layer + 1 == self.layers.len() { self.output } else { self.activation }
    }

    pub(crate) fn classes(&self) -> usize {
        self.layers.last().map_or(0, Layer::nodes)
    }

    /// Such as "784-200-10", or "8 and 16 filters, then 256-128-10".
    pub(crate) fn shape_name(&self) -> String {
        let filters: Vec<_> = self.convolutions.iter().map(|stage| stage.shape().0.to_string()).collect();
        let layers = start::shape_name(&self.sizes());
        if filters.is_empty() { layers } else { format!("{} filters, then {layers}", filters.join(" and ")) }
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Network({}, {:?} then {:?})", self.shape_name(), self.activation, self.output)
    }
}
