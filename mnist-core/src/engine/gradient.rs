//! The gradient over a batch, on all cores.
//!
//! The batch is cut into lanes by its size alone, and the lanes are added up in order.
//! So the result is the same on any number of threads.

use super::model::Model;
use super::objective::{LabelledBatch, Metrics, Objective};
use super::pass::Pass;
use super::simd::{Slab, Team, add_scaled};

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
}

struct Lane {
    gradient: Model,
    metrics: Metrics,
    batches: Vec<LabelledBatch>,
    pass: Pass,
    scratch: Slab,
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
        // A power of two shares out evenly between cores.
        let count = if batch < 32 { 1 } else { 1 << (batch / LEAST_PER_LANE).clamp(2, most).ilog2() };
        let lane = |_| Lane {
            gradient: model.clone(),
            metrics: Metrics::default(),
            batches: Vec::new(),
            pass: Pass::default(),
            scratch: Slab::default(),
        };
        Self { lanes: (0..count).map(lane).collect(), repeats }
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
        let (lanes, repeats, scale) = (self.lanes.len(), self.repeats, 1.0 / samples.len() as f32);
        team.for_each(&mut self.lanes, |number, lane| {
            lane.metrics = Metrics::default();
            lane.gradient.parameters_mut().for_each(|run| run.fill(0.0));
            let share = &samples[number * samples.len() / lanes..(number + 1) * samples.len() / lanes];
            let per_pass = share.len().div_ceil(share.len().div_ceil(MOST_PER_PASS).max(1)).max(1);
            for (index, samples) in share.chunks(per_pass).enumerate().take_while(|_| crate::interrupt::check().is_ok())
            {
                let index = if repeats { index } else { 0 };
                let is_new = index == lane.batches.len();
                lane.batches.extend(is_new.then(LabelledBatch::default));
                if is_new || !repeats {
                    objective.prepare(&mut lane.batches[index], model.rest.preparation, samples, epoch);
                    lane.batches[index].batch.q.transpose(None);
                }
                objective.set_dropout(&mut lane.pass, epoch, samples[0]);
                lane.backpropagate(objective, model, index, scale);
            }
        });
        let mut metrics = Metrics::default();
        self.lanes.iter().for_each(|lane| metrics.add(lane.metrics));
        (metrics.seen == samples.len()).then_some(metrics)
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
        let (count, weight_runs) = (model.parameter_count(), model.weight_runs());
        let mut unused = memory.each_mut().map(|memory| {
            memory.resize(count, 0.0);
            &mut memory[..]
        });
        let mut pieces = Vec::new();
        for (run, parameters) in model.parameters_mut().enumerate() {
            for (index, parameters) in parameters.chunks_mut(PIECE).enumerate() {
                let memory =
                    unused.each_mut().map(|unused| unused.split_off_mut(..parameters.len()).expect("one each"));
                pieces.push(Piece { parameters, memory, are_weights: run < weight_runs, run, start: index * PIECE });
            }
        }
        let lanes: Vec<Vec<_>> = self.lanes.iter().map(|lane| lane.gradient.parameters().collect()).collect();
        team.for_each(&mut pieces, |_, piece| {
            let gradient = &mut [0.0; PIECE][..piece.parameters.len()];
            for lane in &lanes {
                add_scaled(gradient, 1.0, &lane[piece.run][piece.start..][..piece.parameters.len()]);
            }
            if piece.are_weights && objective.recipe.lambda > 0.0 {
                add_scaled(gradient, objective.penalty_slope(), piece.parameters);
            }
            apply(piece, gradient);
        });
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
    fn backpropagate(&mut self, objective: &Objective, model: &Model, labelled: usize, scale: f32) {
        let (LabelledBatch { batch, targets, labels }, pass) = (&self.batches[labelled], &mut self.pass);
        model.forward(batch, &mut self.scratch, pass);
        self.metrics.add(objective.measure(pass.output_sums(), pass.outputs(), targets, labels));
        pass.backward(&model.rest, targets, objective.recipe.loss);
        self.gradient.add_gradient(batch, &mut self.scratch, pass, scale);
    }
}
