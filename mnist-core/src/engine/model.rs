//! A network laid out for whole data sets: its first layer skips blank pixels.

use super::pass::Pass;
use super::simd::{Slab, Slabs, SparseRows, Team, sum, vectorised};
use super::warp::Warper;
use crate::data::{Dataset, Distortion, Variation};
use crate::network::{Layer, Network, Preparation, check_outputs};
use crate::{Result, interrupt};
use ndarray::Array2;
use std::sync::Mutex;

/// A network, or a gradient of the same shape.
#[derive(Clone)]
pub(crate) struct Model {
    /// The first layer's weights, one row per pixel.
    pub first: Slabs,
    /// All the rest. Its first layer's weights have no columns.
    pub rest: Network,
}

/// Some prepared images. Each input is x = paper + q, where q is zero for a blank pixel.
#[derive(Default)]
pub(crate) struct Batch {
    pub q: SparseRows,
    /// Σ q for each image.
    pub ink: Vec<f32>,
    warper: Option<Warper>,
}

impl Batch {
    /// Prepares these images, each varied in its own way.
    pub fn fill(
        &mut self,
        preparation: Preparation,
        data: &Dataset,
        distortion: &Distortion,
        images: &[(usize, Variation)],
    ) {
        let warper = self.warper.get_or_insert_with(|| Warper::new(data.image_size()));
        images.iter().for_each(|&(index, _)| data.prefetch(index));
        self.ink.clear();
        self.q.fill(images.len(), data.pixels_per_image(), &mut |row, image| {
            let (index, variation) = images[row];
            vectorised!(data.copy_image(index, image));
            preparation.apply(image, warper, distortion, variation);
            self.ink.push(if preparation.paper == 0.0 { 0.0 } else { sum(image) });
        });
    }
}

impl Model {
    pub fn new(network: &Network) -> Self {
        let packed = |(l, layer): (usize, &Layer)| Layer {
            weights: if l == 0 {
                Array2::zeros((layer.nodes(), 0))
            } else {
                layer.weights.as_standard_layout().into_owned()
            },
            bias: layer.bias.as_ref().map(|bias| bias.as_standard_layout().into_owned()),
        };
        let rest = network.with_layers(network.layers.iter().enumerate().map(packed).collect());
        Self { first: Slabs::from_weights(&network.layers[0].weights), rest }
    }

    pub fn to_network(&self) -> Network {
        let mut network = self.rest.clone();
        network.layers[0].weights = self.first.to_weights();
        network
    }

    /// The forward pass over a batch.
    pub fn forward(&self, batch: &Batch, scratch: &mut Slab, pass: &mut Pass) {
        let (paper, nodes) = (self.rest.preparation.paper, self.rest.layers[0].nodes());
        pass.resize(&self.rest, batch.q.rows());
        for weights in &self.first.0 {
            scratch.reshape_like(weights, batch.q.rows());
            batch.q.multiply(0..batch.q.rows(), weights, scratch);
            if paper != 0.0 {
                scratch.add_to_rows(&weights.total(paper));
            }
            scratch.copy_to(&mut pass.z[0], nodes);
        }
        pass.forward(&self.rest);
    }

    /// Adds `scale` × the gradient that a backward pass over this batch found.
    pub fn add_gradient(&mut self, batch: &Batch, scratch: &mut Slab, pass: &Pass, scale: f32) {
        let (paper, nodes) = (self.rest.preparation.paper, self.rest.layers[0].nodes());
        pass.add_gradient(&mut self.rest.layers, scale);
        for gradient in &mut self.first.0 {
            scratch.reshape_like(gradient, batch.q.rows());
            scratch.copy_from(&pass.delta[0], nodes, scale);
            batch.q.add_transposed_product(scratch, gradient);
            if paper != 0.0 {
                gradient.add_to_rows(&scratch.total(paper));
            }
        }
    }

    /// The output layer's sums and its outputs, one row per image.
    pub fn outputs(&self, data: &Dataset, team: &Team) -> Result<[Vec<f32>; 2]> {
        const ROWS: usize = 128;
        let classes = self.rest.classes();
        let [mut sums, mut outputs] = [(); 2].map(|()| vec![0.0; data.len() * classes]);
        let mut parts: Vec<_> = sums.chunks_mut(ROWS * classes).zip(outputs.chunks_mut(ROWS * classes)).collect();
        let spare: Mutex<Vec<(Batch, Slab, Pass)>> = Mutex::default();
        team.for_each(&mut parts, |part, (sums, outputs)| {
            if interrupt::check().is_err() {
                return;
            }
            let (mut batch, mut scratch, mut pass) = spare.lock().expect("no panics").pop().unwrap_or_default();
            let images: Vec<_> =
                (part * ROWS..data.len()).take(ROWS).map(|index| (index, Variation::default())).collect();
            batch.fill(self.rest.preparation, data, &Distortion::none(), &images);
            self.forward(&batch, &mut scratch, &mut pass);
            sums.copy_from_slice(pass.output_sums());
            outputs.copy_from_slice(pass.outputs());
            spare.lock().expect("no panics").push((batch, scratch, pass));
        });
        interrupt::check()?;
        check_outputs(&outputs)?;
        Ok([sums, outputs])
    }

    /// Every parameter, in runs that lie together. The first `weight_runs` of them are weights, the rest biases.
    pub fn parameters(&self) -> impl Iterator<Item = &[f32]> {
        let weights = self.rest.layers.iter().filter_map(|layer| layer.weights.as_slice());
        let biases = self.rest.layers.iter().filter_map(|layer| layer.bias.as_ref()?.as_slice());
        self.first.0.iter().map(Slab::values).chain(weights).chain(biases)
    }

    /// The same runs as [`Self::parameters`].
    pub fn parameters_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let layers = self.rest.layers.iter_mut();
        let (weights, biases): (Vec<_>, Vec<_>) = layers
            .map(|layer| (layer.weights.as_slice_mut(), layer.bias.as_mut().and_then(|bias| bias.as_slice_mut())))
            .unzip();
        self.first.0.iter_mut().map(Slab::values_mut).chain(weights.into_iter().chain(biases).flatten())
    }

    pub fn parameter_count(&self) -> usize {
        self.parameters().map(<[f32]>::len).sum()
    }

    pub fn to_vector(&self) -> Vec<f32> {
        self.parameters().collect::<Vec<_>>().concat()
    }

    /// Undoes [`Self::to_vector`].
    pub fn set_parameters(&mut self, mut vector: &[f32]) {
        self.parameters_mut().for_each(|run| run.copy_from_slice(vector.split_off(..run.len()).expect("one each")));
    }

    pub fn weight_runs(&self) -> usize {
        self.first.0.len() + self.rest.layers.len()
    }
}
