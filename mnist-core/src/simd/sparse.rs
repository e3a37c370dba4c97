//! Products with a batch of images that skip the blank pixels, four in five of MNIST's.

use super::{Slab, dispatch, sum};
use fearless_simd::prelude::*;

/// Pixels whose rows of weights fit in the L1 cache together.
fn band() -> usize {
    static B: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::env::var("BAND").map_or(96, |s| s.parse().unwrap()));
    *B
}

/// A batch of inputs X = paper + Q, one per row, of which only the non-zero part of Q is stored.
#[derive(Default)]
pub(crate) struct SparseRows {
    paper: f32,
    rows: usize,
    columns: usize,
    by_row: Entries,
    by_column: Entries,
}

#[derive(Default)]
struct Entries {
    indices: Vec<u32>,
    values: Vec<f32>,
    runs: Vec<Run>,
}

/// Entries that all add to one row of a product.
#[derive(Clone, Copy)]
struct Run {
    row: u32,
    start: u32,
    end: u32,
}

impl SparseRows {
    /// Takes `rows` new rows of Q, each written by `fill`.
    pub fn fill(&mut self, rows: usize, columns: usize, paper: f32, fill: &mut dyn FnMut(usize, &mut [f32])) {
        (self.rows, self.columns, self.paper) = (rows, columns, paper);
        let padded = columns.next_multiple_of(16);
        let (bands, mut dense) = (padded.div_ceil(band()), vec![0.0; padded]);
        let Entries { indices, values, runs } = &mut self.by_row;
        runs.resize(bands * rows, Run { row: 0, start: 0, end: 0 });
        let mut end = 0;
        for row in 0..rows {
            fill(row, &mut dense[..columns]);
            if values.len() < end + padded {
                values.resize(end + padded, 0.0);
                indices.resize(end + padded, 0);
            }
            dispatch!(simd => for (number, dense) in dense.chunks(band()).enumerate() {
                let start = end;
                end += compress(simd, dense, number * band(), &mut indices[start..], &mut values[start..]);
                runs[number * rows + row] = Run { row: row as u32, start: start as u32, end: end as u32 };
            });
        }
        runs.retain(|run| run.start < run.end);
    }

    /// Sorts the entries by column too, as [`Self::add_transposed_product`] needs them.
    pub fn index_columns(&mut self) {
        let (from, to) = (&self.by_row, &mut self.by_column);
        let count = from.runs.iter().map(|run| run.end as usize).max().unwrap_or(0);
        let mut next = vec![0; self.columns];
        from.indices[..count].iter().for_each(|&column| next[column as usize] += 1);
        to.runs.clear();
        let mut start = 0;
        for (column, next) in next.iter_mut().enumerate() {
            let end = start + std::mem::replace(next, start);
            to.runs.push(Run { row: column as u32, start, end });
            start = end;
        }
        to.runs.retain(|run| run.start < run.end);
        to.indices.resize(count, 0);
        to.values.resize(count, 0.0);
        for &run in &from.runs {
            let (columns, values) = from.of(run);
            for (&column, &value) in columns.iter().zip(values) {
                let place = next[column as usize] as usize;
                (to.indices[place], to.values[place]) = (run.row, value);
                next[column as usize] += 1;
            }
        }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// out = X W
    pub fn multiply(&self, weights: &Slab, out: &mut Slab) {
        out.values_mut().fill(0.0);
        if self.paper != 0.0 {
            out.add_column_sums(self.paper, weights, self.columns);
        }
        self.by_row.add_product(weights, out);
    }

    /// out += Xᵀ δ
    pub fn add_transposed_product(&self, delta: &Slab, out: &mut Slab) {
        if self.paper != 0.0 {
            out.add_column_sums(self.paper, delta, self.rows);
        }
        self.by_column.add_product(delta, out);
    }

    /// out = X Xᵀ. `scratch` has a row per column of X, and is all zeros before and after.
    pub fn overlaps(&self, scratch: &mut Slab, out: &mut Slab) {
        let width = out.width();
        // xₜ·xₛ = qₜ·qₛ + shareₜ + shareₛ
        let mut shares = vec![self.columns as f32 * self.paper * self.paper / 2.0; width];
        let transposed = scratch.values_mut();
        for &run in &self.by_row.runs {
            let (columns, values) = self.by_row.of(run);
            shares[run.row as usize] += self.paper * sum(values);
            for (&column, &value) in columns.iter().zip(values) {
                transposed[column as usize * width + run.row as usize] = value;
            }
        }
        for (row, own) in out.values_mut().chunks_exact_mut(width).zip(&shares) {
            row.iter_mut().zip(&shares).for_each(|(out, other)| *out = own + other);
        }
        self.by_row.add_product(scratch, out);
        for run in &self.by_column.runs {
            scratch.values_mut()[run.row as usize * width..][..width].fill(0.0);
        }
    }
}

impl Entries {
    #[inline(always)]
    fn of(&self, run: Run) -> (&[u32], &[f32]) {
        let place = run.start as usize..run.end as usize;
        (&self.indices[place.clone()], &self.values[place])
    }

    /// out += self × dense
    fn add_product(&self, dense: &Slab, out: &mut Slab) {
        let (width, dense, out) = (out.width(), dense.values(), out.values_mut());
        dispatch!(simd => match width / 16 {
            1 => self.gather::<_, 1>(simd, dense, out),
            2 => self.gather::<_, 2>(simd, dense, out),
            3 => self.gather::<_, 3>(simd, dense, out),
            _ => self.gather::<_, 4>(simd, dense, out),
        });
    }

    /// The loop where training spends its time: adds up the rows of `dense` that a run names, in registers.
    #[inline(always)]
    fn gather<S: Simd, const LINES: usize>(&self, simd: S, dense: &[f32], out: &mut [f32]) {
        type Line<S> = fearless_simd::f32x16<S>;
        let dense = dense.as_chunks::<16>().0.as_chunks::<LINES>().0;
        let out = out.as_chunks_mut::<16>().0.as_chunks_mut::<LINES>().0;
        // Two sets of sums hide each other's latency, where there are registers for both.
        let two_sets = LINES * 16 / S::f32s::LEN <= 4;
        for &run in &self.runs {
            let (mut indices, mut values) = self.of(run);
            let [mut sums, mut others] = [[Line::splat(simd, 0.0); LINES]; 2];
            while two_sets && let ([i, j, more_indices @ ..], [a, b, more_values @ ..]) = (indices, values) {
                add_row(simd, &mut sums, *a, &dense[*i as usize]);
                add_row(simd, &mut others, *b, &dense[*j as usize]);
                (indices, values) = (more_indices, more_values);
            }
            for (&index, &value) in indices.iter().zip(values) {
                add_row(simd, &mut sums, value, &dense[index as usize]);
            }
            for (line, out) in out[run.row as usize].iter_mut().enumerate() {
                let sum = if two_sets { sums[line] + others[line] } else { sums[line] };
                (sum + Line::load_array_ref(simd, out)).store_array(out);
            }
        }
    }
}

#[inline(always)]
fn add_row<S: Simd, const LINES: usize>(
    simd: S,
    sums: &mut [fearless_simd::f32x16<S>; LINES],
    value: f32,
    row: &[[f32; 16]; LINES],
) {
    for (sum, line) in sums.iter_mut().zip(row) {
        *sum = fearless_simd::f32x16::load_array_ref(simd, line).mul_add(value, *sum);
    }
}

/// Writes the non-zero values with their indices, counted from `first`, and returns how many there are.
#[inline(always)]
fn compress<S: Simd>(simd: S, dense: &[f32], first: usize, indices: &mut [u32], values: &mut [f32]) -> usize {
    let (lanes, mut count) = (S::f32s::LEN, 0);
    let mut places = S::u32s::from_fn(simd, |lane| (first + lane) as u32);
    for chunk in dense.chunks_exact(lanes) {
        let chunk = S::f32s::from_slice(simd, chunk);
        let inked = chunk.simd_ne(0.0);
        chunk.compress(inked).store_slice(&mut values[count..][..lanes]);
        places.compress(inked).store_slice(&mut indices[count..][..lanes]);
        count += inked.to_bitmask().count_ones() as usize;
        places += lanes as u32;
    }
    count
}
