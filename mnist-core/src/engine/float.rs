//! The two kinds of number: `f32` for speed, and `f64` for the gradient check.

use super::simd;

pub(crate) trait Float: ndarray::NdFloat {
    fn of(value: f32) -> Self;

    /// eˣ
    fn exponential(self) -> Self;

    /// ln(1 + x), for x from 0 to 1.
    fn ln_of_one_plus(self) -> Self;
}

impl Float for f32 {
    #[inline(always)]
    fn of(value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn exponential(self) -> Self {
        simd::exp(self)
    }

    #[inline(always)]
    fn ln_of_one_plus(self) -> Self {
        simd::ln_1p(self)
    }
}

impl Float for f64 {
    fn of(value: f32) -> Self {
        value.into()
    }

    fn exponential(self) -> Self {
        self.exp()
    }

    fn ln_of_one_plus(self) -> Self {
        self.ln_1p()
    }
}
