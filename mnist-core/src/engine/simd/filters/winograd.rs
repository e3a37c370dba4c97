//! Winograd's F(2×2, 5×5), after Lavin and Gray (2016): a pool's four sums for 36 multiplications in place of 100.
//!
//! With d a map's 6×6 inputs and g a filter's taps for that map, the sums are Aᵀ \[Σ over maps (G g Gᵀ) ⊙ (Bᵀ d B)\] A.

use super::forward::{Pooled, add_to_tile};
use super::{Geometry, Pool};
use crate::engine::simd::{Slab, add_weighted_rows, dispatch, holds_a_line};
use fearless_simd::prelude::*;

/// The numbers that a filter's 25 taps become.
pub(crate) const POINTS: usize = 36;

// These evaluate polynomials at 0, ±1, ±2 and ∞, and interpolate their product.
const G: [[f32; 5]; 6] = [
    [1.0 / 4.0, 0.0, 0.0, 0.0, 0.0],
    [-1.0 / 6.0, -1.0 / 6.0, -1.0 / 6.0, -1.0 / 6.0, -1.0 / 6.0],
    [-1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0],
    [1.0 / 24.0, 1.0 / 12.0, 1.0 / 6.0, 1.0 / 3.0, 2.0 / 3.0],
    [1.0 / 24.0, -1.0 / 12.0, 1.0 / 6.0, -1.0 / 3.0, 2.0 / 3.0],
    [0.0, 0.0, 0.0, 0.0, 1.0],
];

#[inline(always)]
fn times_b<S: Simd>([a, b, c, d, e, f]: [S::f32s; 6]) -> [S::f32s; 6] {
    let (even, odd) = (c.mul_add(-4.0, e), b.mul_add(-4.0, d));
    let (far_even, far_odd) = (e - c, d - b);
    [
        a.mul_add(4.0, c.mul_add(-5.0, e)),
        even + odd,
        even - odd,
        far_odd.mul_add(2.0, far_even),
        far_odd.mul_add(-2.0, far_even),
        b.mul_add(4.0, d.mul_add(-5.0, f)),
    ]
}

#[inline(always)]
fn times_a<S: Simd>([a, b, c, d, e, f]: [S::f32s; 6]) -> [S::f32s; 2] {
    [a + (b + c) + (d + e), (d - e).mul_add(2.0, b - c) + f]
}

/// G g Gᵀ. The taps come as 25 rows of one length, and the points go as 36.
pub(crate) fn transform_filters(taps: &[f32], points: &mut [f32]) {
    let length = taps.len() / 25;
    let mut across = vec![0.0; 5 * length];
    points.fill(0.0);
    for (down, points) in G.iter().zip(points.chunks_exact_mut(6 * length)) {
        across.fill(0.0);
        add_weighted_rows(&mut across, down, taps);
        G.iter().zip(points.chunks_exact_mut(length)).for_each(|(g, point)| add_weighted_rows(point, g, &across));
    }
}

/// The same as [`super::convolve`], with the filters transformed.
pub(crate) fn convolve_transformed(
    geometry: &Geometry,
    x: &[f32],
    packed: &[f32],
    pools: &[Pool],
    mut out: Pooled<'_>,
    scratch: &mut Slab,
) {
    dispatch!(simd => if holds_a_line(simd) {
        convolve_with::<_, 8>(simd, geometry, x, packed, pools, &mut out, scratch)
    } else {
        convolve_with::<_, 4>(simd, geometry, x, packed, pools, &mut out, scratch)
    });
}

/// Takes `P` pools at a time.
#[inline(always)]
fn convolve_with<S: Simd, const P: usize>(
    simd: S,
    geometry: &Geometry,
    x: &[f32],
    packed: &[f32],
    pools: &[Pool],
    out: &mut Pooled<'_>,
    scratch: &mut Slab,
) {
    let (lanes, input_depth) = (S::f32s::LEN, geometry.steps[0]);
    scratch.grow(P * POINTS * input_depth);
    let inputs = scratch.values_mut();
    let six = [S::f32s::splat(simd, 0.0); 6];
    let mut products = Products::<S, P> { row: [[six; 2]; P], halves: [[[six; 2]; 2]; P] };
    for pools in pools.chunks(P) {
        for (pool, inputs) in pools.iter().zip(inputs.chunks_exact_mut(POINTS * input_depth)) {
            transform_input(simd, geometry, &x[pool.input as usize..], inputs);
        }
        for first in (0..geometry.depth).step_by(2 * lanes) {
            let weights = &packed[first * POINTS * geometry.maps..];
            let vectors = if first + lanes < geometry.depth {
                products.multiply::<2>(simd, geometry, inputs, weights)
            } else {
                products.multiply::<1>(simd, geometry, inputs, weights)
            };
            for (pool, halves) in pools.iter().zip(&products.halves) {
                for (vector, &[left, right]) in halves[..vectors].iter().enumerate() {
                    let (left, right) = (times_a::<S>(left), times_a::<S>(right));
                    out.keep_largest(
                        simd,
                        [left[0], right[0], left[1], right[1]],
                        geometry,
                        pool,
                        first + vector * lanes,
                    );
                }
            }
        }
    }
}

/// Bᵀ d B for every map, point after point.
#[inline(always)]
fn transform_input<S: Simd>(simd: S, geometry: &Geometry, x: &[f32], out: &mut [f32]) {
    let (lanes, [across, down]) = (S::f32s::LEN, geometry.steps);
    for first in (0..across).step_by(lanes) {
        let mut rows = [[S::f32s::splat(simd, 0.0); 6]; 6];
        for (y, row) in rows.iter_mut().enumerate() {
            for (place, value) in row.iter_mut().enumerate() {
                *value = S::f32s::from_slice(simd, &x[y * down + place * across + first..][..lanes]);
            }
            *row = times_b::<S>(*row);
        }
        for place in 0..6 {
            let column =
                [rows[0][place], rows[1][place], rows[2][place], rows[3][place], rows[4][place], rows[5][place]];
            for (y, value) in times_b::<S>(column).into_iter().enumerate() {
                value.store_slice(&mut out[(6 * y + place) * across + first..][..lanes]);
            }
        }
    }
}

/// For each pool and each of two vectors of filters.
struct Products<S: Simd, const P: usize> {
    /// Six points of the sum over the maps. All 36 would not stay in the L1 cache.
    row: [[[S::f32s; 6]; 2]; P],
    /// That sum times A: its left and its right column.
    halves: [[[[S::f32s; 6]; 2]; 2]; P],
}

impl<S: Simd, const P: usize> Products<S, P> {
    /// Fills `halves` for `V` vectors of filters, and returns `V`.
    #[inline(always)]
    fn multiply<const V: usize>(&mut self, simd: S, geometry: &Geometry, inputs: &[f32], weights: &[f32]) -> usize {
        let (input_depth, length) = (geometry.steps[0], geometry.maps * V * S::f32s::LEN);
        let starts = std::array::from_fn(|p| p * POINTS * input_depth);
        for y in 0..6 {
            for (x, point) in (6 * y..6 * y + 6).enumerate() {
                let mut sums = [[S::f32s::splat(simd, 0.0); V]; P];
                let own = (&inputs[point * input_depth..], starts, geometry.maps);
                add_to_tile(simd, &mut sums, own, &weights[point * length..]);
                for p in 0..P {
                    for v in 0..V {
                        self.row[p][v][x] = sums[p][v];
                    }
                }
            }
            for p in 0..P {
                for v in 0..V {
                    [self.halves[p][v][0][y], self.halves[p][v][1][y]] = times_a::<S>(self.row[p][v]);
                }
            }
        }
        V
    }
}
