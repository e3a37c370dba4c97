//! Where things are: the checkout, and the per-user cache that all checkouts share.

use anyhow::{Context, Result, ensure};
use std::env::{self, consts::EXE_SUFFIX};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

pub const EVCXR_VERSION: &str = "0.22.0";
pub const JUPYTERLAB: &str = include_str!("../python/jupyterlab.txt");

pub struct Places {
    pub checkout: PathBuf,
    pub cache: PathBuf,
    /// This checkout's kernelspec and build folders.
    pub own: PathBuf,
}

impl Places {
    pub fn find() -> Result<Self> {
        let checkout =
            Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).context("the checkout has moved")?.to_owned();
        let cache = std::path::absolute(
            cache_folder().context("there is no home folder; set MNIST_LAB_CACHE to a folder for the tools")?,
        )?;
        let own = without_spaces(&cache)?.join("checkouts").join(digest(&checkout));
        for folder in [&cache, &own] {
            fs::create_dir_all(folder).with_context(|| {
                format!("cannot create {folder:?}; set MNIST_LAB_CACHE to a folder you can write to")
            })?;
        }
        Ok(Self { checkout, cache, own })
    }

    pub fn evcxr_root(&self) -> PathBuf {
        self.cache.join(format!("evcxr-{EVCXR_VERSION}"))
    }

    pub fn evcxr(&self) -> PathBuf {
        self.evcxr_root().join("bin").join(format!("evcxr_jupyter{EXE_SUFFIX}"))
    }

    pub fn cell_library(&self) -> PathBuf {
        self.own.join("liblab_cell.rlib")
    }

    pub fn jupyter_environment(&self) -> PathBuf {
        self.cache.join(format!("jupyterlab-{:.8}", digest(&JUPYTERLAB)))
    }

    /// A file of the launcher's own.
    pub fn asset(&self, path: &str) -> PathBuf {
        self.checkout.join("notebooks").join("lab").join(path)
    }
}

pub fn python_in(environment: &Path) -> PathBuf {
    if cfg!(windows) { environment.join("Scripts").join("python.exe") } else { environment.join("bin").join("python") }
}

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
    if fs::read_to_string(path).is_ok_and(|old| old == text) {
        return Ok(());
    }
    let temporary = path.with_extension(format!("{}.tmp", std::process::id()));
    let written = fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::write(&temporary, text));
    written.and_then(|()| fs::rename(&temporary, path)).with_context(|| format!("cannot write {path:?}"))
}

/// Every file below a folder, in order, less rustc's scratch files.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.sort();
    entries.retain(|entry| !entry.ends_with("incremental"));
    entries.into_iter().flat_map(|entry| if entry.is_dir() { files_in(&entry) } else { vec![entry] }).collect()
}

fn cache_folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let usual = || match env::consts::OS {
        "windows" => variable("LOCALAPPDATA"),
        "macos" => Some(env::home_dir()?.join("Library/Caches")),
        _ => variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache"))),
    };
    variable("MNIST_LAB_CACHE").or_else(|| Some(usual()?.join("mnist-core-lab")))
}

/// The kernel cannot load a cell from a path with a space, so build folders then move to a private temporary folder.
fn without_spaces(cache: &Path) -> Result<PathBuf> {
    let has_space = |path: &Path| path.to_string_lossy().contains(' ');
    if !has_space(cache) {
        return Ok(cache.to_owned());
    }
    // On Windows this is usually a short name, without the space in the user's.
    let folder = env::temp_dir().join(format!("mnist-core-lab-{}", digest(&cache)));
    ensure!(
        !has_space(&folder),
        "the kernel cannot build in {cache:?}, which has a space; set MNIST_LAB_CACHE to a folder without one"
    );
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, MetadataExt};
        fs::create_dir_all(cache)?;
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let (found, own) = (fs::symlink_metadata(&folder)?, fs::metadata(cache)?.uid());
        ensure!(
            found.is_dir() && found.uid() == own,
            "{folder:?} is someone else's; set MNIST_LAB_CACHE to a folder without a space"
        );
    }
    Ok(folder)
}
