//! A few images through all the stages and into the first dense layer, and back.

use super::simd::{Images, Slab, Slabs, pass_back, transpose};
use super::stage::{Maps, Stage};
use crate::network::Activation;

/// Images that go backwards at once: their maps stay in the L1 cache.
const TOGETHER: usize = 2;

/// Working space.
#[derive(Default)]
pub(super) struct Convolved {
    maps: Vec<Maps>,
    /// The errors of the first dense layer's inputs, a row for each image.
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
        out.fill((images, features), &mut |image, features| {
            let slot = if keep { image } else { 0 };
            let mut x = &inputs[image * front.stages[0].layout.input_length()..];
            for (maps, stage) in self.maps.iter_mut().zip(front.stages) {
                stage.forward(front.activation, x, maps, slot);
                x = &maps.a.values()[slot * stage.layout.output_length()..];
            }
            let (filters, places) = (last.output.0, last.output.1 * last.output.2);
            transpose((places, filters), (x, last.geometry.depth), (features, places));
        });
    }

    /// From the slabs of the first dense layer's δ to the stages' gradient.
    pub fn backward(&mut self, front: Front<'_>, inputs: &[f32], deltas: &[Slab], gradient: &mut [Stage]) {
        let images = deltas[0].rows();
        self.pass_to_last_stage(front, deltas);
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

    fn pass_to_last_stage(&mut self, front: Front<'_>, deltas: &[Slab]) {
        let (images, width) = (deltas[0].rows(), front.features().next_multiple_of(16));
        self.errors.grow(images * width);
        let errors = &mut self.errors.values_mut()[..images * width];
        pass_back(deltas, front.first, errors);
        let (last, maps) = (&front.last().layout, self.maps.last_mut().expect("a stage"));
        let (filters, places) = (last.output.0, last.output.1 * last.output.2);
        for (errors, e) in errors.chunks_exact(width).zip(maps.e.values_mut().chunks_exact_mut(last.output_length())) {
            transpose((filters, places), (errors, places), (e, last.geometry.depth));
        }
    }
}
