//! Stretches or shrinks one image.

use ndarray::{Array2, ArrayView2};

/// Shrinking averages the pixels that each new one covers; stretching interpolates.
pub(crate) fn resize(image: ArrayView2<'_, f32>, (height, width): (usize, usize)) -> Array2<f32> {
    let turned = resize_rows(image, height).reversed_axes();
    let resized = resize_rows(turned.as_standard_layout().view(), width).reversed_axes();
    resized.as_standard_layout().into_owned()
}

fn resize_rows(image: ArrayView2<'_, f32>, rows: usize) -> Array2<f32> {
    let step = image.nrows() as f64 / rows as f64;
    let mut resized = Array2::zeros((rows, image.ncols()));
    for (row, mut out) in resized.rows_mut().into_iter().enumerate() {
        let (centre, half) = ((row as f64 + 0.5) * step, step.max(1.0) / 2.0);
        let (start, end) = ((centre - half).max(0.0), (centre + half).min(image.nrows() as f64));
        for source in start as usize..end.ceil() as usize {
            let overlap = end.min(source as f64 + 1.0) - start.max(source as f64);
            out.scaled_add((overlap / (end - start)) as f32, &image.row(source));
        }
    }
    resized
}
