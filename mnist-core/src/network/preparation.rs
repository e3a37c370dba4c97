//! From an image to a network's input.

use super::unbend::through_straightening;
use crate::data::{Digit, Distortion, Framing, Variation};
use crate::engine::{Warper, simd::scale};
use ndarray::Array2;

/// How an image becomes a network's input. The network carries it, so training and scoring always agree.
///
/// ```
/// # use mnist_core::prelude::*;
/// let network = Network::new(&[784, 10])?;
/// let corner = network.input(&Dataset::mnist_test()?.digit(0)?)?[0];
/// assert_eq!(corner, network.preparation.paper);
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Preparation {
    /// The input for blank paper; ink stays 1. The book uses 0.01: x = 0.01 + 0.99 × pixel.
    pub paper: f32,
    /// Whether each digit is sheared upright and centred first.
    pub straighten: bool,
    /// The height and width of the training images, where they are known.
    pub image_size: Option<(usize, usize)>,
    /// How the digits sat in them, if not as in MNIST. Only `prepared_for` uses it.
    pub framing: Option<Framing>,
}

impl Preparation {
    pub(super) fn input(&self, digit: &Digit) -> Vec<f32> {
        let mut image: Vec<f32> = digit.pixels.iter().copied().collect();
        self.apply(&mut image, &mut Warper::new(digit.pixels.dim()), &Distortion::none(), Variation::default());
        image.iter().map(|ink| ink + self.paper).collect()
    }

    /// From the slopes at the inputs back to those at the pixels.
    pub(super) fn slopes_at_pixels(&self, digit: &Digit, at_inputs: Array2<f32>) -> Array2<f32> {
        let slopes = at_inputs * (1.0 - self.paper);
        if self.straighten { through_straightening(&digit.pixels, &slopes) } else { slopes }
    }

    /// Turns an image into its input less `paper`, so that blank pixels stay zero.
    pub(crate) fn apply(&self, image: &mut [f32], warper: &mut Warper, distortion: &Distortion, variation: Variation) {
        warper.warp(image, self.straighten, distortion, variation);
        scale(image, 1.0 - self.paper);
    }
}
