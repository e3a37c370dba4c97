//! Changes to every image of a data set.

use super::array::{MOST_IMAGES, MOST_VALUES};
use super::{Dataset, Digit, Distortion, Variation, resize};
use crate::engine::Warper;
use crate::error::ensure;
use crate::{Result, interrupt};
use ndarray::ArrayView2;

impl Dataset {
    /// Each image as your function changes it. The classes keep their names, unless it changes a label.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let test = Dataset::mnist_test()?;
    /// let odd_or_even = test.map(|digit| Digit { label: digit.label.map(|label| label % 2), ..digit })?;
    /// assert_eq!(odd_or_even.classes(), 2);
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn map(&self, change: impl FnMut(Digit) -> Digit) -> Result<Self> {
        Self::collect(&mut self.iter().map(change)).map(|changed| self.with_images_of(changed))
    }

    fn with_images_of(&self, changed: Self) -> Self {
        let classes = if changed.labels == self.labels { &self.classes } else { &changed.classes };
        Self { classes: classes.clone(), ids: self.ids.clone(), ..changed }
    }

    /// Rows and columns swapped: the cure for sideways digits from MATLAB or EMNIST.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let data = Dataset::mnist_test()?.first(600);
    /// assert_eq!(data.transposed().digit(0)?.pixels, data.digit(0)?.pixels.t());
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn transposed(&self) -> Self {
        let (height, width) = self.image_size();
        self.map_images((width, height), &mut |_, image, out| {
            for (column, out) in out.chunks_exact_mut(height).enumerate() {
                out.iter_mut().zip(image[column..].iter().step_by(width)).for_each(|(out, pixel)| *out = *pixel);
            }
        })
    }

    /// Paper and ink swapped.
    pub fn inverted(&self) -> Self {
        self.map_images(self.image_size(), &mut |_, image, out| {
            out.iter_mut().zip(image).for_each(|(out, pixel)| *out = 1.0 - pixel);
        })
    }

    /// Each digit sheared upright and centred, as a network that straightens sees it.
    pub fn straightened(&self) -> Self {
        let mut warper = Warper::new(self.image_size());
        self.map_images(self.image_size(), &mut |_, image, out| {
            out.copy_from_slice(image);
            warper.warp(out, true, &Distortion::none(), Variation::default());
        })
    }

    /// Each image stretched or shrunk to this size.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let data = Dataset::mnist_test()?.first(600);
    /// assert_eq!(data.resized(8, 8)?.image_size(), (8, 8));
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn resized(&self, height: usize, width: usize) -> Result<Self> {
        let values = height.saturating_mul(width).saturating_mul(self.len().max(1));
        ensure!(
            (1..=MOST_VALUES).contains(&values),
            "cannot resize {} images to {height}×{width}: a data set holds 1 to {MOST_VALUES} pixels",
            self.len()
        );
        let resized = self.map_images((height, width), &mut |_, image, out| {
            if interrupt::check().is_err() {
                return;
            }
            let image = ArrayView2::from_shape(self.image_size(), image).expect("one image");
            out.iter_mut().zip(resize(image, (height, width))).for_each(|(out, pixel)| *out = pixel);
        });
        interrupt::check().map(|()| resized)
    }
}

impl Distortion {
    /// `count` distorted copies of a digit, up to a million.
    pub fn examples(&self, digit: &Digit, count: usize) -> Result<Dataset> {
        self.check()?;
        let most = MOST_IMAGES.min(MOST_VALUES / digit.pixels.len().max(1));
        ensure!(count <= most, "{count} examples are too many; the limit is {most}");
        let copies = Dataset::from_digits(std::slice::from_ref(digit))?.select(&vec![0; count])?;
        let mut warper = Warper::new(digit.pixels.dim());
        Ok(copies.map_images(digit.pixels.dim(), &mut |index, image, out| {
            out.copy_from_slice(image);
            warper.warp(out, false, self, Variation { seed: index as u64, turn: 0.0 });
        }))
    }
}
