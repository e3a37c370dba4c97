//! What a node does with its sum, and the slope of that.

use crate::simd::{exp, sigmoid, vectorised};

/// The function that turns a node's sum z into its output a.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    /// 1 / (1 + e⁻ᶻ), from 0 to 1.
    Sigmoid,
    /// The same S shape, from −1 to 1.
    Tanh,
    /// max(0, z).
    Relu,
    /// eᶻ / Σ eᶻ: shares that add up to 1. For the output layer.
    Softmax,
}

impl Activation {
    /// a = f(z), for rows of `nodes` sums.
    pub(crate) fn apply(self, z: &[f32], a: &mut [f32], nodes: usize) {
        vectorised! {
            match self {
                Self::Sigmoid => for (a, &z) in a.iter_mut().zip(z) { *a = sigmoid(z) },
                Self::Tanh => for (a, &z) in a.iter_mut().zip(z) { *a = 2.0 * sigmoid(2.0 * z) - 1.0 },
                Self::Relu => for (a, &z) in a.iter_mut().zip(z) { *a = if z < 0.0 { 0.0 } else { z } },
                Self::Softmax => softmax(z, a, nodes),
            }
        }
    }

    /// δ = e ⊙ f′(z), with the slope written in terms of a = f(z).
    pub(crate) fn times_slope(self, e: &[f32], a: &[f32], delta: &mut [f32], nodes: usize) {
        vectorised! {
            let each = delta.iter_mut().zip(e.iter().zip(a));
            match self {
                Self::Sigmoid => for (delta, (e, a)) in each { *delta = e * a * (1.0 - a) },
                Self::Tanh => for (delta, (e, a)) in each { *delta = e * (1.0 - a * a) },
                Self::Relu => for (delta, (&e, &a)) in each { *delta = if a > 0.0 { e } else { 0.0 } },
                Self::Softmax => times_softmax_slope(e, a, delta, nodes),
            }
        }
    }

    /// Whether a node with this output has almost no slope, and so learns nothing.
    pub(crate) fn is_flat_at(self, a: f32) -> bool {
        match self {
            Self::Sigmoid | Self::Softmax => !(0.001..0.999).contains(&a),
            Self::Tanh => a.abs() > 0.998,
            Self::Relu => a == 0.0,
        }
    }
}

#[inline(always)]
fn softmax(z: &[f32], a: &mut [f32], nodes: usize) {
    // Subtracting the largest sum changes no share, and keeps eᶻ finite.
    for (a, z) in a.chunks_mut(nodes).zip(z.chunks(nodes)) {
        let largest = z[super::largest(z)];
        a.iter_mut().zip(z).for_each(|(a, z)| *a = z - largest);
    }
    for a in a.iter_mut() {
        *a = exp(*a);
    }
    for a in a.chunks_mut(nodes) {
        let total: f32 = a.iter().sum();
        a.iter_mut().for_each(|a| *a /= total);
    }
}

/// Each share depends on every sum, so δ = a ⊙ (e − e·a).
fn times_softmax_slope(e: &[f32], a: &[f32], delta: &mut [f32], nodes: usize) {
    for (delta, (e, a)) in delta.chunks_mut(nodes).zip(e.chunks(nodes).zip(a.chunks(nodes))) {
        let mean: f32 = e.iter().zip(a).map(|(e, a)| e * a).sum();
        for (delta, (e, a)) in delta.iter_mut().zip(e.iter().zip(a)) {
            *delta = a * (e - mean);
        }
    }
}
