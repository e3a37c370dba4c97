//! Keeps the cache bounded, and removes it on request.

use crate::build_folder::BuildFolder;
use crate::files::{self, entries, files_in};
use crate::kernelspec;
use crate::places::Places;
use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::path::Path;

const MOST_CHECKOUTS: usize = 3;
const MOST_IDLE_FOLDERS: usize = 2;
/// Only other crates, added with `:dep`, or years of updates make a build folder this large.
const MOST_FOLDER_BYTES: u64 = 2 << 30;
/// How the names of the launcher's own things begin. MNIST_LAB_CACHE may name a folder that holds others too.
const OWN_NAMES: [&str; 7] = ["checkouts", "evcxr-", "jupyter", "library-", "peers", "rust-src-", "setup"];

/// Removes the builds of checkouts that are gone or were not used lately, and spare build folders.
pub fn what_is_spare(places: &Places) -> Result<()> {
    fs::write(places.own.join("checkout"), places.checkout.to_string_lossy().as_bytes())?;
    let mut checkouts = entries(&places.checkouts);
    checkouts.sort_by_key(|own| std::cmp::Reverse(own.join("checkout").metadata().and_then(|it| it.modified()).ok()));
    for (rank, own) in checkouts.iter().enumerate() {
        let is_gone = fs::read_to_string(own.join("checkout")).is_ok_and(|checkout| !Path::new(&checkout).exists());
        let mut idle_kernels = 0;
        for folder in build_folders(own) {
            let Some(_lock) = lock_if_idle(&folder) else { continue };
            idle_kernels += usize::from(is_kernels(&folder.0));
            let is_spare = is_kernels(&folder.0) && (idle_kernels > MOST_IDLE_FOLDERS || is_swollen(&folder));
            if is_gone || rank >= MOST_CHECKOUTS || is_spare {
                folder.remove();
            }
        }
        if is_gone && build_folders(own).is_empty() {
            let _ = fs::remove_dir_all(own);
        }
    }
    Ok(())
}

pub fn everything(places: &Places) -> Result<()> {
    let folders: Vec<_> = entries(&places.checkouts).iter().flat_map(|own| build_folders(own)).collect();
    let is_setting_up = files::lock_file(&places.cache.join("setup.lock"))?.try_lock().is_err();
    ensure!(
        !is_setting_up && folders.iter().all(|folder| lock_if_idle(folder).is_some()),
        "a kernel or a set-up is running; shut Jupyter down first"
    );
    kernelspec::uninstall(places)?;
    let is_own = |path: &Path| OWN_NAMES.iter().any(|name| files::name(path).starts_with(name));
    fs::remove_dir_all(&places.checkouts)?;
    for path in entries(&places.cache).into_iter().filter(|path| is_own(path)) {
        let removed = if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
        removed.with_context(|| format!("cannot remove {path:?}"))?;
    }
    for folder in places.checkouts.parent().into_iter().chain([places.cache.as_path()]) {
        // This fails, as it should, on a folder with something else in it.
        let _ = fs::remove_dir(folder);
    }
    println!("Removed all that was set up in {:?}.", places.cache);
    Ok(())
}

fn build_folders(own: &Path) -> Vec<BuildFolder> {
    let is_build_folder = |path: &Path| path.is_dir() && (is_kernels(path) || path == BuildFolder::template(own).0);
    entries(own).into_iter().filter(|path| is_build_folder(path)).map(BuildFolder).collect()
}

fn is_kernels(folder: &Path) -> bool {
    files::name(folder).starts_with("kernel-")
}

fn is_swollen(folder: &BuildFolder) -> bool {
    let sizes = files_in(&folder.cells()).into_iter().filter_map(|file| Some(file.metadata().ok()?.len()));
    sizes.sum::<u64>() > MOST_FOLDER_BYTES
}

fn lock_if_idle(folder: &BuildFolder) -> Option<File> {
    folder.lock_file().ok().filter(|lock| lock.try_lock().is_ok())
}
