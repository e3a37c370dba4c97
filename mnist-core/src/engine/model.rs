//! A network laid out for whole data sets: its first layer skips blank pixels.

use super::batch::{Batch, Intake};
use super::convolved::{Convolved, Front};
use super::pass::Pass;
use super::simd::{Slab, Slabs, Team};
use super::stage::Stage;
use crate::data::{Dataset, Distortion, Variation};
use crate::network::{Layer, Network, check_outputs};
use crate::{Result, interrupt};
use ndarray::Array2;
use std::sync::Mutex;

/// A network, or a gradient of the same shape.
#[derive(Clone)]
pub(super) struct Model {
    pub stages: Vec<Stage>,
    /// The first layer's weights, one row per input.
    pub first: Slabs,
    /// All the rest. Its first layer's weights have no columns.
    pub rest: Network,
}

pub(super) type Pick<'a> = &'a (dyn Fn(&Pass, usize) -> &[f32] + Sync);

/// Working space for a pass.
#[derive(Default)]
pub(super) struct Scratch {
    slab: Slab,
    pub convolved: Convolved,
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
        let shapes = network.map_shapes().unwrap_or_default();
        let stages = network.convolutions.iter().zip(shapes.array_windows()).enumerate();
        let stages =
            stages.map(|(number, (convolution, &shapes))| Stage::new(convolution, shapes, number == 0)).collect();
        Self { stages, first: Slabs::from_weights(&network.layers[0].weights), rest }
    }

    /// Room for a gradient, with or without the first layer's.
    pub fn room_for_gradient(&self, has_first: bool) -> Self {
        let first = self.first.0.iter().map(|slab| slab.with_rows(if has_first { slab.rows() } else { 0 }));
        Self {
            stages: self.stages.iter().map(Stage::without_packed).collect(),
            first: Slabs(first.collect()),
            rest: self.rest.clone(),
        }
    }

    /// Call this after changing the parameters.
    pub fn pack(&mut self) {
        self.stages.iter_mut().for_each(Stage::pack);
    }

    pub fn front(&self) -> Front<'_> {
        Front { stages: &self.stages, activation: self.rest.activation, first: &self.first }
    }

    pub fn to_network(&self) -> Network {
        let mut network = self.rest.clone();
        network.layers[0].weights = self.first.to_weights();
        network.convolutions = self.stages.iter().map(Stage::to_convolution).collect();
        network
    }

    /// The forward pass over a batch, which `learns` if a backward pass is to follow.
    pub fn forward(&self, batch: &mut Batch, learns: bool, scratch: &mut Scratch, pass: &mut Pass) {
        pass.resize(&self.rest, batch.images);
        if !self.stages.is_empty() {
            scratch.convolved.forward(self.front(), &batch.inputs, batch.images, learns, &mut batch.q);
        }
        for weights in &self.first.0 {
            let sums = &mut scratch.slab;
            sums.reshape_like(weights, batch.images);
            batch.q.multiply(weights, sums);
            if self.paper() != 0.0 {
                weights.total(self.paper()).add_to_each(sums.values_mut());
            }
            sums.copy_to(&mut pass.z[0], self.rest.layers[0].nodes());
        }
        pass.forward(&self.rest);
    }

    /// What each of the first layer's inputs has besides its q.
    pub fn paper(&self) -> f32 {
        if self.stages.is_empty() { self.rest.preparation.paper } else { 0.0 }
    }

    /// What `pick` takes from a pass, which is `widths` numbers for each image.
    pub fn collect(&self, data: &Dataset, widths: &[usize], pick: Pick<'_>, team: &Team) -> Result<Vec<Vec<f32>>> {
        let (rows, intake) =
            (self.images_at_once(), Intake { has_stages: !self.stages.is_empty(), ..Intake::new(&self.rest) });
        let mut results: Vec<_> = widths.iter().map(|width| vec![0.0; data.len() * width]).collect();
        let mut parts: Vec<Vec<&mut [f32]>> = (0..data.len().div_ceil(rows)).map(|_| Vec::new()).collect();
        for (result, width) in results.iter_mut().zip(widths) {
            parts.iter_mut().zip(result.chunks_mut(rows * width)).for_each(|(part, chunk)| part.push(chunk));
        }
        let spare: Mutex<Vec<(Batch, Scratch, Pass)>> = Mutex::default();
        team.for_each(&mut parts, |number, part| {
            if interrupt::check().is_err() {
                return;
            }
            let (mut batch, mut scratch, mut pass) = spare.lock().expect("no panics").pop().unwrap_or_default();
            let images: Vec<_> =
                (number * rows..data.len()).take(rows).map(|index| (index, Variation::default())).collect();
            batch.fill(intake, data, &Distortion::none(), &images);
            self.forward(&mut batch, false, &mut scratch, &mut pass);
            part.iter_mut().enumerate().for_each(|(which, chunk)| chunk.copy_from_slice(pick(&pass, which)));
            spare.lock().expect("no panics").push((batch, scratch, pass));
        });
        interrupt::check()?;
        results.iter().try_for_each(|result| check_outputs(result)).map(|()| results)
    }

    pub fn images_at_once(&self) -> usize {
        if self.stages.is_empty() { 128 } else { 32 }
    }

    /// The same when learning. Convolutions then keep every image's maps.
    pub fn images_per_step(&self) -> usize {
        if self.stages.is_empty() { 256 } else { 16 }
    }

    /// Every parameter, in runs that lie together. The first `weight_runs` of them are weights, the rest biases.
    pub fn parameters(&self) -> impl Iterator<Item = &[f32]> {
        let weights = self.rest.layers.iter().filter_map(|layer| layer.weights.as_slice());
        let biases = self.rest.layers.iter().filter_map(|layer| layer.bias.as_ref()?.as_slice());
        let (filters, filter_biases) =
            (self.stages.iter().map(|stage| &stage.weights), self.stages.iter().map(|stage| stage.bias.values()));
        self.first.0.iter().chain(filters).map(Slab::values).chain(weights).chain(biases).chain(filter_biases)
    }

    /// The same runs as [`Self::parameters`].
    pub fn parameters_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let layers = self.rest.layers.iter_mut();
        let (weights, biases): (Vec<_>, Vec<_>) = layers
            .map(|layer| (layer.weights.as_slice_mut(), layer.bias.as_mut().and_then(|bias| bias.as_slice_mut())))
            .unzip();
        let (filters, filter_biases): (Vec<_>, Vec<_>) =
            self.stages.iter_mut().map(|stage| (&mut stage.weights, stage.bias.values_mut())).unzip();
        let slabs = self.first.0.iter_mut().chain(filters).map(Slab::values_mut);
        slabs.chain(weights.into_iter().chain(biases).flatten()).chain(filter_biases)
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
        self.pack();
    }

    pub fn weight_runs(&self) -> usize {
        self.first.0.len() + self.stages.len() + self.rest.layers.len()
    }
}
