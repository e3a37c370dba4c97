//! Fresh weights.

use super::layer::Layer;
use crate::Result;
use crate::error::ensure;
use ndarray::{Array1, Array2};
use ndarray_rand::RandomExt;
use ndarray_rand::rand::{SeedableRng, rngs::SmallRng};
use ndarray_rand::rand_distr::{StandardNormal, Uniform};

/// Four times the weights of the largest dense network published for MNIST. Training holds several copies.
const MOST_WEIGHTS: usize = 50_000_000;
const MOST_NODES: usize = 100_000;
const MOST_LAYERS: usize = 100;

/// How the starting weights are drawn.
///
/// ```
/// # use mnist_core::prelude::*;
/// let data = Dataset::mnist_test()?.first(600);
/// let network = Recipe::fast().start(Start::FanIn).network(&data)?;
/// assert!(network.layers[0].weights.iter().all(|weight| weight.abs() < 1.0 / 27.0));
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Start {
    /// Normal, with standard deviation 1 / √(hidden nodes), as in Rashid's book.
    Book,
    /// Uniform within ±√6 / √(inputs + outputs), biases too, as in Ng's course.
    Symmetric,
    /// Uniform within ±1 / √inputs.
    FanIn,
    /// Normal, with standard deviation √(2 / inputs), which suits ReLU.
    He,
}

impl Start {
    /// Layers of these sizes, the first of which is the number of inputs.
    pub(crate) fn layers(self, sizes: &[usize], biases: bool, seed: u64) -> Result<Vec<Layer>> {
        check_sizes(sizes)?;
        let mut random = SmallRng::seed_from_u64(seed);
        let mut layers = Vec::new();
        for (l, &[from, to]) in sizes.array_windows().enumerate() {
            let hidden_nodes = if l == 0 && sizes.len() > 2 { to } else { from };
            let mut draw = |shape| match self {
                Self::Book => normal(shape, &mut random) / (hidden_nodes as f32).sqrt(),
                Self::Symmetric => uniform(shape, &mut random) * (6.0 / (from + to) as f32).sqrt(),
                Self::FanIn => uniform(shape, &mut random) / (from as f32).sqrt(),
                Self::He => normal(shape, &mut random) * (2.0 / from as f32).sqrt(),
            };
            let weights = draw((to, from));
            let bias = if self == Self::Symmetric { draw((to, 1)).into_flat() } else { Array1::zeros(to) };
            layers.push(Layer { weights, bias: biases.then_some(bias) });
        }
        Ok(layers)
    }
}

fn normal(shape: (usize, usize), random: &mut SmallRng) -> Array2<f32> {
    Array2::random_using(shape, StandardNormal, random)
}

fn uniform(shape: (usize, usize), random: &mut SmallRng) -> Array2<f32> {
    Array2::random_using(shape, Uniform::new_inclusive(-1.0, 1.0).expect("a finite range"), random)
}

/// Such as "784-200-10".
pub(super) fn shape_name(sizes: &[usize]) -> String {
    sizes.iter().map(usize::to_string).collect::<Vec<_>>().join("-")
}

fn check_sizes(sizes: &[usize]) -> Result<()> {
    let layers = sizes.len().saturating_sub(1);
    ensure!(
        (1..=MOST_LAYERS).contains(&layers),
        "the network would have {layers} layers of weights; it can have 1 to {MOST_LAYERS}"
    );
    let shape = shape_name(sizes);
    ensure!(!sizes.contains(&0), "a layer of {shape} has 0 nodes; the hidden layers, like the others, need at least 1");
    let weights: f64 = sizes.windows(2).map(|pair| pair[0] as f64 * pair[1] as f64).sum();
    let nodes: f64 = sizes[1..].iter().map(|&nodes| nodes as f64).sum();
    ensure!(
        weights <= MOST_WEIGHTS as f64 && nodes <= MOST_NODES as f64,
        "a {shape} network is too large for memory: it has {weights} weights and {nodes} nodes, and the limits are {MOST_WEIGHTS} and {MOST_NODES}; use fewer hidden nodes"
    );
    Ok(())
}
