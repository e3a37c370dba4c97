//! One step of descent per image, with the first layer's share of the work done a block at a time.
//!
//! Image s changes the first layer by dₛ xₛᵀ, where dₛ = −η δₛ. So a later image t of the same block needs
//!
//! ```text
//! W xₜ = W₀ xₜ + Σₛ (xₜ·xₛ) dₛ      over the images s before t
//! ```
//!
//! where W₀ is the layer before the block. That is the same maths, but W₀ xₜ and the update are now
//! products over a whole block, which the cores can share.

use super::lesson::{Exercise, Lesson, Tally};
use crate::network::{Network, Pass, Tuned};
use crate::simd::{Slab, Team, add_weighted_rows, scale};

pub(super) fn block() -> usize {
    static B: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::env::var("BLOCK").map_or(32, |s| s.parse().unwrap()));
    *B
}

pub(super) struct PerSample {
    blocks: [Block; 2],
    transposed: Slab,
    /// W₀ x for each image of the block, by slab.
    sums: Vec<Slab>,
    /// d for each image of the block.
    changes: Vec<f32>,
    /// What weight decay leaves of the first layer over the block.
    kept: f32,
    pass: Pass,
}

struct Block {
    exercise: Exercise,
    /// xₜ·xₛ
    overlaps: Slab,
}

impl PerSample {
    pub fn new(model: &Tuned, pixels: usize) -> Self {
        Self {
            blocks: [(); 2]
                .map(|()| Block { exercise: Exercise::default(), overlaps: Slab::zeros(block(), 0..block()) }),
            transposed: Slab::zeros(pixels, 0..block()),
            sums: model.first.0.iter().map(|slab| slab.with_rows(block())).collect(),
            changes: Vec::new(),
            kept: 1.0,
            pass: Pass::default(),
        }
    }

    /// Learns from the samples in order, until they end or the user interrupts. `rate` is asked by position.
    pub fn learn(
        &mut self,
        lesson: &Lesson,
        model: &mut Tuned,
        samples: &[usize],
        epoch: usize,
        rate: &(dyn Fn(usize) -> f32 + Sync),
        team: &Team,
    ) -> Tally {
        let Self { blocks: [current, other], transposed, sums, changes, kept, pass } = self;
        let (mut current, mut other, nodes) = (current, other, model.rest.layers[0].nodes());
        let preparation = model.rest.preparation;
        let mut prepare = |block: &mut Block, samples: &[usize]| {
            lesson.prepare(&mut block.exercise, &preparation, samples, epoch);
            block.exercise.batch.inputs.overlaps(transposed, &mut block.overlaps);
        };
        let (mut blocks, mut tally) = (samples.chunks(block()), Tally::default());
        let mut more = blocks.next().map(|samples| prepare(current, samples)).is_some();
        lesson.set_dropout(pass, epoch, samples[0]);
        loop {
            // The last block's update and this block's sums, while each slab is in its core's cache.
            let mut slabs: Vec<_> = model.first.0.iter_mut().zip(sums.iter_mut()).collect();
            team.for_each(&mut slabs, |_, (weights, sums)| {
                if tally.seen > 0 {
                    scale(weights.values_mut(), *kept);
                    sums.copy_from(changes, nodes, 1.0);
                    other.exercise.batch.inputs.add_transposed_product(sums, weights);
                }
                if more {
                    current.exercise.batch.inputs.multiply(weights, sums);
                }
            });
            if !more {
                return tally;
            }
            let (next, done) = (blocks.next().filter(|_| !lesson.watch.requested()), tally.seen);
            team.both(
                &mut || {
                    tally.add(current.descend(
                        lesson,
                        &mut model.rest,
                        sums,
                        &|t| rate(done + t),
                        pass,
                        (changes, kept),
                    ))
                },
                &mut || next.into_iter().for_each(|samples| prepare(other, samples)),
            );
            (current, other, more) = (other, current, next.is_some());
        }
    }
}

impl Block {
    /// Takes a step for each image in turn, and leaves the first layer's steps in `changes`.
    fn descend(
        &self,
        lesson: &Lesson,
        network: &mut Network,
        sums: &[Slab],
        rate: &dyn Fn(usize) -> f32,
        pass: &mut Pass,
        (changes, kept): (&mut Vec<f32>, &mut f32),
    ) -> Tally {
        let Exercise { targets, labels, .. } = &self.exercise;
        let (nodes, decay) = (network.layers[0].nodes(), lesson.penalty_slope() + lesson.recipe.weight_decay);
        let [mut output_sums, mut outputs] = [(); 2].map(|()| Vec::with_capacity(targets.len()));
        // Row t holds W₀ xₜ until dₜ replaces it.
        changes.resize(labels.len() * nodes, 0.0);
        sums.iter().for_each(|sums| sums.copy_to(changes, nodes));
        pass.resize(network, 1);
        *kept = 1.0;
        for (t, target) in targets.chunks(network.classes()).enumerate() {
            let (rate, (earlier, own)) = (rate(t), changes[..(t + 1) * nodes].split_at_mut(t * nodes));
            pass.z[0].copy_from_slice(own);
            scale(&mut pass.z[0], *kept);
            add_weighted_rows(&mut pass.z[0], &self.overlaps.values()[t * block()..][..t], earlier);
            pass.forward(network);
            pass.backward(network, target, lesson.recipe.loss);
            if decay > 0.0 {
                *kept *= 1.0 - rate * decay;
                scale(earlier, 1.0 - rate * decay);
                network
                    .layers
                    .iter_mut()
                    .filter_map(|layer| layer.weights.as_slice_mut())
                    .for_each(|weights| scale(weights, 1.0 - rate * decay));
            }
            pass.add_gradient(&mut network.layers, -rate);
            own.copy_from_slice(&pass.delta[0]);
            scale(own, -rate);
            output_sums.extend_from_slice(pass.output_sums());
            outputs.extend_from_slice(pass.outputs());
        }
        lesson.mark(&output_sums, &outputs, targets, labels)
    }
}
