//! Squares of numbers, a vector to a row, that are turned over in registers.

use super::{Slab, Slabs, dispatch};
use fearless_simd::prelude::*;
use ndarray::Array2;

/// The longest vector. With a shorter one, only a square's first rows are used.
pub(super) const SIDE: usize = 16;
pub(super) type Square<S> = [<S as Simd>::f32s; SIDE];

/// Floats in one of the processor's vectors.
pub(crate) fn lanes() -> usize {
    fn of<S: Simd>(_: S) -> usize {
        S::f32s::LEN
    }
    dispatch!(simd => of(simd))
}

#[inline(always)]
pub(super) fn transposed<S: Simd>(mut rows: Square<S>) -> Square<S> {
    #[inline(always)]
    fn shuffled<S: Simd>(rows: Square<S>) -> Square<S> {
        let (half, mut next) = (S::f32s::LEN / 2, rows);
        for row in 0..half {
            (next[2 * row], next[2 * row + 1]) = rows[row].interleave(rows[half + row]);
        }
        next
    }
    rows = shuffled::<S>(shuffled::<S>(rows));
    if S::f32s::LEN > 4 {
        rows = shuffled::<S>(rows);
    }
    if S::f32s::LEN > 8 { shuffled::<S>(rows) } else { rows }
}

/// Rows for columns, in the standard layout.
pub(crate) fn turned(matrix: &Array2<f32>) -> Array2<f32> {
    let ((rows, columns), matrix) = (matrix.dim(), matrix.as_standard_layout());
    let mut values = vec![0.0; matrix.len()];
    transpose((rows, columns), (matrix.as_slice().expect("standard layout"), columns), (&mut values, rows));
    Array2::from_shape_vec((columns, rows), values).expect("as many values")
}

/// Writes the rows of a matrix down the columns of another. Each comes with the distance between its rows.
pub(crate) fn transpose(shape: (usize, usize), from: (&[f32], usize), to: (&mut [f32], usize)) {
    dispatch!(simd => transpose_with(simd, shape, from, to));
}

#[inline(always)]
fn transpose_with<S: Simd>(
    simd: S,
    (rows, columns): (usize, usize),
    (from, from_stride): (&[f32], usize),
    (to, to_stride): (&mut [f32], usize),
) {
    let lanes = S::f32s::LEN;
    if rows.min(columns) < lanes {
        for row in 0..rows {
            (0..columns).for_each(|column| to[column * to_stride + row] = from[row * from_stride + column]);
        }
        return;
    }
    // At an edge, a square overlaps the one before it.
    for top in (0..rows).step_by(lanes).map(|top| top.min(rows - lanes)) {
        for left in (0..columns).step_by(lanes).map(|left| left.min(columns - lanes)) {
            let mut square = [S::f32s::splat(simd, 0.0); SIDE];
            for row in 0..lanes {
                square[row] = S::f32s::from_slice(simd, &from[(top + row) * from_stride + left..][..lanes]);
            }
            let square = transposed::<S>(square);
            for row in 0..lanes {
                square[row].store_slice(&mut to[(left + row) * to_stride + top..][..lanes]);
            }
        }
    }
}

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
