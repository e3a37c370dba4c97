//! From a picture's pixels to upright colours and greys of a workable size.

use super::decode::Decoded;
use ndarray::{Array2, Array3, ArrayView2, Axis, s};

/// Black 0 and white 255: the mean of each pixel's colours.
pub(super) fn exactly(picture: &Decoded) -> Array2<f32> {
    let colours = shrunk(picture, 1);
    let is_solid = colours.index_axis(Axis(0), 3).iter().all(|&alpha| alpha == 1.0);
    let grey = if is_solid { colours.slice(s![..3, .., ..]).sum_axis(Axis(0)) / 3.0 } else { grey(&colours) };
    (grey * 255.0).round()
}

/// How many times a picture must be shrunk, each way, to have at most this many pixels.
pub(super) fn factor_for(picture: &Decoded, most_pixels: usize) -> usize {
    ((picture.height * picture.width) as f64 / most_pixels as f64).sqrt().ceil() as usize
}

/// Averages squares of pixels into red, green, blue and alpha from 0 to 1, the colours weighted by alpha.
pub(super) fn shrunk(&Decoded { ref bytes, height, width, orientation }: &Decoded, factor: usize) -> Array3<f32> {
    let channels = bytes.len() / (height * width);
    let mut out = Array3::zeros((4, height.div_ceil(factor), width.div_ceil(factor)));
    let mut sums = vec![0_u32; width * channels];
    // Many programs leave a 32-bit BMP's fourth byte zero, and mean it to be opaque.
    let has_alpha = channels.is_multiple_of(2) && bytes.chunks_exact(channels).any(|pixel| pixel[channels - 1] > 0);
    for (y, rows) in bytes.chunks(sums.len() * factor).enumerate() {
        sums.fill(0);
        for row in rows.chunks_exact(sums.len()) {
            if has_alpha {
                for (sums, pixel) in sums.chunks_exact_mut(channels).zip(row.chunks_exact(channels)) {
                    let alpha = u32::from(pixel[channels - 1]);
                    (0..channels - 1).for_each(|channel| sums[channel] += u32::from(pixel[channel]) * alpha / 255);
                    sums[channels - 1] += alpha;
                }
            } else {
                sums.iter_mut().zip(row).for_each(|(sum, &byte)| *sum += u32::from(byte));
            }
        }
        let full = 255.0 * (rows.len() / sums.len()) as f32;
        for (x, square) in sums.chunks(channels * factor).enumerate() {
            let mean = |channel: usize| {
                square[channel..].iter().step_by(channels).sum::<u32>() as f32 * channels as f32
                    / (full * square.len() as f32)
            };
            (0..3).for_each(|colour| out[[colour, y, x]] = mean(if channels < 3 { 0 } else { colour }));
            out[[3, y, x]] = if has_alpha { mean(channels - 1) } else { 1.0 };
        }
    }
    upright(out, orientation)
}

/// Black 0 and white 1, in whichever grey shows the writing best.
pub(super) fn grey(colours: &Array3<f32>) -> Array2<f32> {
    let (alpha, colours) = (colours.index_axis(Axis(0), 3), colours.slice(s![..3, .., ..]));
    let mut grey = colours.sum_axis(Axis(0)) / 3.0;
    // Fourth powers, so that a few strong edges count for more than all the grain.
    let edges = |values: ArrayView2<'_, f32>| {
        let sample = values.slice(s![..;2, ..;2]);
        let steps = sample.windows((1, 3)).into_iter().map(|three| three[[0, 0]] - three[[0, 2]]);
        steps.map(|step| f64::from(step).powi(4)).sum::<f64>().powf(0.25)
    };
    // Red on green may be all one grey; a single colour then tells them apart.
    for colour in colours.outer_iter() {
        if edges(colour) > 2.0 * edges(grey.view()) {
            grey = colour.to_owned();
        }
    }
    // Mostly clear, the picture is ink that needs a contrasting paper; mostly solid, it is paper with clear corners.
    let (shade, solid) = (grey.sum() / alpha.sum().max(f32::MIN_POSITIVE), alpha.sum() / alpha.len() as f32);
    let behind = if solid > 0.6 { shade } else { f32::from(shade < 0.5) };
    grey + (1.0 - &alpha) * behind
}

/// Applies one of EXIF's eight orientations to each colour.
fn upright(mut colours: Array3<f32>, orientation: u32) -> Array3<f32> {
    if (5..=8).contains(&orientation) {
        colours.swap_axes(1, 2);
    }
    if [2, 3, 6, 7].contains(&orientation) {
        colours.invert_axis(Axis(2));
    }
    if [3, 4, 7, 8].contains(&orientation) {
        colours.invert_axis(Axis(1));
    }
    if colours.is_standard_layout() { colours } else { colours.as_standard_layout().into_owned() }
}
