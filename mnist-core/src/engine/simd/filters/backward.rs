//! Backwards through a stage, a filter at a time, visiting only the sums that have a δ.

use super::{Geometry, Pool};
use crate::engine::simd::square::{SIDE, transposed};
use crate::engine::simd::{dispatch, holds_a_line};
use fearless_simd::{f32x8, prelude::*};
use std::marker::PhantomData;

/// For each filter: the δ that are not zero, and where the patches that won them start, as the bits of a float.
#[derive(Default)]
pub(crate) struct Wins {
    deltas: Vec<f32>,
    patches: Vec<f32>,
    /// Each filter has this much room, and has used it up to its end.
    room: usize,
    ends: Vec<usize>,
}

/// One filter's wins.
#[derive(Clone, Copy)]
pub(crate) struct Won<'a> {
    patches: &'a [f32],
    deltas: &'a [f32],
}

impl Wins {
    /// Makes room for this many pools, and forgets the old ones.
    pub fn start(&mut self, geometry: &Geometry, pools: usize) {
        self.room = pools + SIDE;
        self.deltas.resize(geometry.depth * self.room, 0.0);
        self.patches.resize(geometry.depth * self.room, 0.0);
        self.ends.clear();
        self.ends.extend((0..geometry.depth).map(|filter| filter * self.room));
    }

    /// Adds those of one image, whose input begins at `start`.
    pub fn add(&mut self, pools: &[Pool], deltas: &[f32], winners: &[f32], start: u32) {
        dispatch!(simd => self.add_with(simd, pools, deltas, winners, start));
    }

    #[inline(always)]
    fn add_with<S: Simd>(&mut self, simd: S, pools: &[Pool], deltas: &[f32], winners: &[f32], start: u32) {
        let (lanes, all_deltas, all_patches) = (S::f32s::LEN, &mut self.deltas[..], &mut self.patches[..]);
        for (vector, ends) in self.ends.chunks_exact_mut(lanes).enumerate() {
            for pools in pools.chunks(lanes) {
                let deltas = by_filter(simd, pools, &deltas[vector * lanes..]);
                let winners = by_filter(simd, pools, &winners[vector * lanes..]);
                for (filter, end) in ends.iter_mut().enumerate() {
                    let is_kept = deltas[filter].simd_ne(0.0);
                    let patches = S::f32s::from_bits(winners[filter].to_bits() + start);
                    deltas[filter].compress(is_kept).store_slice(&mut all_deltas[*end..*end + lanes]);
                    patches.compress(is_kept).store_slice(&mut all_patches[*end..*end + lanes]);
                    *end += is_kept.to_bitmask().count_ones() as usize;
                }
            }
        }
    }

    pub fn of(&self, filter: usize) -> Won<'_> {
        let own = filter * self.room..self.ends[filter];
        Won { patches: &self.patches[own.clone()], deltas: &self.deltas[own] }
    }
}

impl Won<'_> {
    /// Where each patch starts, and its δ.
    #[inline(always)]
    fn each(self) -> impl Iterator<Item = (usize, f32)> {
        self.patches.iter().map(|patch| patch.to_bits() as usize).zip(self.deltas.iter().copied())
    }
}

/// From a vector for each pool to a vector for each filter.
#[inline(always)]
fn by_filter<S: Simd>(simd: S, pools: &[Pool], values: &[f32]) -> [S::f32s; SIDE] {
    let mut square = [S::f32s::splat(simd, 0.0); SIDE];
    for row in 0..S::f32s::LEN {
        if let Some(pool) = pools.get(row) {
            square[row] = S::f32s::from_slice(simd, &values[pool.output as usize..][..S::f32s::LEN]);
        }
    }
    transposed::<S>(square)
}

/// Adds every place's δ to the biases' gradient.
pub(crate) fn add_places(geometry: &Geometry, deltas: &[f32], gradient: &mut [f32]) {
    #[inline(always)]
    fn with<S: Simd>(simd: S, depth: usize, deltas: &[f32], gradient: &mut [f32]) {
        let lanes = S::f32s::LEN;
        for (vector, gradient) in gradient.chunks_mut(lanes).enumerate() {
            let mut sum = S::f32s::splat(simd, 0.0);
            for place in deltas.chunks_exact(depth) {
                sum += S::f32s::from_slice(simd, &place[vector * lanes..][..lanes]);
            }
            gradient.iter_mut().zip(sum.as_slice()).for_each(|(gradient, sum)| *gradient += sum);
        }
    }
    dispatch!(simd => with(simd, geometry.depth, deltas, gradient));
}

/// For one filter: gradient += Σ δ × the patch that won it.
pub(crate) fn add_patches(geometry: &Geometry, won: Won<'_>, x: &[f32], gradient: &mut [f32]) {
    #[inline(always)]
    fn with<S: Simd>(simd: S, geometry: &Geometry, won: Won<'_>, x: &[f32], gradient: &mut [f32]) {
        if geometry.vector_length == S::f32s::LEN {
            in_parts(simd, geometry, won, &mut AddPatches::<S::f32s> { x, gradient, vector: PhantomData });
        } else {
            in_parts(simd, geometry, won, &mut AddPatches::<f32x8<S>> { x, gradient, vector: PhantomData });
        }
    }
    dispatch!(simd => with(simd, geometry, won, x, gradient));
}

/// For one filter: each winning patch's error += δ × the filter. Its rows are whole vectors.
pub(crate) fn add_filter(geometry: &Geometry, won: Won<'_>, filter: &[f32], error: &mut [f32]) {
    dispatch!(simd => in_parts(simd, geometry, won, &mut AddFilter { filter, error }));
}

/// Work on `N` runs of `RUN` vectors of a patch, which stay in registers while the wins go by.
trait Part<S: Simd> {
    /// The runs lie at `starts` in a patch, and begin with vector `first` of a filter.
    fn take<const N: usize, const RUN: usize>(&mut self, simd: S, first: usize, starts: [usize; N], won: Won<'_>);
}

/// Covers a patch with the largest parts that fit in the registers.
#[inline(always)]
fn in_parts<S: Simd>(simd: S, geometry: &Geometry, won: Won<'_>, work: &mut impl Part<S>) {
    let mut done = 0;
    macro_rules! take {
        ($runs:literal, $run:literal) => {
            for part in geometry.vectors[done..].as_chunks::<{ $runs * $run }>().0 {
                work.take::<$runs, $run>(simd, done, std::array::from_fn(|run| part[run * $run] as usize), won);
                done += part.len();
            }
        };
    }
    if geometry.vectors_per_row.is_multiple_of(5) {
        if holds_a_line(simd) {
            take!(5, 5);
        }
        take!(2, 5);
    }
    take!(9, 1);
    take!(5, 1);
    take!(3, 1);
    take!(1, 1);
}

struct AddPatches<'a, V> {
    x: &'a [f32],
    gradient: &'a mut [f32],
    vector: PhantomData<V>,
}

impl<S: Simd, V: SimdFloat<S, Element = f32>> Part<S> for AddPatches<'_, V> {
    #[inline(always)]
    fn take<const N: usize, const RUN: usize>(&mut self, simd: S, first: usize, starts: [usize; N], won: Won<'_>) {
        let (span, mut sums) = (span(starts, RUN * V::LEN), [[V::splat(simd, 0.0); RUN]; N]);
        for (patch, delta) in won.each() {
            let (patch, delta) = (&self.x[patch..patch + span], V::splat(simd, delta));
            for run in 0..N {
                let values = &patch[starts[run]..starts[run] + RUN * V::LEN];
                for k in 0..RUN {
                    sums[run][k] = V::from_slice(simd, &values[k * V::LEN..][..V::LEN]).mul_add(delta, sums[run][k]);
                }
            }
        }
        let gradient = &mut self.gradient[first * V::LEN..][..N * RUN * V::LEN];
        for run in 0..N {
            for k in 0..RUN {
                let out = &mut gradient[(run * RUN + k) * V::LEN..][..V::LEN];
                (sums[run][k] + V::from_slice(simd, out)).store_slice(out);
            }
        }
    }
}

struct AddFilter<'a> {
    filter: &'a [f32],
    error: &'a mut [f32],
}

impl<S: Simd> Part<S> for AddFilter<'_> {
    #[inline(always)]
    fn take<const N: usize, const RUN: usize>(&mut self, simd: S, first: usize, starts: [usize; N], won: Won<'_>) {
        let (lanes, error) = (S::f32s::LEN, &mut *self.error);
        let (span, mut weights) = (span(starts, RUN * lanes), [[S::f32s::splat(simd, 0.0); RUN]; N]);
        let filter = &self.filter[first * lanes..][..N * RUN * lanes];
        for run in 0..N {
            for k in 0..RUN {
                weights[run][k] = S::f32s::from_slice(simd, &filter[(run * RUN + k) * lanes..][..lanes]);
            }
        }
        for (patch, delta) in won.each() {
            let (patch, delta) = (&mut error[patch..patch + span], S::f32s::splat(simd, delta));
            for run in 0..N {
                let values = &mut patch[starts[run]..starts[run] + RUN * lanes];
                for k in 0..RUN {
                    let values = &mut values[k * lanes..][..lanes];
                    weights[run][k].mul_add(delta, S::f32s::from_slice(simd, values)).store_slice(values);
                }
            }
        }
    }
}

/// How far the runs reach. Checking that here spares the loops.
#[inline(always)]
fn span<const N: usize>(starts: [usize; N], length: usize) -> usize {
    let span = starts[N - 1] + length;
    assert!(starts.iter().all(|&start| start + length <= span));
    span
}
