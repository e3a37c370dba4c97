//! One share of a batch: its images go forwards and backwards, a part at a time.

use crate::engine::model::{Model, Scratch};
use crate::engine::objective::{LabelledBatch, Metrics, Objective};
use crate::engine::pass::Pass;
use crate::engine::simd::{Images, Slab};

pub(super) struct Lane {
    /// It may have no room for the first layer's. That is then found later, from `parts` and `deltas`.
    pub gradient: Model,
    pub metrics: Metrics,
    /// Whether every call has the same inputs, which are then prepared once.
    repeats: bool,
    parts: Vec<LabelledBatch>,
    /// One for each part that waits. Otherwise all parts use the same.
    deltas: Vec<Deltas>,
    parts_waiting: usize,
    pass: Pass,
    scratch: Scratch,
}

/// The first layer's δ for some images.
#[derive(Default)]
struct Deltas {
    slabs: Vec<Slab>,
    /// What blank paper adds to every row of each slab, if anything.
    paper_rows: Vec<Slab>,
}

impl Lane {
    pub fn new(model: &Model, has_first: bool, repeats: bool) -> Self {
        Self {
            gradient: model.room_for_gradient(has_first),
            metrics: Metrics::default(),
            repeats,
            parts: Vec::new(),
            deltas: Vec::new(),
            parts_waiting: 0,
            pass: Pass::default(),
            scratch: Scratch::default(),
        }
    }

    /// Finds `scale` × the gradient of these samples, unless the user interrupts.
    pub fn compute(&mut self, objective: &Objective, model: &Model, samples: &[usize], epoch: usize, scale: f32) {
        let Self { gradient, metrics, repeats, parts, deltas, parts_waiting, pass, scratch } = self;
        let has_first = gradient.first.0[0].rows() > 0;
        (*metrics, *parts_waiting) = (Metrics::default(), 0);
        gradient.parameters_mut().for_each(|run| run.fill(0.0));
        let count = samples.len().div_ceil(model.images_per_step()).max(1);
        for (number, samples) in samples.chunks(samples.len().div_ceil(count).max(1)).enumerate() {
            if number > 0 && crate::interrupt::check().is_err() {
                return;
            }
            let place = if *repeats || !has_first { number } else { 0 };
            let is_new = place == parts.len();
            parts.extend(is_new.then(LabelledBatch::default));
            let part = &mut parts[place];
            if is_new || !*repeats {
                objective.prepare(part, samples, epoch);
            }
            let LabelledBatch { batch, targets, labels } = part;
            objective.set_dropout(pass, epoch, samples[0]);
            model.forward(batch, true, scratch, pass);
            metrics.add(objective.measure(pass.output_sums(), pass.outputs(), targets, labels));
            pass.backward(&model.rest, targets, objective.recipe.loss);
            pass.add_gradient(&mut gradient.rest.layers, scale);
            deltas.resize_with(deltas.len().max(*parts_waiting + 1), Deltas::default);
            let deltas = &mut deltas[*parts_waiting];
            deltas.keep(model, &pass.delta[0], scale);
            if !model.stages.is_empty() {
                scratch.convolved.backward(model.front(), &batch.inputs, &deltas.slabs, &mut gradient.stages);
            }
            if has_first {
                let slabs = gradient.first.0.iter_mut().enumerate();
                slabs.for_each(|(slab, gradient)| deltas.add_gradient(&batch.q, slab, 0, gradient.values_mut()));
            } else {
                *parts_waiting += 1;
            }
        }
    }

    /// Adds what was left for later to some rows of one slab's gradient.
    pub fn add_first_gradient(&self, slab: usize, first_row: usize, gradient: &mut [f32]) {
        for (part, deltas) in self.parts.iter().zip(&self.deltas[..self.parts_waiting]) {
            deltas.add_gradient(&part.batch.q, slab, first_row, gradient);
        }
    }
}

impl Deltas {
    fn keep(&mut self, model: &Model, deltas: &[f32], scale: f32) {
        let (nodes, paper) = (model.rest.layers[0].nodes(), model.paper());
        self.slabs.resize_with(model.first.0.len(), Slab::default);
        for (own, weights) in self.slabs.iter_mut().zip(&model.first.0) {
            own.reshape_like(weights, deltas.len() / nodes);
            own.copy_from(deltas, nodes, scale);
        }
        self.paper_rows = self.slabs.iter().filter(|_| paper != 0.0).map(|deltas| deltas.total(paper)).collect();
    }

    fn add_gradient(&self, images: &Images, slab: usize, first_row: usize, gradient: &mut [f32]) {
        images.add_transposed_product(first_row, &self.slabs[slab], gradient);
        if let Some(row) = self.paper_rows.get(slab) {
            row.add_to_each(gradient);
        }
    }
}
