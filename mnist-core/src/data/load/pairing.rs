//! Which of a file's arrays holds the images, and which their labels.

use super::facts::PIXEL_RANGE;
use super::likeness::Likeness;
use super::options::ask;
use super::{ImagesIn, LabelColumn, Loader, label_table};
use crate::Result;
use crate::data::Dataset;
use crate::data::array::{Array, list};
use crate::data::names::{matching, means_ids, means_labels, means_remarks, says_nothing, set_of, split_of};
use crate::error::{bail, ensure};

/// Narrower arrays are not taken for images, unless the file has nothing larger.
const LEAST_PIXELS: usize = 16;

/// The places of the arrays that could be images.
fn sets(arrays: &[Array], loader: &Loader) -> Vec<usize> {
    let most = arrays.iter().map(|array| array.numbers.len()).max().unwrap_or(0).max(1);
    let may_be_turned = |rows: usize| rows >= 64 && rows.isqrt().pow(2) == rows;
    let is_images = |array: &Array| match array.shape[..] {
        _ if array.numbers.len() < most => is_surely_images(array),
        [] | [_] => false,
        [rows, 0..4] => loader.image_size.is_some() || (may_be_turned(rows) && has_full_ink(array)),
        _ => true,
    };
    (0..arrays.len()).filter(|&place| is_images(&arrays[place])).collect()
}

fn is_surely_images(array: &Array) -> bool {
    let is_wide = array.shape.len() > 1 && array.numbers.len() >= LEAST_PIXELS * array.shape[0].max(1);
    // One row without a header may as well be a row of labels.
    let is_one_row = array.shape.len() == 2 && array.shape[0] == 1 && array.header.is_empty();
    is_wide && !is_one_row && !means_labels(&array.name) && !is_one_hot(array)
}

/// Labels have neither fractions nor 255.
fn has_full_ink(array: &Array) -> bool {
    array.header.is_empty()
        && (0..array.numbers.len())
            .map(|index| array.numbers.get(index))
            .any(|value| value == 255.0 || value.fract() != 0.0)
}

/// By rows or by columns.
fn is_one_hot(array: &Array) -> bool {
    let values = || (0..array.numbers.len()).map(|index| array.numbers.get(index));
    values().all(|value| value == 0.0 || value == 1.0)
        && array.shape.contains(&values().filter(|&value| value == 1.0).count())
}

/// Whether there are images besides any pictures.
#[cfg(feature = "photo")]
pub(super) fn has_set(arrays: &[Array]) -> bool {
    arrays.iter().any(is_surely_images)
}

pub(super) fn take_images(arrays: &mut Vec<Array>, loader: &Loader) -> Result<Array> {
    let is_ours = matches!(&arrays[..], [first, ..] if ["", "X"].contains(&first.name.as_str()) && first.shape.len() == 2 && first.numbers.len() > 0)
        && arrays.iter().any(|array| array.name == PIXEL_RANGE);
    let sets = if is_ours { vec![0] } else { sets(arrays, loader) };
    let unread = || arrays.iter().filter(|array| array.unread.is_some());
    if sets.is_empty() {
        ensure!(unread().next().is_none(), "there are no images that can be read, only {}", list(&*arrays));
        ensure!(arrays.iter().any(|array| array.numbers.len() > 0), "there are no rows of numbers");
        bail!(
            "there are no images, only {}; if those are labels, use `Dataset::load_pair(images, labels)`",
            list(&*arrays)
        );
    }
    let names: Vec<_> = sets.iter().map(|&place| arrays[place].name.as_str()).collect();
    let listed = list(sets.iter().map(|&place| &arrays[place]).chain(unread()));
    Ok(arrays.remove(sets[choose_set(&names, &listed, loader)?]))
}

/// Which of these sets is wanted.
pub(super) fn choose_set(names: &[&str], listed: &str, loader: &Loader) -> Result<usize> {
    let chosen = loader.set.as_ref().map_or_else(|| Vec::from_iter(0..names.len()), |set| matching(names, set));
    match chosen[..] {
        [] => bail!("no set is named {:?}; there are {listed}", loader.set.as_deref().unwrap_or_default()),
        [only] => Ok(only),
        [first, second, ..] => {
            ask!(
                [format!("set({:?})", names[first]), format!("set({:?})", names[second])],
                "there are several sets: {listed};"
            )
        }
    }
}

/// The arrays that could be some images' labels.
pub(super) struct Candidates {
    arrays: Vec<Array>,
    /// Whether the user or the arrays' names tie them to these images.
    are_named: bool,
    /// How long the file's other sets are, along any axis.
    other_counts: Vec<usize>,
    is_pair: bool,
}

impl Candidates {
    pub fn new(
        images: &Array,
        others: Vec<Array>,
        labels_file: Option<Vec<Array>>,
        loader: &Loader,
        notes: &mut Vec<String>,
    ) -> Self {
        let is_pair = labels_file.is_some();
        notes.extend(
            others
                .iter()
                .filter(|array| array.unread.is_some())
                .take(3)
                .map(|array| format!("{:?} passed over", array.name)),
        );
        let (other_sets, rest): (Vec<_>, Vec<_>) = others.into_iter().partition(is_surely_images);
        let other_counts = other_sets.iter().flat_map(|set| [set.shape[0], set.shape[set.shape.len() - 1]]).collect();
        let mut arrays = labels_file.unwrap_or(rest);

        let has_labels =
            |array: &Array| means_labels(&array.name) || array.header.iter().any(|name| means_labels(name));
        let names: Vec<_> = arrays.iter().map(|array| array.name.as_str()).collect();
        let named = match &loader.label_array {
            Some(name) if !arrays.iter().any(|array| array.header.contains(name)) => matching(&names, name),
            Some(name) => (0..arrays.len()).filter(|&place| arrays[place].header.contains(name)).collect(),
            None if is_pair && arrays.len() == 1 => vec![0],
            None => (0..arrays.len())
                .filter(|&place| has_labels(&arrays[place]) && set_of(names[place]) == set_of(&images.name))
                .collect(),
        };
        let are_named = !named.is_empty() || loader.label_array.is_some();
        let belongs_elsewhere = |array: &Array| {
            let is_other_split =
                split_of(&array.name).zip(split_of(&images.name)).is_some_and(|(its, ours)| its != ours);
            let is_others = has_labels(array) && other_sets.iter().any(|set| set_of(&set.name) == set_of(&array.name));
            is_other_split || is_others || means_remarks(&array.name) || means_ids(&array.name)
        };
        let mut places = 0..;
        arrays.retain(
            |array| if are_named { named.contains(&places.next().unwrap_or(0)) } else { !belongs_elsewhere(array) },
        );
        Self { arrays, are_named, other_counts, is_pair }
    }

    /// How many images there are, if one of the arrays that are surely labels is theirs.
    pub fn likely_counts(&self) -> Vec<usize> {
        let likely = self.arrays.iter().filter(|array| self.are_named || looks_meant(array));
        likely.flat_map(|array| array.shape.clone()).collect()
    }

    /// An equal count is enough only for an array that is called labels, or nothing, and that fits no other set.
    pub fn choose(self, data: &Dataset, likeness: &Likeness<'_>, loader: &Loader) -> Result<Option<Array>> {
        if loader.label_column == Some(LabelColumn::None) && !self.is_pair {
            return Ok(None);
        }
        let (mut fitting, unfit): (Vec<_>, Vec<_>) =
            self.arrays.into_iter().partition(|array| label_table::fits(array, data));
        let meant = || {
            unfit.iter().filter(|array| {
                self.are_named || self.is_pair || (means_labels(&array.name) && self.other_counts.is_empty())
            })
        };
        if fitting.is_empty() {
            if let Some(unread) = meant().find(|array| array.unread.is_some()) {
                ask!(["label_column(LabelColumn::None)"], "the labels, {unread}, cannot be read. To do without them,");
            }
            ensure!(
                meant().next().is_none(),
                "the counts disagree: there are {} images, but the labels are {}",
                data.len(),
                list(meant())
            );
            ensure!(
                loader.label_array.is_none(),
                "no array or column is named {:?}",
                loader.label_array.as_deref().unwrap_or_default()
            );
            ensure!(!self.is_pair, "the second file has no labels for these images");
            return Ok(None);
        }
        if fitting.iter().any(looks_meant) {
            fitting.retain(looks_meant);
        }
        let is_only_reading = self.is_pair || (looks_meant(&fitting[0]) && !self.other_counts.contains(&data.len()));
        if fitting.len() == 1 && (self.are_named || is_only_reading) {
            return Ok(fitting.pop());
        }
        let as_labels = |array: &Array| {
            let column = label_table::column(array.clone(), data, ImagesIn::Rows, likeness, loader);
            column.map(|column| column.numbers()).unwrap_or_default()
        };
        match likeness.best(&fitting.iter().map(as_labels).collect::<Vec<_>>()) {
            Some(best) => Ok(Some(fitting.swap_remove(best))),
            None => ask!(
                [format!("label_array({:?})", fitting[0].name), "label_column(LabelColumn::None)"],
                "nothing shows whether the labels of these images are in {};",
                list(&fitting)
            ),
        }
    }
}

fn looks_meant(array: &Array) -> bool {
    says_nothing(&array.name) || means_labels(&array.name) || array.header.iter().any(|name| means_labels(name))
}
