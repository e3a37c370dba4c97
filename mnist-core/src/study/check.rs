//! The gradient check: nudge each parameter both ways, and see how the cost moves.
//!
//! Both sides come from the pages in `network`: the claim from their backward pass, and the cost from `exact.rs`.

use super::exact::{Exact, Place};
use crate::data::Dataset;
use crate::error::ensure;
use crate::network::{Layer, Network};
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
    /// One result for each convolution stage, and then each layer.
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
        let own = plain_gradient(&self.recipe, &network, &self.data)?.all_layers();
        let exact = Exact::new(&self.recipe, &network, examples(&self.recipe, &network, &self.data)?)?;

        let mut layers = Vec::new();
        for (l, claimed) in claim.map_or_else(|| own.clone(), Network::all_layers).iter().enumerate() {
            let places = places(claimed);
            let count = (BUDGET / exact.work_per_slope(l)).clamp(8, 1000).min(places.len());
            let sample = (1..count).map(|k| &places[k * places.len() / count]);
            // A sample could miss a few wrong entries, so it includes where the claim is furthest from our own.
            let gap = |place: &Place| (place.of(claimed) - place.of(&own[l])).abs();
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
    let mut gradient = network.with_all_layers(network.all_layers().iter().map(|layer| layer.map(|_| 0.0)).collect());
    for (input, target) in examples(recipe, network, data)? {
        interrupt::check()?;
        let trace = network.forward(&input)?;
        gradient.step(&trace, &network.backward(&trace, &target.into(), recipe.loss), -1.0 / images);
    }
    let mut slopes = gradient.all_layers();
    for (slopes, layer) in slopes.iter_mut().zip(network.all_layers()) {
        slopes.weights.scaled_add(recipe.lambda / images, &layer.weights);
    }
    Ok(network.with_all_layers(slopes))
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
