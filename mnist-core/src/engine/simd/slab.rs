//! A matrix cut into narrow strips, for the sparse products: a strip's row fits in registers, and a strip suits one core.

use super::{add_weighted_rows, transpose, vectorised};
use ndarray::{Array2, ArrayView2, ShapeBuilder};
use std::ops::Range;

/// Floats in a cache line.
const LINE: usize = 16;
/// The widest slab: eight AVX2 registers.
const MOST_LINES: usize = 4;

/// A matrix as slabs side by side. Where they are cut depends on its width alone, never on the machine.
#[derive(Clone)]
pub(crate) struct Slabs(pub Vec<Slab>);

/// Some of a matrix's columns, row by row, each row padded with zeros to whole cache lines.
#[derive(Default)]
pub(crate) struct Slab {
    columns: Range<usize>,
    rows: usize,
    /// Holds the values from its first cache line on.
    storage: Vec<f32>,
}

impl Slabs {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let lines = columns.div_ceil(LINE);
        // An even number shares out between two cores.
        let count = if lines <= 2 { 1 } else { lines.div_ceil(MOST_LINES).next_multiple_of(2) };
        let edge = |slab: usize| columns.min((slab * lines).div_ceil(count) * LINE);
        Self((0..count).map(|slab| Slab::zeros(rows, edge(slab)..edge(slab + 1))).collect())
    }

    /// Wᵀ: one row per input.
    pub fn from_weights(weights: &Array2<f32>) -> Self {
        let mut slabs = Self::zeros(weights.ncols(), weights.nrows());
        let (weights, inputs) = (weights.as_standard_layout(), weights.ncols());
        let values = weights.as_slice().expect("standard layout");
        for slab in &mut slabs.0 {
            let (nodes, width) = (slab.columns(), slab.width());
            transpose((nodes.len(), inputs), (&values[nodes.start * inputs..], inputs), (slab.values_mut(), width));
        }
        slabs
    }

    /// Undoes [`Self::from_weights`].
    pub fn to_weights(&self) -> Array2<f32> {
        let last = self.0.last().expect("at least one slab");
        let (nodes, inputs) = (last.columns.end, last.rows);
        let mut values = vec![0.0; nodes * inputs];
        for slab in &self.0 {
            let rows = &mut values[slab.columns.start * inputs..];
            transpose((inputs, slab.columns.len()), (slab.values(), slab.width()), (rows, inputs));
        }
        Array2::from_shape_vec((nodes, inputs), values).expect("a row for each node")
    }
}

impl Slab {
    pub fn zeros(rows: usize, columns: Range<usize>) -> Self {
        let storage = vec![0.0; rows * columns.len().next_multiple_of(LINE) + LINE];
        Self { columns, rows, storage }
    }

    /// Just this many floats, or a few more, that start on a cache line.
    pub fn flat(length: usize) -> Self {
        Self::zeros(1, 0..length)
    }

    /// Makes a flat slab at least this long. If it grows, it is all zeros.
    pub fn grow(&mut self, length: usize) {
        if self.rows * self.width() < length || self.storage.is_empty() {
            *self = Self::flat(length);
        }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Which of the whole matrix's columns these are.
    pub fn columns(&self) -> Range<usize> {
        self.columns.clone()
    }

    /// The same columns, with another number of rows.
    pub fn with_rows(&self, rows: usize) -> Self {
        Self::zeros(rows, self.columns.clone())
    }

    /// Takes the other slab's columns and this many rows. The values are then arbitrary.
    pub fn reshape_like(&mut self, other: &Slab, rows: usize) {
        (self.columns, self.rows) = (other.columns.clone(), rows);
        self.storage.resize(self.storage.len().max(rows * self.width() + LINE), 0.0);
    }

    /// The length of a padded row.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.columns.len().next_multiple_of(LINE)
    }

    #[inline(always)]
    pub fn values(&self) -> &[f32] {
        &self.storage[self.place()]
    }

    #[inline(always)]
    pub fn values_mut(&mut self) -> &mut [f32] {
        let place = self.place();
        &mut self.storage[place]
    }

    /// The values without their padding.
    pub fn view(&self) -> ArrayView2<'_, f32> {
        let shape = (self.rows, self.columns.len()).strides((self.width(), 1));
        ArrayView2::from_shape(shape, self.values()).expect("whole rows")
    }

    /// Takes this slab's columns from a whole matrix, `width` wide, times `factor`.
    pub fn copy_from(&mut self, matrix: &[f32], width: usize, factor: f32) {
        let (columns, padded) = (self.columns.clone(), self.width());
        vectorised!(for (own, row) in self.values_mut().chunks_exact_mut(padded).zip(matrix.chunks_exact(width)) {
            own[padded - LINE..][..LINE].fill(0.0);
            copy_scaled(&row[columns.clone()], factor, own);
        });
    }

    /// Undoes [`Self::copy_from`].
    pub fn copy_to(&self, matrix: &mut [f32], width: usize) {
        vectorised!(for (own, row) in self.values().chunks_exact(self.width()).zip(matrix.chunks_exact_mut(width)) {
            copy_scaled(&own[..self.columns.len()], 1.0, &mut row[self.columns.clone()]);
        });
    }

    /// `factor` × the sum of the rows, as a slab of one row.
    pub fn total(&self, factor: f32) -> Slab {
        let mut total = self.with_rows(1);
        add_weighted_rows(total.values_mut(), &vec![factor; self.rows], self.values());
        total
    }

    /// Adds this slab of one row to each of some rows like it.
    pub fn add_to_each(&self, rows: &mut [f32]) {
        vectorised!(for (number, own) in self.values().as_chunks::<LINE>().0.iter().copied().enumerate() {
            for row in rows.chunks_exact_mut(self.width()) {
                let line = &mut row.as_chunks_mut::<LINE>().0[number];
                *line = std::array::from_fn(|lane| line[lane] + own[lane]);
            }
        });
    }

    #[inline(always)]
    fn place(&self) -> Range<usize> {
        let start = self.storage.as_ptr().addr().wrapping_neg() / size_of::<f32>() % LINE;
        start..start + self.rows * self.width()
    }
}

/// For a slab's row, which is too short for the compiler's own vector loop. The last line overlaps the one before it.
#[inline(always)]
fn copy_scaled(from: &[f32], factor: f32, to: &mut [f32]) {
    let Some(last) = from.len().checked_sub(LINE) else {
        return to.iter_mut().zip(from).for_each(|(to, from)| *to = factor * from);
    };
    for start in (0..MOST_LINES).map(|line| line * LINE).filter(|&start| start < from.len()) {
        let start = start.min(last);
        let line: [f32; LINE] = std::array::from_fn(|lane| factor * from[start..start + LINE][lane]);
        to[start..start + LINE].copy_from_slice(&line);
    }
}

// A new allocation has its first cache line somewhere else.
impl Clone for Slab {
    fn clone(&self) -> Self {
        let mut copy = self.with_rows(self.rows);
        copy.values_mut().copy_from_slice(self.values());
        copy
    }
}
