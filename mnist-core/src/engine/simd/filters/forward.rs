//! Convolving and pooling in one go: a pool's four sums stay in registers, and each input is broadcast to them.

use super::{Geometry, Pool};
use crate::engine::simd::dispatch;
use fearless_simd::{f32x8, prelude::*};
use std::ops::Range;

/// A stage's results.
pub(crate) struct Pooled<'a> {
    /// Each pool's largest sum is added to this.
    pub z: &'a mut [f32],
    /// Where its patch starts, as the bits of a float.
    pub winners: &'a mut [f32],
}

/// `packed` has the filters two vectors at a time: a row for each tap.
pub(crate) fn convolve(geometry: &Geometry, x: &[f32], packed: &[f32], pools: &[Pool], mut out: Pooled<'_>) {
    dispatch!(simd => convolve_with(simd, geometry, x, packed, pools, &mut out));
}

#[inline(always)]
fn convolve_with<S: Simd>(simd: S, geometry: &Geometry, x: &[f32], packed: &[f32], pools: &[Pool], out: &mut Pooled) {
    let (lanes, [across, down]) = (S::f32s::LEN, geometry.steps);
    let (square, taps) = ([0, across, down, down + across], geometry.runs.len() * geometry.run_length);
    let is_usual_first = across == 1 && taps == 25;
    for first in (0..geometry.depth).step_by(2 * lanes) {
        let (weights, width) = (&packed[first * taps..], (geometry.depth - first).min(2 * lanes));
        if width > lanes && !is_usual_first {
            for pool in pools {
                let [a, b, c, d] = tile::<S, 4, 2>(simd, geometry, &x[pool.input as usize..], square, weights);
                out.keep_largest(simd, [a[0], b[0], c[0], d[0]], geometry, pool, first);
                out.keep_largest(simd, [a[1], b[1], c[1], d[1]], geometry, pool, first + lanes);
            }
            continue;
        }
        // One vector of filters takes two pools to keep the processor busy.
        for left in (0..width).step_by(lanes) {
            for pair in pools.chunks(2) {
                let (one, other) = (&pair[0], &pair[pair.len() - 1]);
                let (x, gap) = (&x[one.input as usize..], (other.input - one.input) as usize);
                let sums = if is_usual_first {
                    five_by_five(simd, x, [0, down, gap, gap + down], down, &weights[left..], width)
                } else {
                    let starts = std::array::from_fn(|place| place / 4 * gap + square[place % 4]);
                    tile::<S, 8, 1>(simd, geometry, x, starts, weights)
                };
                out.keep_largest(simd, [sums[0][0], sums[1][0], sums[2][0], sums[3][0]], geometry, one, first + left);
                if pair.len() == 2 {
                    let sums = [sums[4][0], sums[5][0], sums[6][0], sums[7][0]];
                    out.keep_largest(simd, sums, geometry, other, first + left);
                }
            }
        }
    }
}

/// The sums of `V` vectors of filters, for the patches at `P` starts.
#[inline(always)]
fn tile<S: Simd, const P: usize, const V: usize>(
    simd: S,
    geometry: &Geometry,
    x: &[f32],
    starts: [usize; P],
    mut weights: &[f32],
) -> [[S::f32s; V]; P] {
    let (mut sums, width) = ([[S::f32s::splat(simd, 0.0); V]; P], V * S::f32s::LEN);
    for &run in &geometry.runs {
        let rows;
        (rows, weights) = weights.split_at(geometry.run_length * width);
        add_to_tile(simd, &mut sums, (&x[run..], starts, geometry.run_length), rows);
    }
    sums
}

/// For each run of inputs p and vector v: adds Σₖ inputs\[p\]\[k\] × vector v of row k.
#[inline(always)]
pub(super) fn add_to_tile<S: Simd, const P: usize, const V: usize>(
    simd: S,
    sums: &mut [[S::f32s; V]; P],
    (x, starts, length): (&[f32], [usize; P], usize),
    rows: &[f32],
) {
    let lanes = S::f32s::LEN;
    // Cut to one length here, so that the loop need check nothing.
    let mut inputs = [&x[..length]; P];
    for p in 0..P {
        inputs[p] = &x[starts[p]..starts[p] + length];
    }
    for (k, row) in (0..length).zip(rows.chunks_exact(V * lanes)) {
        let mut weights = [S::f32s::splat(simd, 0.0); V];
        for v in 0..V {
            weights[v] = S::f32s::from_slice(simd, &row[v * lanes..][..lanes]);
        }
        for p in 0..P {
            let input = S::f32s::splat(simd, inputs[p][k]);
            for v in 0..V {
                sums[p][v] = weights[v].mul_add(input, sums[p][v]);
            }
        }
    }
}

/// The usual first stage, at each start and one pixel to the right of it. The two share their broadcasts.
#[inline(always)]
fn five_by_five<S: Simd>(
    simd: S,
    x: &[f32],
    starts: [usize; 4],
    down: usize,
    packed: &[f32],
    width: usize,
) -> [[S::f32s; 1]; 8] {
    let mut sums = [[S::f32s::splat(simd, 0.0)]; 8];
    for y in 0..5 {
        let mut weights = [S::f32s::splat(simd, 0.0); 5];
        for tap in 0..5 {
            weights[tap] = S::f32s::from_slice(simd, &packed[(5 * y + tap) * width..][..S::f32s::LEN]);
        }
        for start in 0..4 {
            let pixels = &x[starts[start] + y * down..][..6];
            for tap in 0..5 {
                sums[2 * start][0] = weights[tap].mul_add(pixels[tap], sums[2 * start][0]);
                sums[2 * start + 1][0] = weights[tap].mul_add(pixels[tap + 1], sums[2 * start + 1][0]);
            }
        }
    }
    sums
}

impl Pooled<'_> {
    /// Takes a pool's four sums, for the vector of filters from `first` on.
    #[inline(always)]
    pub(super) fn keep_largest<S: Simd>(
        &mut self,
        simd: S,
        sums: [S::f32s; 4],
        geometry: &Geometry,
        pool: &Pool,
        first: usize,
    ) {
        let [across, down] = geometry.steps;
        let square = [0, across, down, down + across];
        let (mut largest, mut winner) = (sums[0], S::f32s::splat(simd, f32::from_bits(pool.input)));
        for place in 1..4 {
            let wins = sums[place].simd_gt(largest);
            largest = wins.select(sums[place], largest);
            winner = wins.select(S::f32s::splat(simd, f32::from_bits(pool.input + square[place] as u32)), winner);
        }
        let start = pool.output as usize + first;
        let z = &mut self.z[start..][..S::f32s::LEN];
        (largest + S::f32s::from_slice(simd, z)).store_slice(z);
        winner.store_slice(&mut self.winners[start..][..S::f32s::LEN]);
    }
}

/// Writes the biases, which are whole vectors, to every place.
pub(crate) fn fill_places(z: &mut [f32], bias: &[f32]) {
    #[inline(always)]
    fn with<S: Simd>(simd: S, z: &mut [f32], bias: &[f32]) {
        for (vector, own) in bias.chunks_exact(S::f32s::LEN).enumerate() {
            let own = S::f32s::from_slice(simd, own);
            for place in z.chunks_exact_mut(bias.len()) {
                own.store_slice(&mut place[vector * S::f32s::LEN..][..S::f32s::LEN]);
            }
        }
    }
    dispatch!(simd => with(simd, z, bias));
}

/// From the first to the last column that has ink in any of these rows. Eight more floats must follow them.
pub(crate) fn inked_columns(x: &[f32], rows: usize, width: usize) -> Range<usize> {
    let (mut start, mut end) = (width, 0);
    dispatch!(simd => for left in (0..width).step_by(8) {
        let mut ink = f32x8::splat(simd, 0.0).to_bits();
        for row in 0..rows {
            ink |= f32x8::from_slice(simd, &x[row * width + left..][..8]).to_bits();
        }
        let inked = (!ink.simd_eq(0)).to_bitmask() & ((1 << (width - left).min(8)) - 1);
        start = start.min(if inked == 0 { width } else { left + inked.trailing_zeros() as usize });
        end = if inked == 0 { end } else { left + 64 - inked.leading_zeros() as usize };
    });
    start..end
}
