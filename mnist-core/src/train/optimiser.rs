//! From a gradient to a step.

use super::Recipe;
use super::gradient::Piece;
use crate::simd::vectorised;

/// How a gradient g becomes a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Optimiser {
    /// w −= η g
    Descent,
    /// v = 0.9 v + g, then w −= η v
    Momentum,
    /// Divides each weight's recent mean gradient (β₁ = 0.9) by its recent size (β₂ = 0.99).
    AdamW,
    /// Polak-Ribière directions with a line search, like `fmincg`. It needs a full batch, and no learning rate.
    ConjugateGradient,
    /// BFGS on the last ten steps, with a line search. It needs a full batch, and no learning rate.
    Lbfgs,
}

/// How the learning rate changes during a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// It does not.
    Constant,
    /// It climbs from zero over the first tenth of the steps, then falls in a straight line to zero.
    WarmUpAndDecay,
}

impl Recipe {
    /// The learning rate for one of `steps` steps, counted from 0.
    pub(super) fn rate_at(&self, step: usize, steps: usize) -> f32 {
        let done = (step as f64 + 0.5) / steps as f64;
        match self.schedule {
            Schedule::Constant => self.learning_rate,
            Schedule::WarmUpAndDecay => self.learning_rate * (done / 0.1).min((1.0 - done) / 0.9) as f32,
        }
    }

    pub(super) fn searches(&self) -> bool {
        matches!(self.optimiser, Optimiser::ConjugateGradient | Optimiser::Lbfgs)
    }

    /// Takes one of `steps` steps for some of the parameters.
    pub(super) fn update(&self, piece: &mut Piece<'_>, gradient: &[f32], step: usize, steps: usize) {
        let rate = self.rate_at(step, steps);
        let kept = if piece.are_weights { 1.0 - rate * self.weight_decay } else { 1.0 };
        // A mean that fades for long enough turns subnormal, which some processors handle a hundred times slower.
        let fade = |mean: f32, factor: f32| if mean.abs() < 1e-30 { 0.0 } else { mean * factor };
        let [means, squares] = &mut piece.memory;
        let each = piece.parameters.iter_mut().zip(gradient);
        vectorised! {
            match self.optimiser {
                Optimiser::Momentum => for ((w, g), v) in each.zip(means.iter_mut()) {
                    *v = fade(*v, 0.9) + g;
                    *w = kept * *w - rate * *v;
                },
                Optimiser::AdamW => {
                    // Both means start at zero, so the early ones are scaled up.
                    let [m_scale, v_scale] = [0.9_f32, 0.99].map(|beta| 1.0 / (1.0 - beta.powf(step as f32 + 1.0)));
                    for ((w, g), (m, v)) in each.zip(means.iter_mut().zip(squares.iter_mut())) {
                        *m = fade(*m, 0.9) + 0.1 * g;
                        *v = fade(*v, 0.99) + 0.01 * g * g;
                        *w = kept * *w - rate * m_scale * *m / ((v_scale * *v).sqrt() + 1e-8);
                    }
                }
                _ => for (w, g) in each {
                    *w = kept * *w - rate * g;
                },
            }
        }
    }
}
