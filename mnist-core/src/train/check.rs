//! The gradient check: nudge each parameter both ways, and see how the cost moves.
//!
//! The cost here is written out plainly in float64, apart from the fast code that it checks.

use super::CostFunction;
use crate::Result;
use crate::error::ensure;
use crate::interrupt;
use crate::network::{Activation, Loss, Network};
use ndarray::{Array1, Array2, Axis, concatenate, s};
use std::fmt;
use std::sync::PoisonError;

const NUDGE: f64 = 1e-5;
/// Float32 gradients are good to about six digits, and a wrong formula is wrong in the first three.
const TOLERANCE: f64 = 1e-4;
/// About a second's multiplications per layer. A layer that needs more has an even sample checked.
const BUDGET: usize = 400_000_000;
const MOST_IMAGES: usize = 10_000;

/// A gradient beside the slopes that were measured.
#[derive(Clone)]
pub struct GradientCheck {
    /// One result per layer.
    pub layers: Vec<LayerCheck>,
}

/// One layer of a [`GradientCheck`].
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
        self.mark_gradient(theta, &self.cost_and_gradient(theta)?.1)
    }

    /// Checks a gradient that you computed, unrolled like θ.
    pub fn mark_gradient(&self, theta: &Array1<f32>, gradient: &Array1<f32>) -> Result<GradientCheck> {
        let network = self.network(theta)?;
        ensure!(gradient.len() == theta.len(), "the gradient has {} values, but θ has {}", gradient.len(), theta.len());
        let (claimed, backpropagated) =
            (thetas(&self.network(gradient)?), thetas(&self.network(&self.cost_and_gradient(theta)?.1)?));
        let lesson = &self.work.lock().unwrap_or_else(PoisonError::into_inner).0;
        let (data, thetas) = (&lesson.data, thetas(&network));
        ensure!(data.len() <= MOST_IMAGES, "{} images are too many for a gradient check; use `.first(20)`", data.len());
        let rows = |values: Vec<f32>| {
            Array2::from_shape_vec((data.len(), values.len() / data.len()), values)
                .expect("a row per image")
                .mapv(f64::from)
        };
        let inputs = (0..data.len()).map(|index| network.input(&data.digit(index)?)).collect::<Result<Vec<_>>>()?;
        let targets = rows(lesson.targets(data.required_labels()?));
        let plain = Plain { network: &network, thetas: &thetas, targets, loss: lesson.recipe.loss };

        let (mut a, mut layers) = (with_ones(&rows(inputs.concat())), Vec::new());
        for (l, theta) in thetas.iter().enumerate() {
            let z = a.dot(&theta.t());
            let first = usize::from(network.layers[l].bias.is_none());
            let places: Vec<_> =
                (first..theta.ncols()).flat_map(|from| (0..theta.nrows()).map(move |to| [to, from])).collect();
            let work = data.len()
                * thetas[l..]
                    .iter()
                    .enumerate()
                    .map(|(k, theta)| 60 * theta.nrows() + k.min(1) * theta.len())
                    .sum::<usize>();
            let count = (BUDGET / (2 * work + 4000)).clamp(8, 1000).min(places.len());
            // A sample could miss a few wrong entries, so it includes where the claim is furthest from our own.
            let gap = |place: &&[usize; 2]| (claimed[l][**place] - backpropagated[l][**place]).abs();
            let suspect = places.iter().max_by(|a, b| gap(a).total_cmp(&gap(b)));
            let mut slopes = Vec::new();
            for &[to, from] in (1..count).map(|k| &places[k * places.len() / count]).chain(suspect) {
                interrupt::check()?;
                let cost = |nudge: f64| {
                    let mut z = z.clone();
                    z.column_mut(to).scaled_add(nudge, &a.column(from));
                    let penalty = if from > 0 {
                        f64::from(lesson.penalty_slope()) / 2.0 * (theta[[to, from]] + nudge).powi(2)
                    } else {
                        0.0
                    };
                    plain.loss_from(l, z) + penalty
                };
                slopes.push(((cost(NUDGE) - cost(-NUDGE)) / (2.0 * NUDGE), claimed[l][[to, from]]));
            }
            layers.push(LayerCheck { slopes, parameters: places.len() });
            a = with_ones(&activate(network.activation_of(l), &z));
        }
        Ok(GradientCheck { layers })
    }
}

struct Plain<'a> {
    network: &'a Network,
    thetas: &'a [Array2<f64>],
    targets: Array2<f64>,
    loss: Loss,
}

impl Plain<'_> {
    /// The mean loss, given layer l's sums.
    fn loss_from(&self, l: usize, mut z: Array2<f64>) -> f64 {
        for theta in &self.thetas[l + 1..] {
            z = with_ones(&activate(self.network.activation, &z)).dot(&theta.t());
        }
        let t = &self.targets;
        let terms = match (self.loss, self.network.output) {
            (Loss::CrossEntropy, Activation::Softmax) => -t * ln_softmax(&z),
            (Loss::CrossEntropy, _) => z.mapv(|z| z.max(0.0) + (-z.abs()).exp().ln_1p()) - t * &z,
            (_, output) => (activate(output, &z) - t).pow2() / 2.0,
        };
        terms.sum() / t.nrows() as f64
    }
}

fn activate(activation: Activation, z: &Array2<f64>) -> Array2<f64> {
    match activation {
        Activation::Sigmoid => z.mapv(|z| 1.0 / (1.0 + (-z).exp())),
        Activation::Tanh => z.mapv(f64::tanh),
        Activation::Relu => z.mapv(|z| z.max(0.0)),
        Activation::Softmax => ln_softmax(z).exp(),
    }
}

fn ln_softmax(z: &Array2<f64>) -> Array2<f64> {
    let z = z - z.fold_axis(Axis(1), f64::MIN, |largest, z| z.max(*largest)).insert_axis(Axis(1));
    &z - z.exp().sum_axis(Axis(1)).ln().insert_axis(Axis(1))
}

fn with_ones(a: &Array2<f64>) -> Array2<f64> {
    concatenate![Axis(1), Array2::ones((a.nrows(), 1)), *a]
}

/// Each layer as the course's Θ, with the biases, or zeros, in column 0.
fn thetas(network: &Network) -> Vec<Array2<f64>> {
    let theta = |layer: &crate::network::Layer| {
        let mut theta = Array2::zeros((layer.nodes(), 1 + layer.weights.ncols()));
        theta.slice_mut(s![.., 1..]).assign(&layer.weights);
        layer.bias.iter().for_each(|bias| theta.column_mut(0).assign(bias));
        theta.mapv(f64::from)
    };
    network.layers.iter().map(theta).collect()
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
