//! Parts of a data set, and two made one.

use super::array::MOST_VALUES;
use super::{Dataset, Ids, Pixels};
use crate::Result;
use crate::error::ensure;
use ndarray_rand::rand::{SeedableRng, rngs::SmallRng, seq::SliceRandom};
use std::sync::Arc;

impl Dataset {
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
        let order = self.random_order(0);
        Ok((self.gather(&order[..count]), self.gather(&order[count..])))
    }

    /// The same images in a random order, which the seed decides.
    pub fn shuffled(&self, seed: u64) -> Self {
        self.gather(&self.random_order(seed))
    }

    /// For cross-validation: `count` pairs of training and validation images. Each image is held back in one pair.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// for (train, held_back) in Dataset::mnist_test()?.first(500).folds(5)? {
    ///     assert_eq!((train.len(), held_back.len()), (400, 100));
    /// }
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn folds(&self, count: usize) -> Result<Vec<(Self, Self)>> {
        let (images, order) = (self.len(), self.random_order(0));
        let most = images.min(2 * MOST_VALUES / (images * self.pixels_per_image()).max(1));
        ensure!((2..=most).contains(&count), "{images} images cannot make {count} folds; they can make 2 to {most}");
        let fold = |fold: usize| {
            let (start, end) = (fold * images / count, (fold + 1) * images / count);
            (self.gather(&[&order[..start], &order[end..]].concat()), self.gather(&order[start..end]))
        };
        Ok((0..count).map(fold).collect())
    }

    /// These images, then the other's. Classes that have names are matched by name.
    ///
    /// ```
    /// # use mnist_core::prelude::*;
    /// let test = Dataset::mnist_test()?;
    /// assert_eq!(test.first(2).join(&test.first(1))?.labels(), Some(&[7, 2, 7][..]));
    /// # Ok::<(), mnist_core::Error>(())
    /// ```
    pub fn join(&self, other: &Self) -> Result<Self> {
        let ((height, width), (other_height, other_width)) = (self.image_size(), other.image_size());
        ensure!(BadData:
            self.image_size() == other.image_size(),
            "images of {height}×{width} cannot be joined by images of {other_height}×{other_width}; use `.resized({height}, {width})?` on those"
        );
        ensure!(BadData: self.labels.is_some() == other.labels.is_some(), "only one of the two data sets has labels");
        let pixels = match (self.pixels(), other.pixels()) {
            (Pixels::Bytes(first), Pixels::Bytes(second)) => Pixels::Bytes([&first[..], second].concat()),
            _ => Pixels::Floats([self.floats(), other.floats()].concat()),
        };
        let mut joined = Self::new(pixels, self.image_size(), None);
        if let (Some(first), Some(second)) = (&self.ids, &other.ids) {
            joined.ids =
                Some(Arc::new(Ids { name: first.name.clone(), values: [&first.values[..], &second.values].concat() }));
        }
        if let Some(labels) = self.labels() {
            let mut names = self.names().to_vec();
            names.extend(other.names().iter().filter(|name| !self.names().contains(name)).cloned());
            let unnamed =
                [self, other].into_iter().filter(|data| data.names().is_empty()).flat_map(Self::classes_present).max();
            ensure!(BadData:
                names.is_empty() || unnamed.is_none(),
                "only one of the two data sets has names for its classes; give the other its own with `named`"
            );
            super::check_names(&names)?;
            joined.set_labels([labels, other.numbered_like(&names)?.labels().unwrap_or_default()].concat(), names);
            joined.classes.count = joined.classes().max(self.classes()).max(other.classes());
        }
        Ok(joined)
    }

    fn random_order(&self, seed: u64) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.len());
        order.shuffle(&mut SmallRng::seed_from_u64(seed));
        order
    }

    pub(super) fn gather(&self, indices: &[usize]) -> Self {
        fn rows<T: Clone>(values: &[T], width: usize, indices: &[usize]) -> Vec<T> {
            let rows = indices.iter().map(|index| &values[index * width..][..width]);
            rows.collect::<Vec<_>>().concat()
        }
        let width = self.pixels_per_image();
        let pixels = match self.pixels() {
            Pixels::Bytes(bytes) => Pixels::Bytes(rows(bytes, width, indices)),
            Pixels::Floats(floats) => Pixels::Floats(rows(floats, width, indices)),
        };
        let labels = self.labels().map(|labels| rows(labels, 1, indices));
        let ids = self
            .ids
            .as_ref()
            .map(|ids| Arc::new(Ids { name: ids.name.clone(), values: rows(&ids.values, 1, indices) }));
        Self { pixels: Arc::new(pixels), labels, ids, ..self.clone() }
    }
}
