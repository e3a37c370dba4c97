//! The two kinds of number: `f32` for speed, and `f64` for the gradient check.

use super::simd;
use crate::network::Custom;

pub(crate) trait Float: ndarray::NdFloat {
    fn of(value: f32) -> Self;

    /// Applies a learner's own function, which knows only `f32`.
    fn custom(own: Custom, x: &[Self], t: &[Self], values: &mut [Self]);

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

    fn custom(own: Custom, x: &[Self], t: &[Self], values: &mut [Self]) {
        own.values(x, t, values);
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

    fn custom(own: Custom, x: &[Self], t: &[Self], values: &mut [Self]) {
        let [x, t, mut singles] = [x, t, x].map(|row| Vec::from_iter(row.iter().map(|&value| value as f32)));
        own.values(&x, &t, &mut singles);
        values.iter_mut().zip(singles).for_each(|(value, single)| *value = single.into());
    }

    fn exponential(self) -> Self {
        self.exp()
    }

    fn ln_of_one_plus(self) -> Self {
        self.ln_1p()
    }
}
