//! What a data set's images look like, judged from a few of them.

use super::Dataset;
use ndarray::{Array2, ArrayView2, Axis, s};

const SAMPLE: usize = 100;
/// The share of an image's darkest ink that counts as ink.
const INK: f32 = 0.25;
/// Strokes fill less than this of the box around them: digits and letters 0.34 to 0.49, and clothes 0.65.
const MOST_FILLED: f32 = 0.56;

impl Dataset {
    /// What to call if the digits look inverted or sideways.
    pub fn advice(&self) -> Option<&'static str> {
        let ((height, width), mean) = (self.image_size(), self.mean_of_sample()?);
        // Digits are taller than they are wide.
        let spread = |across: usize| {
            let ink = mean.sum_axis(Axis(across));
            let moment = |power| {
                ink.iter().enumerate().map(|(place, ink)| ink * (place as f32).powi(power)).sum::<f32>() / ink.sum()
            };
            moment(2) - moment(1).powi(2)
        };
        if self.looks_inverted() {
            Some("The images look inverted, with ink for paper. `.inverted()` fixes that.")
        } else if height == width && spread(0) > 1.25 * spread(1) && self.looks_handwritten() {
            Some("The digits look sideways, as MATLAB and EMNIST store them. `.transposed()` fixes that.")
        } else {
            None
        }
    }

    pub(super) fn looks_inverted(&self) -> bool {
        self.mean_of_sample().is_some_and(|mean| {
            let corners = mean.slice(s![..;mean.nrows() - 1, ..;mean.ncols() - 1]).mean();
            corners > Some(0.5) && corners > mean.mean().map(|all| all + 0.02)
        })
    }

    /// Whether the images are strokes on blank paper, and not solid things or scrambled pixels.
    pub(crate) fn looks_handwritten(&self) -> bool {
        let images: Vec<_> = self.spread(SAMPLE).into_iter().map(|index| self.digit_at(index).pixels).collect();
        let filled = |image: &Array2<f32>| {
            let (ink, least) = (ink_box(image.view()), INK * darkest(image.view()));
            ink.iter().filter(|&&pixel| pixel >= least).count() as f32 / ink.len() as f32
        };
        let width = self.image_size().1;
        let smoothness =
            smoothness(images.len(), self.image_size(), &|image, pixel| images[image][[pixel / width, pixel % width]]);
        smoothness > 0.2 && images.iter().map(filled).sum::<f32>() < MOST_FILLED * images.len() as f32
    }

    /// Up to `count` indices, evenly spread since a file may be sorted by class. The jitter suits classes that take turns.
    pub(crate) fn spread(&self, count: usize) -> Vec<usize> {
        let (images, count) = (self.len(), self.len().min(count));
        (0..count).map(|k| k * images / count + k % (images / count)).collect()
    }

    /// None for images too small to judge.
    fn mean_of_sample(&self) -> Option<Array2<f32>> {
        let ((height, width), sample) = (self.image_size(), self.spread(SAMPLE));
        let sum = sample.iter().map(|&index| self.digit_at(index).pixels).reduce(|sum, pixels| sum + pixels);
        sum.filter(|_| height.min(width) >= 8).map(|sum| sum / sample.len() as f32)
    }
}

fn darkest(image: ArrayView2<'_, f32>) -> f32 {
    image.fold(0.0, |most, &pixel| pixel.max(most))
}

/// The part of an image that holds its ink; all of a blank one.
pub(crate) fn ink_box(image: ArrayView2<'_, f32>) -> ArrayView2<'_, f32> {
    let least = INK * darkest(image);
    let [rows, columns] = [0, 1].map(|axis| {
        let (lines, has_ink) = (
            || image.axis_iter(Axis(axis)),
            |line: ndarray::ArrayView1<'_, f32>| line.iter().any(|&pixel| pixel > least),
        );
        lines().position(has_ink).unwrap_or(0)
            ..lines().rposition(has_ink).map_or(image.len_of(Axis(axis)), |last| last + 1)
    });
    image.slice_move(s![rows, columns])
}

/// How alike neighbouring pixels are, down or across, whichever is less: near 0.8 in MNIST and 0 in noise.
///
/// `pixel` takes an image's index and a place in it.
pub(super) fn smoothness(count: usize, size: (usize, usize), pixel: &dyn Fn(usize, usize) -> f32) -> f32 {
    if size.0.min(size.1) < 2 {
        return 0.0;
    }
    let (mut variance, mut steps) = (f32::MIN_POSITIVE, [0.0; 2]);
    // A few large images say as much as many small ones.
    let sample = (SAMPLE * 784 / (size.0 * size.1)).clamp(3, SAMPLE);
    for index in (0..count).step_by(count.div_ceil(sample).max(1)) {
        let image = Array2::from_shape_fn(size, |(y, x)| pixel(index, y * size.1 + x));
        let mean_square = |values: Array2<f32>| values.pow2().mean().unwrap_or(0.0);
        variance += mean_square(&image - image.mean().unwrap_or(0.0));
        steps[0] += mean_square(&image.slice(s![1.., ..]) - &image.slice(s![..-1, ..]));
        steps[1] += mean_square(&image.slice(s![.., 1..]) - &image.slice(s![.., ..-1]));
    }
    if variance > f32::MIN_POSITIVE { 1.0 - steps[0].max(steps[1]) / (2.0 * variance) } else { 0.0 }
}
