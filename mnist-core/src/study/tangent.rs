//! The slope of a learner's own function, measured from the function itself.

use crate::network::Custom;

/// Float32 leaves about five digits of a slope that is measured over this share of x.
const STEP: f32 = 1.0 / 256.0;
const TOLERANCE: f64 = 1e-3;

/// The value at x of the function's tangent at `at`. `t` is the target, if it is a loss.
///
/// The tangent has the claimed slope if a measurement bears that out, and otherwise the measured one.
pub(super) fn on_tangent(own: Custom, x: f64, at: f32, t: f32) -> f64 {
    let (mut claimed, mut values) = ([0.0], [0.0; 5]);
    own.slopes(&[at], &[t], &mut claimed);
    let claimed = f64::from(claimed[0]);
    let mut slopes = Vec::with_capacity(2);
    // A logarithm near zero needs the shorter step.
    for step in [at.abs().max(1.0), at.abs().max(1e-30)].map(|scale| STEP * scale) {
        own.values(&[-2.0, -1.0, 0.0, 1.0, 2.0].map(|steps| at + steps * step), &[t; 5], &mut values);
        let ([a, b, here, d, e], width) = (values.map(f64::from), 2.0 * f64::from(step));
        // A kink may lie on one side, so each side is also measured alone.
        let measured = [d - b, a - 4.0 * b + 3.0 * here, 4.0 * d - e - 3.0 * here].map(|rise| rise / width);
        let allowed = TOLERANCE * claimed.abs() + 1e-6 * here.abs().max(1.0) / f64::from(STEP);
        if measured.iter().any(|slope| (slope - claimed).abs() <= allowed) {
            return here + claimed * (x - f64::from(at));
        }
        slopes.push(measured[0]);
    }
    f64::from(values[2]) + slopes.into_iter().find(|slope| slope.is_finite()).unwrap_or(f64::NAN) * (x - f64::from(at))
}
