//! Dense products. A slice holds one sample per row; a matrix of weights is `to` × `from`.
//!
//! Many rows go to matrixmultiply. One row does not repay its packing, and has small kernels of its own.

use super::small::product;
use super::{dispatch, vectorised};
use fearless_simd::{f32x16, prelude::*};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut2};

/// This many rows of any length make a whole number of vectors.
const ROWS_TOGETHER: usize = 16;

/// out = x Wᵀ
pub(crate) fn multiply_transposed(x: &[f32], weights: &Array2<f32>, out: &mut [f32]) {
    let (to, from) = weights.dim();
    match weights.as_slice() {
        Some(rows) if x.len() == from => dispatch!(simd => dot_with_rows(simd, x, rows, out)),
        _ => product(1.0, matrix(x, from), weights.t(), false, matrix_mut(out, to)),
    }
}

/// out = e W
pub(crate) fn multiply(e: &[f32], weights: &Array2<f32>, out: &mut [f32]) {
    let (to, from) = weights.dim();
    match weights.as_slice() {
        Some(rows) if e.len() == to => {
            out.fill(0.0);
            add_weighted_rows(out, e, rows);
        }
        _ => product(1.0, matrix(e, to), weights.view(), false, matrix_mut(out, from)),
    }
}

/// W += scale × δᵀ x
pub(crate) fn add_outer_products(weights: &mut Array2<f32>, scale: f32, delta: &[f32], x: &[f32]) {
    let (to, from) = weights.dim();
    match weights.as_slice_mut() {
        Some(rows) if x.len() == from => dispatch!(simd => {
            for (index, delta) in delta.iter().enumerate() {
                add_scaled_with(simd, &mut rows[index * from..][..from], scale * delta, x);
            }
        }),
        _ => product(scale, matrix(delta, to).t(), matrix(x, from), true, weights.view_mut()),
    }
}

/// out += Σₖ weights\[k\] × row k, where the rows are as long as `out`.
pub(crate) fn add_weighted_rows(out: &mut [f32], weights: &[f32], rows: &[f32]) {
    dispatch!(simd => add_weighted_rows_with(simd, out, weights, rows));
}

/// Adds `bias` to every row.
pub(crate) fn add_to_rows(rows: &mut [f32], bias: ArrayView1<'_, f32>) {
    let repeated = bias.to_vec().repeat((rows.len() / bias.len()).min(ROWS_TOGETHER));
    dispatch!(simd => for rows in rows.chunks_mut(repeated.len()) { add_scaled_with(simd, rows, 1.0, &repeated[..rows.len()]) });
}

/// bias += scale × every row
pub(crate) fn add_rows(bias: &mut Array1<f32>, scale: f32, rows: &[f32]) {
    let mut sums = vec![0.0; rows.len().min(bias.len() * ROWS_TOGETHER)];
    dispatch!(simd => for rows in rows.chunks(sums.len()) { add_scaled_with(simd, &mut sums, scale, rows) });
    sums.chunks(bias.len()).for_each(|sums| *bias += &ArrayView1::from(sums));
}

/// out += scale × x
pub(crate) fn add_scaled(out: &mut [f32], scale: f32, x: &[f32]) {
    dispatch!(simd => add_scaled_with(simd, out, scale, x));
}

/// For a few dozen floats, which `copy_from_slice` would hand to a library call.
#[inline(always)]
pub(crate) fn copy_short(from: &[f32], to: &mut [f32]) {
    let length = from.len();
    if !(16..=32).contains(&length) {
        return to.copy_from_slice(from);
    }
    to[..16].copy_from_slice(&from[..16]);
    to[length - 16..length].copy_from_slice(&from[length - 16..length]);
}

/// values ×= factor
pub(crate) fn scale(values: &mut [f32], factor: f32) {
    if factor != 1.0 {
        vectorised!(for value in values {
            *value *= factor
        });
    }
}

/// Σ aᵢ bᵢ, summed in float64.
pub(crate) fn dot(a: &[f32], b: &[f32]) -> f64 {
    vectorised! {
        let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
        let mut lanes = [0.0; 16];
        for (a, b) in a.iter().zip(b) {
            for lane in 0..16 {
                lanes[lane] += f64::from(a[lane]) * f64::from(b[lane]);
            }
        }
        let rest = a_rest.iter().zip(b_rest).map(|(&a, &b)| f64::from(a) * f64::from(b));
        lanes.iter().sum::<f64>() + rest.sum::<f64>()
    }
}

/// Σ xᵢ in float64. A line search can find no lower cost than this can tell apart.
pub(crate) fn precise_sum(values: &[f32]) -> f64 {
    vectorised! {
        let ((lines, rest), mut lanes) = (values.as_chunks::<16>(), [0.0; 16]);
        for line in lines {
            lanes.iter_mut().zip(line).for_each(|(lane, &value)| *lane += f64::from(value));
        }
        lanes.iter().sum::<f64>() + rest.iter().map(|&value| f64::from(value)).sum::<f64>()
    }
}

/// Σ xᵢ
pub(crate) fn sum(values: &[f32]) -> f32 {
    let (lines, rest) = values.as_chunks::<16>();
    rest.iter().sum::<f32>()
        + dispatch!(simd => {
            let mut sums = f32x16::splat(simd, 0.0);
            for line in lines {
                sums += f32x16::load_array_ref(simd, line);
            }
            sums.reduce_sum()
        })
}

fn matrix(values: &[f32], width: usize) -> ArrayView2<'_, f32> {
    ArrayView2::from_shape((values.len() / width, width), values).expect("whole rows")
}

fn matrix_mut(values: &mut [f32], width: usize) -> ArrayViewMut2<'_, f32> {
    ArrayViewMut2::from_shape((values.len() / width, width), values).expect("whole rows")
}

#[inline(always)]
fn add_scaled_with<S: Simd>(simd: S, out: &mut [f32], scale: f32, x: &[f32]) {
    let lanes = S::f32s::LEN;
    let Some(last) = x.len().checked_sub(lanes) else {
        return out.iter_mut().zip(x).for_each(|(out, x)| *out += scale * x);
    };
    // The last vector overlaps the one before it, so it is read first and written last.
    let end = S::f32s::from_slice(simd, &x[last..]).mul_add(scale, S::f32s::from_slice(simd, &out[last..x.len()]));
    for (out, x) in out.chunks_exact_mut(lanes).zip(x.chunks_exact(lanes)) {
        S::f32s::from_slice(simd, x).mul_add(scale, S::f32s::from_slice(simd, out)).store_slice(out);
    }
    end.store_slice(&mut out[last..x.len()]);
}

/// Five rows at a time, so that five sums hide each other's latency.
#[inline(always)]
fn dot_with_rows<S: Simd>(simd: S, x: &[f32], rows: &[f32], out: &mut [f32]) {
    let (lanes, last) = (S::f32s::LEN, out.len() - 1);
    let Some(end) = x.len().checked_sub(lanes) else {
        let dot = |row: &[f32]| row.iter().zip(x).map(|(w, x)| w * x).sum();
        return out.iter_mut().zip(rows.chunks(x.len())).for_each(|(out, row)| *out = dot(row));
    };
    // The last vector overlaps the one before it, and counts only the lanes that are its own.
    let is_own = S::f32s::from_fn(simd, |lane| lane as f32).simd_ge((lanes - x.len() % lanes) as f32);
    let x_end = is_own.select(S::f32s::from_slice(simd, &x[end..]), S::f32s::splat(simd, 0.0));
    for (group, out) in out.chunks_mut(5).enumerate() {
        let row = |k: usize| &rows[last.min(group * 5 + k) * x.len()..][..x.len()];
        let rows = [row(0), row(1), row(2), row(3), row(4)];
        let mut sums = [x_end; 5];
        for (sum, row) in sums.iter_mut().zip(rows) {
            *sum *= S::f32s::from_slice(simd, &row[end..]);
        }
        for (chunk, x) in x.chunks_exact(lanes).enumerate() {
            let x = S::f32s::from_slice(simd, x);
            for (sum, row) in sums.iter_mut().zip(rows) {
                *sum = S::f32s::from_slice(simd, &row[chunk * lanes..][..lanes]).mul_add(x, *sum);
            }
        }
        for (out, sum) in out.iter_mut().zip(sums) {
            *out = sum.reduce_sum();
        }
    }
}

#[inline(always)]
fn add_weighted_rows_with<S: Simd>(simd: S, out: &mut [f32], weights: &[f32], rows: &[f32]) {
    let (lanes, width) = (S::f32s::LEN, out.len());
    if width < lanes {
        return weights
            .iter()
            .zip(rows.chunks(width))
            .for_each(|(&weight, row)| add_scaled_with(simd, out, weight, row));
    }
    let mut start = 0;
    while width - start > 8 * lanes {
        // The last tile must have a whole vector, or it would reach back into what is done.
        start = if width - start >= 9 * lanes {
            add_tile::<S, 8>(simd, start, out, weights, rows)
        } else {
            add_tile::<S, 4>(simd, start, out, weights, rows)
        };
    }
    match (width - start).div_ceil(lanes) {
        0..=2 => add_tile::<S, 2>(simd, start, out, weights, rows),
        3..=5 => add_tile::<S, 5>(simd, start, out, weights, rows),
        _ => add_tile::<S, 8>(simd, start, out, weights, rows),
    };
}

/// Covers `N` vectors of columns from `start` on, and returns where they end. Those past the edge overlap the last.
#[inline(always)]
fn add_tile<S: Simd, const N: usize>(simd: S, start: usize, out: &mut [f32], weights: &[f32], rows: &[f32]) -> usize {
    let (lanes, width) = (S::f32s::LEN, out.len());
    let starts: [usize; N] = std::array::from_fn(|k| (start + k * lanes).min(width - lanes));
    let mut sums = [S::f32s::splat(simd, 0.0); N];
    for k in 0..N {
        sums[k] = S::f32s::from_slice(simd, &out[starts[k]..starts[k] + lanes]);
    }
    for (&weight, row) in weights.iter().zip(rows.chunks_exact(width)) {
        for k in 0..N {
            sums[k] = S::f32s::from_slice(simd, &row[starts[k]..starts[k] + lanes]).mul_add(weight, sums[k]);
        }
    }
    for k in 0..N {
        sums[k].store_slice(&mut out[starts[k]..starts[k] + lanes]);
    }
    start + N * lanes
}
