//! The gradient over a batch, on all cores.
//!
//! The batch is cut into lanes by its size and the network alone, and the lanes are added up in order.
//! So the result is the same on any number of threads.

mod lane;

use super::model::Model;
use super::objective::{Metrics, Objective};
use super::simd::{Slab, Team, add_scaled, dot};
use lane::Lane;

const MOST_LANES: usize = 16;
/// The fewest images that repay a lane: with convolutions, without, and with its own gradient for the first layer.
const LEAST_CONVOLVED: usize = 8;
const LEAST_PER_LANE: usize = 48;
const LEAST_WITH_FIRST: usize = 512;
/// The most images of a batch that may wait for the first layer's gradient.
const MOST_WAITING: usize = 4096;
/// The most floats that the lanes may hold together, for their gradients and their passes.
const LANE_MEMORY: usize = 1 << 26;
/// The most parameters that one core steps at a time: 64 rows of the widest slab.
const PIECE: usize = 4096;

pub(super) struct Gradient {
    lanes: Vec<Lane>,
}

/// Room for a piece's gradient, in whole cache lines.
#[repr(align(64))]
struct Room([f32; PIECE]);

/// Some parameters, their gradient, and the optimiser's two numbers for each.
pub(super) struct Piece<'a> {
    pub parameters: &'a mut [f32],
    pub memory: [&'a mut [f32]; 2],
    pub are_weights: bool,
    run: usize,
    start: usize,
}

impl Gradient {
    /// If it `repeats`, every call has the same inputs.
    pub fn new(model: &Model, batch: usize, repeats: bool) -> Self {
        let (first_nodes, all_nodes) = (model.rest.layers[0].nodes(), model.rest.sizes().iter().sum::<usize>());
        let later: usize = model.rest.layers.iter().map(|layer| layer.weights.len()).sum();
        // The first layer has nearly all the weights. Unless the batch is large, no lane holds a copy of its gradient.
        let has_first = batch > MOST_WAITING.min(LANE_MEMORY / first_nodes);
        let least = match (has_first, model.stages.is_empty()) {
            (true, _) => LEAST_WITH_FIRST,
            (false, false) => LEAST_CONVOLVED,
            // Clearing and adding up the later layers' gradient should be under a twentieth of a lane's work.
            (false, true) => LEAST_PER_LANE.max(20 * later / (3000 + 30 * first_nodes + later / 10)),
        };
        let gradient = if has_first { model.parameter_count() } else { later };
        let most = LANE_MEMORY / (gradient + 4 * model.images_per_step() * all_nodes);
        let count = (batch / least).min(most).clamp(1 + usize::from(batch >= 32), MOST_LANES);
        // A power of two shares out evenly between cores.
        Self { lanes: (0..1 << count.ilog2()).map(|_| Lane::new(model, has_first, repeats)).collect() }
    }

    /// For the same few images each time, with the whole gradient in one lane.
    pub fn probe(model: &Model) -> Self {
        Self { lanes: vec![Lane::new(model, true, true)] }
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
        let (lanes, scale) = (self.lanes.len(), 1.0 / samples.len() as f32);
        team.for_each(&mut self.lanes, |number, lane| {
            let share = &samples[number * samples.len() / lanes..(number + 1) * samples.len() / lanes];
            lane.compute(objective, model, share, epoch, scale);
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
        memory: &mut [Slab; 2],
        team: &Team,
        apply: &(dyn Fn(&mut Piece<'_>, &[f32]) + Sync),
    ) {
        let (count, weight_runs) = (model.parameter_count(), model.weight_runs());
        let widths: Vec<_> = model.first.0.iter().map(Slab::width).collect();
        let mut unused = memory.each_mut().map(|memory| {
            memory.grow(count);
            memory.values_mut()
        });
        // More cores need more jobs to share.
        let rows = if self.lanes.len() > 4 { 32 } else { 64 };
        let mut jobs: Vec<Vec<Piece<'_>>> = Vec::new();
        for (run, parameters) in model.parameters_mut().enumerate() {
            // Some rows of the first layer are one job, across all the slabs.
            let width = widths.get(run);
            let length = width.map_or(PIECE, |width| rows * width);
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
        team.for_each(&mut jobs, |number, pieces| {
            let mut room = Room([0.0; PIECE]);
            for (index, piece) in pieces.iter_mut().enumerate() {
                let gradient = &mut room.0[..piece.parameters.len()];
                if index > 0 {
                    gradient.fill(0.0);
                }
                if piece.run < widths.len() {
                    self.lanes.iter().for_each(|lane| lane.add_first_gradient(piece.run, number * rows, gradient));
                }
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
        memory[0].values()[..model.parameter_count()].to_vec()
    }
}
