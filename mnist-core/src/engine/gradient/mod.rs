//! The gradient over a batch, on all cores.
//!
//! The batch is cut into lanes by its size and the network alone, and the lanes are added up in order.
//! So the result is the same on any number of threads.

mod rounds;
mod shared;

use super::model::{Model, Scratch};
use super::objective::{LabelledBatch, Metrics, Objective};
use super::pass::Pass;
use super::simd::{BLOCK, Slab, Team, add_scaled, copy_columns, dot};
use rounds::CONVOLVED_PER_LANE;
use shared::Shared;

/// The fewest images that repay a further lane, with its own copy of the gradient.
const LEAST_PER_LANE: usize = 512;
const MOST_LANES: usize = 16;
/// The most floats that all lanes may hold together.
const LANE_MEMORY: usize = 1 << 26;
/// The most images in one pass; their δ stays in the L1 cache.
const MOST_PER_PASS: usize = 256;
const PIECE: usize = 4096;

pub(super) struct Gradient {
    lanes: Vec<Lane>,
    /// Whether every call has the same inputs, which are then prepared once.
    repeats: bool,
    /// After convolutions: the first layer's inputs and δ from all lanes, a row for each image.
    features: Vec<f32>,
    deltas: Slab,
    /// For a mini-batch without convolutions.
    shared: Option<Shared>,
}

struct Lane {
    gradient: Model,
    metrics: Metrics,
    batches: Vec<LabelledBatch>,
    pass: Pass,
    scratch: Scratch,
}

/// Some parameters, their gradient, and the optimiser's two numbers for each.
pub(super) struct Piece<'a> {
    pub parameters: &'a mut [f32],
    pub memory: [&'a mut [f32]; 2],
    pub are_weights: bool,
    run: usize,
    start: usize,
}

impl Gradient {
    pub fn new(model: &Model, batch: usize, repeats: bool) -> Self {
        let nodes: usize = model.rest.sizes().iter().sum();
        let floats = model.parameter_count() + 4 * MOST_PER_PASS * nodes;
        let most = (LANE_MEMORY / floats).clamp(2, MOST_LANES);
        let shared = (model.stages.is_empty() && !repeats).then(|| Shared::new(model, batch)).flatten();
        // A power of two shares out evenly between cores.
        let count = match &shared {
            Some(shared) => shared.lanes,
            None if !model.stages.is_empty() => batch.div_ceil(CONVOLVED_PER_LANE).min(MOST_LANES),
            None if batch < 32 => 1,
            None => 1 << (batch / LEAST_PER_LANE).clamp(2, most).ilog2(),
        };
        let lane = |number| Lane {
            gradient: model.room_for_gradient(if model.stages.is_empty() { shared.is_none() } else { number == 0 }),
            metrics: Metrics::default(),
            batches: Vec::new(),
            pass: Pass::default(),
            scratch: Scratch::default(),
        };
        let lanes = (0..count).map(lane).collect();
        Self { lanes, repeats, features: Vec::new(), deltas: Slab::default(), shared }
    }

    pub fn lanes(&self) -> usize {
        self.lanes.len()
    }

    /// Runs the samples forwards and backwards. An interrupt leaves the gradient unfinished, and gives `None`.
    pub fn compute(
        &mut self,
        objective: &Objective,
        model: &Model,
        samples: &[usize],
        epoch: usize,
        team: &Team,
    ) -> Option<Metrics> {
        if self.shared.is_some() {
            self.up_to_first_layer(objective, model, samples, epoch, team);
        } else if model.stages.is_empty() {
            self.in_shares(objective, model, samples, epoch, team);
        } else {
            self.in_rounds(objective, model, samples, epoch, team);
        }
        let mut metrics = Metrics::default();
        self.lanes.iter().for_each(|lane| metrics.add(lane.metrics));
        (metrics.seen == samples.len()).then_some(metrics)
    }

    /// Each lane takes one share of the samples.
    fn in_shares(&mut self, objective: &Objective, model: &Model, samples: &[usize], epoch: usize, team: &Team) {
        let (lanes, repeats, scale) = (self.lanes.len(), self.repeats, 1.0 / samples.len() as f32);
        team.for_each(&mut self.lanes, |number, lane| {
            lane.clear();
            let share = &samples[number * samples.len() / lanes..(number + 1) * samples.len() / lanes];
            let per_pass = share.len().div_ceil(share.len().div_ceil(MOST_PER_PASS).max(1)).max(1);
            for (index, samples) in share.chunks(per_pass).enumerate().take_while(|_| crate::interrupt::check().is_ok())
            {
                let index = if repeats { index } else { 0 };
                let is_new = index == lane.batches.len();
                lane.batches.extend(is_new.then(LabelledBatch::default));
                if is_new || !repeats {
                    objective.prepare(&mut lane.batches[index], samples, epoch);
                    lane.batches[index].batch.q.transpose(None);
                }
                objective.set_dropout(&mut lane.pass, epoch, samples[0]);
                lane.backpropagate(objective, model, index, scale);
            }
        });
    }

    /// Each lane takes one share, and leaves the first layer's gradient to [`Self::apply`].
    fn up_to_first_layer(
        &mut self,
        objective: &Objective,
        model: &Model,
        samples: &[usize],
        epoch: usize,
        team: &Team,
    ) {
        let Some(shared) = &mut self.shared else { return };
        let (share, scale) = (shared.images_per_lane, 1.0 / samples.len() as f32);
        team.for_each(
            &mut Vec::from_iter(self.lanes.iter_mut().zip(shared.deltas_by_lane())),
            |number, (lane, deltas)| {
                lane.clear();
                let Some(samples) = samples.chunks(share).nth(number) else { return };
                lane.take(objective, model, samples, epoch, scale);
                for (deltas, slab) in deltas.iter_mut().zip(&model.first.0) {
                    let nodes = model.rest.layers[0].nodes();
                    copy_columns(&lane.pass.delta[0], (nodes, slab.columns()), scale, deltas, slab.width());
                }
            },
        );
    }

    /// Adds up the lanes and the penalty, piece by piece, and hands each piece and its gradient to `apply`.
    pub fn apply(
        &self,
        objective: &Objective,
        model: &mut Model,
        memory: &mut [Vec<f32>; 2],
        team: &Team,
        apply: &(dyn Fn(&mut Piece<'_>, &[f32]) + Sync),
    ) {
        let (count, weight_runs, paper) = (model.parameter_count(), model.weight_runs(), model.rest.preparation.paper);
        let mut unused = memory.each_mut().map(|memory| {
            memory.resize(count, 0.0);
            &mut memory[..]
        });
        let mut jobs: Vec<Vec<Piece<'_>>> = Vec::new();
        for (run, parameters) in model.parameters_mut().enumerate() {
            // A block of pixels is one job, across all the slabs.
            let width = self.shared.as_ref().and_then(|shared| shared.width_of(run));
            let length = width.map_or(PIECE, |width| BLOCK * width);
            for (index, parameters) in parameters.chunks_mut(length).enumerate() {
                let memory =
                    unused.each_mut().map(|unused| unused.split_off_mut(..parameters.len()).expect("one each"));
                let piece = Piece { parameters, memory, are_weights: run < weight_runs, run, start: index * length };
                match jobs.get_mut(index).filter(|_| width.is_some() && run > 0) {
                    Some(job) => job.push(piece),
                    None => jobs.push(vec![piece]),
                }
            }
        }
        let lanes: Vec<Vec<_>> = self.lanes.iter().map(|lane| lane.gradient.parameters().collect()).collect();
        let images = self.lanes.iter().filter(|lane| lane.metrics.seen > 0).map(|lane| &lane.batches[0].batch.q);
        let first_layer = self.shared.as_ref().map(|shared| shared.with_images(images.collect(), paper));
        team.for_each(&mut jobs, |number, pieces| {
            let block = first_layer.as_ref().and_then(|first_layer| first_layer.block(number));
            let mut room = Slab::flat(pieces.iter().map(|piece| piece.parameters.len()).max().unwrap_or(0));
            for (index, piece) in pieces.iter_mut().enumerate() {
                let gradient = &mut room.values_mut()[..piece.parameters.len()];
                if index > 0 {
                    gradient.fill(0.0);
                }
                block.iter().for_each(|block| block.add_gradient(piece.run, gradient));
                for lane in lanes.iter().filter(|lane| !lane[piece.run].is_empty()) {
                    add_scaled(gradient, 1.0, &lane[piece.run][piece.start..][..piece.parameters.len()]);
                }
                if piece.are_weights && objective.recipe.lambda > 0.0 {
                    add_scaled(gradient, objective.penalty_slope(), piece.parameters);
                }
                apply(piece, gradient);
            }
        });
    }

    /// The length of the first lane's gradient for the weights of each stage and layer.
    pub fn sizes(&self) -> Vec<f32> {
        let (Model { stages, first, rest }, square) = (&self.lanes[0].gradient, |values: &[f32]| dot(values, values));
        let stages = stages.iter().map(|stage| square(stage.weights.values()));
        let first = first.0.iter().map(|slab| square(slab.values())).sum();
        let rest = rest.layers[1..].iter().filter_map(|layer| layer.weights.as_slice()).map(square);
        stages.chain([first]).chain(rest).map(|square| square.sqrt() as f32).collect()
    }

    /// The whole gradient, in the order of [`Model::parameters`].
    pub fn sum_of_lanes(&self, objective: &Objective, model: &mut Model, team: &Team) -> Vec<f32> {
        let mut memory = Default::default();
        self.apply(objective, model, &mut memory, team, &|piece, gradient| piece.memory[0].copy_from_slice(gradient));
        let [gradient, _] = memory;
        gradient
    }
}

impl Lane {
    fn clear(&mut self) {
        self.clear_all_but_first();
        self.gradient.first.0.iter_mut().for_each(|slab| slab.values_mut().fill(0.0));
    }

    fn clear_all_but_first(&mut self) {
        let slabs = self.gradient.first.0.len();
        self.metrics = Metrics::default();
        self.gradient.parameters_mut().skip(slabs).for_each(|run| run.fill(0.0));
    }

    /// Prepares these samples afresh, and runs them forwards and backwards.
    fn take(&mut self, objective: &Objective, model: &Model, samples: &[usize], epoch: usize, scale: f32) {
        self.batches.resize_with(1, LabelledBatch::default);
        objective.prepare(&mut self.batches[0], samples, epoch);
        objective.set_dropout(&mut self.pass, epoch, samples[0]);
        self.backpropagate(objective, model, 0, scale);
    }

    fn backpropagate(&mut self, objective: &Objective, model: &Model, labelled: usize, scale: f32) {
        let (LabelledBatch { batch, targets, labels }, pass) = (&self.batches[labelled], &mut self.pass);
        model.forward(batch, true, &mut self.scratch, pass);
        self.metrics.add(objective.measure(pass.output_sums(), pass.outputs(), targets, labels));
        pass.backward(&model.rest, targets, objective.recipe.loss);
        self.gradient.add_gradient(model, batch, &mut self.scratch, pass, scale);
    }
}
