//! What the engine can say about a network without training it.

use super::batch::Batch;
use super::gradient::Gradient;
use super::model::{Model, Scratch};
use super::objective::{LabelledBatch, Metrics, Objective};
use super::pass::Pass;
use super::simd::{Team, multiply_transposed};
use crate::data::Dataset;
use crate::network::{Network, check_outputs};
use crate::train::Recipe;
use crate::{Result, interrupt};
use ndarray::Array2;

/// The outputs, a row for each image.
pub(crate) fn outputs(network: &Network, data: &Dataset, threads: usize) -> Result<Array2<f32>> {
    Ok(layer_outputs(network, data, network.layers.len() - 1, threads)?.remove(0))
}

/// The same for each layer from `first` on.
pub(crate) fn layer_outputs(
    network: &Network,
    data: &Dataset,
    first: usize,
    threads: usize,
) -> Result<Vec<Array2<f32>>> {
    let (model, widths) = (Model::new(network), &network.sizes()[first + 1..]);
    let found = Team::with(threads.min(data.len() / model.images_at_once()), |team| {
        model.collect(data, widths, &|pass, which| &pass.a[first + which], team)
    })?;
    let matrix = |(values, &width)| Array2::from_shape_vec((data.len(), width), values).expect("a row per image");
    Ok(found.into_iter().zip(widths).map(matrix).collect())
}

/// The outputs for one input, which does not repay packing the weights.
pub(crate) fn outputs_for(network: &Network, input: &[f32]) -> Result<Vec<f32>> {
    let mut pass = Pass::default();
    if network.convolutions.is_empty() {
        pass.resize(network, 1);
        multiply_transposed(input, &network.layers[0].weights, &mut pass.z[0]);
        pass.forward(network);
    } else {
        Model::new(network).forward(&mut Batch::of_input(input), false, &mut Scratch::default(), &mut pass);
    }
    check_outputs(pass.outputs()).map(|()| pass.outputs().to_vec())
}

/// The cost and its gradient on fixed images, which are prepared once.
pub(crate) struct Gradients {
    objective: Objective,
    gradient: Gradient,
}

impl Gradients {
    pub fn new(recipe: &Recipe, network: &Network, data: &Dataset) -> Result<Self> {
        let objective = Objective::new(recipe, network, data)?;
        Ok(Self { objective, gradient: Gradient::new(&Model::new(network), data.len(), true) })
    }

    /// The gradient comes in the shape of the network.
    pub fn at(&mut self, network: &Network) -> Result<(f64, Network)> {
        let (Self { objective, gradient }, mut model) = (self, Model::new(network));
        Team::with(objective.recipe.cores().min(gradient.lanes()), |team| {
            let metrics = gradient.compute(objective, &model, &objective.samples(), 0, team).unwrap_or_default();
            interrupt::refuse()?;
            let cost = objective.cost(&model, metrics);
            let slopes = gradient.sum_of_lanes(objective, &mut model, team);
            model.set_parameters(&slopes);
            Ok((cost, model.to_network()))
        })
    }
}

/// Some training images, ready to be shown to one network after another.
pub(crate) struct Probe {
    objective: Objective,
    images: LabelledBatch,
}

impl Probe {
    pub fn new(recipe: &Recipe, network: &Network, data: &Dataset, samples: &[usize]) -> Result<Self> {
        let (objective, mut images) = (Objective::new(recipe, network, data)?, LabelledBatch::default());
        objective.prepare(&mut images, samples, 0);
        Ok(Self { objective, images })
    }

    pub fn labels(&self) -> &[u8] {
        &self.images.labels
    }

    /// How the network does, and each layer's outputs, image after image.
    pub fn run(&mut self, network: &Network) -> (Metrics, Vec<Vec<f32>>) {
        let (LabelledBatch { batch, targets, labels }, mut pass) = (&mut self.images, Pass::default());
        Model::new(network).forward(batch, false, &mut Scratch::default(), &mut pass);
        (self.objective.measure(pass.output_sums(), pass.outputs(), targets, labels), pass.a)
    }
}
