//! From a photo, a scan or a drawing to digits like MNIST's. `scene.rs` has the steps.

mod decode;
mod filter;
mod fit;
mod group;
mod hand;
mod ink;
mod many;
mod page;
mod polygon;
mod rules;
mod scene;
mod shades;
mod sheet;
mod stroke;
mod touching;

pub(crate) use many::{as_handwriting, as_it_is, each};
pub use page::Page;

use crate::data::Digit;
use crate::error::ensure;
use crate::{Error, Result};
use ndarray::Array2;
use scene::{Scene, no_digit};
use std::fmt;
use std::path::Path;

const PIXELS: usize = 600_000;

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
    /// The sheet alone, as if from straight above. All of the picture, if it shows no desk.
    pub sheet: Array2<f32>,
    /// What stands out from the paper, less ruled lines.
    pub ink: Array2<f32>,
    /// The digit's own strokes, cut out.
    pub strokes: Array2<f32>,
    /// The result.
    pub digit: Digit,
}

impl Digit {
    /// Finds the digit in a PNG, JPEG or BMP picture, and prepares it as MNIST's were.
    pub fn from_picture(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Stages::from_picture(path)?.digit)
    }
}

impl Stages {
    /// Like [`Digit::from_picture`], keeping each stage to look at.
    pub fn from_picture(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        decode::bytes_of(path).and_then(|bytes| Self::from_bytes(&bytes)).map_err(|cause| Error::in_file(path, cause))
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let scene = Scene::of(&decode::decode(bytes)?, PIXELS)?;
        let count = group::count_clear_digits(&scene.strokes, &scene.ink.amounts, scene.hand);
        ensure!(BadData: count <= 1, "there are {count} digits in it; read them with `Dataset::from_page`, or crop the picture to one");
        Self::of(scene)
    }

    /// A drawing on clean paper, all of which is meant as one digit.
    #[cfg(feature = "plot")]
    pub(crate) fn from_drawing(picture: Array2<f32>) -> Result<Self> {
        Scene::on(picture, None).map_or_else(no_digit, Self::of)
    }

    fn of(Scene { picture, sheet, ink, strokes, .. }: Scene) -> Result<Self> {
        let Some(digit) = group::main_digit(strokes, sheet.dim()) else { return no_digit() };
        let strokes = digit.cut_from(&ink.amounts);
        Ok(Self { picture, sheet, ink: ink.amounts, digit: fit::like_mnist(&strokes), strokes })
    }
}

impl fmt::Debug for Stages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stages(from {}×{} to {:?})", self.picture.nrows(), self.picture.ncols(), self.digit)
    }
}
