//! Random variations of a digit, which give training more to learn from.

use crate::Result;
use crate::error::check_setting;
use std::fmt;

/// The most that a digit may be changed. Each time it is seen, it gets a new amount of each, up to these.
///
/// Lengths are pixels of a 28×28 image, and scale with the image.
///
/// ```
/// # use mnist_core::prelude::*;
/// let seven = Dataset::mnist_test()?.digit(0)?;
/// let sevens = Distortion::none().rotation(15.0).elastic(30.0).examples(&seven, 12)?;
/// assert_ne!(sevens.digit(0)?, sevens.digit(1)?);
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq)]
#[must_use]
pub struct Distortion {
    pub(crate) rotation: f32,
    pub(crate) shift: f32,
    pub(crate) scale: f32,
    pub(crate) elastic: f32,
    pub(crate) thickness: f32,
}

/// Which of a digit's variations to draw.
#[derive(Clone, Copy, Default)]
pub(crate) struct Variation {
    pub seed: u64,
    /// A fixed anticlockwise turn in degrees, on top of the random one.
    pub turn: f32,
}

impl Distortion {
    /// No change at all.
    pub fn none() -> Self {
        Self::default()
    }

    /// Turns by up to this many degrees either way.
    pub fn rotation(self, degrees: impl Into<f64>) -> Self {
        Self { rotation: degrees.into() as f32, ..self }
    }

    /// Moves by up to this many pixels each way.
    pub fn shift(self, pixels: impl Into<f64>) -> Self {
        Self { shift: pixels.into() as f32, ..self }
    }

    /// Changes the height and the width, each by up to this fraction.
    pub fn scale(self, fraction: impl Into<f64>) -> Self {
        Self { scale: fraction.into() as f32, ..self }
    }

    /// Bends the strokes as a shaky hand does. This is Simard's α at σ = 4: 10 is mild and 34 strong.
    pub fn elastic(self, alpha: impl Into<f64>) -> Self {
        Self { elastic: alpha.into() as f32, ..self }
    }

    /// Thickens or thins the strokes by up to this fraction of a pixel on each side.
    pub fn thickness(self, fraction: impl Into<f64>) -> Self {
        Self { thickness: fraction.into() as f32, ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.amounts().into_iter().try_for_each(|(name, amount, limit)| check_setting(name, amount, 0.0..=limit))
    }

    fn amounts(&self) -> [(&'static str, f32, f32); 5] {
        [
            ("rotation", self.rotation, 180.0),
            ("shift", self.shift, 28.0),
            ("scale", self.scale, 0.9),
            ("elastic", self.elastic, 1000.0),
            ("thickness", self.thickness, 1.0),
        ]
    }
}

impl fmt::Debug for Distortion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Distortion::none()")?;
        let mut used = self.amounts().into_iter().filter(|(_, amount, _)| *amount != 0.0);
        used.try_for_each(|(name, amount, _)| write!(f, ".{name}({amount:?})"))
    }
}
