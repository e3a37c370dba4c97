//! Where things are: the checkout, and the per-user cache that all checkouts share.

use crate::files::digest;
use anyhow::{Context, Result, ensure};
use std::env::{self, consts::EXE_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};

pub const EVCXR_VERSION: &str = "0.22.0";
pub const JUPYTERLAB: &str = include_str!("../python/jupyterlab.txt");
/// A kernelspec names its checkout in this variable.
pub const CHECKOUT: &str = "MNIST_LAB_CHECKOUT";

pub struct Places {
    pub checkout: PathBuf,
    pub cache: PathBuf,
    /// Holds a folder for each checkout.
    pub checkouts: PathBuf,
    /// This checkout's kernelspec, open tabs and build folders.
    pub own: PathBuf,
}

impl Places {
    pub fn find() -> Result<Self> {
        let checkout = find_checkout()?;
        let cache = std::path::absolute(
            cache_folder().context("there is no home folder; set MNIST_LAB_CACHE to a folder for the tools")?,
        )?;
        let checkouts = without_spaces(&cache)?.join("checkouts");
        let own = checkouts.join(digest(&checkout));
        for folder in [&cache, &own] {
            fs::create_dir_all(folder).with_context(|| {
                format!("cannot create {folder:?}; set MNIST_LAB_CACHE to a folder you can write to")
            })?;
        }
        Ok(Self { checkout, cache, checkouts, own })
    }

    pub fn core(&self) -> PathBuf {
        self.checkout.join("mnist-core")
    }

    pub fn evcxr_root(&self) -> PathBuf {
        self.cache.join(format!("evcxr-{EVCXR_VERSION}"))
    }

    pub fn evcxr(&self) -> PathBuf {
        self.evcxr_root().join("bin").join(format!("evcxr_jupyter{EXE_SUFFIX}"))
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

/// An environment variable that names a folder.
pub fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Found as the program runs, so that a checkout can be moved. Links and letter case make no second checkout.
fn find_checkout() -> Result<PathBuf> {
    let clues = [variable(CHECKOUT), variable("CARGO_MANIFEST_DIR"), env::current_exe().ok(), env::current_dir().ok()];
    let is_checkout = |folder: &&Path| folder.join("notebooks/lab/Cargo.toml").exists();
    let checkout = clues.iter().flatten().find_map(|clue| clue.ancestors().find(is_checkout));
    let checkout = checkout.context("the checkout has moved; run `cargo lab install-kernel` in its new place")?;
    Ok(dunce::canonicalize(checkout)?)
}

fn cache_folder() -> Option<PathBuf> {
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
