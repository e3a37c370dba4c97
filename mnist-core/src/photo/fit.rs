//! Makes cut-out strokes look like MNIST's: as wide, fitted to 20×20, and centred by mass in 28×28.

use super::filter::{above, quantile, stroke_width};
use crate::data::{Digit, resize};
use crate::engine::Warper;
use ndarray::{Array2, s};

const BOX: f32 = 20.0;
const SIDE: usize = 28;
/// Strokes are widened at this many times the final size.
const FINE: f32 = 4.0;
/// Thinner strokes are widened to this, which is MNIST's median by the same measure.
const WIDTH: f32 = 2.4;

pub(super) fn like_mnist(strokes: &Array2<f32>) -> Digit {
    let size = strokes.nrows().max(strokes.ncols()) as f32;
    let width = stroke_width(strokes) / size * BOX;
    // Widening also makes the digit larger, and fitting it then takes some of the width back.
    let radius = ((WIDTH - width) * FINE / 2.0 * BOX / (BOX - WIDTH)).max(0.0);
    let fitted = if radius < 0.5 { fitted(strokes, BOX) } else { fitted(&widened(strokes, radius), BOX) };
    let fitted = &fitted / fitted.fold(f32::MIN_POSITIVE, |most, &ink| most.max(ink));

    let (centre, _) = Warper::new(fitted.dim()).centre_and_slant(fitted.as_slice().expect("standard layout"));
    // MNIST's centres of mass lie on pixel 14, half a pixel past the middle.
    let place = |centre: f32, length: usize| {
        let start = (14.0 - centre - (length as f32 - 1.0) / 2.0).round().clamp(0.0, (SIDE - length) as f32) as usize;
        start..start + length
    };
    let mut pixels = Array2::zeros((SIDE, SIDE));
    pixels.slice_mut(s![place(centre[0], fitted.nrows()), place(centre[1], fitted.ncols())]).assign(&fitted);
    Digit { pixels, label: None }
}

fn fitted(strokes: &Array2<f32>, side: f32) -> Array2<f32> {
    let factor = side / strokes.nrows().max(strokes.ncols()) as f32;
    let length = |length: usize| (length as f32 * factor).round().max(1.0) as usize;
    resize(strokes.view(), (length(strokes.nrows()), length(strokes.ncols())))
}

/// Draws the strokes again with a round pen of this radius.
fn widened(strokes: &Array2<f32>, radius: f32) -> Array2<f32> {
    let fine = fitted(strokes, BOX * FINE);
    // Shrinking makes a hair-thin stroke pale, so its ink is measured against the darkest there is.
    let full = quantile(above(fine.view(), 0.05), 0.7).max(0.05);
    let reach = radius.ceil() as usize;
    let distance = |(y, x): (usize, usize)| (y.abs_diff(reach) as f32).hypot(x.abs_diff(reach) as f32);
    let pen = Array2::from_shape_fn([2 * reach + 1; 2], |place| (radius + 1.0 - distance(place)).clamp(0.0, 1.0));
    let mut wide = Array2::zeros((fine.nrows() + 2 * reach, fine.ncols() + 2 * reach));
    for ((y, x), ink) in fine.indexed_iter().filter(|&(_, &ink)| ink > 0.0) {
        let mut under_pen = wide.slice_mut(s![y..=y + 2 * reach, x..=x + 2 * reach]);
        under_pen.zip_mut_with(&pen, |wide: &mut f32, pen| *wide = wide.max(pen * (ink / full).min(1.0)));
    }
    wide
}
