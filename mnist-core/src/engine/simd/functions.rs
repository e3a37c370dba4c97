//! Functions of one number, written without branches or library calls so that loops over them vectorise.

use std::f32::consts::{LN_2, LOG2_E};

/// eˣ to about seven digits. `x` is held within ±30, which keeps slow subnormal numbers out of training.
#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    // Adding this pushes the fraction out of the mantissa, and leaves n + 127 in its low bits.
    const ROUNDER: f32 = 12_582_912.0 + 127.0;
    // ln 2 in two parts, the first so short that n times it is exact.
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
    let x = x.clamp(-30.0, 30.0);
    // eˣ = 2ⁿ eʳ with r near zero, where Taylor's series is short.
    let rounded = x * LOG2_E + ROUNDER;
    let n = rounded - ROUNDER;
    let r = x - n * LN_2_HIGH - n * LN_2_LOW;
    let square = r * r;
    let high = (1.0 / 24.0 + r * (1.0 / 120.0)) + square * (1.0 / 720.0);
    let series = (1.0 + r) + square * ((0.5 + r * (1.0 / 6.0)) + square * high);
    series * f32::from_bits(rounded.to_bits() << 23)
}

/// ln(1 + x) for x from 0 to 1.
#[inline(always)]
pub(crate) fn ln_1p(x: f32) -> f32 {
    // ln y = 2 artanh((y − 1) / (y + 1)). Halving the larger y keeps that series short.
    let (s, halved) = if x > 0.4 { ((x - 1.0) / (x + 3.0), LN_2) } else { (x / (x + 2.0), 0.0) };
    let square = s * s;
    halved + s * (2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0))))
}
