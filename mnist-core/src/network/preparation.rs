//! From an image to a network's input.

use super::Network;
use crate::Result;
use crate::data::{Dataset, Digit, Distortion, Variation, Warper};
use crate::error::{bail, ensure};
use crate::simd::scale;

/// How an image becomes a network's input. The network carries it, so training and scoring always agree.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Preparation {
    /// The input for blank paper; ink stays 1. The book uses 0.01: x = 0.01 + 0.99 × pixel.
    pub paper: f32,
    /// Whether each digit is sheared upright and centred first.
    pub straighten: bool,
    /// The height and width of the training images, where they are known.
    pub image_size: Option<(usize, usize)>,
}

impl Preparation {
    /// Turns an image into its input less `paper`, so that blank pixels stay zero.
    pub(crate) fn apply(&self, image: &mut [f32], warper: &mut Warper, distortion: &Distortion, variation: Variation) {
        warper.warp(image, self.straighten, distortion, variation);
        scale(image, 1.0 - self.paper);
    }
}

impl Network {
    /// The input vector that this network makes of an image.
    pub fn input(&self, digit: &Digit) -> Result<Vec<f32>> {
        self.check_size(digit.pixels.dim())?;
        let mut input: Vec<f32> = digit.pixels.iter().copied().collect();
        self.preparation.apply(
            &mut input,
            &mut Warper::new(digit.pixels.dim()),
            &Distortion::none(),
            Variation::default(),
        );
        Ok(input.iter().map(|input| input + self.preparation.paper).collect())
    }

    /// The height and width of the images this network reads; square, if it does not say.
    pub(crate) fn image_size(&self) -> Option<(usize, usize)> {
        let inputs = self.layers.first()?.weights.ncols();
        let sizes = [self.preparation.image_size, Some((inputs.isqrt(), inputs.isqrt()))];
        sizes.into_iter().flatten().find(|&(height, width)| height.checked_mul(width) == Some(inputs))
    }

    pub(crate) fn check_size(&self, (height, width): (usize, usize)) -> Result<()> {
        self.check()?;
        let inputs = self.layers[0].weights.ncols();
        match self.image_size() {
            Some((h, w))
                if height * width != inputs
                    || ((h, w) != (height, width) && self.preparation.image_size == Some((h, w))) =>
            {
                bail!(
                    "the images are {height}×{width}, but the network reads {h}×{w}; train one on images of this size, or use `.resized({h}, {w})?` on the data set"
                )
            }
            None if height * width != inputs => {
                bail!("the images have {} pixels, but the network has {inputs} inputs", height * width)
            }
            _ => Ok(()),
        }
    }

    /// The labels of a data set that this network can train or be scored on.
    pub(crate) fn labels_of<'a>(&self, data: &'a Dataset) -> Result<&'a [u8]> {
        let labels = data.required_labels()?;
        self.check_size(data.image_size())?;
        let (highest, outputs) = (labels.iter().max().map_or(0, |&label| usize::from(label)), self.classes());
        ensure!(
            highest < outputs,
            "the labels run up to {highest}, but the network's {outputs} outputs stand for 0 to {}; train a new network on this data",
            outputs - 1
        );
        Ok(labels)
    }
}
