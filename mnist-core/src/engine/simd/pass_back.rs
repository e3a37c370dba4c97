//! The error of the first dense layer's inputs, which convolution stages need. The slabs are read as they lie.

use super::square::{SIDE, Square};
use super::{Slab, Slabs, dispatch};
use fearless_simd::prelude::*;

/// out = δ W, from the slabs of δ and of Wᵀ. The rows of `out` are padded to whole cache lines.
pub(crate) fn pass_back(deltas: &[Slab], weights: &Slabs, out: &mut [f32]) {
    dispatch!(simd => pass_back_with(simd, deltas, weights, out));
}

#[inline(always)]
fn pass_back_with<S: Simd>(simd: S, deltas: &[Slab], weights: &Slabs, out: &mut [f32]) {
    let (lanes, inputs) = (S::f32s::LEN, weights.0[0].rows());
    for top in (0..inputs).step_by(lanes) {
        for (image, out) in out.chunks_exact_mut(inputs.next_multiple_of(SIDE)).enumerate() {
            // Each input's sum is spread over a vector, until all are added up together.
            let mut sums = [S::f32s::splat(simd, 0.0); SIDE];
            for (deltas, weights) in deltas.iter().zip(&weights.0) {
                let (width, delta) = (weights.width(), &deltas.values()[image * weights.width()..]);
                let rows = &weights.values()[top * width..];
                match width / SIDE {
                    1 => add_dots::<S, 16>(simd, &mut sums, delta, rows),
                    2 => add_dots::<S, 32>(simd, &mut sums, delta, rows),
                    3 => add_dots::<S, 48>(simd, &mut sums, delta, rows),
                    _ => add_dots::<S, 64>(simd, &mut sums, delta, rows),
                }
            }
            totals::<S>(sums).store_slice(&mut out[top..][..lanes]);
        }
    }
}

#[inline(always)]
fn add_dots<S: Simd, const WIDTH: usize>(simd: S, sums: &mut Square<S>, delta: &[f32], rows: &[f32]) {
    let (lanes, mut rows) = (S::f32s::LEN, rows);
    let last;
    if rows.len() < lanes * WIDTH {
        last = [rows, &[0.0; 64 * SIDE]].concat();
        rows = &last;
    }
    let (delta, rows) = (&delta[..WIDTH], &rows[..lanes * WIDTH]);
    for left in (0..WIDTH / lanes).map(|vector| vector * lanes) {
        let delta = S::f32s::from_slice(simd, &delta[left..left + lanes]);
        for input in 0..lanes {
            sums[input] = S::f32s::from_slice(simd, &rows[input * WIDTH + left..][..lanes]).mul_add(delta, sums[input]);
        }
    }
}

/// Each row's total.
#[inline(always)]
fn totals<S: Simd>(rows: Square<S>) -> S::f32s {
    #[inline(always)]
    fn halved<S: Simd>(mut rows: Square<S>, count: usize) -> Square<S> {
        for row in 0..count.min(S::f32s::LEN / 2) {
            let (even, odd) = rows[2 * row].deinterleave(rows[2 * row + 1]);
            rows[row] = even + odd;
        }
        rows
    }
    let half = S::f32s::LEN / 2;
    halved::<S>(halved::<S>(halved::<S>(halved::<S>(rows, half), half / 2), half / 4), half / 8)[0]
}
