//! A data set's classes: their names, counts and mean images.

use super::dataset::Classes;
use super::names::class_name;
use super::{Dataset, Pixels};
use crate::Result;
use crate::engine::simd::add_scaled;
use crate::error::{bail, ensure};

impl Dataset {
    /// The highest label plus one, or 0 without labels. A part of a data set has the classes of the whole.
    pub fn classes(&self) -> usize {
        self.classes.count
    }

    /// Each class's name, by label. Classes without names are called by their numbers.
    pub fn class_names(&self) -> Vec<String> {
        (0..self.classes()).map(|label| class_name(self.names(), label)).collect()
    }

    /// The same images, with a name for each label from 0 on. Figures and exports show the names.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let bits = Dataset::mnist_test()?.only(&[0, 1])?.named(&["ring", "stick"])?;
    /// assert_eq!(bits.class_names(), ["ring", "stick"]);
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn named(&self, names: &[impl AsRef<str>]) -> Result<Self> {
        self.with_names(names.iter().map(|name| name.as_ref().trim().into()).collect())
    }

    fn with_names(&self, names: Vec<String>) -> Result<Self> {
        self.required_labels()?;
        let needed = self.classes.expected.last().map_or(0, |&label| usize::from(label) + 1);
        ensure!(
            (needed..=256).contains(&names.len()),
            "there are {} names, but the labels run from 0 to {}; give a name for each, in that order",
            names.len(),
            needed - 1
        );
        check_names(&names)?;
        let classes = Classes { count: names.len(), names, expected: self.classes.expected.clone() };
        Ok(Self { classes, ..self.clone() })
    }

    /// How many images each class has, by label.
    pub fn class_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.classes()];
        self.labels().unwrap_or_default().iter().for_each(|&label| counts[usize::from(label)] += 1);
        counts
    }

    /// The mean image of each class that has images.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let means = Dataset::mnist_test()?.class_means()?;
    /// assert_eq!((means.len(), means.digit(7)?.label), (10, Some(7)));
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn class_means(&self) -> Result<Self> {
        let (counts, present) = (self.class_counts(), self.classes_present());
        let mut image = vec![0.0; self.pixels_per_image()];
        let mut means = vec![0.0; present.len() * image.len()];
        for (index, label) in self.required_labels()?.iter().enumerate() {
            self.copy_image(index, &mut image);
            let mean = &mut means[present.partition_point(|other| other < label) * image.len()..][..image.len()];
            add_scaled(mean, 1.0 / counts[usize::from(*label)] as f32, &image);
        }
        Ok(Self { classes: self.classes.clone(), ..Self::new(Pixels::Floats(means), self.image_size(), Some(present)) })
    }

    /// The images of these classes, with their labels unchanged.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let look_alikes = Dataset::mnist_test()?.only(&[3, 8])?;
    /// assert_eq!(look_alikes.class_counts()[3], 1010);
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn only(&self, classes: &[u8]) -> Result<Self> {
        let (labels, present) = (self.required_labels()?, self.classes_present());
        ensure!(!classes.is_empty(), "`only` needs at least one class, such as `&[3, 8]`");
        if let Some(absent) = classes.iter().find(|class| !present.contains(class)) {
            bail!("no image has the label {absent}; the labels are {present:?}");
        }
        let mut part = self.gather(&Vec::from_iter((0..self.len()).filter(|&index| classes.contains(&labels[index]))));
        part.classes.expected = part.classes_present();
        Ok(part)
    }

    /// Empty if the labels are just numbers.
    pub(crate) fn names(&self) -> &[String] {
        &self.classes.names
    }

    pub(crate) fn classes_present(&self) -> Vec<u8> {
        (0..=u8::MAX).zip(self.class_counts()).filter(|&(_, count)| count > 0).map(|(label, _)| label).collect()
    }

    /// Those that the whole has, and this part lacks.
    pub(crate) fn classes_missing(&self) -> Vec<u8> {
        let counts = self.class_counts();
        self.classes.expected.iter().copied().filter(|&label| counts[usize::from(label)] == 0).collect()
    }

    pub(crate) fn without_labels(&self) -> Self {
        Self { labels: None, classes: Classes::default(), ..self.clone() }
    }

    pub(super) fn set_labels(&mut self, labels: Vec<u8>, mut names: Vec<String>) {
        let count = labels.iter().max().map_or(0, |&label| usize::from(label) + 1).max(names.len());
        if names.iter().enumerate().all(|(label, name)| *name == label.to_string()) {
            names.clear();
        }
        (self.labels, self.classes) = (Some(labels), Classes { count, names, expected: Vec::new() });
        self.classes.expected = self.classes_present();
    }

    /// The same images, with each class numbered as in `names`. Two files or folders may number theirs differently.
    pub(crate) fn numbered_like(&self, names: &[String]) -> Result<Self> {
        let Some(labels) = self.labels().filter(|_| !self.names().is_empty() && !names.is_empty()) else {
            return Ok(self.clone());
        };
        let new_labels: Vec<_> = self.names().iter().map(|name| names.iter().position(|other| other == name)).collect();
        let new_label = |&label: &u8| match new_labels[usize::from(label)] {
            Some(label) => Ok(label as u8),
            None => {
                bail!(BadData: "the data has the class {:?}, which is none of {names:?}; spell the names alike, or leave it out with `only`", self.names()[usize::from(label)])
            }
        };
        let mut renumbered = self.clone();
        renumbered.set_labels(labels.iter().map(new_label).collect::<Result<_>>()?, names.to_vec());
        renumbered.classes.expected = self.classes.expected.iter().filter_map(|label| new_label(label).ok()).collect();
        renumbered.classes.expected.sort_unstable();
        Ok(renumbered)
    }
}

pub(crate) fn check_names(names: &[String]) -> Result<()> {
    ensure!(names.len() <= 256, "there are {} class names; the limit is 256", names.len());
    for (label, name) in names.iter().enumerate() {
        ensure!(
            !name.is_empty() && !name.contains(char::is_control),
            "class {label} is named {name:?}; a name is one line of text"
        );
        ensure!(!names[..label].contains(name), "two classes are named {name:?}");
    }
    Ok(())
}
