//! One layer's weights.

use ndarray::{Array1, Array2};
use std::fmt;

/// The links from one row of nodes to the next.
///
/// ```
/// # use mnist_core::prelude::*;
/// let network = Network::new(&[784, 200, 10])?;
/// let first: &Layer = &network.layers[0];
/// assert_eq!(first.weights.dim(), (200, 784));
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Layer<F = f32> {
    /// One row per receiving node, one column per sending node.
    pub weights: Array2<F>,
    /// What each receiving node adds to its sum.
    pub bias: Option<Array1<F>>,
}

impl Layer {
    /// How many nodes receive.
    pub fn nodes(&self) -> usize {
        self.weights.nrows()
    }

    /// How many weights and biases there are.
    pub fn parameters(&self) -> usize {
        self.weights.len() + self.bias.as_ref().map_or(0, Array1::len)
    }

    /// A layer of the same shape, with each parameter changed.
    pub(crate) fn map<F>(&self, change: fn(f32) -> F) -> Layer<F> {
        Layer { weights: self.weights.mapv(change), bias: self.bias.as_ref().map(|bias| bias.mapv(change)) }
    }
}

impl fmt::Debug for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (to, from) = self.weights.dim();
        write!(f, "Layer({from} to {to}, {} biases)", if self.bias.is_some() { "with" } else { "no" })
    }
}
