//! Pictures in a folder or an archive: `train/` and `test/` are sets, and the folders in them are labels.

use super::facts::Facts;
use super::options::ask;
use super::pairing::choose_set;
use super::{Loader, Pictures};
use crate::data::array::{Array, MOST_VALUES, Numbers, check_images};
use crate::data::names::{is_set_name, natural_order};
use crate::error::{bail, ensure};
use crate::files::{self, Entry, Source};
use crate::{Error, Result, interrupt, photo};
use ndarray::Array2;
use std::path::Path;

/// Deeper than any data set, and an end to links that go in a circle.
const MOST_DEPTH: usize = 8;
/// Pictures up to this side are ready-made, unless they are on white paper. Those above twice this are photos.
const READY_SIDE: usize = 64;

/// Every picture below a folder.
pub(super) fn list(folder: &Path) -> Result<Vec<Entry>> {
    let mut pictures = Vec::new();
    add_pictures(folder, "", &mut pictures).map_err(|cause| Error::in_file(folder, cause))?;
    ensure!(BadFile: !pictures.is_empty(), "{folder:?} holds no pictures; put them in sub-folders named by label, such as 7/a.jpg. For a data file, give its own path");
    Ok(pictures)
}

fn add_pictures(folder: &Path, above: &str, pictures: &mut Vec<Entry>) -> Result<()> {
    ensure!(above.matches('/').count() <= MOST_DEPTH, "{above:?} is more than {MOST_DEPTH} folders deep");
    interrupt::check()?;
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        let (path, name) = (entry.path(), format!("{above}{}", entry.file_name().to_string_lossy()));
        if files::is_hidden(&name) {
            continue;
        }
        if files::is_picture(&name) {
            pictures.push(Entry { name, source: Source::Path(path) });
            check_images(pictures.len())?;
        } else if path.is_dir() {
            add_pictures(&path, &format!("{name}/"), pictures)?;
        }
    }
    Ok(())
}

/// The pictures of the wanted set, from 0 to 255, with a column of their labels and one of their files' names.
pub(super) fn read(mut pictures: Vec<Entry>, loader: &Loader, notes: &mut Vec<String>) -> Result<(Array, Facts)> {
    unwrap(&mut pictures, false);
    let mut sets = into_sets(pictures);
    let mut class_names: Vec<_> = sets.iter().flat_map(|set| &set.1).filter_map(top_folder).map(String::from).collect();
    class_names.sort_by_cached_key(|name| natural_order(name));
    class_names.dedup();
    if class_names.iter().all(|name| name.parse::<u8>().is_ok()) {
        class_names.clear();
    }
    let names: Vec<_> = sets.iter().map(|set| set.0.as_str()).collect();
    let (name, mut pictures) = sets.swap_remove(choose_set(&names, &format!("{names:?}"), loader)?);
    pictures.sort_by_cached_key(|picture| natural_order(&picture.name));

    let labels: Vec<_> = pictures.iter().filter_map(top_folder).map(String::from).collect();
    if let Some(stray) = pictures.iter().find(|picture| !labels.is_empty() && top_folder(picture).is_none()) {
        bail!("{:?} has no label, but the others have; move it into a sub-folder", stray.name);
    }
    let (kind, images) = decode(&pictures, loader.pictures)?;
    notes.push(
        if kind == Pictures::AsTheyAre { "pictures as they are" } else { "pictures prepared as handwriting" }.into(),
    );
    let (size, mut numbers) = (images[0].dim(), Numbers::default());
    images.iter().flatten().for_each(|&pixel| numbers.push(pixel));

    let files = pictures.into_iter().map(|picture| picture.name).collect();
    let columns = [("Label", labels), ("File", files)].into_iter().filter(|(_, texts)| !texts.is_empty());
    let (header, texts): (Vec<String>, Vec<_>) = columns.map(|(name, texts)| (name.into(), texts)).unzip();
    let (shape, texts) = (vec![images.len(), size.0, size.1], texts.into_iter().enumerate().collect());
    Ok((Array { name, shape, numbers, header, texts, ..Array::default() }, Facts::of_pictures(size, class_names)))
}

fn top_folder(picture: &Entry) -> Option<&str> {
    picture.name.split_once('/').map(|(folder, _)| folder.trim())
}

fn strip_top_folder(picture: &mut Entry) {
    picture.name.drain(..picture.name.find('/').map_or(0, |end| end + 1));
}

/// Drops the folders that only wrap all the rest: `digits/` in a zip, or the second of `train/train/`.
fn unwrap(pictures: &mut [Entry], is_inside_set: bool) {
    while let Some(folder) = top_folder(&pictures[0])
        && folder.parse::<u8>().is_err()
        && is_inside_set == is_set_name(folder)
        && pictures.iter().all(|picture| top_folder(picture) == Some(folder))
    {
        pictures.iter_mut().for_each(strip_top_folder);
    }
}

/// Without folders such as `train`, there is one set, and it has no name.
fn into_sets(pictures: Vec<Entry>) -> Vec<(String, Vec<Entry>)> {
    if !pictures.iter().filter_map(top_folder).any(is_set_name) {
        return vec![(String::new(), pictures)];
    }
    let mut sets = std::collections::BTreeMap::<String, Vec<Entry>>::new();
    for mut picture in pictures {
        if let Some(set) = top_folder(&picture).map(String::from) {
            strip_top_folder(&mut picture);
            sets.entry(set).or_default().push(picture);
        }
    }
    sets.values_mut().for_each(|pictures| unwrap(pictures, true));
    sets.into_iter().collect()
}

fn decode(pictures: &[Entry], wanted: Option<Pictures>) -> Result<(Pictures, Vec<Array2<f32>>)> {
    let is_small = |image: &Array2<f32>, side: usize| image.nrows().max(image.ncols()) <= side;
    let handwriting = || Ok((Pictures::Handwriting, photo::each(pictures, photo::as_handwriting)?));
    if wanted == Some(Pictures::Handwriting) {
        return handwriting();
    }
    let first = photo::each(&pictures[..1], photo::as_it_is)?.remove(0);
    if wanted.is_none() && !is_small(&first, 2 * READY_SIDE) {
        return handwriting();
    }
    ensure!(
        first.len() * pictures.len() <= MOST_VALUES,
        "the pictures have more than the limit of {MOST_VALUES} pixels"
    );
    // Those of another size are not kept: they may be photos.
    let images =
        photo::each(pictures, |bytes| Ok(Some(photo::as_it_is(bytes)?).filter(|image| image.dim() == first.dim())))?;
    let (odd, images): (Vec<_>, Vec<_>) =
        ((0..images.len()).filter(|&index| images[index].is_none()).collect(), images.into_iter().flatten().collect());
    let (height, width) = first.dim();
    if let Some(&index) = odd.first() {
        if wanted.is_none() && 10 * odd.len() > pictures.len() {
            return handwriting();
        }
        let (odd, first) = (&pictures[index].name, &pictures[0].name);
        ask!(
            ["pictures(Pictures::Handwriting)"],
            "{odd:?} is not {height}×{width}, as {first:?} is. Resize it; or, if they are drawings of digits,"
        );
    }
    let on_white = images.iter().filter(|image| {
        image.row(0).iter().chain(image.column(0)).filter(|&&pixel| pixel > 160.0).count() * 10 > 9 * (height + width)
    });
    let is_on_white = 2 * on_white.count() > images.len();
    if wanted.is_none() && is_on_white && !is_small(&first, READY_SIDE / 2) {
        return handwriting();
    }
    if wanted.is_none() && (is_on_white || !is_small(&first, READY_SIDE)) {
        ask!(
            ["pictures(Pictures::Handwriting)", "pictures(Pictures::AsTheyAre)"],
            "these {height}×{width} pictures may be drawings to prepare like MNIST's digits, or a ready-made data set;"
        );
    }
    Ok((Pictures::AsTheyAre, images))
}
