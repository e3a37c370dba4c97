//! One image.

use ndarray::Array2;
use std::fmt;

/// One image, and its label if it has one.
///
/// ```
/// # use mnist_core::prelude::*;
/// let seven = Dataset::mnist_test()?.digit(0)?;
/// assert_eq!((seven.pixels.dim(), seven.label), ((28, 28), Some(7)));
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Digit {
    /// Rows from the top; paper is 0 and ink is 1.
    pub pixels: Array2<f32>,
    /// What the image shows.
    pub label: Option<u8>,
}

impl fmt::Debug for Digit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (height, width) = self.pixels.dim();
        match self.label {
            Some(label) => write!(f, "Digit({height}×{width}, label {label})"),
            None => write!(f, "Digit({height}×{width}, no label)"),
        }
    }
}
