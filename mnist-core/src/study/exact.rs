//! The cost in float64, with one parameter nudged.
//!
//! ReLU and a pool's winner have kinks, where there is no slope to measure. So a nudge leaves their choices as they were.
//! A learner's own function has too few digits for so small a nudge, so its tangent stands in for it.

use super::tangent::on_tangent;
use crate::network::trace::Trace;
use crate::network::{Activation, Convolution, Layer, Loss, Network, convolution, pass};
use crate::train::Recipe;
use crate::{Result, interrupt};
use ndarray::{Array, Array1, Array3, Dimension, Zip};

/// A parameter of a layer: its node, and the node that sends to it, which a bias lacks.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub to: usize,
    pub from: Option<usize>,
}

/// A network in float64, with every image's way through it.
pub(super) struct Exact<'a> {
    recipe: &'a Recipe,
    stages: Vec<Convolution<f64>>,
    layers: Vec<Layer<f64>>,
    activations: Vec<Activation>,
    stage_activation: Activation,
    images: Vec<Image>,
}

struct Image {
    /// The choices that were made at the kinks.
    trace: Trace,
    /// What went into each stage, and into each layer; and each layer's sums.
    maps: Vec<Array3<f64>>,
    inputs: Vec<Array1<f64>>,
    z: Vec<Array1<f64>>,
    target: Vec<f64>,
}

impl Place {
    pub fn of(self, layer: &Layer) -> f32 {
        match self.from {
            Some(from) => layer.weights[[self.to, from]],
            None => layer.bias.as_ref().map_or(0.0, |bias| bias[self.to]),
        }
    }
}

impl<'a> Exact<'a> {
    /// An example is an input and its target.
    pub fn new(recipe: &'a Recipe, network: &Network, examples: Vec<(Vec<f32>, Vec<f32>)>) -> Result<Self> {
        let stage = |stage: &Convolution| Convolution {
            weights: stage.weights.mapv(f64::from),
            bias: stage.bias.mapv(f64::from),
        };
        let mut exact = Self {
            recipe,
            stages: network.convolutions.iter().map(stage).collect(),
            layers: network.layers.iter().map(|layer| layer.map(f64::from)).collect(),
            activations: network.layer_activations(),
            stage_activation: network.activation,
            images: Vec::new(),
        };
        for (input, target) in examples {
            interrupt::check()?;
            let trace = network.forward(&input)?;
            let (mut maps, mut x) = (Vec::new(), Array1::from(input).mapv(f64::from));
            for (number, stage) in exact.stages.iter().enumerate() {
                maps.push(x.into_shape_with_order(trace.stages[number].input.dim()).expect("the same maps"));
                x = exact.through_stage(stage, &maps[number], &trace, number).into_flat();
            }
            let (mut inputs, mut z) = (Vec::new(), Vec::new());
            for l in 0..exact.layers.len() {
                z.push(exact.sums(l, x.clone()));
                inputs.push(std::mem::replace(&mut x, activated(exact.activations[l], &z[l], &trace.layers.z[l])));
            }
            exact.images.push(Image { trace, maps, inputs, z, target: target.into_iter().map(f64::from).collect() });
        }
        Ok(exact)
    }

    /// The cost with one parameter nudged, less the penalty on all the others. The stages count as the first layers.
    pub fn cost(&self, layer: usize, Place { to, from }: Place, nudge: f64) -> f64 {
        let (total, weight): (f64, _) = match layer.checked_sub(self.stages.len()) {
            // The nudge changes one sum, so the earlier layers need not run again.
            Some(l) => {
                let loss = |image: &Image| {
                    let mut z = image.z[l].clone();
                    z[to] += nudge * from.map_or(1.0, |from| image.inputs[l][from]);
                    self.loss_from(l, z, image)
                };
                (
                    self.images.iter().map(loss).sum(),
                    from.map_or(0.0, |from| self.layers[l].weights[[to, from]] + nudge),
                )
            }
            None => {
                let mut nudged = self.stages[layer].clone();
                let (_, _, size, _) = nudged.weights.dim();
                let place = from.map(|from| [to, from / (size * size), from / size % size, from % size]);
                *place.map_or(&mut nudged.bias[to], |place| &mut nudged.weights[place]) += nudge;
                let loss = |image: &Image| {
                    let mut x = self.through_stage(&nudged, &image.maps[layer], &image.trace, layer);
                    for (number, stage) in self.stages.iter().enumerate().skip(layer + 1) {
                        x = self.through_stage(stage, &x, &image.trace, number);
                    }
                    self.loss_from(0, self.sums(0, x.into_flat()), image)
                };
                (self.images.iter().map(loss).sum(), place.map_or(0.0, |place| nudged.weights[place]))
            }
        };
        (total + f64::from(self.recipe.lambda) / 2.0 * weight * weight) / self.images.len() as f64
    }

    fn through_stage(&self, stage: &Convolution<f64>, x: &Array3<f64>, trace: &Trace, number: usize) -> Array3<f64> {
        let (sums, maps) = (convolution::sums(stage, x), &trace.stages[number]);
        activated(self.stage_activation, &maps.winners.map(|&place| sums[place] + stage.bias[place[0]]), &maps.z)
    }

    fn sums(&self, l: usize, x: Array1<f64>) -> Array1<f64> {
        pass::forward(&self.layers[l..=l], &[Activation::Relu], x).z.remove(0)
    }

    /// The loss, given layer l's sums.
    fn loss_from(&self, l: usize, z: Array1<f64>, image: &Image) -> f64 {
        let a = activated(self.activations[l], &z, &image.trace.layers.z[l]);
        if l + 1 < self.layers.len() {
            return self.loss_from(l + 1, self.sums(l + 1, a), image);
        }
        if let Loss::Custom(own) = self.recipe.loss {
            let outputs = a.iter().zip(image.trace.layers.output()).zip(&image.target);
            return outputs.map(|((&o, &before), &t)| on_tangent(own, o, before, t as f32)).sum();
        }
        self.recipe.loss.terms(self.activations[l], &z.to_vec(), &a.to_vec(), &image.target, z.len()).iter().sum()
    }

    /// In multiplications, of which an activation is worth about sixty.
    pub fn work_per_slope(&self, layer: usize) -> usize {
        let places = |number: usize| self.images[0].maps[number].len() / self.stages[number].weights.dim().1;
        let in_stages: usize =
            (layer..self.stages.len()).map(|number| places(number) * self.stages[number].weights.len()).sum();
        let nodes: usize =
            self.layers[layer.saturating_sub(self.stages.len())..].iter().map(|layer| layer.weights.nrows()).sum();
        let later = &self.layers[(layer + 1).saturating_sub(self.stages.len())..];
        let weights: usize = later.iter().map(|layer| layer.weights.len()).sum();
        let per_node = if let Activation::Custom(_) = self.stage_activation { 200 } else { 60 };
        2 * self.images.len() * (in_stages / 2 + per_node * nodes + weights) + 4000
    }
}

/// `before` has the sums without the nudge.
fn activated<D: Dimension>(activation: Activation, z: &Array<f64, D>, before: &Array<f32, D>) -> Array<f64, D> {
    match activation {
        Activation::Relu => z * &before.mapv(|z| f64::from(z > 0.0)),
        Activation::Custom(own) => Zip::from(z).and(before).map_collect(|&z, &before| on_tangent(own, z, before, 0.0)),
        _ => activation.of(z),
    }
}
