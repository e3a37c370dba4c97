//! The few products and vector functions that take the time, and the threads that share them.
//!
//! Everything here is behind safe functions on slices. The instruction set is chosen at run time.

#![expect(clippy::needless_range_loop, reason = "loops over constant ranges unroll, so their arrays become registers")]

mod bytes;
mod dense;
pub(crate) mod filters;
mod functions;
mod images;
mod pass_back;
mod slab;
mod small;
mod sparse;
mod square;
mod team;
#[cfg(test)]
mod tests;

pub(crate) use bytes::keep_where;
pub(crate) use dense::{
    add_outer_products, add_rows, add_scaled, add_to_rows, add_weighted_rows, copy_short, dot, multiply,
    multiply_transposed, precise_sum, scale, sum,
};
pub(crate) use functions::{exp, ln_1p};
pub(crate) use images::Images;
pub(crate) use pass_back::pass_back;
pub(crate) use slab::{Slab, Slabs};
pub(crate) use square::{transpose, turned};
pub(crate) use team::{Team, cores};

use fearless_simd::{Level, prelude::*};
use std::sync::LazyLock;

/// Runs `$body` compiled for the best instruction set. Whatever it calls should be `#[inline(always)]`.
///
/// fearless_simd's own `dispatch!` compiles one more variant, which lengthens every first build.
macro_rules! dispatch {
    ($simd:ident => $body:expr) => {
        match $crate::engine::simd::level() {
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx512($simd) => fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body),
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx2($simd) => fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body),
            #[cfg(target_arch = "x86_64")]
            _ => {
                let $simd = fearless_simd::Level::baseline().as_sse2().expect("x86-64 includes SSE2");
                fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body)
            }
            #[cfg(not(target_arch = "x86_64"))]
            level => fearless_simd::dispatch!(level, $simd => $body),
        }
    };
}

/// Lets the compiler vectorise plain loops for the best instruction set.
macro_rules! vectorised {
    ($($body:tt)*) => {
        $crate::engine::simd::dispatch!(_simd => { $($body)* })
    };
}

pub(crate) use {dispatch, vectorised};

/// Floats in one of the processor's vectors.
pub(crate) fn lanes() -> usize {
    fn of<S: Simd>(_: S) -> usize {
        S::f32s::LEN
    }
    dispatch!(simd => of(simd))
}

/// Whether a vector is a whole cache line. That is AVX-512, whose registers hold four times as much as any other set's.
#[inline(always)]
fn holds_a_line<S: Simd>(_: S) -> bool {
    S::f32s::LEN == 16
}

/// The best instruction set, or the lower one that `MNIST_CORE_SIMD` names for a test or a benchmark.
#[inline]
pub(crate) fn level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| match std::env::var("MNIST_CORE_SIMD").as_deref() {
        Ok("baseline") => Level::baseline(),
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => Level::new().as_avx2().map_or(Level::baseline(), Level::Avx2),
        _ => Level::new(),
    });
    *LEVEL
}
