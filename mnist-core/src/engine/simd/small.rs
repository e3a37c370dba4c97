//! A product with so few weights that matrixmultiply would spend as long packing them as multiplying.

use super::dispatch;
use fearless_simd::{f32x8, prelude::*};
use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayView2, ArrayViewMut2};

/// Rows and vectors of the result that are summed at once: ten registers.
const ROWS: usize = 5;
const LANES: usize = 8;
/// The product's smallest dimension, up to which this file's kernel wins.
const THIN: usize = 16;

/// c = scale × a b, plus the old c if `add` is set.
pub(super) fn product(
    scale: f32,
    a: ArrayView2<'_, f32>,
    b: ArrayView2<'_, f32>,
    add: bool,
    mut c: ArrayViewMut2<'_, f32>,
) {
    let ((rows, inner), columns) = (a.dim(), b.ncols());
    let is_thin = rows.min(inner).min(columns) <= THIN && columns >= LANES;
    let (Some(a_values), Some(c), true) = (a.to_slice_memory_order(), c.as_slice_mut(), is_thin) else {
        return general_mat_mul(scale, &a, &b, f32::from(add), &mut c);
    };
    let (strides, b) = (if a.is_standard_layout() { [inner, 1] } else { [1, rows] }, b.as_standard_layout());
    let b = b.as_slice().expect("standard layout");
    if !add {
        c.fill(0.0);
    }
    dispatch!(simd => for top in (0..rows).step_by(ROWS) {
        // At an edge, a tile overlaps the one before it, and adds only to what is its own.
        let a_row = |row: usize| &a_values[(top + row).min(rows - 1) * strides[0]..][..(inner - 1) * strides[1] + 1];
        let a_rows = [a_row(0), a_row(1), a_row(2), a_row(3), a_row(4)];
        for left in (0..columns).step_by(2 * LANES) {
            let starts = [left, left + LANES].map(|start| start.min(columns - LANES));
            let mut sums = [[f32x8::splat(simd, 0.0); 2]; ROWS];
            for (k, b_row) in b.chunks_exact(columns).enumerate() {
                let b = [f32x8::from_slice(simd, &b_row[starts[0]..][..LANES]), f32x8::from_slice(simd, &b_row[starts[1]..][..LANES])];
                for (sums, a_row) in sums.iter_mut().zip(a_rows) {
                    let a = a_row[k * strides[1]];
                    *sums = [b[0].mul_add(a, sums[0]), b[1].mul_add(a, sums[1])];
                }
            }
            let scales = [own_lanes(simd, starts[0], left, scale), own_lanes(simd, starts[1], left + LANES, scale)];
            for (sums, row) in sums.into_iter().zip(c[top * columns..].chunks_exact_mut(columns)) {
                let old = [f32x8::from_slice(simd, &row[starts[0]..][..LANES]), f32x8::from_slice(simd, &row[starts[1]..][..LANES])];
                for half in [1, 0] {
                    sums[half].mul_add(scales[half], old[half]).store_slice(&mut row[starts[half]..][..LANES]);
                }
            }
        }
    });
}

/// `scale` in the lanes of a vector at `start` that lie at `first` or beyond, and zero in the others.
#[inline(always)]
fn own_lanes<S: Simd>(simd: S, start: usize, first: usize, scale: f32) -> f32x8<S> {
    let is_own = f32x8::from_fn(simd, |lane| lane as f32).simd_ge((first - start) as f32);
    is_own.select(f32x8::splat(simd, scale), f32x8::splat(simd, 0.0))
}
