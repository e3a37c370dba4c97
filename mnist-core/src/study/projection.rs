//! Many dimensions seen in two.

use ndarray::{Array1, Array2, Axis};

/// Enough for a picture, even where two directions spread about equally.
const ROUNDS: usize = 40;

/// Each row's place along the first two principal components, which are found by power iteration.
pub(crate) fn flattened(rows: &Array2<f32>) -> Array2<f32> {
    let centred = rows - rows.sum_axis(Axis(0)) / rows.nrows() as f32;
    let unit = |vector: Array1<f32>| &vector / vector.dot(&vector).sqrt().max(f32::MIN_POSITIVE);
    let mut directions = Array2::from_shape_fn((2, rows.ncols()), |(which, k)| ((1 + which + 2 * k) as f32).sin());
    for _ in 0..ROUNDS {
        let stretched = directions.dot(&centred.t()).dot(&centred);
        let first = unit(stretched.row(0).to_owned());
        let second = unit(&stretched.row(1) - &first * first.dot(&stretched.row(1)));
        directions = ndarray::stack![Axis(0), first, second];
    }
    centred.dot(&directions.t())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tilted_ellipse_is_laid_along_its_axes() {
        let wanted = Array2::from_shape_fn((60, 2), |(k, axis)| {
            let (sin, cos) = (k as f32 * std::f32::consts::TAU / 60.0).sin_cos();
            [3.0 * cos, sin][axis]
        });
        let rows = wanted.dot(&ndarray::array![[0.6, 0.0, 0.8], [0.0, 1.0, 0.0]]) + 7.0;
        assert!((flattened(&rows).abs() - wanted.abs()).iter().all(|gap| gap.abs() < 1e-3));
    }
}
