//! What a data set says about itself.

use super::Dataset;
use super::names::counted;
use std::fmt;

/// The count, the size and the classes, and what the loader made of the file.
impl fmt::Display for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (height, width) = self.image_size();
        write!(f, "{}, {height}×{width}, ", counted(self.len(), "image"))?;
        match (self.labels(), self.classes_present().len(), self.classes_missing().len()) {
            (None, ..) => write!(f, "no labels")?,
            (_, present, 0) => write!(f, "{}", counted(present, "class"))?,
            (_, present, missing) => write!(f, "{present} of {} classes", present + missing)?,
        }
        self.notes.iter().try_for_each(|note| write!(f, "; {note}"))?;
        self.advice().iter().try_for_each(|advice| write!(f, ". {advice}"))
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Dataset({self})")
    }
}
