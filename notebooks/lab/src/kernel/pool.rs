//! Two kernels must never share a build folder, so each holds its own under a lock.

use crate::build_folder::{BuildFolder, Stage};
use crate::places::Places;
use anyhow::Result;
use std::fs::{File, TryLockError};

/// The first free folder, up to date with the template, and its lock.
pub fn claim(places: &Places) -> Result<(BuildFolder, File)> {
    let (folder, lock) = first_free(places)?;
    let template = BuildFolder::template(&places.own);
    let reading = template.lock_file()?;
    reading.lock_shared()?;
    if folder.stamp(Stage::Built) != template.stamp(Stage::Built) {
        folder.remove();
        folder.fill_from(&template, Stage::Built, &|_| true)?;
    }
    folder.remove_cells();
    folder.write_workspace()?;
    Ok((folder, lock))
}

/// Fetches the template's build for `cargo check`, if that has been finished since the folder was made.
pub fn top_up(places: &Places, folder: &BuildFolder) -> Result<()> {
    let template = BuildFolder::template(&places.own);
    if folder.stamp(Stage::Checked).is_none() && template.stamp(Stage::Checked) == folder.stamp(Stage::Built) {
        // The folder's own build of mnist-core may have moved on, and must not be mixed with the template's.
        folder.fill_from(&template, Stage::Checked, &|path| {
            !path.starts_with("library") && !path.iter().any(|part| part == "incremental")
        })?;
    }
    Ok(())
}

fn first_free(places: &Places) -> Result<(BuildFolder, File)> {
    let mut number = 0;
    loop {
        number += 1;
        let folder = BuildFolder(places.own.join(format!("kernel-{number}")));
        let lock = folder.lock_file()?;
        match lock.try_lock() {
            Ok(()) => return Ok((folder, lock)),
            Err(TryLockError::WouldBlock) => {}
            Err(TryLockError::Error(error)) => return Err(error.into()),
        }
    }
}
