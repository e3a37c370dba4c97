//! A batch's gradient with convolutions, a few images for each lane at a time.

use super::Gradient;
use crate::engine::model::Model;
use crate::engine::objective::Objective;
use crate::engine::simd::{Slab, Strided, Team, add_product, copy_columns};

/// With convolutions an image is so much work that this many repay a lane.
pub(super) const CONVOLVED_PER_LANE: usize = 8;
/// The inputs of the first layer whose gradient one core finds at a time.
const INPUTS_AT_ONCE: usize = 32;

impl Gradient {
    /// Each lane takes a few samples at a time. So many lanes could not each hold the first layer's gradient,
    /// so after each round the cores share that out by rows.
    pub(super) fn in_rounds(
        &mut self,
        objective: &Objective,
        model: &Model,
        samples: &[usize],
        epoch: usize,
        team: &Team,
    ) {
        let (inputs, nodes, scale) =
            (model.first.0[0].rows(), model.rest.layers[0].nodes(), 1.0 / samples.len() as f32);
        let (per_round, width) = (self.lanes.len() * CONVOLVED_PER_LANE, nodes.next_multiple_of(16));
        self.features.resize(per_round * inputs, 0.0);
        self.deltas.grow(per_round * width);
        for (round, samples) in samples.chunks(per_round).enumerate() {
            let rows = self
                .features
                .chunks_mut(CONVOLVED_PER_LANE * inputs)
                .zip(self.deltas.values_mut().chunks_mut(CONVOLVED_PER_LANE * width));
            team.for_each(
                &mut Vec::from_iter(self.lanes.iter_mut().zip(rows)),
                |number, (lane, (features, deltas))| {
                    if round == 0 {
                        lane.clear_all_but_first();
                    }
                    let Some(samples) = samples.chunks(CONVOLVED_PER_LANE).nth(number) else { return };
                    lane.take(objective, model, samples, epoch, scale);
                    features[..samples.len() * inputs].copy_from_slice(&lane.scratch.convolved.features);
                    copy_columns(&lane.pass.delta[0], (nodes, 0..nodes), scale, deltas, width);
                },
            );
            self.add_first_gradient(samples.len(), round == 0, team);
            if round > 0 && crate::interrupt::check().is_err() {
                return;
            }
        }
    }

    /// featuresᵀ δ, for the images of one round.
    fn add_first_gradient(&mut self, images: usize, is_first_round: bool, team: &Team) {
        let slabs = &mut self.lanes[0].gradient.first.0;
        let (inputs, width) = (slabs[0].rows(), slabs.iter().map(Slab::width).sum());
        let mut parts: Vec<Vec<_>> = (0..inputs.div_ceil(INPUTS_AT_ONCE)).map(|_| Vec::new()).collect();
        for slab in slabs {
            let (left, slab_width) = (slab.columns().start, slab.width());
            let rows = slab.values_mut().chunks_mut(INPUTS_AT_ONCE * slab_width);
            parts.iter_mut().zip(rows).for_each(|(part, rows)| part.push((left, slab_width, rows)));
        }
        team.for_each(&mut parts, |number, part| {
            let top = number * INPUTS_AT_ONCE;
            let rows = INPUTS_AT_ONCE.min(inputs - top);
            let mut turned = Vec::with_capacity(rows * images);
            let mut block = vec![0.0; images * INPUTS_AT_ONCE];
            for (row, features) in block.chunks_exact_mut(INPUTS_AT_ONCE).zip(self.features.chunks_exact(inputs)) {
                row[..rows].copy_from_slice(&features[top..top + rows]);
            }
            (0..rows).for_each(|input| {
                turned.extend(block.as_chunks::<INPUTS_AT_ONCE>().0.iter().map(|image| image[input]))
            });
            let a = Strided { values: &turned, rows, columns: images, stride: images };
            for (left, slab_width, gradient) in part {
                if is_first_round {
                    gradient.fill(0.0);
                }
                add_product(a, (self.deltas.values(), width, *left), gradient, *slab_width);
            }
        });
    }
}
