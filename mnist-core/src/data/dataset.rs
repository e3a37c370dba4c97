//! Many images of one size.

use super::Digit;
use crate::Result;
use crate::error::{bail, ensure};
use ndarray::Array2;
use ndarray_rand::rand::{SeedableRng, rngs::SmallRng, seq::SliceRandom};
use std::sync::Arc;

/// Images of one size, with their labels if they have any. Cloning shares the pixels.
///
/// ```
/// # use mnist_core::prelude::*;
/// let test = Dataset::mnist_test()?;
/// assert_eq!(test.len(), 10_000);
/// assert_eq!(test.digit(0)?.label, Some(7));
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Dataset {
    pixels: Arc<Pixels>,
    size: (usize, usize),
    labels: Option<Vec<u8>>,
    classes: usize,
    /// What the loader made of the file.
    pub(super) notes: Vec<String>,
}

/// Every image's pixels, row after row. Bytes take a quarter of the memory.
pub(crate) enum Pixels {
    /// Paper 0, ink 255.
    Bytes(Vec<u8>),
    /// Paper 0, ink 1.
    Floats(Vec<f32>),
}

type ImageChange<'a> = dyn FnMut(usize, &[f32], &mut [f32]) + 'a;

impl Pixels {
    /// Appends pixels, staying with bytes for as long as they lose nothing but float rounding.
    pub(super) fn extend(&mut self, pixels: &[f32]) {
        // Adding 2²³ rounds, and leaves the whole number in the low bits.
        let byte = |pixel: f32| (pixel * 255.0 + 8_388_608.0).to_bits() as u8;
        let all_fit =
            || pixels.iter().fold(true, |fit, &pixel| fit & ((f32::from(byte(pixel)) - pixel * 255.0).abs() < 5e-5));
        match self {
            Self::Bytes(bytes) if all_fit() => bytes.extend(pixels.iter().map(|&pixel| byte(pixel))),
            Self::Bytes(bytes) => {
                *self = Self::Floats(bytes.iter().map(|&byte| f32::from(byte) / 255.0).collect());
                self.extend(pixels);
            }
            Self::Floats(floats) => floats.extend_from_slice(pixels),
        }
    }
}

impl Dataset {
    /// The caller sees to it that the size is not zero and that the counts agree.
    pub(crate) fn new(pixels: Pixels, size: (usize, usize), labels: Option<Vec<u8>>) -> Self {
        let classes = labels.iter().flatten().max().map_or(0, |&label| usize::from(label) + 1);
        Self { pixels: Arc::new(pixels), size, labels, classes, notes: Vec::new() }
    }

    /// Gathers digits of one size, either all labelled or none.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let blot = Digit { pixels: Array2::ones((8, 8)), label: Some(1) };
    /// assert_eq!(Dataset::from_digits(&[blot])?.image_size(), (8, 8));
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn from_digits(digits: &[Digit]) -> Result<Self> {
        let Some(first) = digits.first() else {
            bail!(BadData: "there are 0 digits; a data set needs at least one");
        };
        let size = first.pixels.dim();
        ensure!(BadData: !first.pixels.is_empty(), "digit 0 has no pixels");
        for (index, digit) in digits.iter().enumerate() {
            let (height, width) = digit.pixels.dim();
            ensure!(BadData:
                (height, width) == size,
                "digit {index} is {height}×{width} but digit 0 is {}×{}; all must have one size",
                size.0,
                size.1
            );
            ensure!(BadData:
                digit.label.is_some() == first.label.is_some(),
                "only one of digits 0 and {index} has a label; label all or none"
            );
            ensure!(BadData:
                digit.pixels.iter().all(|pixel| pixel.is_finite()),
                "digit {index} has a pixel that is not a finite number"
            );
        }
        let pixels = digits.iter().flat_map(|digit| &digit.pixels).copied();
        let labels = digits.iter().map(|digit| digit.label).collect();
        Ok(Self::new(Pixels::Floats(pixels.collect()), size, labels))
    }

    /// How many images there are.
    pub fn len(&self) -> usize {
        let values = match self.pixels() {
            Pixels::Bytes(bytes) => bytes.len(),
            Pixels::Floats(floats) => floats.len(),
        };
        values / self.pixels_per_image()
    }

    /// Whether there are no images.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each image's height and width.
    pub fn image_size(&self) -> (usize, usize) {
        self.size
    }

    /// Every image's label, if the set has labels.
    pub fn labels(&self) -> Option<&[u8]> {
        self.labels.as_deref()
    }

    /// The highest label plus one, or 0 without labels. A part of a data set has the classes of the whole.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// The image at `index`, counting from 0.
    pub fn digit(&self, index: usize) -> Result<Digit> {
        self.check_index(index)?;
        let mut pixels = Array2::zeros(self.size);
        self.copy_image(index, pixels.as_slice_mut().expect("a new array"));
        let label = self.labels().map(|labels| labels[index]);
        Ok(Digit { pixels, label })
    }

    /// The first `count` images, or all if there are fewer.
    pub fn first(&self, count: usize) -> Self {
        self.gather(&Vec::from_iter(0..count.min(self.len())))
    }

    /// The images at these indices, in this order.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let two = Dataset::mnist_test()?.select(&[1, 0])?;
    /// assert_eq!(two.labels(), Some(&[2, 7][..]));
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn select(&self, indices: &[usize]) -> Result<Self> {
        indices.iter().try_for_each(|&index| self.check_index(index))?;
        Ok(self.gather(indices))
    }

    /// Two parts: `fraction` of the images and the rest. They are drawn at random, the same way every time.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let (train, validation) = Dataset::mnist_test()?.split(0.8)?;
    /// assert_eq!((train.len(), validation.len()), (8000, 2000));
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn split(&self, fraction: f64) -> Result<(Self, Self)> {
        let count = (self.len() as f64 * fraction).round() as usize;
        ensure!(
            (1..self.len()).contains(&count),
            "splitting {} images at {fraction} leaves one part empty; use a fraction between 0 and 1, such as 0.8",
            self.len()
        );
        let mut order = Vec::from_iter(0..self.len());
        order.shuffle(&mut SmallRng::seed_from_u64(0));
        Ok((self.gather(&order[..count]), self.gather(&order[count..])))
    }

    pub(crate) fn required_labels(&self) -> Result<&[u8]> {
        ensure!(BadData: !self.is_empty(), "the data set has 0 images; training and scoring need at least one");
        match self.labels() {
            Some(labels) => Ok(labels),
            None => bail!(BadData:
                "these {} images have no labels, which training and scoring need; add them with `Dataset::load_pair`, or get answers from `predict_all`",
                self.len()
            ),
        }
    }

    pub(crate) fn pixels(&self) -> &Pixels {
        &self.pixels
    }

    pub(crate) fn pixels_per_image(&self) -> usize {
        self.size.0 * self.size.1
    }

    /// Writes one image into `out`, paper 0 and ink 1.
    #[inline(always)] // so that it takes on the caller's vector instructions
    pub(crate) fn copy_image(&self, index: usize, out: &mut [f32]) {
        let place = index * out.len()..(index + 1) * out.len();
        match self.pixels() {
            Pixels::Bytes(bytes) => {
                for (out, &byte) in out.iter_mut().zip(&bytes[place]) {
                    *out = f32::from(byte) / 255.0;
                }
            }
            Pixels::Floats(floats) => out.copy_from_slice(&floats[place]),
        }
    }

    /// Starts an image on its way from memory, so that a shuffled batch waits once and not once per image.
    pub(crate) fn prefetch(&self, index: usize) {
        let size = self.pixels_per_image();
        std::hint::black_box(match self.pixels() {
            Pixels::Bytes(bytes) => {
                bytes[index * size..][..size].iter().step_by(64).fold(0, |all, &byte| all | u32::from(byte))
            }
            Pixels::Floats(floats) => {
                floats[index * size..][..size].iter().step_by(64).fold(0, |all, float| all | float.to_bits())
            }
        });
    }

    /// A data set of images of this size, each written by `change` from an image's index and its pixels.
    pub(super) fn map_images(&self, size: (usize, usize), change: &mut ImageChange<'_>) -> Self {
        let (mut image, mut changed) = (vec![0.0; self.pixels_per_image()], vec![0.0; size.0 * size.1]);
        let mut pixels = Pixels::Bytes(Vec::new());
        for index in 0..self.len() {
            self.copy_image(index, &mut image);
            change(index, &image, &mut changed);
            pixels.extend(&changed);
        }
        Self { pixels: Arc::new(pixels), size, labels: self.labels.clone(), notes: self.notes.clone(), ..*self }
    }

    fn check_index(&self, index: usize) -> Result<()> {
        let count = self.len();
        ensure!(index < count, "there is no digit {index}: the data set has {count}, numbered from 0");
        Ok(())
    }

    fn gather(&self, indices: &[usize]) -> Self {
        fn rows<T: Copy>(values: &[T], width: usize, indices: &[usize]) -> Vec<T> {
            let rows = indices.iter().map(|index| &values[index * width..][..width]);
            rows.collect::<Vec<_>>().concat()
        }
        let width = self.pixels_per_image();
        let pixels = match self.pixels() {
            Pixels::Bytes(bytes) => Pixels::Bytes(rows(bytes, width, indices)),
            Pixels::Floats(floats) => Pixels::Floats(rows(floats, width, indices)),
        };
        let labels = self.labels().map(|labels| rows(labels, 1, indices));
        Self { pixels: Arc::new(pixels), labels, notes: self.notes.clone(), ..*self }
    }
}
