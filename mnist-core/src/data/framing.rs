//! How a data set's digits sit in their images, so that a photo can be made to look the same.

use super::looks::ink_box;
use super::{Dataset, Distortion, Variation, resize};
use crate::engine::Warper;
use ndarray::{Array2, ArrayView2, s};

const SAMPLE: usize = 40;
/// MNIST's mean pixel, over the square of its size.
const INK: f32 = 0.257;
/// Digits are redrawn in an image of this side, and then shrunk.
const FINE: usize = 80;

/// How a data set's digits sit in their images.
///
/// ```
/// # use mnist_core::prelude::*;
/// let cropped = Dataset::mnist_test()?.map(|digit| Digit { pixels: digit.pixels.slice_move(s![4..24, 4..24]), ..digit })?;
/// let framing = Recipe::fast().network(&cropped)?.preparation.framing;
/// assert!(framing.is_some_and(|framing| framing.size > 0.9));
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Framing {
    /// The share of the image's side that a digit takes. In MNIST it is 20 of 28.
    pub size: f32,
    /// How thick the strokes are for that size. MNIST's are 1.
    pub boldness: f32,
    /// Whether the digits hardly slant.
    pub upright: bool,
    /// Whether each is stretched to be as wide as it is high.
    pub stretched: bool,
}

impl Dataset {
    /// None if the images are framed as MNIST's are.
    pub(crate) fn framing(&self) -> Option<Framing> {
        let ((height, width), warper) = (self.image_size(), Warper::new(self.image_size()));
        let measures = |index: usize| {
            let image = self.digit_at(index).pixels;
            let (rows, columns) = ink_box(image.view()).dim();
            let (high, wide) = (rows as f32 / height as f32, columns as f32 / width as f32);
            let (_, slant) = warper.centre_and_slant(image.as_slice().expect("a new array"));
            [high.max(wide), wide, slant.abs(), image.mean().unwrap_or(0.0)]
        };
        let all: Vec<_> = self.spread(SAMPLE).into_iter().map(measures).collect();
        let [size, wide, slant, ink] =
            [0, 1, 2, 3].map(|k| all.iter().map(|one| one[k]).sum::<f32>() / all.len() as f32);
        let framing =
            Framing { size, boldness: ink / (size * size) / INK, upright: slant < 0.15, stretched: wide > 0.93 * size };
        // A coarse image's ink reaches into one more pixel.
        let differs = !(0.66..0.75 + 0.6 / height as f32).contains(&size) || framing.boldness > 1.3;
        (differs && framing.is_possible()).then_some(framing)
    }
}

impl Framing {
    pub(crate) fn is_possible(&self) -> bool {
        (0.1..=1.0).contains(&self.size) && (0.0..=10.0).contains(&self.boldness)
    }

    /// Redraws a digit that is framed as MNIST's are, in an image of this height and width.
    pub(crate) fn redraw(&self, digit: ArrayView2<'_, f32>, size: (usize, usize)) -> Array2<f32> {
        let mut fine = resize(digit, (FINE, FINE));
        let pixels = fine.as_slice_mut().expect("standard layout");
        Warper::new((FINE, FINE)).warp(pixels, self.upright, &Distortion::none(), Variation::default());
        let ink = ink_box(fine.view());
        let longer = ink.nrows().max(ink.ncols());
        let [height, width] = [ink.nrows(), ink.ncols()].map(|length| {
            let share = if self.stretched { 1.0 } else { length as f32 / longer as f32 };
            (share * self.size * FINE as f32).ceil().min(FINE as f32) as usize
        });
        let (top, left, mut image) = ((FINE - height) / 2, (FINE - width) / 2, Array2::zeros((FINE, FINE)));
        image.slice_mut(s![top..top + height, left..left + width]).assign(&resize(ink, (height, width)));
        let wanted = 0.95 * self.boldness * image.sum();
        for _ in 0..FINE / 10 {
            if image.sum() < wanted {
                image = thickened(&image);
            }
        }
        resize(image.view(), size)
    }
}

/// Each pixel takes the darkest of itself and its four neighbours.
fn thickened(image: &Array2<f32>) -> Array2<f32> {
    Array2::from_shape_fn(image.dim(), |(y, x)| {
        let around = [(y, x), (y + 1, x), (y, x + 1), (y.wrapping_sub(1), x), (y, x.wrapping_sub(1))];
        around.into_iter().filter_map(|place| image.get(place)).fold(0.0, |most, &ink| ink.max(most))
    })
}
