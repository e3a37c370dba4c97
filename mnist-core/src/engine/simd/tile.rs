//! Products whose weights need no packing: a tile of eight sums stays in registers, and each input is broadcast to it.

use super::dispatch;
use fearless_simd::prelude::*;

/// Floats in one of the processor's vectors.
pub(crate) fn lanes() -> usize {
    fn of<S: Simd>(_: S) -> usize {
        S::f32s::LEN
    }
    dispatch!(simd => of(simd))
}

/// A matrix whose rows are `stride` apart.
#[derive(Clone, Copy)]
pub(crate) struct Strided<'a> {
    pub values: &'a [f32],
    pub rows: usize,
    pub columns: usize,
    pub stride: usize,
}

/// For each run of inputs p and vector v: adds Σₖ inputs\[p\]\[k\] × vector v of row k.
#[inline(always)]
pub(super) fn add_to_tile<'a, S: Simd, const P: usize, const V: usize>(
    simd: S,
    sums: &mut [[S::f32s; V]; P],
    (x, starts, length): (&[f32], [usize; P], usize),
    rows: impl Iterator<Item = &'a [f32]>,
) {
    let lanes = S::f32s::LEN;
    // Cut to one length here, so that the loop need check nothing.
    let mut inputs = [&x[..length]; P];
    for p in 0..P {
        inputs[p] = &x[starts[p]..starts[p] + length];
    }
    for (k, row) in (0..length).zip(rows) {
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

/// c += a × the columns of b from `first` on. The rows of b are `b_stride` long, and those of c `width`: whole vectors.
pub(crate) fn add_product(a: Strided<'_>, b: (&[f32], usize, usize), c: &mut [f32], width: usize) {
    dispatch!(simd => {
        let done = add_tiles::<_, 4, 2>(simd, a, b, (c, width), 0);
        add_tiles::<_, 8, 1>(simd, a, b, (c, width), done);
    });
}

/// Covers the columns from `left` on with as many tiles as fit, and returns where they end.
#[inline(always)]
fn add_tiles<S: Simd, const P: usize, const V: usize>(
    simd: S,
    a: Strided<'_>,
    (b, b_stride, first): (&[f32], usize, usize),
    (c, width): (&mut [f32], usize),
    mut left: usize,
) -> usize {
    let lanes = S::f32s::LEN;
    while left + V * lanes <= width {
        for top in (0..a.rows).step_by(P) {
            // Past the last row, a tile repeats it.
            let starts: [usize; P] = std::array::from_fn(|p| (top + p).min(a.rows - 1) * a.stride);
            let mut sums = [[S::f32s::splat(simd, 0.0); V]; P];
            let rows = b.chunks_exact(b_stride).map(|row| &row[first + left..][..V * lanes]);
            add_to_tile(simd, &mut sums, (a.values, starts, a.columns), rows);
            for (sums, row) in sums.into_iter().zip(c[top * width..a.rows * width].chunks_exact_mut(width)) {
                for (sum, out) in sums.into_iter().zip(row[left..].chunks_exact_mut(lanes)) {
                    (sum + S::f32s::from_slice(simd, out)).store_slice(out);
                }
            }
        }
        left += V * lanes;
    }
    left
}
