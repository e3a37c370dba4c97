//! Every digit in a picture.

use super::hand::is_writing;
use super::scene::{Scene, no_digit};
use super::{decode, fit, group};
use crate::data::Dataset;
use crate::data::names::counted;
use crate::error::ensure;
use crate::{Error, Result};
use ndarray::Array2;
use std::fmt;
use std::path::Path;

const PIXELS: usize = 2_000_000;
const MOST_DIGITS: usize = 10_000;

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
    pub(crate) sheet: Array2<f32>,
    /// Each digit's top, left, bottom and right on the sheet.
    pub(crate) boxes: Vec<[usize; 4]>,
    /// The same for the marks that were not taken for digits.
    pub(crate) other_boxes: Vec<[usize; 4]>,
}

impl Dataset {
    /// Finds every digit in a picture of a page, in reading order. They have no labels.
    pub fn from_page(path: impl AsRef<Path>) -> Result<Self> {
        let Page { mut digits, other_boxes, .. } = Page::from_picture(path)?;
        if !other_boxes.is_empty() {
            digits
                .note(format!("{} left out, as `Page::from_picture` shows", counted(other_boxes.len(), "other mark")));
        }
        Ok(digits)
    }
}

impl Page {
    /// Like [`Dataset::from_page`], keeping the picture to draw on.
    pub fn from_picture(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(path.as_ref()).map_err(|cause| Error::in_file(path.as_ref(), cause))
    }

    /// How many digits were found in each row.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// How many other marks, of about a digit's size, were left out. The page's figure shows them.
    pub fn left_out(&self) -> usize {
        self.other_boxes.len()
    }

    fn read(path: &Path) -> Result<Self> {
        let Scene { sheet, ink, strokes, hand, .. } = Scene::of(&decode::decode(&decode::bytes_of(path)?)?, PIXELS)?;
        let large = strokes.iter().filter(|stroke| stroke.height() > 0.45 * hand.tall).count();
        ensure!(large <= MOST_DIGITS, "it has more than the limit of {MOST_DIGITS} digits; crop it into parts");
        let [digits, mut others] = group::digits(strokes, &ink.amounts, hand, 0.0);
        others
            .extend(ink.pale_marks().filter(|mark| mark.height() > 0.45 * hand.tall && is_writing(mark, sheet.dim())));
        if digits.is_empty() {
            return no_digit();
        }
        let rows = group::in_rows(digits);
        let digits: Vec<_> =
            rows.iter().flatten().map(|digit| fit::like_mnist(&digit.cut_from(&ink.amounts))).collect();
        Ok(Self {
            digits: Dataset::from_digits(&digits)?,
            rows: rows.iter().map(Vec::len).collect(),
            sheet,
            boxes: rows.iter().flatten().map(|digit| digit.bounds).collect(),
            other_boxes: others.iter().map(|mark| mark.bounds).chain(ink.set_aside).collect(),
        })
    }
}

impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = counted(self.boxes.len(), "digit");
        write!(f, "Page({digits}, in rows of {:?}; {} left out)", self.rows, counted(self.left_out(), "mark"))
    }
}
