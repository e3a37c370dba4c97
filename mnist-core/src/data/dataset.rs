//! Many images of one size.

use super::Digit;
use crate::Result;
use crate::error::{bail, ensure};
use ndarray::Array2;
use std::ops::Range;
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
    pub(super) pixels: Arc<Pixels>,
    pub(super) size: (usize, usize),
    pub(super) labels: Option<Vec<u8>>,
    pub(super) classes: Classes,
    pub(crate) ids: Option<Arc<Ids>>,
    /// What the loader made of the file.
    pub(super) notes: Vec<String>,
}

/// The classes of a whole data set, which its parts keep.
#[derive(Clone, Default)]
pub(super) struct Classes {
    /// The highest label plus one.
    pub count: usize,
    /// By label. Empty if the labels are just numbers.
    pub names: Vec<String>,
    /// The labels that the whole has images of.
    pub expected: Vec<u8>,
}

/// What a file calls its images.
pub(crate) struct Ids {
    /// The heading of their column.
    pub name: String,
    pub values: Vec<String>,
}

/// The images of a [`Dataset`], one after another.
#[derive(Clone, Debug)]
pub struct Digits {
    data: Dataset,
    left: Range<usize>,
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
        let (pixels, classes) = (Arc::new(pixels), Classes::default());
        let mut data = Self { pixels, size, labels: None, classes, ids: None, notes: Vec::new() };
        labels.into_iter().for_each(|labels| data.set_labels(labels, Vec::new()));
        data
    }

    /// Takes an image from each row, with paper 0 and ink 1. They are square if they can be, and else one pixel high.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let data = Dataset::from_arrays(&array![[0.0, 1.0, 1.0, 0.0]], &[1])?;
    /// assert_eq!((data.image_size(), data.images().dim()), ((2, 2), (1, 4)));
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn from_arrays(images: &Array2<f32>, labels: &[u8]) -> Result<Self> {
        let (count, pixels) = images.dim();
        ensure!(BadData: count == labels.len(), "the images are {count}×{pixels}, but there are {} labels; give an image in each row, and a label for each", labels.len());
        let size = if pixels.isqrt().pow(2) == pixels { (pixels.isqrt(), pixels.isqrt()) } else { (1, pixels) };
        let digit = |(image, &label): (ndarray::ArrayView1<'_, f32>, &u8)| Digit {
            pixels: image.to_shape(size).expect("one image").into_owned(),
            label: Some(label),
        };
        Self::collect(&mut images.outer_iter().zip(labels).map(digit))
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
        Self::collect(&mut digits.iter().cloned())
    }

    pub(super) fn collect(digits: &mut dyn Iterator<Item = Digit>) -> Result<Self> {
        let Some(first) = digits.next() else {
            bail!(BadData: "there are 0 digits; a data set needs at least one");
        };
        let (size, is_labelled) = (first.pixels.dim(), first.label.is_some());
        ensure!(BadData: !first.pixels.is_empty(), "digit 0 has no pixels");
        let (mut pixels, mut labels) = (Pixels::Bytes(Vec::new()), Vec::new());
        for (index, digit) in [first].into_iter().chain(digits).enumerate() {
            crate::interrupt::check()?;
            let (height, width) = digit.pixels.dim();
            ensure!(BadData:
                (height, width) == size,
                "digit {index} is {height}×{width} but digit 0 is {}×{}; all must have one size",
                size.0,
                size.1
            );
            ensure!(BadData:
                digit.label.is_some() == is_labelled,
                "only one of digits 0 and {index} has a label; label all or none"
            );
            let image = digit.pixels.as_standard_layout();
            let image = image.as_slice().expect("standard layout");
            ensure!(BadData:
                image.iter().fold(true, |all, pixel| all & pixel.is_finite()),
                "digit {index} has a pixel that is not a finite number"
            );
            pixels.extend(image);
            labels.extend(digit.label);
        }
        Ok(Self::new(pixels, size, is_labelled.then_some(labels)))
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

    /// The image at `index`, counting from 0.
    pub fn digit(&self, index: usize) -> Result<Digit> {
        self.check_index(index).map(|()| self.digit_at(index))
    }

    /// Every image in turn.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let test = Dataset::mnist_test()?;
    /// assert_eq!(test.iter().filter(|digit| digit.label == Some(1)).count(), 1135);
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn iter(&self) -> Digits {
        Digits { data: self.clone(), left: 0..self.len() }
    }

    /// Every pixel, with an image in each row.
    pub fn images(&self) -> Array2<f32> {
        Array2::from_shape_vec((self.len(), self.pixels_per_image()), self.floats()).expect("whole images")
    }

    /// Each image's id in its table, or the name of its picture, if the images have any.
    pub fn ids(&self) -> Option<&[String]> {
        Some(&self.ids.as_ref()?.values)
    }

    /// Adds to what the data set says of its origin.
    #[cfg(feature = "photo")]
    pub(crate) fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    /// The index must be in range.
    pub(crate) fn digit_at(&self, index: usize) -> Digit {
        let mut pixels = Array2::zeros(self.size);
        self.copy_image(index, pixels.as_slice_mut().expect("a new array"));
        Digit { pixels, label: self.labels().map(|labels| labels[index]) }
    }

    pub(super) fn floats(&self) -> Vec<f32> {
        let mut floats = vec![0.0; self.len() * self.pixels_per_image()];
        floats.chunks_mut(self.pixels_per_image()).enumerate().for_each(|(index, image)| self.copy_image(index, image));
        floats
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

    /// One image, if the pixels are stored as bytes.
    pub(crate) fn bytes_of(&self, index: usize) -> Option<&[u8]> {
        let Pixels::Bytes(bytes) = self.pixels() else { return None };
        Some(&bytes[index * self.pixels_per_image()..][..self.pixels_per_image()])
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
        Self { pixels: Arc::new(pixels), size, ..self.clone() }
    }

    pub(super) fn check_index(&self, index: usize) -> Result<()> {
        let count = self.len();
        ensure!(index < count, "there is no digit {index}: the data set has {count}, numbered from 0");
        Ok(())
    }
}

impl Iterator for Digits {
    type Item = Digit;

    fn next(&mut self) -> Option<Digit> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<Digit> {
        self.left.nth(skipped).map(|index| self.data.digit_at(index))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.left.size_hint()
    }
}

impl ExactSizeIterator for Digits {}

impl IntoIterator for &Dataset {
    type Item = Digit;
    type IntoIter = Digits;

    fn into_iter(self) -> Digits {
        self.iter()
    }
}
