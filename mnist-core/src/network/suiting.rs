//! Makes digits from photos and drawings look like those that a network learnt from.

use super::Network;
use crate::Result;
use crate::data::{Dataset, Digit};
use crate::error::ensure;

impl Digit {
    /// This digit, which is framed as MNIST's are, redrawn in the size and the style of a network's training images.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let test = Dataset::mnist_test()?;
    /// let network = Recipe::fast().train(&test.resized(8, 8)?)?.network;
    /// assert_eq!(network.predict(&test.digit(0)?.prepared_for(&network)?)?.label, 7);
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn prepared_for(&self, network: &Network) -> Result<Self> {
        Dataset::from_digits(std::slice::from_ref(self))?.prepared_for(network)?.digit(0)
    }
}

impl Dataset {
    /// Each image as [`Digit::prepared_for`] gives it.
    pub fn prepared_for(&self, network: &Network) -> Result<Self> {
        let size = network.picture_size()?;
        let Some(framing) = network.preparation.framing else { return self.resized(size.0, size.1) };
        ensure!(BadData: framing.is_possible(), "the network's {framing:?} is out of range; set `preparation.framing` to None");
        self.map(|digit| Digit { pixels: framing.redraw(digit.pixels.view(), size), ..digit })
    }
}
