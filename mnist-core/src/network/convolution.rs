//! A convolution stage on one page: forward, backward and the step, for one image at a time.
//!
//! A filter is a node that is small enough to be laid on any patch of the input. Its sums, place by place, are a map.
//!
//! ```text
//! forward     s = W · patch, at every place      z = (the largest s of each 2×2) + b      a = f(z)
//! backward    δ = e ⊙ f′(z)                      the winning patch's error += δ W
//! step        W += η δ × the winning patch       b += η δ
//! ```
//!
//! Maps are stacked as filter × down × across. `engine` has the same maths made fast, and is tested against this page.

use super::activation::Activation;
use crate::engine::Float;
use ndarray::{Array1, Array2, Array3, Array4, ArrayView3, Axis, s};

/// A stage of filters: each slides over the input, the largest sum of each 2×2 is kept, and the activation follows.
///
/// ```
/// # use mnist_core::prelude::*;
/// let network = Recipe::fast().convolution(&[8, 16]).network(&Dataset::mnist_test()?)?;
/// assert_eq!(network.convolutions[1].weights.dim(), (16, 8, 5, 5));
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Convolution<F = f32> {
    /// Filter × input map × down × across.
    pub weights: Array4<F>,
    /// What each filter adds to its sums.
    pub bias: Array1<F>,
}

/// What an image did in a stage.
pub(crate) struct Maps {
    pub input: Array3<f32>,
    /// For each output, the filter and the place whose sum was the largest.
    pub winners: Array3<[usize; 3]>,
    pub z: Array3<f32>,
    pub a: Array3<f32>,
}

/// Every filter's sum at every place where it fits.
pub(crate) fn sums<F: Float>(stage: &Convolution<F>, x: &Array3<F>) -> Array3<F> {
    let (filters, maps, size, _) = stage.weights.dim();
    let (height, width) = (x.dim().1 - size + 1, x.dim().2 - size + 1);
    let mut patches = Vec::new();
    for patch in x.windows((maps, size, size)) {
        patch.iter().for_each(|&value| patches.push(value));
    }
    // With a patch in each row, this is a dense layer that runs once for each place.
    let patches = Array2::from_shape_vec((height * width, maps * size * size), patches).expect("a row for each place");
    let weights = stage.weights.to_shape((filters, patches.ncols())).expect("a row for each filter");
    weights.dot(&patches.t()).to_shape((filters, height, width)).expect("a sum for each place").into_owned()
}

/// From the input maps to the stage's own, which are half as high and half as wide. An odd last row or column is lost.
pub(crate) fn forward(stage: &Convolution, activation: Activation, input: Array3<f32>) -> Maps {
    let sums = sums(stage, &input);
    let (filters, height, width) = sums.dim();
    let winners = Array3::from_shape_fn((filters, height / 2, width / 2), |(filter, y, x)| {
        let square = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(down, across)| [filter, 2 * y + down, 2 * x + across]);
        square.into_iter().fold(square[0], |best, place| if sums[place] > sums[best] { place } else { best })
    });
    let z = winners.map(|&place| sums[place] + stage.bias[place[0]]);
    Maps { input, winners, a: activation.of(&z), z }
}

/// From the error e of the stage's outputs to their δ, and to the error of its input.
pub(crate) fn backward(
    stage: &Convolution,
    activation: Activation,
    maps: &Maps,
    e: &Array3<f32>,
) -> (Array3<f32>, Array3<f32>) {
    let (deltas, size) = (activation.times_slope(e, &maps.z, &maps.a), stage.weights.dim().2);
    let mut input_error = Array3::zeros(maps.input.dim());
    for (&[filter, y, x], &delta) in maps.winners.iter().zip(&deltas).filter(|&(_, &delta)| delta != 0.0) {
        let weights = stage.weights.index_axis(Axis(0), filter);
        input_error.slice_mut(s![.., y..y + size, x..x + size]).scaled_add(delta, &weights);
    }
    (deltas, input_error)
}

/// Moves each filter by the rate η, times each of its δ, times the patch that won there.
pub(crate) fn step(stage: &mut Convolution, maps: &Maps, deltas: &Array3<f32>, rate: f32) {
    let size = stage.weights.dim().2;
    for (&[filter, y, x], &delta) in maps.winners.iter().zip(deltas).filter(|&(_, &delta)| delta != 0.0) {
        let patch: ArrayView3<'_, f32> = maps.input.slice(s![.., y..y + size, x..x + size]);
        stage.weights.index_axis_mut(Axis(0), filter).scaled_add(rate * delta, &patch);
        stage.bias[filter] += rate * delta;
    }
}
