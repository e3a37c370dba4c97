//! Cost and gradient as a function of one long vector, as MATLAB's optimisers want them.

use super::Recipe;
use super::gradient::Gradient;
use super::lesson::Lesson;
use crate::Result;
use crate::data::{Dataset, Distortion};
use crate::error::ensure;
use crate::interrupt;
use crate::network::{Network, Tuned};
use crate::simd::Team;
use ndarray::{Array1, ArrayView2};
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
    pub(super) work: Mutex<(Lesson, Gradient)>,
}

impl Recipe {
    /// This recipe's cost on these images, without dropout or distortions.
    pub fn cost_function(&self, data: &Dataset) -> Result<CostFunction> {
        self.cost_function_for(&self.network(data)?, data)
    }

    /// The same for a network of your own, with its shape, activations and input preparation.
    pub fn cost_function_for(&self, network: &Network, data: &Dataset) -> Result<CostFunction> {
        let steady = self.clone().dropout(0.0).distort(Distortion::none()).rotated_copies(0.0);
        let work = (Lesson::new(&steady, network, data)?, Gradient::new(&Tuned::new(network), data.len(), true));
        Ok(CostFunction { start: network.clone(), work: Mutex::new(work) })
    }
}

impl CostFunction {
    /// The starting weights, unrolled.
    pub fn start(&self) -> Array1<f32> {
        self.start.unrolled()
    }

    /// The cost J at θ, and its gradient in the same order as θ.
    pub fn cost_and_gradient(&self, theta: &Array1<f32>) -> Result<(f64, Array1<f32>)> {
        let mut model = Tuned::new(&self.network(theta)?);
        let (lesson, gradient) = &mut *self.work.lock().unwrap_or_else(PoisonError::into_inner);
        Team::with(lesson.recipe.cores().min(gradient.lanes()), |team| {
            let tally = gradient.compute(lesson, &model, &lesson.samples(), 0, team).unwrap_or_default();
            interrupt::refuse()?;
            let (cost, gradient) = (lesson.cost(&model, tally), gradient.to_vector(lesson, &mut model, team));
            ensure!(cost.is_finite(), "the cost is {cost}: θ has grown too large; use a lower learning rate");
            model.set_parameters(&gradient);
            Ok((cost, model.to_network().unrolled()))
        })
    }

    /// The network whose weights are θ.
    pub fn network(&self, theta: &Array1<f32>) -> Result<Network> {
        self.start.with_unrolled(theta)
    }
}

impl Network {
    /// Every parameter in MATLAB's order: layer after layer, Θ column by column, with the biases as column 0.
    pub fn unrolled(&self) -> Array1<f32> {
        let mut theta = Vec::new();
        for layer in &self.layers {
            theta.extend(layer.bias.iter().flatten());
            layer.weights.t().iter().for_each(|&weight| theta.push(weight));
        }
        Array1::from(theta)
    }

    /// A network of this shape, with the parameters from an unrolled vector.
    pub fn with_unrolled(&self, theta: &Array1<f32>) -> Result<Self> {
        let count: usize =
            self.layers.iter().map(|layer| layer.weights.len() + layer.bias.as_ref().map_or(0, Array1::len)).sum();
        ensure!(theta.len() == count, "θ has {} values, but {self:?} has {count} parameters", theta.len());
        let (mut network, theta) = (self.clone(), theta.to_vec());
        let mut unused = &theta[..];
        let mut take = |count| unused.split_off(..count).expect("counted above");
        for layer in &mut network.layers {
            layer.bias.iter_mut().for_each(|bias| *bias = take(bias.len()).to_vec().into());
            let (to, from) = layer.weights.dim();
            layer.weights.assign(&ArrayView2::from_shape((from, to), take(to * from)).expect("counted above").t());
        }
        Ok(network)
    }
}

impl fmt::Debug for CostFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CostFunction({:?})", self.start)
    }
}
