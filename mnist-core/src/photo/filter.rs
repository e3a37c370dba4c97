//! Neighbourhood operations on a picture.

use crate::engine::simd::{turned, vectorised};
use ndarray::{Array2, ArrayView2, Zip, s};

/// Fills in everything dark that a square of this radius does not fit into, which leaves the bare paper.
pub(super) fn closed(picture: &Array2<f32>, radius: usize) -> Array2<f32> {
    let brightest = brightest_down(&turned(&brightest_down(picture, radius)), radius);
    -brightest_down(&turned(&brightest_down(&-brightest, radius)), radius)
}

/// The largest value within `radius` rows of each pixel, by van Herk's method: cut the rows into blocks as tall as the
/// window. Each window is then the end of one block and the start of the next.
fn brightest_down(picture: &Array2<f32>, radius: usize) -> Array2<f32> {
    #[inline(always)]
    fn raise(row: &mut [f32], other: &[f32]) {
        row.iter_mut().zip(other).for_each(|(own, &other)| *own = own.max(other));
    }
    let ((height, width), values) = (picture.dim(), picture.as_slice().expect("standard layout"));
    let radius = radius.min(height);
    let (window, mut largest, mut out) = (2 * radius + 1, vec![0.0; width], vec![0.0; values.len()]);
    // Counted from `radius` rows above the picture. Those outside it are empty.
    let row = |y: usize| y.checked_sub(radius).and_then(|y| values.get(y * width..)).unwrap_or_default();
    vectorised!(for top in (0..height).step_by(window) {
        largest.fill(f32::MIN);
        for y in (top..top + window).rev() {
            raise(&mut largest, row(y));
            if y < height {
                out[y * width..][..width].copy_from_slice(&largest);
            }
        }
        largest.fill(f32::MIN);
        for y in top + 1..height.min(top + window) {
            raise(&mut largest, row(y + window - 1));
            raise(&mut out[y * width..][..width], &largest);
        }
    });
    Array2::from_shape_vec((height, width), out).expect("the same size")
}

/// A light blur, against a camera's grain.
pub(super) fn smoothed(picture: &Array2<f32>) -> Array2<f32> {
    let mut smooth = picture.clone();
    if picture.nrows() > 2 && picture.ncols() > 2 {
        let (height, width) = picture.dim();
        let moved = |down: usize, across: usize| picture.slice(s![down..down + height - 2, across..across + width - 2]);
        let middle = Zip::from(smooth.slice_mut(s![1..height - 1, 1..width - 1]));
        let around = middle.and(moved(0, 1)).and(moved(1, 0)).and(moved(1, 2)).and(moved(2, 1));
        around.for_each(|own, up, left, right, down| *own = (2.0 * *own + up + left + right + down) / 6.0);
    }
    smooth
}

/// The values above `least`. It has no branch, since which they are is hard to predict.
pub(super) fn above(values: ArrayView2<'_, f32>, least: f32) -> Vec<f32> {
    let (mut kept, mut count) = (vec![0.0; values.len()], 0);
    values.for_each(|&value| {
        kept[count] = value;
        count += usize::from(value > least);
    });
    kept.truncate(count);
    kept
}

/// The value that this share of the values lie below.
pub(super) fn quantile(mut values: Vec<f32>, share: f64) -> f32 {
    let place = (values.len().saturating_sub(1) as f64 * share) as usize;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(place, f32::total_cmp).1 }
}

/// A stroke's area over half its outline.
pub(super) fn stroke_width(ink: &Array2<f32>) -> f32 {
    let mut framed = Array2::zeros((ink.nrows() + 2, ink.ncols() + 2));
    framed.slice_mut(s![1..=ink.nrows(), 1..=ink.ncols()]).assign(ink);
    let [a, b, c, d] = [s![..-1, ..-1], s![..-1, 1..], s![1.., ..-1], s![1.., 1..]].map(|part| framed.slice(part));
    let slope = |falling: f32, rising: f32| ((falling * falling + rising * rising) / 2.0).sqrt();
    let outline = Zip::from(a).and(b).and(c).and(d).map_collect(|a, b, c, d| slope(d - a, b - c)).sum();
    2.0 * ink.sum() / outline.max(f32::MIN_POSITIVE)
}

/// 1 in the middle of a picture, and 0 at its edges.
pub(super) fn centrality((y, x): (usize, usize), (height, width): (usize, usize)) -> f32 {
    let (down, across) = ((y as f32 + 0.5) / height as f32, (x as f32 + 0.5) / width as f32);
    16.0 * down * (1.0 - down) * across * (1.0 - across)
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray_rand::rand::{Rng, SeedableRng, rngs::SmallRng};

    #[test]
    fn the_brightest_is_the_largest_in_the_window() {
        let random = &mut SmallRng::seed_from_u64(1);
        for _ in 0..200 {
            let [height, width, radius] = [1..30, 1..20, 0..35].map(|range| random.random_range(range));
            let picture = Array2::from_shape_simple_fn((height, width), || random.random_range(-1.0..1.0));
            let wanted = Array2::from_shape_fn((height, width), |(y, x)| {
                let window = picture.slice(s![y.saturating_sub(radius)..height.min(y + radius + 1), x]);
                window.fold(f32::MIN, |most, &value| most.max(value))
            });
            assert_eq!(brightest_down(&picture, radius), wanted);
        }
    }
}
