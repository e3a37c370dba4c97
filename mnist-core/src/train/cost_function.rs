//! Cost and gradient as a function of one long vector, as MATLAB's optimisers want them.

use super::Recipe;
use crate::Result;
use crate::data::{Dataset, Distortion};
use crate::engine::Gradients;
use crate::error::ensure;
use crate::network::Network;
use ndarray::Array1;
use std::fmt;
use std::sync::{Mutex, PoisonError};

/// J(θ) and its gradient on fixed images, for a descent loop of your own.
///
/// ```
/// # use mnist_core::prelude::*;
/// let j = Recipe::full_batch().cost_function(&Dataset::mnist_train()?.first(500))?;
/// let mut theta = j.start();
/// for _ in 0..100 {
///     let (_cost, gradient) = j.cost_and_gradient(&theta)?;
///     theta = theta - 0.3 * gradient;
/// }
/// assert!(j.cost_and_gradient(&theta)?.0 < 2.5);
/// # Ok::<(), mnist_core::Error>(())
/// ```
pub struct CostFunction {
    start: Network,
    pub(crate) recipe: Recipe,
    pub(crate) data: Dataset,
    gradients: Mutex<Gradients>,
}

impl Recipe {
    /// This recipe's cost on these images, without dropout or distortions.
    pub fn cost_function(&self, data: &Dataset) -> Result<CostFunction> {
        self.cost_function_for(&self.network(data)?, data)
    }

    /// The same for a network of your own, with its shape, activations and input preparation.
    pub fn cost_function_for(&self, network: &Network, data: &Dataset) -> Result<CostFunction> {
        let steady = self.clone().dropout(0.0).distort(Distortion::none()).rotated_copies(0.0);
        let gradients = Mutex::new(Gradients::new(&steady, network, data)?);
        Ok(CostFunction { start: network.clone(), recipe: steady, data: network.matched(data)?, gradients })
    }
}

impl CostFunction {
    /// The starting weights, unrolled.
    pub fn start(&self) -> Array1<f32> {
        self.start.unrolled()
    }

    /// The cost J at θ, and its gradient in the same order as θ.
    pub fn cost_and_gradient(&self, theta: &Array1<f32>) -> Result<(f64, Array1<f32>)> {
        let mut gradients = self.gradients.lock().unwrap_or_else(PoisonError::into_inner);
        let (cost, gradient) = gradients.at(&self.network(theta)?)?;
        ensure!(Diverged: cost.is_finite(), "the cost is {cost}: θ has grown too large; use a lower learning rate");
        Ok((cost, gradient.unrolled()))
    }

    /// The network whose weights are θ.
    pub fn network(&self, theta: &Array1<f32>) -> Result<Network> {
        self.start.with_unrolled(theta)
    }
}

impl fmt::Debug for CostFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CostFunction({:?})", self.start)
    }
}
