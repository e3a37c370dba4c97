//! From a file's arrays to a data set: which are the images, and which the labels.

use super::array::Array;
use super::columns::{LabelColumn, split_table};
use super::{Dataset, MOST_IMAGES, file, labels, scale};
use crate::error::{bail, ensure};
use crate::{Error, Result};
use std::path::Path;

/// Settles what a file leaves open. An error names the option when one is needed.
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
    set: Option<String>,
    label_array: Option<String>,
    label_column: Option<LabelColumn>,
    image_size: Option<(usize, usize)>,
    range: Option<(f32, f32)>,
}

impl Dataset {
    /// Reads CSV and other text tables, IDX, `.npy`, `.npz` or `.mat`, plain or packed; or a folder of pictures.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("digits.csv");
    /// Dataset::mnist_test()?.first(20).save(&path)?;
    /// assert_eq!(Dataset::load(&path)?.len(), 20);
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Loader::default().load(path)
    }

    /// Reads images from one file and their labels from another.
    pub fn load_pair(images: impl AsRef<Path>, labels: impl AsRef<Path>) -> Result<Self> {
        Loader::default().load_pair(images, labels)
    }

    /// Loading, with options.
    pub fn loader() -> Loader {
        Loader::default()
    }
}

impl Loader {
    /// Chooses among a file's sets by name, or by a part of it such as `"train"`.
    pub fn set(self, name: &str) -> Self {
        Self { set: Some(name.into()), ..self }
    }

    /// Names the array that holds the labels.
    pub fn label_array(self, name: &str) -> Self {
        Self { label_array: Some(name.into()), ..self }
    }

    /// Says where in each row the label is.
    pub fn label_column(self, column: LabelColumn) -> Self {
        Self { label_column: Some(column), ..self }
    }

    /// Gives the size of images that are stored as rows and are not square.
    pub fn image_size(self, height: usize, width: usize) -> Self {
        Self { image_size: Some((height, width)), ..self }
    }

    /// Gives the values that stand for blank paper and for full ink.
    pub fn range(self, paper: impl Into<f64>, ink: impl Into<f64>) -> Self {
        Self { range: Some((paper.into() as f32, ink.into() as f32)), ..self }
    }

    /// Like [`Dataset::load`].
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Dataset> {
        self.read(path.as_ref(), None)
    }

    /// Like [`Dataset::load_pair`].
    pub fn load_pair(&self, images: impl AsRef<Path>, labels: impl AsRef<Path>) -> Result<Dataset> {
        self.read(images.as_ref(), Some(labels.as_ref()))
    }

    fn read(&self, path: &Path, labels_path: Option<&Path>) -> Result<Dataset> {
        #[cfg(feature = "photo")]
        if path.is_dir() && labels_path.is_none() {
            return crate::photo::read_folder(path);
        }
        let (arrays, labels) = (file::read(path)?, labels_path.map(file::read).transpose()?);
        let data = self.interpret(arrays, labels).map_err(|cause| match labels_path {
            Some(labels) => Error::in_file(labels, cause).preceded_by(format_args!("{path:?} with ")),
            None => Error::in_file(path, cause),
        })?;
        if let Some(advice) = data.advice() {
            crate::files::say(format_args!("{advice}"));
        }
        Ok(data)
    }

    pub(super) fn interpret(&self, arrays: Vec<Array>, labels_file: Option<Vec<Array>>) -> Result<Dataset> {
        let (mut images, others) = self.choose_images(arrays)?;
        let is_pair = labels_file.is_some();
        let candidates = labels_file.unwrap_or(others);
        let listed = list(&candidates);
        let candidates: Vec<_> = candidates.into_iter().filter_map(labels::as_column).collect();
        ensure!(
            !is_pair || !candidates.is_empty(),
            "the second file holds {listed}, but labels are one column, or one-hot"
        );
        let labels = self.choose_labels(&mut images, candidates, is_pair)?;
        images.check_finite()?;

        let mut notes = Vec::new();
        let (size, own_labels) = split_table(&mut images, self.image_size, self.label_column, &mut notes)?;
        ensure!(
            images.shape[0] <= MOST_IMAGES,
            "there are {} images, past the limit of {MOST_IMAGES}",
            images.shape[0]
        );
        notes.extend(
            labels.iter().filter(|labels| !labels.name.is_empty()).map(|labels| format!("labels from {labels}")),
        );
        let labels = labels.map(|labels| labels.numbers.into_floats()).or(own_labels);
        let labels = labels.map(|labels| labels::read(&labels, &mut notes)).transpose()?;
        let mut data = Dataset::new(scale::to_pixels(images.numbers, self.range, &mut notes)?, size, labels);
        data.notes = notes;
        Ok(data)
    }

    /// The array of images, and the arrays that could be its labels.
    fn choose_images(&self, arrays: Vec<Array>) -> Result<(Array, Vec<Array>)> {
        let (listed, most) = (list(&arrays), arrays.iter().map(|array| array.numbers.len()).max());
        let is_largest = |array: &Array| Some(array.numbers.len()) == most;
        let is_images = |array: &Array| match array.shape[..] {
            [] | [_] => false,
            [_, 0..4] => is_largest(array) && self.image_size.is_some(),
            _ => is_largest(array) || labels::count(array).is_none(),
        };
        let (mut sets, others): (Vec<_>, Vec<_>) =
            arrays.into_iter().filter(|array| array.numbers.len() > 0).partition(is_images);
        ensure!(
            !sets.is_empty(),
            "there are no images, only {listed}; if those are labels, use `Dataset::load_pair(images, labels)`"
        );
        let listed = list(&sets);
        if let Some(set) = &self.set {
            keep_named(&mut sets, set);
            ensure!(!sets.is_empty(), "no set is named {set:?}; the file has {listed}");
        }
        ensure!(
            sets.len() == 1,
            "the file has several sets: {listed}; choose one with `Dataset::loader().set({:?}).load(path)`",
            sets[0].name
        );
        Ok((sets.remove(0), others))
    }

    /// Also turns the images so that there is one per row, where MATLAB users keep one per column.
    fn choose_labels(&self, images: &mut Array, mut candidates: Vec<Array>, is_pair: bool) -> Result<Option<Array>> {
        let (first, last) = (images.shape[0], images.shape[images.shape.len() - 1]);
        let listed = list(&candidates);
        if let Some(name) = &self.label_array {
            keep_named(&mut candidates, name);
            ensure!(!candidates.is_empty(), "no labels are named {name:?}; the choices are: {listed}");
        }
        // A lone number in a saved workspace is a setting.
        candidates.retain(|labels| is_pair || labels.numbers.len() > 1 || first == 1);
        let is_stack =
            matches!(images.shape[..], [height, width, .., count] if height == width && count != width && count > 1);
        let count =
            [first, last].into_iter().find(|&count| candidates.iter().any(|labels| labels.numbers.len() == count));
        ensure!(
            count.is_some() || candidates.is_empty(),
            "the counts disagree: the images are {images}, but the labels are {listed}"
        );
        if count.map_or(is_stack, |count| count != first) {
            images.rotate_axes();
        }
        candidates.retain(|labels| Some(labels.numbers.len()) == count);
        let has = |array: &Array, word: &str| array.name.to_lowercase().contains(word);
        for word in ["train", "test", "val", "label"].into_iter().filter(|&word| has(images, word) || word == "label") {
            if candidates.iter().any(|labels| has(labels, word)) {
                candidates.retain(|labels| has(labels, word));
            }
        }
        match &candidates[..] {
            [one, _, ..] => bail!(
                "the labels could be any of {}; choose with `Dataset::loader().label_array({:?})`",
                list(&candidates),
                one.name
            ),
            _ => Ok(candidates.pop()),
        }
    }
}

/// Keeps the array with this very name, or else all whose names contain it.
fn keep_named(arrays: &mut Vec<Array>, name: &str) {
    let exact = arrays.iter().any(|array| array.name == name);
    arrays.retain(
        |array| if exact { array.name == name } else { array.name.to_lowercase().contains(&name.to_lowercase()) },
    );
}

fn list(arrays: &[Array]) -> String {
    let mut names: Vec<_> = arrays.iter().take(12).map(Array::to_string).collect();
    names.extend((arrays.len() > 12).then(|| "…".into()));
    names.join(", ")
}
