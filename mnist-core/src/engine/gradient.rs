//! The gradient over a batch, on all cores.
//!
//! The batch is cut into lanes by its size alone, and the lanes are added up in order.
//! So the result is the same on any number of threads.

use super::model::{Model, Scratch};
use super::objective::{LabelledBatch, Metrics, Objective};
use super::pass::Pass;
use super::simd::{Slab, Strided, Team, add_product, add_scaled, dot};

/// The fewest images that repay a further lane, with its own copy of the gradient.
const LEAST_PER_LANE: usize = 512;
const MOST_LANES: usize = 16;
/// The most floats that all lanes may hold together.
const LANE_MEMORY: usize = 1 << 26;
/// The most images in one pass; their δ stays in the L1 cache.
const MOST_PER_PASS: usize = 256;
/// With convolutions an image is so much work that this many repay a lane.
const CONVOLVED_PER_LANE: usize = 8;
/// The inputs of the first layer whose gradient one core finds at a time.
const INPUTS_AT_ONCE: usize = 32;
const PIECE: usize = 4096;

pub(super) struct Gradient {
    lanes: Vec<Lane>,
    /// Whether every call has the same inputs, which are then prepared once.
    repeats: bool,
    /// After convolutions: the first layer's inputs and δ from all lanes, a row for each image.
    features: Vec<f32>,
    deltas: Slab,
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
        // A power of two shares out evenly between cores.
        let count = match batch {
            _ if !model.stages.is_empty() => batch.div_ceil(CONVOLVED_PER_LANE).min(MOST_LANES),
            0..32 => 1,
            _ => 1 << (batch / LEAST_PER_LANE).clamp(2, most).ilog2(),
        };
        let lane = |number| Lane {
            gradient: model.room_for_gradient(number == 0 || model.stages.is_empty()),
            metrics: Metrics::default(),
            batches: Vec::new(),
            pass: Pass::default(),
            scratch: Scratch::default(),
        };
        Self { lanes: (0..count).map(lane).collect(), repeats, features: Vec::new(), deltas: Slab::default() }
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
        if model.stages.is_empty() {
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
                    objective.prepare(&mut lane.batches[index], model.intake(), samples, epoch);
                    lane.batches[index].batch.q.transpose(None);
                }
                objective.set_dropout(&mut lane.pass, epoch, samples[0]);
                lane.backpropagate(objective, model, index, scale);
            }
        });
    }

    /// Each lane takes a few samples at a time. So many lanes could not each hold the first layer's gradient,
    /// so after each round the cores share that out by rows.
    fn in_rounds(&mut self, objective: &Objective, model: &Model, samples: &[usize], epoch: usize, team: &Team) {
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
                    lane.batches.resize_with(1, LabelledBatch::default);
                    objective.prepare(&mut lane.batches[0], model.intake(), samples, epoch);
                    objective.set_dropout(&mut lane.pass, epoch, samples[0]);
                    lane.backpropagate(objective, model, 0, scale);
                    features[..samples.len() * inputs].copy_from_slice(&lane.scratch.convolved.features);
                    for (row, own) in deltas.chunks_mut(width).zip(lane.pass.delta[0].chunks(nodes)) {
                        row.iter_mut().zip(own).for_each(|(delta, own)| *delta = scale * own);
                    }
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
            for lane in lanes.iter().filter(|lane| !lane[piece.run].is_empty()) {
                add_scaled(gradient, 1.0, &lane[piece.run][piece.start..][..piece.parameters.len()]);
            }
            if piece.are_weights && objective.recipe.lambda > 0.0 {
                add_scaled(gradient, objective.penalty_slope(), piece.parameters);
            }
            apply(piece, gradient);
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

    fn backpropagate(&mut self, objective: &Objective, model: &Model, labelled: usize, scale: f32) {
        let (LabelledBatch { batch, targets, labels }, pass) = (&self.batches[labelled], &mut self.pass);
        model.forward(batch, true, &mut self.scratch, pass);
        self.metrics.add(objective.measure(pass.output_sums(), pass.outputs(), targets, labels));
        pass.backward(&model.rest, targets, objective.recipe.loss);
        self.gradient.add_gradient(model, batch, &mut self.scratch, pass, scale);
    }
}
