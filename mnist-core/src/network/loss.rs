//! How wrong the outputs are.

use super::Custom;
use super::activation::{Activation, argmax, each_pair};
use crate::engine::Float;
use ndarray::Array1;

/// What training makes smaller, and how the error travels back.
///
/// ```
/// # use mnist_core::prelude::*;
/// let data = Dataset::mnist_test()?.first(600);
/// let j = Recipe::per_sample().hidden(&[5]).loss(Loss::SquaredError).cost_function(&data.first(5))?;
/// assert!(j.check_gradient(&j.start())?.passed());
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loss {
    /// The squared error, passed back without the slopes as in Rashid's book. It learns well, but is no gradient.
    BookRule,
    /// ½ Σ (o − t)², with its true gradient.
    SquaredError,
    /// −Σ t ln o for softmax outputs; −Σ [t ln o + (1 − t) ln(1 − o)] for sigmoid outputs.
    CrossEntropy,
    /// From [`Loss::custom`].
    Custom(Custom),
}

impl Loss {
    /// A row of targets for each label.
    pub(crate) fn targets(self, labels: &[u8], classes: usize, smoothing: f32) -> Vec<f32> {
        let (wrong, right) = match self {
            // A sigmoid never reaches 0 or 1, and the weights would grow for ever in trying.
            Self::BookRule | Self::SquaredError => (0.01, 0.99),
            _ => (smoothing / classes as f32, 1.0 - smoothing + smoothing / classes as f32),
        };
        let mut targets = vec![wrong; labels.len() * classes];
        for (row, &label) in labels.iter().enumerate() {
            targets[row * classes + usize::from(label)] = right;
        }
        targets
    }

    /// How each output should change: against the loss's slope.
    pub(crate) fn error(self, o: &Array1<f32>, t: &Array1<f32>) -> Array1<f32> {
        let mut slopes = vec![0.0; o.len()];
        self.slopes_of_rows(&o.to_vec(), &t.to_vec(), &mut slopes);
        -Array1::from(slopes)
    }

    #[inline(always)]
    pub(crate) fn slopes_of_rows(self, o: &[f32], t: &[f32], slopes: &mut [f32]) {
        match self {
            Self::Custom(own) => own.slopes(o, t, slopes),
            _ => each_pair(o, t, slopes, |o, t| o - t),
        }
    }

    /// Each output's part of the loss, for rows of `nodes` sums z, outputs o and targets t.
    #[inline(always)]
    pub(crate) fn terms<F: Float>(self, output: Activation, z: &[F], o: &[F], t: &[F], nodes: usize) -> Vec<F> {
        let mut terms = vec![F::zero(); t.len()];
        // Cross-entropy is computed from z, since o can round to 0 and ln 0 is not a number.
        match (self, output) {
            (Self::CrossEntropy, Activation::Softmax) => softmax_terms(z, o, t, nodes, &mut terms),
            (Self::CrossEntropy, _) => each_pair(
                z,
                t,
                &mut terms,
                #[inline(always)]
                |z, t| sigmoid_term(z, t),
            ),
            (Self::Custom(own), _) => F::custom(own, o, t, &mut terms),
            _ => each_pair(o, t, &mut terms, |o, t| (o - t) * (o - t) / F::of(2.0)),
        }
        terms
    }
}

/// −t ln o − (1 − t) ln(1 − o), which for o = σ(z) is max(z, 0) − t z + ln(1 + e^−|z|).
#[inline(always)]
fn sigmoid_term<F: Float>(z: F, t: F) -> F {
    (z + z.abs()) / F::of(2.0) - t * z + (-z.abs()).exponential().ln_of_one_plus()
}

/// −t ln o, where ln o = z − ln Σ eᶻ and the largest output gives that logarithm safely.
fn softmax_terms<F: Float>(z: &[F], o: &[F], t: &[F], nodes: usize, terms: &mut [F]) {
    for ((terms, z), (o, t)) in terms.chunks_mut(nodes).zip(z.chunks(nodes)).zip(o.chunks(nodes).zip(t.chunks(nodes))) {
        let best = argmax(z);
        let ln_total = z[best] - o[best].ln();
        each_pair(z, t, terms, |z, t| t * (ln_total - z));
    }
}
