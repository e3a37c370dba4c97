//! From a gradient to a step.

/// How a gradient g becomes a step.
///
/// ```
/// # use mnist_core::prelude::*;
/// let data = Dataset::mnist_test()?.first(600);
/// let recipe = Recipe::full_batch().epochs(20);
/// let descent = recipe.train(&data)?;
/// let lbfgs = recipe.optimiser(Optimiser::Lbfgs).train(&data)?;
/// assert!(lbfgs.history.final_loss() < descent.history.final_loss());
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
///
/// ```
/// # use mnist_core::prelude::*;
/// let data = Dataset::mnist_test()?.first(600);
/// let points = Recipe::per_sample().schedule(Schedule::WarmUpAndDecay).train(&data)?.history.points;
/// assert!(points[points.len() - 1].learning_rate < Some(0.001));
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Schedule {
    /// It does not.
    Constant,
    /// It climbs from zero over the first tenth of the steps, then falls in a straight line to zero.
    WarmUpAndDecay,
}

/// One step of an optimiser.
pub(crate) struct Update {
    pub optimiser: Optimiser,
    pub rate: f32,
    pub weight_decay: f32,
    /// Counting from 1.
    pub number: f32,
}

impl Update {
    /// Moves some parameters. `means` and `squares` are what the optimiser remembers of each.
    #[inline(always)]
    pub fn apply(
        &self,
        parameters: &mut [f32],
        are_weights: bool,
        gradient: &[f32],
        means: &mut [f32],
        squares: &mut [f32],
    ) {
        let rate = self.rate;
        let kept = if are_weights { 1.0 - rate * self.weight_decay } else { 1.0 };
        // A mean that fades for long enough turns subnormal, which some processors handle a hundred times slower.
        let fade = |mean: f32, factor: f32| if mean.abs() < 1e-30 { 0.0 } else { mean * factor };
        let each = parameters.iter_mut().zip(gradient);
        match self.optimiser {
            Optimiser::Momentum => {
                for ((w, g), v) in each.zip(means) {
                    *v = fade(*v, 0.9) + g;
                    *w = kept * *w - rate * *v;
                }
            }
            Optimiser::AdamW => {
                // Both means start at zero, so the early ones are scaled up.
                let [m_scale, v_scale] = [0.9_f32, 0.99].map(|beta| 1.0 / (1.0 - beta.powf(self.number)));
                for ((w, g), (m, v)) in each.zip(means.iter_mut().zip(squares)) {
                    *m = fade(*m, 0.9) + 0.1 * g;
                    *v = fade(*v, 0.99) + 0.01 * g * g;
                    *w = kept * *w - rate * m_scale * *m / ((v_scale * *v).sqrt() + 1e-8);
                }
            }
            _ => {
                for (w, g) in each {
                    *w = kept * *w - rate * g;
                }
            }
        }
    }
}
