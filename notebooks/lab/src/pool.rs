//! The kernels' build folders. Two kernels must never share one, so each holds its own under a lock.
//!
//! mnist-core is built once, in a template, and a new folder starts as a copy of that.

use crate::places::{self, Places, files_in};
use crate::{jupyter, rust_src, setup};
use anyhow::Result;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

/// Set for the one kernel that builds the template.
const WARMING: &str = "MNIST_LAB_WARMING";

pub struct BuildFolder {
    pub path: PathBuf,
    pub lock: File,
}

/// Builds mnist-core by running a real kernel, unless nothing has changed since the last time.
pub fn prepare_template(places: &Places) -> Result<()> {
    let (stamp, path) = (stamp(places)?, places.own.join("template").join("stamp"));
    if fs::read_to_string(&path).is_ok_and(|old| old == stamp) {
        return Ok(());
    }
    forget_removed_checkouts(places);
    places::write(&places.own.join("checkout"), &places.checkout.to_string_lossy())?;
    let mut cell_library = std::process::Command::new("rustc");
    cell_library.args(["--edition=2024", "--crate-type=rlib", "--crate-name=lab_cell", "-O", "-o"]);
    cell_library.arg(places.cell_library()).arg(places.asset("cell/src/lib.rs"));
    let mut warm_up = jupyter::python(places, &places.jupyter_environment());
    warm_up.arg(places.asset("python/warm_up.py")).current_dir(places.checkout.join("notebooks")).env(WARMING, "1");
    setup::step(
        places,
        "mnist-core for the kernel",
        "Building",
        "about 2 minutes at first, less after an edit",
        &mut [cell_library, warm_up],
    )?;
    places::write(&path, &stamp)
}

/// The first free folder, up to date with the template. Sets everything up if there is no template yet.
pub fn claim(places: &Places) -> Result<BuildFolder> {
    let (template, template_lock) =
        (places.own.join("template"), places::lock_file(&places.own.join("template.lock"))?);
    if std::env::var_os(WARMING).is_some() {
        template_lock.lock()?;
        return furnish(places, BuildFolder { path: template, lock: template_lock });
    }
    if !template.join("stamp").exists() || !places.evcxr().exists() {
        setup::ensure(places)?;
    }
    let mut number = 0;
    let folder = loop {
        number += 1;
        let lock = places::lock_file(&places.own.join(format!("kernel-{number}.lock")))?;
        match lock.try_lock() {
            Ok(()) => break BuildFolder { path: places.own.join(format!("kernel-{number}")), lock },
            Err(TryLockError::WouldBlock) => {}
            Err(TryLockError::Error(error)) => return Err(error.into()),
        }
    };
    template_lock.lock_shared()?;
    let stamp = fs::read_to_string(template.join("stamp"))?;
    if !fs::read_to_string(folder.path.join("stamp")).is_ok_and(|own| own == stamp) {
        let _ = fs::remove_file(folder.path.join("stamp"));
        let _ = fs::remove_dir_all(&folder.path);
        copy(&template.join("cells"), &folder.path.join("cells"))?;
        places::write(&folder.path.join("stamp"), &stamp)?;
    }
    furnish(places, folder)
}

/// Wraps the kernel's package in a workspace, which gives it our Cargo.lock and profile and shields it from any other.
fn furnish(places: &Places, folder: BuildFolder) -> Result<BuildFolder> {
    let core = serde_json::to_string(&places.checkout.join("mnist-core"))?;
    places::write(
        &folder.path.join("Cargo.toml"),
        &include_str!("../assets/workspace.toml").replace("\"{mnist-core}\"", &core),
    )?;
    places::write(&folder.path.join("lib.rs"), "")?;
    places::write(&folder.path.join("Cargo.lock"), &fs::read_to_string(places.checkout.join("Cargo.lock"))?)?;
    // Each cell of the last kernel left a library behind.
    let is_cell = |file: &PathBuf| {
        file.file_name().is_some_and(|name| name.to_string_lossy().trim_start_matches("lib").starts_with("code_"))
    };
    files_in(&folder.path.join("cells").join("target")).into_iter().filter(is_cell).try_for_each(fs::remove_file)?;
    Ok(folder)
}

/// Changes whenever the kernel's build of mnist-core would.
fn stamp(places: &Places) -> Result<String> {
    let core = places.checkout.join("mnist-core");
    let mut files =
        [files_in(&core.join("src")), vec![places.asset("assets/workspace.toml")], files_in(&places.asset("cell"))]
            .concat();
    files.extend([core.join("Cargo.toml"), core.join("build.rs"), places.checkout.join("Cargo.lock")]);
    let changed: Vec<_> = files.iter().map(|file| file.metadata().and_then(|file| file.modified()).ok()).collect();
    Ok(places::digest(&(rust_src::rustc(&["-vV"])?, files, changed)))
}

/// Keeps the files' times, by which Cargo knows that they are fresh.
fn copy(from: &Path, to: &Path) -> Result<()> {
    for file in files_in(from) {
        let copy = to.join(file.strip_prefix(from)?);
        fs::create_dir_all(copy.parent().unwrap_or(to))?;
        fs::copy(&file, &copy)?;
        File::options().write(true).open(&copy)?.set_modified(file.metadata()?.modified()?)?;
    }
    Ok(())
}

fn forget_removed_checkouts(places: &Places) {
    for other in fs::read_dir(places.own.join("..")).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if fs::read_to_string(other.join("checkout")).is_ok_and(|checkout| !Path::new(&checkout).exists()) {
            let _ = fs::remove_dir_all(other);
        }
    }
}
