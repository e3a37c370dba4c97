//! A few images through all the stages and into the first dense layer, and back.

use super::simd::{Images, Slab, Slabs, Strided, add_product, lanes};
use super::stage::{Maps, Stage};
use crate::network::Activation;

/// Images that go backwards at once: their maps stay in the L1 cache.
const TOGETHER: usize = 2;

/// Working space.
#[derive(Default)]
pub(super) struct Convolved {
    maps: Vec<Maps>,
    images: usize,
    /// The first dense layer's δ, and the features' errors, with a column for each image.
    deltas: Slab,
    errors: Slab,
}

/// The stages, and the first dense layer.
#[derive(Clone, Copy)]
pub(super) struct Front<'a> {
    pub stages: &'a [Stage],
    pub activation: Activation,
    pub first: &'a Slabs,
}

impl Front<'_> {
    fn features(&self) -> usize {
        self.first.0[0].rows()
    }

    fn last(&self) -> &Stage {
        &self.stages[self.stages.len() - 1]
    }
}

impl Convolved {
    /// Writes the first dense layer's inputs to `out`. The maps are kept only if they are to go backwards.
    pub fn forward(&mut self, front: Front<'_>, inputs: &[f32], images: usize, keep: bool, out: &mut Images) {
        let (features, last) = (front.features(), &front.last().layout);
        self.maps.resize_with(front.stages.len(), Maps::default);
        for (maps, stage) in self.maps.iter_mut().zip(front.stages) {
            maps.resize(&stage.layout, if keep { images } else { 1 }, TOGETHER);
        }
        self.images = images;
        out.fill((images, features), &mut |image, features| {
            let slot = if keep { image } else { 0 };
            let mut x = &inputs[image * front.stages[0].layout.input_length()..];
            for (maps, stage) in self.maps.iter_mut().zip(front.stages) {
                stage.forward(front.activation, x, maps, slot);
                x = &maps.a.values()[slot * stage.layout.output_length()..];
            }
            for (filter, map) in features.chunks_exact_mut(last.output.1 * last.output.2).enumerate() {
                map.iter_mut()
                    .zip(x.chunks_exact(last.geometry.depth))
                    .for_each(|(feature, place)| *feature = place[filter]);
            }
        });
    }

    /// From the first dense layer's δ, times `scale`, to the stages' gradient.
    pub fn backward(&mut self, front: Front<'_>, inputs: &[f32], deltas: &[f32], scale: f32, gradient: &mut [Stage]) {
        let images = self.images;
        self.pass_to_last_stage(front, deltas, images, scale);
        for first in (0..images).step_by(TOGETHER) {
            let slots = first..images.min(first + TOGETHER);
            for (number, (stage, gradient)) in front.stages.iter().zip(&mut *gradient).enumerate().rev() {
                let (earlier, own) = self.maps.split_at_mut(number);
                let (x, errors) = earlier.last_mut().map_or((inputs, None), |maps| {
                    let length = stage.layout.input_length();
                    maps.e.values_mut()[slots.start * length..slots.end * length].fill(0.0);
                    (maps.a.values(), Some(maps.e.values_mut()))
                });
                stage.backward(front.activation, x, &mut own[0], slots.clone(), gradient, errors);
            }
        }
    }

    /// e = δ W, with the images in the lanes, so that W is read as it lies.
    fn pass_to_last_stage(&mut self, front: Front<'_>, deltas: &[f32], images: usize, scale: f32) {
        let (features, nodes, width) = (front.features(), deltas.len() / images, images.next_multiple_of(lanes()));
        self.deltas.grow(nodes * width);
        self.errors.grow(features * width);
        let (across, errors) = (self.deltas.values_mut(), &mut self.errors.values_mut()[..features * width]);
        for (image, deltas) in deltas.chunks_exact(nodes).enumerate() {
            across.chunks_exact_mut(width).zip(deltas).for_each(|(row, delta)| row[image] = scale * delta);
        }
        errors.fill(0.0);
        for weights in &front.first.0 {
            let a = Strided {
                values: weights.values(),
                rows: features,
                columns: weights.columns().len(),
                stride: weights.width(),
            };
            add_product(a, (&across[weights.columns().start * width..], width, 0), errors, width);
        }
        let (last, maps) = (&front.last().layout, self.maps.last_mut().expect("a stage"));
        for (image, e) in maps.e.values_mut().chunks_exact_mut(last.output_length()).take(images).enumerate() {
            for (filter, errors) in errors.chunks_exact(last.output.1 * last.output.2 * width).enumerate() {
                e.chunks_exact_mut(last.geometry.depth)
                    .zip(errors.chunks_exact(width))
                    .for_each(|(place, errors)| place[filter] = errors[image]);
            }
        }
    }
}
