//! Neighbourhood operations on a picture.

use crate::engine::simd::vectorised;
use ndarray::{Array2, Axis, Zip, s};

/// Fills in everything dark that a square of this radius does not fit into, which leaves the bare paper.
pub(super) fn closed(picture: &Array2<f32>, radius: usize) -> Array2<f32> {
    let brightest = brightest_down(&turned(&brightest_down(picture, radius)), radius);
    -brightest_down(&turned(&brightest_down(&-brightest, radius)), radius)
}

/// Rows for columns. A band of rows at a time stays in the cache.
pub(super) fn turned(picture: &Array2<f32>) -> Array2<f32> {
    let mut turned = Array2::zeros((picture.ncols(), picture.nrows()));
    for (mut columns, rows) in turned.axis_chunks_iter_mut(Axis(1), 16).zip(picture.axis_chunks_iter(Axis(0), 16)) {
        columns.assign(&rows.t());
    }
    turned
}

/// The largest value within `radius` rows of each pixel. The window doubles with each pass.
fn brightest_down(picture: &Array2<f32>, radius: usize) -> Array2<f32> {
    let (height, width) = picture.dim();
    let radius = radius.min(height);
    let mut values = vec![f32::MIN; (height + 2 * radius) * width];
    values[radius * width..][..height * width].copy_from_slice(picture.as_slice().expect("standard layout"));
    let mut window = 1;
    while window <= 2 * radius {
        let step = window.min(2 * radius + 1 - window);
        // A stretch of `step` rows takes from the next, which is still as it was.
        let end = (height + 2 * radius - step) * width;
        vectorised!(for start in (0..end).step_by(step * width) {
            let (own, below) = values[start..].split_at_mut(step * width);
            for (own, &below) in own.iter_mut().zip(&*below) {
                *own = if below > *own { below } else { *own };
            }
        });
        window += step;
    }
    values.truncate(height * width);
    Array2::from_shape_vec((height, width), values).expect("the same size")
}

/// A light blur, against a camera's grain.
pub(super) fn smoothed(picture: &Array2<f32>) -> Array2<f32> {
    let mut smooth = picture.clone();
    if picture.nrows() > 2 && picture.ncols() > 2 {
        let (height, width) = picture.dim();
        Zip::from(smooth.slice_mut(s![1..height - 1, 1..width - 1])).and(picture.windows((3, 3))).for_each(
            |own, around| {
                *own = (2.0 * *own + around[[0, 1]] + around[[1, 0]] + around[[1, 2]] + around[[2, 1]]) / 6.0;
            },
        );
    }
    smooth
}

/// The value that this share of the values lie below.
pub(super) fn quantile(mut values: Vec<f32>, share: f64) -> f32 {
    let place = (values.len().saturating_sub(1) as f64 * share) as usize;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(place, f32::total_cmp).1 }
}

/// A stroke's area over half its outline.
pub(super) fn stroke_width(ink: &Array2<f32>) -> f32 {
    let at = |y: usize, x: usize| ink.get((y.wrapping_sub(1), x.wrapping_sub(1))).copied().unwrap_or(0.0);
    let slope = |(y, x)| {
        let (falling, rising) = (at(y + 1, x + 1) - at(y, x), at(y, x + 1) - at(y + 1, x));
        ((falling * falling + rising * rising) / 2.0).sqrt()
    };
    let outline: f32 = ndarray::indices((ink.nrows() + 1, ink.ncols() + 1)).into_iter().map(slope).sum();
    2.0 * ink.sum() / outline.max(f32::MIN_POSITIVE)
}

/// 1 in the middle of a picture, and 0 at its edges.
pub(super) fn centrality((y, x): (usize, usize), (height, width): (usize, usize)) -> f32 {
    let (down, across) = ((y as f32 + 0.5) / height as f32, (x as f32 + 0.5) / width as f32);
    16.0 * down * (1.0 - down) * across * (1.0 - across)
}
