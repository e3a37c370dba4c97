//! `network/pass.rs` for many inputs at once, a row each. Here e = o − t, so that δ is the cost's own slope.
//!
//! The two products with the inputs are left to the caller, who skips their blank pixels.

use super::simd::{self, vectorised};
use crate::network::{Layer, Loss, Network};
use ndarray_rand::rand::{RngCore, rngs::SmallRng};

/// Every layer's values for some samples, one row per sample.
#[derive(Default)]
pub(crate) struct Pass {
    pub z: Vec<Vec<f32>>,
    pub a: Vec<Vec<f32>>,
    e: Vec<Vec<f32>>,
    pub delta: Vec<Vec<f32>>,
    pub dropout: Option<Dropout>,
}

/// Silences hidden nodes at random while training, and makes the rest louder to make up for them.
pub(crate) struct Dropout {
    pub rate: f32,
    pub random: SmallRng,
    /// Per hidden layer: each node's volume, and its output at that volume.
    pub layers: Vec<(Vec<f32>, Vec<f32>)>,
}

impl Pass {
    /// Makes room for this many samples.
    pub fn resize(&mut self, network: &Network, samples: usize) {
        for values in [&mut self.z, &mut self.a, &mut self.e, &mut self.delta] {
            values.resize(network.layers.len(), Vec::new());
            for (values, layer) in values.iter_mut().zip(&network.layers) {
                values.resize(samples * layer.nodes(), 0.0);
            }
        }
    }

    /// From W₀ x, which the caller has put in `z[0]`, to the outputs.
    pub fn forward(&mut self, network: &Network) {
        for (l, layer) in network.layers.iter().enumerate() {
            if l > 0 {
                if let Some(dropout) = &mut self.dropout {
                    dropout.silence(l - 1, &self.a[l - 1]);
                }
                simd::multiply_transposed(sent(&self.a, &self.dropout, l - 1), &layer.weights, &mut self.z[l]);
            }
            if let Some(bias) = &layer.bias {
                simd::add_to_rows(&mut self.z[l], bias.view());
            }
            vectorised!(network.activation_of(l).of_rows(&self.z[l], &mut self.a[l], layer.nodes()));
        }
    }

    /// From the targets back to every layer's δ.
    pub fn backward(&mut self, network: &Network, targets: &[f32], loss: Loss) {
        let last = network.layers.len() - 1;
        loss.slopes_of_rows(&self.a[last], targets, &mut self.e[last]);
        for (l, layer) in network.layers.iter().enumerate().rev() {
            if l == last && loss == Loss::CrossEntropy {
                // The logarithm's slope cancels the output's.
                self.delta[l].copy_from_slice(&self.e[l]);
            } else {
                let (activation, delta) = (network.activation_of(l), &mut self.delta[l]);
                vectorised!(activation.times_slope_of_rows(&self.e[l], &self.z[l], &self.a[l], delta, layer.nodes()));
            }
            if l > 0 {
                let (earlier, e) = self.e.split_at_mut(l);
                let passed_back = if loss == Loss::BookRule { &e[0] } else { &self.delta[l] };
                simd::multiply(passed_back, &layer.weights, &mut earlier[l - 1]);
                if let Some(dropout) = &self.dropout {
                    earlier[l - 1].iter_mut().zip(&dropout.layers[l - 1].0).for_each(|(e, volume)| *e *= volume);
                }
            }
        }
    }

    /// Adds `scale` × the gradient to `layers`, all but ∂J/∂W₀. A scale of −η makes that a step of descent.
    pub fn add_gradient(&self, layers: &mut [Layer], scale: f32) {
        for (l, layer) in layers.iter_mut().enumerate() {
            if l > 0 {
                simd::add_outer_products(
                    &mut layer.weights,
                    scale,
                    &self.delta[l],
                    sent(&self.a, &self.dropout, l - 1),
                );
            }
            if let Some(bias) = &mut layer.bias {
                simd::add_rows(bias, scale, &self.delta[l]);
            }
        }
    }

    /// The last layer's z.
    pub fn output_sums(&self) -> &[f32] {
        &self.z[self.z.len() - 1]
    }

    /// The last layer's a.
    pub fn outputs(&self) -> &[f32] {
        &self.a[self.a.len() - 1]
    }
}

/// What layer l sends on.
fn sent<'a>(a: &'a [Vec<f32>], dropout: &'a Option<Dropout>, l: usize) -> &'a [f32] {
    dropout.as_ref().map_or(&a[l], |dropout| &dropout.layers[l].1)
}

impl Dropout {
    fn silence(&mut self, l: usize, a: &[f32]) {
        self.layers.resize(self.layers.len().max(l + 1), Default::default());
        let (volumes, sent) = &mut self.layers[l];
        let (threshold, louder) = ((self.rate * u32::MAX as f32) as u32, 1.0 / (1.0 - self.rate));
        volumes.clear();
        volumes.extend(a.iter().map(|_| louder * f32::from(self.random.next_u32() >= threshold)));
        sent.clear();
        sent.extend(a.iter().zip(&*volumes).map(|(a, volume)| a * volume));
    }
}
