//! Activations and losses of the learner's own.

use super::{Activation, Loss};
use std::fmt;

/// A function and its slope, from [`Activation::custom`] or [`Loss::custom`].
///
/// ```
/// # use mnist_core::prelude::*;
/// let Activation::Custom(own) = Activation::custom("cube", |z| z * z * z, |z| 3.0 * z * z) else { unreachable!() };
/// assert_eq!(format!("{own:?}"), "cube");
/// ```
#[derive(Clone, Copy)]
pub struct Custom(&'static Rules);

/// From a row of numbers x, and their targets if it is a loss, to a row of results.
type OnRows = Box<dyn Fn(&[f32], &[f32], &mut [f32]) + Send + Sync>;

struct Rules {
    name: String,
    value: OnRows,
    slope: OnRows,
}

impl Activation {
    /// An activation of your own: a name, f(z), and its slope f′(z).
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let leaky = Activation::custom("leaky", |z| z.max(0.1 * z), |z| if z > 0.0 { 1.0 } else { 0.1 });
    /// let j = Recipe::fast().activation(leaky).cost_function(&Dataset::mnist_test()?.first(5))?;
    /// assert!(j.check_gradient(&j.start())?.passed());
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn custom(
        name: &str,
        function: impl Fn(f32) -> f32 + Send + Sync + 'static,
        slope: impl Fn(f32) -> f32 + Send + Sync + 'static,
    ) -> Self {
        Self::Custom(Custom::new(name, on_rows(move |z, _| function(z)), on_rows(move |z, _| slope(z))))
    }
}

impl Loss {
    /// A loss of your own: a name, the part of one output o with its target t, and the slope of that part along o.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let quartic = Loss::custom("quartic", |o, t| (o - t).powi(4), |o, t| 4.0 * (o - t).powi(3));
    /// let j = Recipe::full_batch().loss(quartic).cost_function(&Dataset::mnist_test()?.first(5))?;
    /// assert!(j.check_gradient(&j.start())?.passed());
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn custom(
        name: &str,
        function: impl Fn(f32, f32) -> f32 + Send + Sync + 'static,
        slope: impl Fn(f32, f32) -> f32 + Send + Sync + 'static,
    ) -> Self {
        Self::Custom(Custom::new(name, on_rows(function), on_rows(slope)))
    }
}

/// The loop is compiled with the learner's function inside it, so that it is one call for a whole layer.
fn on_rows(rule: impl Fn(f32, f32) -> f32 + Send + Sync + 'static) -> OnRows {
    Box::new(move |values, targets, results| super::activation::each_pair(values, targets, results, &rule))
}

impl Custom {
    /// The few bytes are never freed, so that an activation stays `Copy`.
    fn new(name: &str, value: OnRows, slope: OnRows) -> Self {
        Self(Box::leak(Box::new(Rules { name: name.into(), value, slope })))
    }

    /// An activation ignores `t`, which must be as long as `x` all the same.
    pub(crate) fn values(self, x: &[f32], t: &[f32], values: &mut [f32]) {
        (self.0.value)(x, t, values);
    }

    pub(crate) fn slopes(self, x: &[f32], t: &[f32], slopes: &mut [f32]) {
        (self.0.slope)(x, t, slopes);
    }
}

impl PartialEq for Custom {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Custom {}

impl fmt::Debug for Custom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.name)
    }
}
