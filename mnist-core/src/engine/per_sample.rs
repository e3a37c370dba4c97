//! One step of descent per image, with the first layer's share of the work done a block at a time.
//!
//! Write an input as x = paper + q, and pixel j's row of weights as Sⱼ + c, with r the sum of all rows.
//! Image s changes the weights by xₛ dₛᵀ, where dₛ = −η δₛ. So for a later image t of the same block,
//!
//! ```text
//! z = S₀ qₜ + (Σ qₜ) c + paper r + Σₛ (qₜ·qₛ) dₛ      then      c += paper dₜ      r += (Σ xₜ) dₜ
//! ```
//!
//! where S₀ is S before the block. It is the same maths as one image at a time, but S₀ qₜ and S += Σ qₛ dₛᵀ
//! skip blank pixels, and cover enough images for the cores to share them.

use super::model::Model;
use super::objective::{LabelledBatch, Metrics, Objective};
use super::pass::Pass;
use super::simd::{Slab, Team, add_scaled, add_weighted_rows, scale};

const BLOCK: usize = 48;

pub(super) struct PerSample {
    blocks: [Block; 2],
    /// S₀ q for each image of the block, by slab.
    sums: Vec<Slab>,
    steps: Steps,
}

/// One core prepares a block while another learns from the last, so each has cache lines of its own.
#[repr(align(128))]
struct Block {
    labelled: LabelledBatch,
    /// qₜ·qₛ
    overlaps: Slab,
}

#[derive(Default)]
struct Steps {
    /// The rows c and r, then each image's d.
    rows: Slab,
    /// What weight decay leaves of S₀ by the end of the block.
    kept: f32,
    pass: Pass,
}

impl PerSample {
    pub fn new(model: &Model) -> Self {
        Self {
            blocks: [(); 2]
                .map(|()| Block { labelled: LabelledBatch::default(), overlaps: Slab::zeros(BLOCK, 0..BLOCK) }),
            sums: model.first.0.iter().map(|slab| slab.with_rows(BLOCK)).collect(),
            steps: Steps::default(),
        }
    }

    /// Learns from the samples in order, until they end or the user interrupts. `rate` is asked by position.
    pub fn learn(
        &mut self,
        objective: &Objective,
        model: &mut Model,
        samples: &[usize],
        epoch: usize,
        rate: &(dyn Fn(usize) -> f32 + Sync),
        team: &Team,
    ) -> Metrics {
        let Self { blocks: [current, other], sums, steps } = self;
        let (mut current, mut other) = (current, other);
        let prepare = |block: &mut Block, samples: &[usize]| {
            objective.prepare(&mut block.labelled, samples, epoch);
            block.labelled.batch.q.overlaps(&mut block.overlaps);
        };
        steps.rows = Slab::zeros(2 + BLOCK, 0..model.rest.layers[0].nodes());
        let width = steps.rows.width();
        for weights in &model.first.0 {
            weights.total(1.0).copy_to(&mut steps.rows.values_mut()[width..], width);
        }
        objective.set_dropout(&mut steps.pass, epoch, samples[0]);

        let (mut blocks, mut metrics) = (samples.chunks(BLOCK), Metrics::default());
        let mut more = blocks.next().map(|samples| prepare(current, samples)).is_some();
        // A single slab cannot be shared out, so the core that takes the steps looks after it.
        let is_shared = sums.len() > 1;
        loop {
            // The last block's update and this block's sums, while each slab is in its core's cache.
            let mut slabs: Vec<_> = model.first.0.iter_mut().zip(sums.iter_mut()).filter(|_| is_shared).collect();
            team.for_each(&mut slabs, |_, (weights, sums)| {
                if metrics.seen > 0 {
                    steps.update(other, weights, sums);
                }
                if more {
                    current.labelled.batch.q.multiply(weights, sums);
                }
            });
            if !more {
                break;
            }
            let (next, done) = (blocks.next().filter(|_| !crate::interrupt::requested()), metrics.seen);
            let mut learn = || {
                if !is_shared {
                    current.labelled.batch.q.multiply(&model.first.0[0], &mut sums[0]);
                }
                metrics.add(steps.take(objective, model, current, sums, &|t| rate(done + t)));
                if !is_shared {
                    steps.update(current, &mut model.first.0[0], &mut sums[0]);
                }
            };
            team.both(&mut learn, &mut || next.into_iter().for_each(|samples| prepare(other, samples)));
            (current, other, more) = (other, current, next.is_some());
        }
        team.for_each(&mut model.first.0, |_, weights| {
            let mut c = weights.with_rows(1);
            c.copy_from(steps.rows.values(), width, 1.0);
            c.add_to_each(weights.values_mut());
        });
        metrics
    }
}

impl Steps {
    /// S += Σ qₛ dₛᵀ, for one slab and the block whose steps were taken last.
    fn update(&self, block: &Block, weights: &mut Slab, scratch: &mut Slab) {
        let width = self.rows.width();
        scale(weights.values_mut(), self.kept);
        scratch.copy_from(&self.rows.values()[2 * width..], width, 1.0);
        block.labelled.batch.q.add_transposed_product(0, scratch, weights.values_mut());
    }

    /// Takes a step for each image in turn. S is left for later.
    fn take(
        &mut self,
        objective: &Objective,
        model: &mut Model,
        block: &Block,
        sums: &[Slab],
        rate: &dyn Fn(usize) -> f32,
    ) -> Metrics {
        let (LabelledBatch { batch, targets, labels }, pass) = (&block.labelled, &mut self.pass);
        let network = &mut model.rest;
        let (nodes, paper) = (network.layers[0].nodes(), network.preparation.paper);
        let (decay, all_paper) = (decay(objective), paper * objective.data.pixels_per_image() as f32);
        let [mut output_sums, mut outputs, mut factors] = [(); 3].map(|()| Vec::with_capacity(targets.len()));
        // An image's row holds S₀ q until d replaces it.
        let (width, rows) = (self.rows.width(), self.rows.values_mut());
        sums.iter().for_each(|sums| sums.copy_to(&mut rows[2 * width..], width));
        // In one sweep, since they come from another core.
        let (overlaps, ink, targets) = (block.overlaps.values().to_vec(), batch.ink.clone(), &targets.clone());
        self.kept = 1.0;
        pass.resize(network, 1);
        for (t, target) in targets.chunks(network.classes()).enumerate() {
            let rate = rate(t);
            let (earlier, later) = rows.split_at_mut((2 + t) * width);
            let d = &mut later[..width];
            factors.clear();
            factors.extend([ink[t], paper]);
            factors.extend_from_slice(&overlaps[t * BLOCK..][..t]);
            scale(d, self.kept);
            add_weighted_rows(d, &factors, earlier);
            pass.z[0].copy_from_slice(&d[..nodes]);

            pass.forward(network);
            pass.backward(network, target, objective.recipe.loss);
            if decay > 0.0 {
                self.kept *= 1.0 - rate * decay;
                let later_layers = network.layers.iter_mut().filter_map(|layer| layer.weights.as_slice_mut());
                later_layers.chain([&mut *earlier]).for_each(|weights| scale(weights, 1.0 - rate * decay));
            }
            pass.add_gradient(&mut network.layers, -rate);

            d[..nodes].copy_from_slice(&pass.delta[0]);
            scale(d, -rate);
            add_scaled(&mut earlier[..width], paper, d);
            add_scaled(&mut earlier[width..2 * width], all_paper + ink[t], d);
            output_sums.extend_from_slice(pass.output_sums());
            outputs.extend_from_slice(pass.outputs());
        }
        objective.measure(&output_sums, &outputs, targets, labels)
    }
}

/// Under plain descent, the penalty and weight decay both shrink each weight by rate × this.
fn decay(objective: &Objective) -> f32 {
    objective.penalty_slope() + objective.recipe.weight_decay
}
