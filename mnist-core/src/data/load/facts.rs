//! What a file says about its own images, in small arrays beside them. `Dataset::save` writes these.

use super::{ImagesIn, LabelColumn, Labels, Loader};
use crate::data::Ids;
use crate::data::array::Array;
use crate::data::names::{means_ids, set_of, split_of};

pub(in crate::data) const IMAGE_SIZE: &str = "image_size";
pub(in crate::data) const PIXEL_RANGE: &str = "pixel_range";
pub(in crate::data) const CLASS_NAMES: &str = "class_names";
/// The name of the ids, then the ids.
pub(in crate::data) const IDS: &str = "named_ids";
/// Above this, float32 has lost an id's last digits.
const LARGEST_ID: f32 = 16_777_215.0;

#[derive(Default)]
pub(super) struct Facts {
    image_size: Option<(usize, usize)>,
    range: Option<(f32, f32)>,
    pub class_names: Vec<String>,
    ids: Option<Ids>,
    has_label_column: bool,
}

impl Facts {
    #[cfg(feature = "photo")]
    pub fn of_pictures(size: (usize, usize), class_names: Vec<String>) -> Self {
        Self { image_size: Some(size), range: Some((0.0, 255.0)), class_names, ..Self::default() }
    }

    /// Takes the facts about these images out of the file's other arrays.
    pub fn take_from(&mut self, others: &mut Vec<Array>, images: &Array) {
        let is_about_them =
            |array: &Array| split_of(&array.name).is_none_or(|split| Some(split) == split_of(&images.name));
        others.retain(|array| !(array.unread.is_none() && is_about_them(array) && self.note(array, images)));
        self.has_label_column = self.image_size.is_some_and(|(height, width)| {
            images.shape.len() == 2 && Some(images.shape[1]) > height.checked_mul(width)
        });
    }

    /// Returns whether the array is a fact.
    fn note(&mut self, array: &Array, images: &Array) -> bool {
        let values = || match array.texts.first() {
            Some((_, texts)) => texts.clone(),
            None => (0..array.numbers.len()).map(|index| array.numbers.get(index).to_string()).collect(),
        };
        let pair = || match &values()[..] {
            [first, second] => Some((first.parse::<f32>().ok()?, second.parse::<f32>().ok()?)),
            _ => None,
        };
        let (folder, name) = array.name.rsplit_once('/').unwrap_or(("", &array.name));
        let is_list = array.header.is_empty() && array.shape.iter().filter(|&&length| length > 1).count() <= 1;
        if !is_list || !images.name.starts_with(folder) {
            return false;
        }
        match name {
            IMAGE_SIZE => self.image_size = pair().map(|(height, width)| (height as usize, width as usize)),
            PIXEL_RANGE => self.range = pair(),
            CLASS_NAMES | "classes" | "label_names" | "target_names"
                if !array.texts.is_empty() && array.shape[0] <= 256 =>
            {
                self.class_names = values()
            }
            IDS => {
                self.ids =
                    values().split_first().map(|(name, values)| Ids { name: name.clone(), values: values.to_vec() })
            }
            _ if means_ids(name) && set_of(&array.name) == set_of(&images.name) => {
                let are_exact = (0..array.numbers.len()).all(|index| array.numbers.get(index) <= LARGEST_ID);
                self.ids = are_exact.then(|| Ids { name: "Id".into(), values: values() });
            }
            _ => return false,
        }
        true
    }

    /// The user's own options come first.
    pub fn added_to(&self, loader: &Loader) -> Loader {
        // A table that we laid out has an image in each row, after any label.
        let is_ours = self.image_size.is_some() && self.range.is_some();
        Loader {
            image_size: loader.image_size.or(self.image_size),
            range: loader.range.or(self.range),
            images_in: loader.images_in.or(is_ours.then_some(ImagesIn::Rows)),
            label_column: loader.label_column.or((is_ours && self.has_label_column).then_some(LabelColumn::First)),
            labels: loader.labels.or(is_ours.then_some(Labels::AsStored)),
            ..loader.clone()
        }
    }

    pub fn ids(&mut self, images: usize) -> Option<Ids> {
        self.ids.take().filter(|ids| ids.values.len() == images)
    }
}
