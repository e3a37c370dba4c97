//! Some of MNIST's training digits, to compare an image with.

use super::looks::ink_box;
use super::{Dataset, resize};
use crate::engine::simd::multiply_transposed;
use crate::network::argmax;
use ndarray::{Array1, Array2, ArrayView2, s};

/// Digits are compared at this size, cut to their ink, since each data set frames them in its own way.
const SIDE: usize = 10;

pub(crate) struct Examples {
    outlines: Array2<f32>,
    labels: Vec<u8>,
}

/// The example that an image is most like.
pub(crate) struct Nearest {
    pub label: u8,
    /// The cosine between the two: 1 if they are the same.
    #[cfg_attr(not(feature = "photo"), expect(dead_code, reason = "only photos are judged by it"))]
    pub likeness: f32,
}

impl Examples {
    pub fn new(count: usize) -> Self {
        let (digits, mut outlines) = (Dataset::mnist_sample(count), Array2::zeros((count, SIDE * SIDE)));
        for (mut row, digit) in outlines.outer_iter_mut().zip(&digits) {
            row.assign(&outline(digit.pixels.view()));
        }
        Self { outlines, labels: digits.labels.unwrap_or_default() }
    }

    pub fn nearest(&self, image: ArrayView2<'_, f32>) -> Nearest {
        let mut cosines = vec![0.0; self.labels.len()];
        multiply_transposed(&outline(image).to_vec(), &self.outlines, &mut cosines);
        let best = argmax(&cosines);
        Nearest { label: self.labels[best], likeness: cosines[best] }
    }
}

/// The ink, fitted to a small square, as a vector of length 1.
fn outline(image: ArrayView2<'_, f32>) -> Array1<f32> {
    let ink = ink_box(image);
    let fitted = |length: usize| (length * SIDE).div_ceil(ink.nrows().max(ink.ncols()));
    let (height, width) = (fitted(ink.nrows()), fitted(ink.ncols()));
    let (top, left) = ((SIDE - height) / 2, (SIDE - width) / 2);
    let mut square = Array2::zeros((SIDE, SIDE));
    square.slice_mut(s![top..top + height, left..left + width]).assign(&resize(ink, (height, width)));
    let values = square.into_flat();
    &values / values.dot(&values).sqrt().max(f32::MIN_POSITIVE)
}
