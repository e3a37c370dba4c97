//! What a node does with its sum, and the slope of that.
//!
//! The rules are written once, on rows of numbers, and are inlined so that `engine` can vectorise them.

use super::Custom;
use crate::engine::Float;
use ndarray::{Array, Dimension};

/// The function that turns a node's sum z into its output a.
///
/// ```
/// # use mnist_core::prelude::*;
/// let mut network = Network::new(&[2, 3])?;
/// network.output = Activation::Softmax;
/// assert!((network.query(&[0.5, 0.5])?.sum() - 1.0).abs() < 1e-6);
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Activation {
    /// 1 / (1 + e⁻ᶻ), from 0 to 1.
    Sigmoid,
    /// The same S shape, from −1 to 1.
    Tanh,
    /// max(0, z).
    Relu,
    /// eᶻ / Σ eᶻ: shares that add up to 1. For the output layer.
    Softmax,
    /// z itself. For outputs that may be any number.
    Linear,
    /// From [`Activation::custom`].
    Custom(Custom),
}

impl Activation {
    /// a = f(z)
    pub(crate) fn of<F: Float, D: Dimension>(self, z: &Array<F, D>) -> Array<F, D> {
        let mut a = Array::zeros(z.raw_dim());
        self.of_rows(&z.flatten().to_vec(), a.as_slice_mut().expect("a new array"), z.len());
        a
    }

    /// δ = e ⊙ f′(z). Most slopes are quicker to get from a = f(z).
    pub(crate) fn times_slope<D: Dimension>(
        self,
        e: &Array<f32, D>,
        z: &Array<f32, D>,
        a: &Array<f32, D>,
    ) -> Array<f32, D> {
        let mut delta = Array::zeros(e.raw_dim());
        let [e, z, a] = [e, z, a].map(|values| values.flatten().to_vec());
        self.times_slope_of_rows(&e, &z, &a, delta.as_slice_mut().expect("a new array"), e.len());
        delta
    }

    /// For rows of `nodes` sums.
    #[inline(always)]
    pub(crate) fn of_rows<F: Float>(self, z: &[F], a: &mut [F], nodes: usize) {
        let (zero, one, two) = (F::of(0.0), F::of(1.0), F::of(2.0));
        match self {
            Self::Sigmoid => each(
                z,
                a,
                #[inline(always)]
                |z| sigmoid(z),
            ),
            Self::Tanh => each(
                z,
                a,
                #[inline(always)]
                |z| two * sigmoid(two * z) - one,
            ),
            Self::Relu => each(z, a, |z| if z < zero { zero } else { z }),
            Self::Softmax => softmax(z, a, nodes),
            Self::Linear => each(z, a, |z| z),
            Self::Custom(own) => F::custom(own, z, z, a),
        }
    }

    #[inline(always)]
    pub(crate) fn times_slope_of_rows(self, e: &[f32], z: &[f32], a: &[f32], delta: &mut [f32], nodes: usize) {
        match self {
            Self::Sigmoid => each_pair(e, a, delta, |e, a| e * a * (1.0 - a)),
            Self::Tanh => each_pair(e, a, delta, |e, a| e * (1.0 - a * a)),
            Self::Relu => each_pair(e, a, delta, |e, a| if a > 0.0 { e } else { 0.0 }),
            Self::Softmax => times_softmax_slope(e, a, delta, nodes),
            Self::Linear => each(e, delta, |e| e),
            Self::Custom(own) => {
                own.slopes(z, z, delta);
                delta.iter_mut().zip(e).for_each(|(delta, e)| *delta *= e);
            }
        }
    }

    /// Whether a node with this output has almost no slope, and so learns nothing.
    pub(crate) fn is_flat_at(self, a: f32) -> bool {
        match self {
            Self::Sigmoid | Self::Softmax => !(0.001..0.999).contains(&a),
            Self::Tanh => a.abs() > 0.998,
            Self::Relu => a == 0.0,
            Self::Linear | Self::Custom(_) => false,
        }
    }
}

/// Where the largest value is; the first, if several tie.
#[inline(always)]
pub(crate) fn argmax<F: Float>(values: &[F]) -> usize {
    let mut best = (0, F::neg_infinity());
    for (index, &value) in values.iter().enumerate() {
        best = std::hint::select_unpredictable(value > best.1, (index, value), best);
    }
    best.0
}

#[inline(always)]
fn sigmoid<F: Float>(z: F) -> F {
    F::one() / (F::one() + (-z).exponential())
}

#[inline(always)]
fn softmax<F: Float>(z: &[F], a: &mut [F], nodes: usize) {
    // Subtracting the largest sum changes no share, and keeps eᶻ finite.
    for (a, z) in a.chunks_mut(nodes).zip(z.chunks(nodes)) {
        let largest = z[argmax(z)];
        each(z, a, |z| z - largest);
    }
    for a in a.iter_mut() {
        *a = a.exponential();
    }
    for a in a.chunks_mut(nodes) {
        let total = a.iter().fold(F::zero(), |total, &a| total + a);
        a.iter_mut().for_each(|a| *a /= total);
    }
}

/// Each share depends on every sum, so δ = a ⊙ (e − e·a).
fn times_softmax_slope(e: &[f32], a: &[f32], delta: &mut [f32], nodes: usize) {
    for (delta, (e, a)) in delta.chunks_mut(nodes).zip(e.chunks(nodes).zip(a.chunks(nodes))) {
        let mean: f32 = e.iter().zip(a).map(|(e, a)| e * a).sum();
        each_pair(e, a, delta, |e, a| a * (e - mean));
    }
}

#[inline(always)]
fn each<F: Float>(values: &[F], results: &mut [F], rule: impl Fn(F) -> F) {
    for (result, &value) in results.iter_mut().zip(values) {
        *result = rule(value);
    }
}

#[inline(always)]
pub(super) fn each_pair<F: Float>(first: &[F], second: &[F], results: &mut [F], rule: impl Fn(F, F) -> F) {
    for (result, (&first, &second)) in results.iter_mut().zip(first.iter().zip(second)) {
        *result = rule(first, second);
    }
}
