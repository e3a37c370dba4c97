//! A product with so few weights that matrixmultiply would spend as long packing them as multiplying.

use super::{Slab, dispatch, holds_a_line, transpose};
use fearless_simd::{f32x8, prelude::*};
use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayView2, ArrayViewMut2};

/// This file's kernel wins if one of the product's three dimensions is thin, or all are small.
const THIN: usize = 16;
const SMALL: usize = 256;

/// c = scale × a b, plus the old c if `add` is set.
pub(super) fn product(
    scale: f32,
    a: ArrayView2<'_, f32>,
    b: ArrayView2<'_, f32>,
    add: bool,
    mut c: ArrayViewMut2<'_, f32>,
) {
    let ((rows, inner), columns) = (a.dim(), b.ncols());
    let wins = columns >= 8 && (rows.min(inner).min(columns) <= THIN || rows.max(inner).max(columns) <= SMALL);
    let (Some(a_values), Some(mut b_values), Some(c), true) = (
        a.to_slice_memory_order(),
        b.to_slice_memory_order(),
        c.as_slice_mut(),
        wins && is_forwards(a) && is_forwards(b),
    ) else {
        return general_mat_mul(scale, &a, &b, f32::from(add), &mut c);
    };
    let mut turned;
    if !b.is_standard_layout() {
        turned = Slab::flat(b.len());
        transpose((columns, inner), (b_values, inner), (turned.values_mut(), columns));
        b_values = &turned.values()[..b.len()];
    }
    if !add {
        c.fill(0.0);
    }
    let strides = if a.is_standard_layout() { [inner, 1] } else { [1, rows] };
    let product = Product { scale, a: a_values, strides, b: b_values, shape: [rows, inner, columns] };
    dispatch!(simd => product.add_to(simd, c));
}

/// Whether it lies row after row or column after column, with no axis reversed.
fn is_forwards(matrix: ArrayView2<'_, f32>) -> bool {
    matrix.is_standard_layout() || matrix.t().is_standard_layout()
}

#[derive(Clone, Copy)]
struct Product<'a> {
    scale: f32,
    /// With how far apart its rows and its columns are.
    a: &'a [f32],
    strides: [usize; 2],
    b: &'a [f32],
    shape: [usize; 3],
}

impl Product<'_> {
    #[inline(always)]
    fn add_to<S: Simd>(&self, simd: S, c: &mut [f32]) {
        match self.shape[2] {
            49.. if holds_a_line(simd) => self.in_tiles::<S, S::f32s, 5, 4>(simd, c),
            16.. if holds_a_line(simd) => self.in_tiles::<S, S::f32s, 5, 2>(simd, c),
            _ => self.in_tiles::<S, f32x8<S>, 5, 2>(simd, c),
        }
    }

    /// A tile of `ROWS` × `VECTORS` sums stays in registers. At an edge, vectors overlap and add only to their own lanes.
    #[inline(always)]
    fn in_tiles<S: Simd, V: SimdFloat<S, Element = f32>, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        c: &mut [f32],
    ) {
        let (Self { scale, a, strides, b, shape: [rows, inner, columns] }, zero) = (*self, V::splat(simd, 0.0));
        for left in (0..columns).step_by(VECTORS * V::LEN) {
            let (mut starts, mut scales) = ([0; VECTORS], [zero; VECTORS]);
            for v in 0..VECTORS {
                starts[v] = (left + v * V::LEN).min(columns - V::LEN);
                let is_own = V::from_fn(simd, |lane| lane as f32).simd_ge((left + v * V::LEN - starts[v]) as f32);
                scales[v] = is_own.select(V::splat(simd, scale), zero);
            }
            for top in (0..rows).step_by(ROWS) {
                let (mut sums, mut a_rows) = ([[zero; VECTORS]; ROWS], [&a[..=(inner - 1) * strides[1]]; ROWS]);
                for row in 0..ROWS {
                    a_rows[row] = &a[(top + row).min(rows - 1) * strides[0]..][..a_rows[0].len()];
                }
                for k in 0..inner {
                    let (b_row, mut b) = (&b[k * columns..][..columns], [zero; VECTORS]);
                    for v in 0..VECTORS {
                        b[v] = V::from_slice(simd, &b_row[starts[v]..starts[v] + V::LEN]);
                    }
                    for row in 0..ROWS {
                        let a = V::splat(simd, a_rows[row][k * strides[1]]);
                        for v in 0..VECTORS {
                            sums[row][v] = b[v].mul_add(a, sums[row][v]);
                        }
                    }
                }
                for row in 0..ROWS {
                    let Some(c) = c.get_mut((top + row) * columns..(top + row + 1) * columns) else { break };
                    for v in 0..VECTORS {
                        sums[row][v] = sums[row][v].mul_add(scales[v], V::from_slice(simd, &c[starts[v]..][..V::LEN]));
                    }
                    for v in (0..VECTORS).rev() {
                        sums[row][v].store_slice(&mut c[starts[v]..][..V::LEN]);
                    }
                }
            }
        }
    }
}
