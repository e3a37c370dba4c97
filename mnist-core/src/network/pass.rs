//! The whole network on one page: forward, backward and the step, for one input at a time.
//!
//! With a₀ = x, the layers numbered from 1, and o the last layer's a:
//!
//! ```text
//! forward     zₗ = Wₗ aₗ₋₁ + bₗ       aₗ = f(zₗ)
//! backward    δₗ = eₗ ⊙ f′(zₗ)        eₗ₋₁ = Wₗᵀ δₗ       starting from e = t − o
//! step        Wₗ += η δₗ aₗ₋₁ᵀ        bₗ += η δₗ
//! ```
//!
//! `query`, `train_step`, the looks inside and the gradient check run this page, so an edit here shows in
//! them. A `Recipe` trains with the same maths made fast, in `engine`, which is tested against this page.

use super::activation::Activation;
use super::layer::Layer;
use super::loss::Loss;
use crate::engine::Float;
use ndarray::Array1;

/// What an input did on its way through. `F` is `f32`, except in the gradient check, which needs the digits of `f64`.
pub(crate) struct Pass<F> {
    /// Each layer's sums.
    pub z: Vec<Array1<F>>,
    /// The input, then each layer's outputs.
    pub a: Vec<Array1<F>>,
}

impl<F> Pass<F> {
    /// What came out of the last layer so far.
    pub fn output(&self) -> &Array1<F> {
        &self.a[self.a.len() - 1]
    }
}

/// From the input x to the outputs.
pub(crate) fn forward<F: Float>(layers: &[Layer<F>], activations: &[Activation], x: Array1<F>) -> Pass<F> {
    let mut pass = Pass { z: Vec::new(), a: vec![x] };
    for (layer, activation) in layers.iter().zip(activations) {
        let mut z = layer.weights.dot(pass.output());
        if let Some(bias) = &layer.bias {
            z += bias;
        }
        pass.a.push(activation.of(&z));
        pass.z.push(z);
    }
    pass
}

/// From the target t back to every layer's δ, which says how each node's sum should change.
pub(crate) fn backward(
    layers: &[Layer],
    activations: &[Activation],
    pass: &Pass<f32>,
    t: &Array1<f32>,
    loss: Loss,
) -> Vec<Array1<f32>> {
    let mut deltas = Vec::new();
    let mut e = if let Loss::Custom(_) = loss { loss.error(pass.output(), t) } else { t - pass.output() };
    for l in (0..layers.len()).rev() {
        let is_last = l == layers.len() - 1;
        let delta = if is_last && loss == Loss::CrossEntropy {
            // The logarithm's slope cancels the output's.
            e.clone()
        } else {
            activations[l].times_slope(&e, &pass.z[l], &pass.a[l + 1])
        };
        if l > 0 {
            // The book passes the error itself back. The true gradient passes δ.
            let blame = if loss == Loss::BookRule { &e } else { &delta };
            e = layers[l].weights.t().dot(blame);
        }
        deltas.insert(0, delta);
    }
    deltas
}

/// Moves each weight by the rate η, times its node's δ, times what came in through it.
pub(crate) fn step(layers: &mut [Layer], pass: &Pass<f32>, deltas: &[Array1<f32>], rate: f32) {
    for (l, layer) in layers.iter_mut().enumerate() {
        let came_in = &pass.a[l];
        for (mut node_weights, delta) in layer.weights.rows_mut().into_iter().zip(&deltas[l]) {
            node_weights.scaled_add(rate * delta, came_in);
        }
        if let Some(bias) = &mut layer.bias {
            bias.scaled_add(rate, &deltas[l]);
        }
    }
}
