//! The network: layers of weights, and the maths that runs them forwards and backwards.

use ndarray::{Array1, Array2};

/// A fully connected network.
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

/// The function that turns a node's sum into its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    /// 1 / (1 + e⁻ᶻ), from 0 to 1.
    Sigmoid,
    /// From −1 to 1.
    Tanh,
    /// max(0, z).
    Relu,
    /// eᶻ / Σ eᶻ: shares that add up to 1. For the output layer only.
    Softmax,
}

/// How an image becomes a network's input.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Preparation {
    /// The input for blank paper; ink stays 1. The book uses 0.01: x = 0.01 + 0.99 × pixel.
    pub paper: f32,
    /// Whether each digit is sheared upright and centred first.
    pub straighten: bool,
    /// The height and width of the training images, where they are known.
    pub image_size: Option<(usize, usize)>,
}
