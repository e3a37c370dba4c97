//! The network: layers of weights, and the maths that runs them forwards and backwards.

mod activation;
mod file;
mod import;
mod inside;
mod loss;
mod pass;
mod preparation;
mod tuned;

pub use activation::Activation;
pub use loss::Loss;
pub(crate) use pass::{Dropout, Pass};
pub use preparation::Preparation;
pub(crate) use tuned::{Batch, Tuned};

use crate::error::{bail, check_setting, ensure};
use crate::interrupt;
use crate::{Result, simd};
use ndarray::{Array1, Array2};
use std::fmt;

/// A fully connected network.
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
    /// From the input side to the output side.
    pub layers: Vec<Layer>,
    /// What the hidden nodes do with their sums.
    pub activation: Activation,
    /// What the output nodes do with theirs.
    pub output: Activation,
    /// How an image becomes the first layer's input.
    pub preparation: Preparation,
}

/// The links from one row of nodes to the next.
#[derive(Clone, PartialEq)]
pub struct Layer {
    /// One row per receiving node, one column per sending node.
    pub weights: Array2<f32>,
    /// What each receiving node adds to its sum.
    pub bias: Option<Array1<f32>>,
}

impl Layer {
    /// How many nodes receive.
    pub fn nodes(&self) -> usize {
        self.weights.nrows()
    }
}

impl Network {
    /// The number of inputs, then of each layer's nodes.
    pub fn sizes(&self) -> Vec<usize> {
        let inputs = self.layers.first().map(|layer| layer.weights.ncols());
        inputs.into_iter().chain(self.layers.iter().map(Layer::nodes)).collect()
    }

    /// The outputs for one input vector, taken as it is. [`Network::predict`] takes an image.
    pub fn query(&self, input: &[f32]) -> Result<Array1<f32>> {
        Ok(Array1::from(self.run(input)?.outputs().to_vec()))
    }

    /// Moves the outputs for one input a little towards the target, by the book's rule.
    pub fn train_step(&mut self, input: &[f32], target: &[f32], learning_rate: f32) -> Result<()> {
        check_setting("the learning rate", learning_rate, 0.0..=f32::MAX)?;
        interrupt::refuse()?;
        let mut pass = self.run(input)?;
        check_vector("target", target, pass.outputs().len())?;
        pass.backward(self, target, Loss::BookRule);
        pass.add_gradient(&mut self.layers, -learning_rate);
        simd::add_outer_products(&mut self.layers[0].weights, -learning_rate, &pass.delta[0], input);
        Ok(())
    }

    pub(crate) fn run(&self, input: &[f32]) -> Result<Pass> {
        self.check()?;
        check_vector("input", input, self.layers[0].weights.ncols())?;
        let mut pass = Pass::default();
        pass.resize(self, 1);
        simd::multiply_transposed(input, &self.layers[0].weights, &mut pass.z[0]);
        pass.forward(self);
        check_outputs(pass.outputs())?;
        Ok(pass)
    }

    pub(crate) fn activation_of(&self, layer: usize) -> Activation {
        if layer + 1 == self.layers.len() { self.output } else { self.activation }
    }

    pub(crate) fn classes(&self) -> usize {
        self.layers.last().map_or(0, Layer::nodes)
    }

    /// The fields are public, so their shapes are checked before every use.
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(!self.layers.is_empty(), "the network has 0 layers; it needs at least one");
        let mut sending = self.layers[0].weights.ncols();
        for (l, Layer { weights, bias }) in self.layers.iter().enumerate() {
            let (to, from) = weights.dim();
            ensure!(
                to > 0 && from > 0,
                "layers[{l}].weights is {to}×{from}; a layer needs at least one node and one input"
            );
            ensure!(
                from == sending,
                "layers[{l}].weights is {to}×{from}, but the layer before it has {sending} nodes; weights are (to × from)"
            );
            let biases = bias.as_ref().map_or(to, Array1::len);
            ensure!(biases == to, "layers[{l}] has {to} nodes but {biases} biases");
            sending = to;
        }
        check_setting("the input for paper", self.preparation.paper, -1.0..=0.99)
    }
}

/// Where the largest value is; the first, if several tie.
#[inline(always)]
pub(crate) fn largest(values: &[f32]) -> usize {
    let mut best = (0, f32::NEG_INFINITY);
    for (index, &value) in values.iter().enumerate() {
        best = std::hint::select_unpredictable(value > best.1, (index, value), best);
    }
    best.0
}

pub(crate) fn check_outputs(outputs: &[f32]) -> Result<()> {
    ensure!(
        outputs.iter().all(|output| output.is_finite()),
        "an output is not a finite number, because a weight is NaN or huge; train again with a lower learning rate"
    );
    Ok(())
}

fn check_vector(name: &str, values: &[f32], length: usize) -> Result<()> {
    ensure!(
        values.len() == length,
        "the {name} has {} values, but the network has {length} {name} nodes",
        values.len()
    );
    match values.iter().position(|value| !value.is_finite()) {
        Some(index) => bail!("{name} {index} is {}; it must be a finite number", values[index]),
        None => Ok(()),
    }
}

/// Such as "784-200-10".
pub(crate) fn shape_name(sizes: &[usize]) -> String {
    sizes.iter().map(usize::to_string).collect::<Vec<_>>().join("-")
}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Network({}, {:?} then {:?})", shape_name(&self.sizes()), self.activation, self.output)
    }
}

impl fmt::Debug for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (to, from) = self.weights.dim();
        write!(f, "Layer({from} to {to}, {} biases)", if self.bias.is_some() { "with" } else { "no" })
    }
}
