//! Locks, whole-file writes and listings.

use anyhow::{Context, Result};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

pub fn digest(value: &impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// A file to lock. The system releases the lock when the last process that holds the file ends, however it ends.
pub fn lock_file(path: &Path) -> Result<File> {
    File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)
        .with_context(|| format!("cannot open {path:?}"))
}

/// Leaves a file that is right untouched, and never lets another process see half of one.
pub fn write(path: &Path, text: &str) -> Result<()> {
    if holds(path, text) {
        return Ok(());
    }
    let temporary = path.with_extension(format!("{}.tmp", std::process::id()));
    let written = fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::write(&temporary, text));
    written.and_then(|()| fs::rename(&temporary, path)).with_context(|| format!("cannot write {path:?}"))
}

/// Whether the file holds just this text.
pub fn holds(path: &Path, text: &str) -> bool {
    fs::read_to_string(path).is_ok_and(|old| old == text)
}

/// What is in a folder, in order; nothing, if there is no such folder.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.sort();
    entries
}

pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// Every file below a folder, in order.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    entries(folder).into_iter().flat_map(|entry| if entry.is_dir() { files_in(&entry) } else { vec![entry] }).collect()
}
