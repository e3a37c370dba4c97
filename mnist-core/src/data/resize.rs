//! Stretches or shrinks one image.

use crate::engine::simd::{turned, vectorised};
use ndarray::{Array2, ArrayView2};

/// Shrinking averages the pixels that each new one covers; stretching interpolates.
pub(crate) fn resize(image: ArrayView2<'_, f32>, (height, width): (usize, usize)) -> Array2<f32> {
    let image = image.as_standard_layout();
    turned(&resize_rows(turned(&resize_rows(image.view(), height)).view(), width))
}

fn resize_rows(image: ArrayView2<'_, f32>, rows: usize) -> Array2<f32> {
    let ((height, width), values) = (image.dim(), image.as_slice().expect("standard layout"));
    let (step, mut resized) = (height as f64 / rows as f64, vec![0.0; rows * width]);
    vectorised!(for row in 0..rows {
        let (centre, half) = ((row as f64 + 0.5) * step, step.max(1.0) / 2.0);
        let (start, end) = ((centre - half).max(0.0), (centre + half).min(height as f64));
        for source in start as usize..end.ceil() as usize {
            let overlap = end.min(source as f64 + 1.0) - start.max(source as f64);
            let (out, share) = (&mut resized[row * width..][..width], (overlap / (end - start)) as f32);
            out.iter_mut().zip(&values[source * width..]).for_each(|(out, value)| *out += share * value);
        }
    });
    Array2::from_shape_vec((rows, width), resized).expect("whole rows")
}
