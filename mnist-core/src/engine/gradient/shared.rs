//! A mini-batch's gradient for the first layer, shared out by pixels.
//!
//! That layer has nearly all the weights. Since no lane needs a copy of its gradient, a few images repay a lane.

use super::MOST_LANES;
use crate::engine::model::Model;
use crate::engine::simd::{BLOCK, Columns, Images, MOST_IMAGES, Slab, add_to_rows, add_weighted_rows};
use std::sync::{Mutex, MutexGuard};

const LEAST_PER_LANE: usize = 48;
/// The δ of this many images stays in the L1 cache.
const GROUP: usize = 128;

pub(super) struct Shared {
    pub lanes: usize,
    pub images_per_lane: usize,
    /// The first layer's δ, slab by slab, with a row for each image.
    deltas: Vec<Slab>,
    /// Working space for each block of pixels, and each group of lanes.
    blocks: Vec<Mutex<Vec<Columns>>>,
}

/// The same, once the lanes have done their part.
pub(super) struct FirstLayer<'a> {
    shared: &'a Shared,
    images: Vec<&'a Images>,
    /// What blank paper adds to every row of each slab.
    paper_rows: Vec<Vec<f32>>,
}

pub(super) struct Block<'a> {
    layer: &'a FirstLayer<'a>,
    groups: MutexGuard<'a, Vec<Columns>>,
}

impl Shared {
    /// None for a batch so large that each lane might as well have its own gradient.
    pub fn new(model: &Model, batch: usize) -> Option<Self> {
        // A lane clears and adds up the later layers' gradient. That should be under a twentieth of its work.
        let later: usize = model.rest.layers.iter().map(|layer| layer.weights.len()).sum();
        let per_image = 3000 + 30 * model.rest.layers[0].nodes() + later / 10;
        let least = LEAST_PER_LANE.max(20 * later / per_image);
        let lanes = (1 << (batch / least).clamp(1 + usize::from(batch >= 32), MOST_LANES).ilog2())
            .max(batch.div_ceil(MOST_IMAGES));
        (lanes <= MOST_LANES).then(|| Self {
            lanes,
            images_per_lane: batch.div_ceil(lanes),
            deltas: model.first.0.iter().map(|slab| slab.with_rows(batch.next_multiple_of(lanes))).collect(),
            blocks: (0..model.first.0[0].rows().div_ceil(BLOCK)).map(|_| Mutex::default()).collect(),
        })
    }

    /// The width of a slab, if this run of parameters is one.
    pub fn width_of(&self, run: usize) -> Option<usize> {
        self.deltas.get(run).map(Slab::width)
    }

    /// Each lane's rows of each slab.
    pub fn deltas_by_lane(&mut self) -> Vec<Vec<&mut [f32]>> {
        let mut lanes: Vec<Vec<_>> = (0..self.lanes).map(|_| Vec::new()).collect();
        for slab in &mut self.deltas {
            let length = self.images_per_lane * slab.width();
            lanes.iter_mut().zip(slab.values_mut().chunks_mut(length)).for_each(|(lane, rows)| lane.push(rows));
        }
        lanes
    }

    pub fn with_images<'a>(&'a self, images: Vec<&'a Images>, paper: f32) -> FirstLayer<'a> {
        let papers = vec![paper; images.iter().map(|part| part.rows()).sum()];
        let paper_row = |deltas: &Slab| {
            let mut row = vec![0.0; deltas.width()];
            add_weighted_rows(&mut row, &papers, deltas.values());
            row
        };
        FirstLayer {
            shared: self,
            images,
            paper_rows: self.deltas.iter().filter(|_| paper != 0.0).map(paper_row).collect(),
        }
    }

    fn lanes_per_group(&self) -> usize {
        (GROUP / self.images_per_lane).max(1)
    }
}

impl FirstLayer<'_> {
    /// Turns one block of pixels into columns, if there is such a block.
    pub fn block(&self, number: usize) -> Option<Block<'_>> {
        let mut groups = self.shared.blocks.get(number)?.lock().expect("no panics");
        let parts = self.images.chunks(self.shared.lanes_per_group());
        groups.resize_with(parts.len(), Columns::default);
        groups.iter_mut().zip(parts).for_each(|(columns, parts)| columns.take_block(parts, number));
        Some(Block { layer: self, groups })
    }
}

impl Block<'_> {
    /// Adds this block's rows of one slab's gradient.
    pub fn add_gradient(&self, slab: usize, gradient: &mut [f32]) {
        let (shared, deltas) = (self.layer.shared, &self.layer.shared.deltas[slab]);
        let group_length = shared.lanes_per_group() * shared.images_per_lane * deltas.width();
        for (columns, rows) in self.groups.iter().zip(deltas.values().chunks(group_length)) {
            columns.add_product(rows, gradient, deltas.width());
        }
        if let Some(row) = self.layer.paper_rows.get(slab) {
            add_to_rows(gradient, row.into());
        }
    }
}
