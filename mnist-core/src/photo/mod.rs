//! From a photo, a scan or a drawing to digits like MNIST's.

mod decode;
mod filter;
mod fit;
mod group;
mod ink;
mod many;
mod rules;
mod stroke;

pub(crate) use many::{as_handwriting, as_it_is, each};

use crate::data::{Dataset, Digit, resize};
use crate::{Error, ErrorKind, Result};
use ndarray::Array2;
use std::fmt;
use std::path::Path;
use stroke::Stroke;

/// Pictures are shrunk to at most these many pixels, which keeps a 12-megapixel photo quick.
const DIGIT_PIXELS: usize = 600_000;
const PAGE_PIXELS: usize = 2_000_000;
/// Smaller pictures are enlarged, so that a stroke is several pixels wide.
const LEAST_SIDE: usize = 112;

/// How a picture became a digit.
///
/// ```
/// # use mnist_core::prelude::*;
/// let stages = Stages::from_picture("../notebooks/pictures/seven.jpg")?;
/// assert_eq!(stages.digit.pixels.dim(), (28, 28));
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Stages {
    /// The upright picture, black 0 and white 1.
    pub picture: Array2<f32>,
    /// What stands out from the paper, less ruled lines.
    pub ink: Array2<f32>,
    /// The digit's own strokes, cut out.
    pub strokes: Array2<f32>,
    /// The result.
    pub digit: Digit,
}

/// The digits on a page, and where they are.
///
/// ```
/// # use mnist_core::prelude::*;
/// let page = Page::from_picture("../notebooks/pictures/page.jpg")?;
/// assert_eq!(page.rows().iter().sum::<usize>(), page.digits.len());
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Page {
    /// The digits in reading order.
    pub digits: Dataset,
    rows: Vec<usize>,
    #[cfg_attr(not(feature = "plot"), expect(dead_code, reason = "only its figure shows it"))]
    pub(crate) picture: Array2<f32>,
    /// Each digit's top, left, bottom and right in `picture`.
    pub(crate) boxes: Vec<[usize; 4]>,
}

impl Digit {
    /// Finds the digit in a PNG, JPEG or BMP picture, and prepares it as MNIST's were.
    pub fn from_picture(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Stages::from_picture(path)?.digit)
    }
}

impl Dataset {
    /// Finds every digit in a picture of a page, in reading order. They have no labels.
    pub fn from_page(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Page::from_picture(path)?.digits)
    }
}

impl Stages {
    /// Like [`Digit::from_picture`], keeping each stage to look at.
    pub fn from_picture(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        decode::read(path, DIGIT_PIXELS).and_then(Self::from_grey).map_err(|cause| Error::in_file(path, cause))
    }

    pub(crate) fn from_grey(picture: Array2<f32>) -> Result<Self> {
        let picture = enlarged(picture);
        let (ink, strokes) = ink::find(&picture).ok_or_else(no_digit)?;
        let strokes = group::main_digit(strokes, ink.dim()).ok_or_else(no_digit)?.cut_from(&ink);
        let digit = fit::like_mnist(&strokes);
        Ok(Self { picture, ink, strokes, digit })
    }
}

impl Page {
    /// Like [`Dataset::from_page`], keeping the picture to draw on.
    pub fn from_picture(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        decode::read(path, PAGE_PIXELS).and_then(Self::from_grey).map_err(|cause| Error::in_file(path, cause))
    }

    /// How many digits were found in each row.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    fn from_grey(picture: Array2<f32>) -> Result<Self> {
        let picture = enlarged(picture);
        let (ink, strokes) = ink::find(&picture).ok_or_else(no_digit)?;
        let rows = group::rows_of_digits(strokes, ink.dim()).ok_or_else(no_digit)?;
        let digits: Vec<_> = rows.iter().flatten().map(|digit| fit::like_mnist(&digit.cut_from(&ink))).collect();
        let boxes = rows.iter().flatten().map(|digit: &Stroke| digit.bounds).collect();
        Ok(Self { digits: Dataset::from_digits(&digits)?, rows: rows.iter().map(Vec::len).collect(), picture, boxes })
    }
}

fn enlarged(picture: Array2<f32>) -> Array2<f32> {
    let (height, width) = picture.dim();
    let factor = LEAST_SIDE.div_ceil(height.max(width));
    if factor > 1 { resize(picture.view(), (height * factor, width * factor)) } else { picture }
}

fn no_digit() -> Error {
    Error::new(ErrorKind::BadData, "no digit found; write larger or darker, on plain paper")
}

impl fmt::Debug for Stages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stages(from {}×{} to {:?})", self.picture.nrows(), self.picture.ncols(), self.digit)
    }
}

impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Page({} digits, in rows of {:?})", self.boxes.len(), self.rows)
    }
}
