//! A folder of pictures, in sub-folders named by label.

use crate::data::{Dataset, Digit};
use crate::engine::simd::{Team, cores};
use crate::error::{bail, ensure};
use crate::interrupt;
use crate::{Error, Result, files};
use std::path::{Path, PathBuf};

/// Those that are not read are listed too, so that they get their error and are not passed over.
const PICTURES: [&str; 12] =
    ["png", "jpg", "jpeg", "jfif", "bmp", "heic", "heif", "avif", "gif", "webp", "tif", "tiff"];

/// Pictures that lie in the folder itself have no labels.
pub(crate) fn read_folder(folder: &Path) -> Result<Dataset> {
    let is_picture = |path: &PathBuf| PICTURES.contains(&files::extension(path).as_str());
    let mut pictures = Vec::new();
    for entry in entries(folder)? {
        let inside = if entry.is_dir() { entries(&entry)? } else { Vec::new() };
        for path in inside.into_iter().filter(is_picture) {
            let Some(label) = entry.file_name().and_then(|name| name.to_str()?.trim().parse().ok()) else {
                bail!(BadFile: "{entry:?}: a folder of pictures must be named by their label, such as 7");
            };
            pictures.push((path, Some(label)));
        }
        pictures.extend(is_picture(&entry).then_some((entry, None)));
    }
    ensure!(
        BadFile: !pictures.is_empty(),
        "{folder:?} holds no pictures; put them in sub-folders named by label, such as 7/a.jpg"
    );
    if let Some((stray, _)) = pictures.iter().find(|picture| picture.1.is_none()) {
        ensure!(
            BadFile: pictures.iter().all(|picture| picture.1.is_none()),
            "{stray:?} has no label, but the others have; move it into a sub-folder"
        );
    }

    let mut digits = vec![None; pictures.len()];
    Team::with(cores().min(pictures.len()), |team| {
        team.for_each(&mut digits, |index, digit| {
            let (path, label) = &pictures[index];
            *digit = Some(interrupt::check().and_then(|()| Ok(Digit { label: *label, ..Digit::from_picture(path)? })));
        })
    });
    Dataset::from_digits(&digits.into_iter().flatten().collect::<Result<Vec<_>>>()?)
}

/// In order of name, less hidden ones.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed.map_err(|cause| Error::in_file(folder, cause))?;
    paths.retain(|path| {
        path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".") && name != "__MACOSX")
    });
    paths.sort();
    Ok(paths)
}
