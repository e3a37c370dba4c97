//! The gradient check: nudge each parameter both ways, and see how the cost moves.
//!
//! Both sides come from `network/pass.rs`: the claim from its backward pass, and the cost from its forward pass in float64.

use crate::data::Dataset;
use crate::error::ensure;
use crate::network::pass::{self, Pass};
use crate::network::{Activation, Layer, Network};
use crate::train::{CostFunction, Recipe};
use crate::{Result, interrupt};
use ndarray::Array1;
use std::fmt;

const NUDGE: f64 = 1e-5;
/// Float32 gradients are good to about six digits, and a wrong formula is wrong in the first three.
const TOLERANCE: f64 = 1e-4;
/// About a second's multiplications per layer. A layer that needs more has an even sample checked.
const BUDGET: usize = 400_000_000;
const MOST_IMAGES: usize = 10_000;

/// A gradient beside the slopes that were measured.
///
/// ```
/// # use mnist_core::prelude::*;
/// let data = Dataset::mnist_test()?.first(600);
/// let j = Recipe::full_batch().cost_function(&data.first(5))?;
/// let (_, gradient) = j.cost_and_gradient(&j.start())?;
/// assert!(j.mark_gradient(&j.start(), &gradient)?.passed());
/// assert!(!j.mark_gradient(&j.start(), &(gradient * 2.0))?.passed());
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone)]
pub struct GradientCheck {
    /// One result per layer.
    pub layers: Vec<LayerCheck>,
}

/// One layer of a [`GradientCheck`].
///
/// ```
/// # use mnist_core::prelude::*;
/// let data = Dataset::mnist_test()?.first(600);
/// let j = Recipe::full_batch().cost_function(&data.first(5))?;
/// assert!(j.check_gradient(&j.start())?.layers[0].difference() < 1e-4);
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone)]
pub struct LayerCheck {
    /// The measured slope and the claimed one, for each parameter checked.
    pub slopes: Vec<(f64, f64)>,
    /// How many parameters the layer has.
    pub parameters: usize,
}

/// A parameter of a layer: its node, and the node that sends to it, which a bias lacks.
#[derive(Clone, Copy)]
struct Place {
    to: usize,
    from: Option<usize>,
}

/// A network in float64, with every image's pass through it.
struct Exact<'a> {
    recipe: &'a Recipe,
    layers: Vec<Layer<f64>>,
    activations: Vec<Activation>,
    passes: Vec<Pass<f64>>,
    targets: Vec<Vec<f64>>,
}

impl CostFunction {
    /// Checks backpropagation at θ. A few dozen images are plenty.
    pub fn check_gradient(&self, theta: &Array1<f32>) -> Result<GradientCheck> {
        self.check(theta, None)
    }

    /// Checks a gradient that you computed, unrolled like θ.
    pub fn mark_gradient(&self, theta: &Array1<f32>, gradient: &Array1<f32>) -> Result<GradientCheck> {
        let (values, wanted) = (gradient.len(), theta.len());
        ensure!(BadData: values == wanted, "the gradient has {values} values, but θ has {wanted}");
        self.check(theta, Some(&self.network(gradient)?))
    }

    fn check(&self, theta: &Array1<f32>, claim: Option<&Network>) -> Result<GradientCheck> {
        let (network, images) = (self.network(theta)?, self.data.len());
        ensure!(images <= MOST_IMAGES, "{images} images are too many for a gradient check; use `.first(20)`");
        let own = plain_gradient(&self.recipe, &network, &self.data)?;
        let exact = Exact::new(&self.recipe, &network, &self.data)?;

        let mut layers = Vec::new();
        for (l, claimed) in claim.unwrap_or(&own).layers.iter().enumerate() {
            let places = places(claimed);
            let count = (BUDGET / exact.work_per_slope(l)).clamp(8, 1000).min(places.len());
            let sample = (1..count).map(|k| &places[k * places.len() / count]);
            // A sample could miss a few wrong entries, so it includes where the claim is furthest from our own.
            let gap = |place: &Place| (place.of(claimed) - place.of(&own.layers[l])).abs();
            let suspect = places.iter().max_by(|a, b| gap(a).total_cmp(&gap(b)));

            let mut slopes = Vec::new();
            for &place in sample.chain(suspect) {
                interrupt::check()?;
                let measured = (exact.cost(l, place, NUDGE) - exact.cost(l, place, -NUDGE)) / (2.0 * NUDGE);
                slopes.push((measured, place.of(claimed).into()));
            }
            layers.push(LayerCheck { slopes, parameters: places.len() });
        }
        Ok(GradientCheck { layers })
    }
}

/// The cost's gradient, in the shape of the network. It is the mean of all the images' steps, reversed.
pub(crate) fn plain_gradient(recipe: &Recipe, network: &Network, data: &Dataset) -> Result<Network> {
    let images = data.len() as f32;
    let mut gradient: Vec<_> = network.layers.iter().map(|layer| layer.map(|_| 0.0)).collect();
    for (input, target) in examples(recipe, network, data)? {
        interrupt::check()?;
        let pass = network.forward(&input)?;
        let deltas = network.backward(&pass, &target.into(), recipe.loss);
        pass::step(&mut gradient, &pass, &deltas, -1.0 / images);
    }
    for (slopes, layer) in gradient.iter_mut().zip(&network.layers) {
        slopes.weights.scaled_add(recipe.lambda / images, &layer.weights);
    }
    Ok(network.with_layers(gradient))
}

/// Each image's input and target.
fn examples(recipe: &Recipe, network: &Network, data: &Dataset) -> Result<Vec<(Vec<f32>, Vec<f32>)>> {
    let example = |(index, &label)| {
        let target = recipe.loss.targets(&[label], network.classes(), recipe.label_smoothing);
        Ok((network.input(&data.digit(index)?)?, target))
    };
    data.required_labels()?.iter().enumerate().map(example).collect()
}

/// In the order of the unrolled vector.
fn places(layer: &Layer) -> Vec<Place> {
    let senders = layer.bias.iter().map(|_| None).chain((0..layer.weights.ncols()).map(Some));
    senders.flat_map(|from| (0..layer.nodes()).map(move |to| Place { to, from })).collect()
}

impl Place {
    fn of(self, layer: &Layer) -> f32 {
        match self.from {
            Some(from) => layer.weights[[self.to, from]],
            None => layer.bias.as_ref().map_or(0.0, |bias| bias[self.to]),
        }
    }
}

impl<'a> Exact<'a> {
    fn new(recipe: &'a Recipe, network: &Network, data: &Dataset) -> Result<Self> {
        let layers: Vec<_> = network.layers.iter().map(|layer| layer.map(f64::from)).collect();
        let activations = network.layer_activations();
        let widened = |values: Vec<f32>| Vec::from_iter(values.into_iter().map(f64::from));
        let run = |(input, target)| (pass::forward(&layers, &activations, widened(input).into()), widened(target));
        let (passes, targets) = examples(recipe, network, data)?.into_iter().map(run).unzip();
        Ok(Self { recipe, layers, activations, passes, targets })
    }

    /// The cost with one parameter of layer l nudged, less the penalty on all the others.
    fn cost(&self, l: usize, Place { to, from }: Place, nudge: f64) -> f64 {
        let mut total = 0.0;
        for (before, target) in self.passes.iter().zip(&self.targets) {
            // The nudge changes one sum, so the earlier layers need not run again.
            let mut z = before.z[l].clone();
            z[to] += nudge * from.map_or(1.0, |from| before.a[l][from]);
            let after = pass::forward(&self.layers[l + 1..], &self.activations[l + 1..], self.activations[l].of(&z));
            total += self.loss(after.z.last().unwrap_or(&z), after.output(), target);
        }
        let weight = from.map_or(0.0, |from| self.layers[l].weights[[to, from]] + nudge);
        (total + f64::from(self.recipe.lambda) / 2.0 * weight * weight) / self.passes.len() as f64
    }

    fn loss(&self, z: &Array1<f64>, outputs: &Array1<f64>, target: &[f64]) -> f64 {
        let output = self.activations[self.activations.len() - 1];
        self.recipe.loss.terms(output, &z.to_vec(), &outputs.to_vec(), target, target.len()).iter().sum()
    }

    /// In multiplications, of which an activation is worth about sixty.
    fn work_per_slope(&self, l: usize) -> usize {
        let nodes: usize = self.layers[l..].iter().map(|layer| layer.weights.nrows()).sum();
        let weights: usize = self.layers[l + 1..].iter().map(|layer| layer.weights.len()).sum();
        2 * self.passes.len() * (60 * nodes + weights) + 4000
    }
}

impl GradientCheck {
    /// Whether every layer's gradient is right.
    pub fn passed(&self) -> bool {
        self.layers.iter().all(LayerCheck::passed)
    }
}

impl LayerCheck {
    /// ‖measured − claimed‖ / ‖measured‖. Slopes too small for float32 to resolve do not count against it.
    pub fn difference(&self) -> f64 {
        let mean = |of: fn(&(f64, f64)) -> f64| {
            (self.slopes.iter().map(|pair| of(pair).powi(2)).sum::<f64>() / self.slopes.len() as f64).sqrt()
        };
        mean(|(measured, claimed)| measured - claimed) / mean(|(measured, _)| *measured).max(1e-4)
    }

    /// Whether the difference is no more than rounding.
    pub fn passed(&self) -> bool {
        self.difference() < TOLERANCE
    }
}

impl fmt::Debug for LayerCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (difference {:.1e})", if self.passed() { "right" } else { "wrong" }, self.difference())
    }
}

impl fmt::Debug for GradientCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GradientCheck({:?})", self.layers)
    }
}
