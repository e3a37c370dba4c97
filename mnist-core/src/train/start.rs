//! Fresh networks.

use super::Recipe;
use crate::Result;
use crate::data::Dataset;
use crate::error::ensure;
use crate::network::{Layer, Network, Preparation, shape_name};
use ndarray::{Array1, Array2};
use ndarray_rand::RandomExt;
use ndarray_rand::rand::{SeedableRng, rngs::SmallRng};
use ndarray_rand::rand_distr::{StandardNormal, Uniform};

/// Four times the weights of the largest dense network published for MNIST. Training holds several copies.
const MOST_WEIGHTS: usize = 50_000_000;
const MOST_NODES: usize = 100_000;
const MOST_LAYERS: usize = 100;

/// How the starting weights are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

impl Network {
    /// The book's untrained network, with this many inputs and nodes in each layer, such as `&[784, 200, 10]`.
    pub fn new(sizes: &[usize]) -> Result<Self> {
        Recipe::per_sample().network_of(sizes)
    }
}

impl Recipe {
    /// The untrained network that [`Recipe::train`] starts from.
    pub fn network(&self, data: &Dataset) -> Result<Network> {
        let mut network = self.network_of(&self.sizes(data)?)?;
        network.preparation.image_size = Some(data.image_size());
        Ok(network)
    }

    pub(super) fn sizes(&self, data: &Dataset) -> Result<Vec<usize>> {
        data.required_labels()?;
        let sizes = [&[data.pixels_per_image()], &self.hidden[..], &[data.classes()]].concat();
        check_sizes(&sizes).map(|()| sizes)
    }

    fn network_of(&self, sizes: &[usize]) -> Result<Network> {
        check_sizes(sizes)?;
        let mut random = SmallRng::seed_from_u64(self.seed);
        let evenly = Uniform::new_inclusive(-1.0, 1.0).expect("a finite range");
        let layer = |(l, pair): (usize, &[usize])| {
            let (from, to) = (pair[0], pair[1]);
            let hidden_nodes = if l == 0 && sizes.len() > 2 { to } else { from };
            let mut draw = |shape| -> Array2<f32> {
                match self.start {
                    Start::Book => {
                        Array2::<f32>::random_using(shape, StandardNormal, &mut random) / (hidden_nodes as f32).sqrt()
                    }
                    Start::He => {
                        Array2::<f32>::random_using(shape, StandardNormal, &mut random) * (2.0 / from as f32).sqrt()
                    }
                    Start::Symmetric => {
                        Array2::<f32>::random_using(shape, evenly, &mut random) * (6.0 / (from + to) as f32).sqrt()
                    }
                    Start::FanIn => Array2::<f32>::random_using(shape, evenly, &mut random) / (from as f32).sqrt(),
                }
            };
            let weights = draw((to, from));
            let bias = if self.start == Start::Symmetric { draw((to, 1)).into_flat() } else { Array1::zeros(to) };
            Layer { weights, bias: self.biases.then_some(bias) }
        };
        Ok(Network {
            layers: sizes.windows(2).enumerate().map(layer).collect(),
            activation: self.activation,
            output: self.output,
            preparation: Preparation { paper: self.paper, straighten: self.straighten, image_size: None },
        })
    }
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
