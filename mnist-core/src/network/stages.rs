//! The shapes of convolution stages, and whether they fit.

use super::{Convolution, Layer};
use crate::Result;
use crate::error::ensure;
use ndarray::Array1;
use std::fmt;

const FILTER_SIZES: std::ops::RangeInclusive<usize> = 2..=7;
const MOST_FILTERS: usize = 1024;
/// For one image, in all stages. A 224×224 image with 64 filters has 774,400.
const MOST_VALUES: usize = 2_000_000;

/// How many maps there are, and their height and width.
pub(crate) type MapShape = (usize, usize, usize);

/// The shape of the image, and then of what each stage makes. A stage is its number of filters and their size.
pub(crate) fn map_shapes(image: (usize, usize), stages: &[(usize, usize)]) -> Result<Vec<MapShape>> {
    let (mut shapes, mut values) = (vec![(1, image.0, image.1)], 0_usize);
    for (number, &(filters, size)) in (1..).zip(stages) {
        ensure!(FILTER_SIZES.contains(&size), "the filter size is {size}; it must be from 2 to 7");
        ensure!(
            (1..=MOST_FILTERS).contains(&filters),
            "stage {number} has {filters} filters; it can have 1 to {MOST_FILTERS}"
        );
        let (_, height, width) = shapes[number - 1];
        ensure!(
            height.min(width) > size,
            "stage {number} does not fit: from {}×{} images it gets {height}×{width}, but {size}×{size} filters and a 2×2 pool need {least}×{least}. Use fewer stages, or a smaller `filter_size`",
            image.0,
            image.1,
            least = size + 1
        );
        let (height, width) = ((height - size).div_ceil(2), (width - size).div_ceil(2));
        values = values.saturating_add(filters.saturating_mul(height).saturating_mul(width));
        ensure!(
            values <= MOST_VALUES,
            "the maps of one image have {values} values, past the limit of {MOST_VALUES}; use fewer filters, or smaller images"
        );
        shapes.push((filters, height, width));
    }
    Ok(shapes)
}

impl Convolution {
    /// The same parameters, with a filter in each row.
    pub(crate) fn to_layer(&self) -> Layer {
        let (filters, maps, height, width) = self.weights.dim();
        let weights = self.weights.to_shape((filters, maps * height * width)).expect("as many weights");
        Layer { weights: weights.into_owned(), bias: Some(self.bias.clone()) }
    }

    /// Undoes [`Self::to_layer`].
    pub(crate) fn from_layer(layer: &Layer, size: usize) -> Self {
        let (filters, weights) = layer.weights.dim();
        let weights = layer.weights.to_shape((filters, weights / (size * size), size, size)).expect("whole filters");
        Self { weights: weights.into_owned(), bias: layer.bias.clone().unwrap_or_else(|| Array1::zeros(filters)) }
    }

    /// The number of filters, and their size.
    pub(crate) fn shape(&self) -> (usize, usize) {
        (self.weights.dim().0, self.weights.dim().2)
    }
}

impl fmt::Debug for Convolution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (filters, maps, height, width) = self.weights.dim();
        write!(f, "Convolution({maps} to {filters}, {height}×{width})")
    }
}
