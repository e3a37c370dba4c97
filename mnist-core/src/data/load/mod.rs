//! From a file's arrays to a data set. The rule at each step: be certain, or ask.
//!
//! The steps are `pairing`, `layout`, `columns`, `scale`, `label_table` and `labels`.

mod cells;
mod columns;
pub(super) mod facts;
#[cfg(feature = "photo")]
mod folders;
mod label_table;
mod labels;
mod layout;
mod likeness;
mod options;
mod pairing;
mod scale;

pub use options::{ImagesIn, LabelColumn, LabelOrder, Labels, Loader, Pictures};

use super::array::{Array, check_images};
use super::file::{self, Contents};
use super::{Dataset, Ids};
use crate::{Error, Result};
use facts::Facts;
use likeness::Likeness;
use std::path::Path;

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

    /// Reads images from one file or folder, and their labels from another file.
    pub fn load_pair(images: impl AsRef<Path>, labels: impl AsRef<Path>) -> Result<Self> {
        Loader::default().load_pair(images, labels)
    }
}

impl Loader {
    /// Like [`Dataset::load`].
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Dataset> {
        self.read(path.as_ref(), None)
    }

    /// Like [`Dataset::load_pair`].
    pub fn load_pair(&self, images: impl AsRef<Path>, labels: impl AsRef<Path>) -> Result<Dataset> {
        self.read(images.as_ref(), Some(labels.as_ref()))
    }

    fn read(&self, path: &Path, labels_path: Option<&Path>) -> Result<Dataset> {
        let contents = match path {
            #[cfg(feature = "photo")]
            _ if path.is_dir() => Contents { arrays: Vec::new(), pictures: folders::list(path)? },
            _ => file::read(path)?,
        };
        let labels = labels_path.map(file::read).transpose()?.map(|labels| labels.arrays);
        let data = self.interpret(contents, labels).map_err(|cause| match labels_path {
            Some(labels) => Error::in_file(labels, cause).preceded_by(format_args!("{path:?} with ")),
            None => Error::in_file(path, cause),
        })?;
        if let Some(advice) = data.advice() {
            crate::files::say(format_args!("{advice}"));
        }
        Ok(data)
    }

    pub(super) fn interpret(&self, contents: Contents, labels_file: Option<Vec<Array>>) -> Result<Dataset> {
        let mut notes = Vec::new();
        let (mut images, mut others, mut facts) = match contents {
            #[cfg(feature = "photo")]
            Contents { arrays, pictures } if !pictures.is_empty() && !pairing::has_set(&arrays) => {
                let (images, facts) = folders::read(pictures, self, &mut notes)?;
                (images, arrays, facts)
            }
            Contents { mut arrays, .. } => (pairing::take_images(&mut arrays, self)?, arrays, Facts::default()),
        };
        facts.take_from(&mut others, &images);
        let loader = facts.added_to(self);
        let is_pair = labels_file.is_some();
        let candidates = pairing::Candidates::new(&images, others, labels_file, &loader, &mut notes);

        let images_in = layout::turn_to_rows(&mut images, &loader, &candidates.likely_counts())?;
        notes.extend((images_in == ImagesIn::Columns).then(|| "images in columns".into()));
        check_images(images.shape[0])?;
        images.check_finite()?;
        let table = columns::split(&mut images, &loader, !is_pair, &mut notes)?;
        let pixels = scale::to_pixels(images, table.size, loader.range, &mut notes)?;
        let mut data = Dataset::new(pixels, table.size, None);
        let ids = table.ids.map(|ids| Ids { values: ids.texts(), name: ids.name });
        data.ids = ids.or_else(|| facts.ids(data.len())).map(Into::into);

        let likeness = Likeness::new(&data);
        let column = match table.labels {
            Some(own) if !is_pair => Some(own),
            own => {
                let chosen = candidates.choose(&data, &likeness, &loader)?;
                notes.extend(
                    chosen.iter().filter(|array| !array.name.is_empty()).map(|array| format!("labels from {array}")),
                );
                // A column option that the images' own table has used is not meant for another.
                let loader = Loader { label_column: loader.label_column.filter(|_| own.is_none()), ..loader.clone() };
                chosen.map(|array| label_table::column(array, &data, images_in, &likeness, &loader)).transpose()?
            }
        };
        let labels = column.map(|column| labels::read(&column, &facts.class_names, &likeness, &loader, &mut notes));
        if let Some((labels, names)) = labels.transpose()? {
            data.set_labels(labels, names);
        }
        data.notes = notes;
        Ok(data)
    }
}
