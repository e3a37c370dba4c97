//! Squares of numbers, a vector to a row, that are turned over in registers.

use super::dispatch;
use fearless_simd::prelude::*;
use ndarray::Array2;

/// The longest vector. With a shorter one, only a square's first rows are used.
pub(super) const SIDE: usize = 16;
pub(super) type Square<S> = [<S as Simd>::f32s; SIDE];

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
