//! How wrong the outputs are.

use super::{Activation, largest};
use crate::simd::{exp, ln_1p, sum, vectorised};

/// What training makes smaller, and how the error travels back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// The squared error, passed back without the slopes as in Rashid's book. It learns well, but is no gradient.
    BookRule,
    /// ½ Σ (o − t)², with its true gradient.
    SquaredError,
    /// −Σ t ln o for softmax outputs; −Σ [t ln o + (1 − t) ln(1 − o)] for sigmoid outputs.
    CrossEntropy,
}

impl Loss {
    /// The targets for a wrong class and for the right one.
    pub(crate) fn targets(self, smoothing: f32, classes: usize) -> (f32, f32) {
        match self {
            // A sigmoid never reaches 0 or 1, and the weights would grow for ever in trying.
            Self::BookRule | Self::SquaredError => (0.01, 0.99),
            Self::CrossEntropy => (smoothing / classes as f32, 1.0 - smoothing + smoothing / classes as f32),
        }
    }

    /// The loss, summed over rows of `nodes` sums z, outputs o and targets t.
    pub(crate) fn total(self, output: Activation, z: &[f32], o: &[f32], t: &[f32], nodes: usize) -> f64 {
        let terms = &mut vec![0.0; t.len()];
        // Cross-entropy is computed from z, since o can round to 0 and ln 0 is not a number.
        f64::from(vectorised! {
            match (self, output) {
                (Self::CrossEntropy, Activation::Softmax) => softmax_terms(z, o, t, nodes, terms),
                (Self::CrossEntropy, _) => for (term, (&z, t)) in terms.iter_mut().zip(z.iter().zip(t)) {
                    *term = (z + z.abs()) / 2.0 - t * z + ln_1p(exp(-z.abs()));
                },
                _ => for (term, (o, t)) in terms.iter_mut().zip(o.iter().zip(t)) {
                    *term = (o - t) * (o - t) / 2.0;
                },
            }
            sum(terms)
        })
    }
}

/// −t ln o, where ln o = z − ln Σ eᶻ and the largest output gives that logarithm safely.
fn softmax_terms(z: &[f32], o: &[f32], t: &[f32], nodes: usize, terms: &mut [f32]) {
    for ((terms, z), (o, t)) in terms.chunks_mut(nodes).zip(z.chunks(nodes)).zip(o.chunks(nodes).zip(t.chunks(nodes))) {
        let best = largest(z);
        let ln_total = z[best] - o[best].ln();
        for (term, (z, t)) in terms.iter_mut().zip(z.iter().zip(t)) {
            *term = t * (ln_total - z);
        }
    }
}
