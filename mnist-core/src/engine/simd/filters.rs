//! The kernels of a convolution stage. A map's values lie place by place, with the filters side by side in the lanes.

use super::dispatch;
use super::tile::add_to_tile;
use fearless_simd::{f32x8, prelude::*};

/// A 2×2 square of places: where its first patch starts in the input, and where its outputs go.
#[derive(Clone, Copy)]
pub(crate) struct Pool {
    pub input: u32,
    pub output: u32,
}

/// A δ that is not zero, and where the patch that won it starts.
#[derive(Clone, Copy, Default)]
pub(crate) struct Win {
    pub patch: u32,
    pub delta: f32,
}

/// Where a stage finds things in its input.
pub(crate) struct Geometry {
    /// The pieces of a patch that lie together: where each starts in it, and their length.
    pub runs: Vec<usize>,
    pub run_length: usize,
    /// The patch again, a vector at a time. A row's last vector may reach past the patch.
    pub vectors: Vec<u32>,
    pub vector_length: usize,
    /// How far the patch one across, and the one down, are.
    pub steps: [usize; 2],
    /// The filters, padded to whole vectors.
    pub depth: usize,
}

/// Writes each pool's largest sums to `z`, and where their patches start to `winners`, as the bits of a float.
///
/// `packed` has the filters two vectors at a time: a row for each tap.
pub(crate) fn convolve(
    geometry: &Geometry,
    x: &[f32],
    packed: &[f32],
    pools: &[Pool],
    z: &mut [f32],
    winners: &mut [f32],
) {
    dispatch!(simd => convolve_with(simd, geometry, x, packed, pools, [z, winners]));
}

#[inline(always)]
fn convolve_with<S: Simd>(
    simd: S,
    geometry: &Geometry,
    x: &[f32],
    packed: &[f32],
    pools: &[Pool],
    mut out: [&mut [f32]; 2],
) {
    let (lanes, [across, down]) = (S::f32s::LEN, geometry.steps);
    let square = [0, across, down, down + across];
    for first in (0..geometry.depth).step_by(2 * lanes) {
        let weights = &packed[first * geometry.runs.len() * geometry.run_length..];
        if first + lanes < geometry.depth {
            for pool in pools {
                let [a, b, c, d] = tile::<S, 4, 2>(simd, geometry, &x[pool.input as usize..], square, weights);
                keep_largest(simd, [a[0], b[0], c[0], d[0]], square, pool, first, &mut out);
                keep_largest(simd, [a[1], b[1], c[1], d[1]], square, pool, first + lanes, &mut out);
            }
        } else {
            // One vector of filters takes two pools to keep the processor busy.
            for pair in pools.chunks(2) {
                let (one, other) = (&pair[0], &pair[pair.len() - 1]);
                let gap = (other.input - one.input) as usize;
                let starts = [
                    square[0],
                    square[1],
                    square[2],
                    square[3],
                    gap,
                    gap + square[1],
                    gap + square[2],
                    gap + square[3],
                ];
                let sums = tile::<S, 8, 1>(simd, geometry, &x[one.input as usize..], starts, weights);
                keep_largest(simd, [sums[0][0], sums[1][0], sums[2][0], sums[3][0]], square, one, first, &mut out);
                keep_largest(simd, [sums[4][0], sums[5][0], sums[6][0], sums[7][0]], square, other, first, &mut out);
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
        add_to_tile(simd, &mut sums, (&x[run..], starts, geometry.run_length), rows.chunks_exact(width));
    }
    sums
}

#[inline(always)]
fn keep_largest<S: Simd>(
    simd: S,
    sums: [S::f32s; 4],
    square: [usize; 4],
    pool: &Pool,
    first: usize,
    [z, winners]: &mut [&mut [f32]; 2],
) {
    let (mut largest, mut winner) = (sums[0], S::f32s::splat(simd, f32::from_bits(pool.input)));
    for place in 1..4 {
        let wins = sums[place].simd_gt(largest);
        largest = wins.select(sums[place], largest);
        winner = wins.select(S::f32s::splat(simd, f32::from_bits(pool.input + square[place] as u32)), winner);
    }
    let start = pool.output as usize + first;
    largest.store_slice(&mut z[start..][..S::f32s::LEN]);
    winner.store_slice(&mut winners[start..][..S::f32s::LEN]);
}

/// For one filter: gradient += Σ δ × the patch that won it.
pub(crate) fn add_patches(geometry: &Geometry, wins: &[Win], x: &[f32], gradient: &mut [f32]) {
    dispatch!(simd => add_patches_with(simd, geometry, wins, x, gradient));
}

#[inline(always)]
fn add_patches_with<S: Simd>(simd: S, geometry: &Geometry, wins: &[Win], x: &[f32], gradient: &mut [f32]) {
    if geometry.vector_length == S::f32s::LEN {
        let done = add_patch_parts::<S, S::f32s, 10>(simd, &geometry.vectors, wins, x, gradient, 10);
        add_patch_parts::<S, S::f32s, 5>(
            simd,
            &geometry.vectors[done..],
            wins,
            x,
            &mut gradient[done * S::f32s::LEN..],
            1,
        );
    } else {
        add_patch_parts::<S, f32x8<S>, 5>(simd, &geometry.vectors, wins, x, gradient, 1);
    }
}

/// Takes the vectors `N` at a time, for as long as `least` are left, and returns how many it took.
#[inline(always)]
fn add_patch_parts<S: Simd, V: SimdFloat<S, Element = f32>, const N: usize>(
    simd: S,
    vectors: &[u32],
    wins: &[Win],
    x: &[f32],
    gradient: &mut [f32],
    least: usize,
) -> usize {
    let mut done = 0;
    for part in vectors.chunks(N).filter(|part| part.len() >= least) {
        let starts: [usize; N] = std::array::from_fn(|k| part[k.min(part.len() - 1)] as usize);
        let span = starts[N - 1] + V::LEN;
        assert!(starts.iter().all(|&start| start + V::LEN <= span));
        let mut sums = [V::splat(simd, 0.0); N];
        for win in wins {
            let (patch, delta) = (&x[win.patch as usize..][..span], V::splat(simd, win.delta));
            for k in 0..N {
                sums[k] = V::from_slice(simd, &patch[starts[k]..starts[k] + V::LEN]).mul_add(delta, sums[k]);
            }
        }
        for (sum, out) in sums.into_iter().zip(gradient[done * V::LEN..].chunks_exact_mut(V::LEN).take(part.len())) {
            (sum + V::from_slice(simd, out)).store_slice(out);
        }
        done += part.len();
    }
    done
}

/// For one filter: each winning patch's error += δ × the filter. Its rows are whole vectors.
pub(crate) fn add_filter(geometry: &Geometry, wins: &[Win], filter: &[f32], error: &mut [f32]) {
    dispatch!(simd => {
        let done = add_filter_parts::<_, 10>(simd, &geometry.vectors, 0, wins, filter, error);
        let done = add_filter_parts::<_, 3>(simd, &geometry.vectors, done, wins, filter, error);
        add_filter_parts::<_, 1>(simd, &geometry.vectors, done, wins, filter, error);
    });
}

#[inline(always)]
fn add_filter_parts<S: Simd, const N: usize>(
    simd: S,
    vectors: &[u32],
    mut done: usize,
    wins: &[Win],
    filter: &[f32],
    error: &mut [f32],
) -> usize {
    let lanes = S::f32s::LEN;
    for part in vectors[done..].as_chunks::<N>().0 {
        let starts = part.map(|start| start as usize);
        let span = starts[N - 1] + lanes;
        assert!(starts.iter().all(|&start| start + lanes <= span));
        let mut weights = [S::f32s::splat(simd, 0.0); N];
        for k in 0..N {
            weights[k] = S::f32s::from_slice(simd, &filter[(done + k) * lanes..][..lanes]);
        }
        for win in wins {
            let (patch, delta) = (&mut error[win.patch as usize..][..span], S::f32s::splat(simd, win.delta));
            for k in 0..N {
                let values = &mut patch[starts[k]..starts[k] + lanes];
                weights[k].mul_add(delta, S::f32s::from_slice(simd, values)).store_slice(values);
            }
        }
        done += N;
    }
    done
}
