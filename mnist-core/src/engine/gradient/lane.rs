//! One share of a batch: its images go forwards and backwards, a part at a time.

use crate::engine::model::{Model, Scratch};
use crate::engine::objective::{LabelledBatch, Metrics, Objective};
use crate::engine::pass::Pass;
use crate::engine::simd::Slab;

pub(super) struct Lane {
    /// It may have no room for the first layer's. That is then found later, from `parts`.
    pub gradient: Model,
    pub metrics: Metrics,
    /// Whether every call has the same inputs, which are then prepared once.
    repeats: bool,
    parts: Vec<Part>,
    parts_waiting: usize,
    pass: Pass,
    scratch: Scratch,
}

/// Some images, with all that their gradient for the first layer needs.
#[derive(Default)]
struct Part {
    labelled: LabelledBatch,
    /// The first layer's δ, slab by slab.
    deltas: Vec<Slab>,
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
            parts_waiting: 0,
            pass: Pass::default(),
            scratch: Scratch::default(),
        }
    }

    /// Finds `scale` × the gradient of these samples, unless the user interrupts.
    pub fn compute(&mut self, objective: &Objective, model: &Model, samples: &[usize], epoch: usize, scale: f32) {
        let Self { gradient, metrics, repeats, parts, parts_waiting, pass, scratch } = self;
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
            parts.extend(is_new.then(Part::default));
            let part = &mut parts[place];
            if is_new || !*repeats {
                objective.prepare(&mut part.labelled, samples, epoch);
            }
            let LabelledBatch { batch, targets, labels } = &mut part.labelled;
            objective.set_dropout(pass, epoch, samples[0]);
            model.forward(batch, true, scratch, pass);
            metrics.add(objective.measure(pass.output_sums(), pass.outputs(), targets, labels));
            pass.backward(&model.rest, targets, objective.recipe.loss);
            pass.add_gradient(&mut gradient.rest.layers, scale);
            part.keep_deltas(model, &pass.delta[0], scale);
            if !model.stages.is_empty() {
                let inputs = &part.labelled.batch.inputs;
                scratch.convolved.backward(model.front(), inputs, &part.deltas, &mut gradient.stages);
            }
            if has_first {
                let slabs = gradient.first.0.iter_mut().enumerate();
                slabs.for_each(|(slab, gradient)| part.add_gradient(slab, 0, gradient.values_mut()));
            } else {
                *parts_waiting += 1;
            }
        }
    }

    /// Adds what was left for later to some rows of one slab's gradient.
    pub fn add_first_gradient(&self, slab: usize, first_row: usize, gradient: &mut [f32]) {
        self.parts[..self.parts_waiting].iter().for_each(|part| part.add_gradient(slab, first_row, gradient));
    }
}

impl Part {
    fn keep_deltas(&mut self, model: &Model, deltas: &[f32], scale: f32) {
        let (nodes, paper) = (model.rest.layers[0].nodes(), model.paper());
        self.deltas.resize_with(model.first.0.len(), Slab::default);
        for (own, weights) in self.deltas.iter_mut().zip(&model.first.0) {
            own.reshape_like(weights, deltas.len() / nodes);
            own.copy_from(deltas, nodes, scale);
        }
        self.paper_rows = self.deltas.iter().filter(|_| paper != 0.0).map(|deltas| deltas.total(paper)).collect();
    }

    fn add_gradient(&self, slab: usize, first_row: usize, gradient: &mut [f32]) {
        self.labelled.batch.q.add_transposed_product(first_row, &self.deltas[slab], gradient);
        if let Some(row) = self.paper_rows.get(slab) {
            row.add_to_each(gradient);
        }
    }
}
