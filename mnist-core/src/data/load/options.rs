//! What a user can tell the loader.

use crate::data::Dataset;

/// Settles what a file leaves open, or overrides what the loader made of it. An error names the option it needs.
///
/// ```
/// # use mnist_core::prelude::*;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("strips.csv");
/// std::fs::write(&path, "label,a,b,c\n1,0,4095,0\n")?;
/// let strips = Dataset::loader().image_size(1, 3).range(0, 4095).load(&path)?;
/// assert_eq!(strips.digit(0)?.pixels, array![[0.0, 1.0, 0.0]]);
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Loader {
    pub(super) set: Option<String>,
    pub(super) images_in: Option<ImagesIn>,
    pub(super) image_size: Option<(usize, usize)>,
    pub(super) range: Option<(f32, f32)>,
    pub(super) label_array: Option<String>,
    pub(super) label_column: Option<LabelColumn>,
    pub(super) label_order: Option<LabelOrder>,
    pub(super) labels: Option<Labels>,
    #[cfg_attr(not(feature = "photo"), expect(dead_code, reason = "there are no pictures to read"))]
    pub(super) pictures: Option<Pictures>,
}

/// Which way an array holds its images.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImagesIn {
    /// One in each row, or along the first axis: N×784 or N×28×28.
    Rows,
    /// One in each column, or along the last axis, as is usual in MATLAB: 784×N or 28×28×N.
    Columns,
}

/// Where in each row the label is.
///
/// ```
/// # use mnist_core::prelude::*;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("tiny.csv");
/// std::fs::write(&path, "0,255,255,0,3\n")?;
/// let data = Dataset::loader().label_column(LabelColumn::Last).load(&path)?;
/// assert_eq!(data.digit(0)?.label, Some(3));
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LabelColumn {
    /// Before the pixels.
    First,
    /// After the pixels.
    Last,
    /// Nowhere: the file has no labels.
    None,
}

/// Which image a row of labels belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LabelOrder {
    /// The first row to the first image, and so on.
    AsStored,
    /// To the image with that row's id. Images without ids count from 0 or 1.
    ById,
}

/// What the stored labels mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Labels {
    /// Just what they say.
    AsStored,
    /// 1 to 9 are those digits, and 10 is zero, as in Ng's course.
    TenIsZero,
    /// Each is one more than the class: 1 is zero, as in USPS's files.
    FromOne,
}

/// What becomes of the pictures in a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pictures {
    /// Ready-made images of one size, taken pixel for pixel: black is 0 and white is 1.
    AsTheyAre,
    /// Photos, scans or drawings of one digit each, prepared as MNIST's were.
    Handwriting,
}

impl Dataset {
    /// Loading, with options.
    pub fn loader() -> Loader {
        Loader::default()
    }
}

impl Loader {
    /// Chooses among a file's or a folder's sets by name, or by a part of it such as `"train"`.
    pub fn set(self, name: &str) -> Self {
        Self { set: Some(name.into()), ..self }
    }

    /// Says whether the images are an array's rows or its columns.
    pub fn images_in(self, images_in: ImagesIn) -> Self {
        Self { images_in: Some(images_in), ..self }
    }

    /// Gives the size of images that are not square.
    pub fn image_size(self, height: usize, width: usize) -> Self {
        Self { image_size: Some((height, width)), ..self }
    }

    /// Gives the values that stand for blank paper and for full ink.
    pub fn range(self, paper: impl Into<f64>, ink: impl Into<f64>) -> Self {
        Self { range: Some((paper.into() as f32, ink.into() as f32)), ..self }
    }

    /// Names the array, or the column of a table, that holds the labels.
    pub fn label_array(self, name: &str) -> Self {
        Self { label_array: Some(name.into()), ..self }
    }

    /// Says where in each row the label is.
    pub fn label_column(self, column: LabelColumn) -> Self {
        Self { label_column: Some(column), ..self }
    }

    /// Says how labels that come with ids are matched to the images.
    pub fn label_order(self, order: LabelOrder) -> Self {
        Self { label_order: Some(order), ..self }
    }

    /// Says what the stored labels mean.
    pub fn labels(self, labels: Labels) -> Self {
        Self { labels: Some(labels), ..self }
    }

    /// Says what becomes of the pictures in a folder.
    pub fn pictures(self, pictures: Pictures) -> Self {
        Self { pictures: Some(pictures), ..self }
    }
}

/// Returns an error that states a doubt, and ends with the options that settle it.
macro_rules! ask {
    ([$($option:expr),+], $($doubt:tt)+) => {{
        let options = [$($option.to_string()),+].map(|option| format!("`.{option}`")).join(" or ");
        $crate::error::bail!("{} load with `Dataset::loader()` and {options}", format_args!($($doubt)+))
    }};
}

pub(super) use ask;
