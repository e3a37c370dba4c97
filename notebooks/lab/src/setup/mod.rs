//! Installs what is missing. Each step leaves its mark last, so an interrupted set-up resumes.

mod evcxr;
mod excerpt;
pub mod python;
mod rust_src;
mod step;
mod template;

use crate::places::{JUPYTERLAB, Places};
use crate::toolchain::Toolchain;
use crate::{clean, files, system};
use anyhow::Result;
use std::fs::File;

/// The command by which `cargo lab` builds the kernel while Lab is already open.
pub const IN_BACKGROUND: &str = "--build-kernel";

pub fn everything(places: &Places) -> Result<()> {
    // Nobody should wait minutes to hear that Python is missing.
    python::check(&places.jupyter_environment(), JUPYTERLAB)?;
    both(|| jupyterlab(places), || whole_kernel(places))
}

pub fn jupyterlab(places: &Places) -> Result<()> {
    python::install(places, &places.jupyter_environment(), "JupyterLab", JUPYTERLAB)
}

/// Builds all that a first cell needs. If another process is at it, this waits.
pub fn kernel(places: &Places, toolchain: &Toolchain) -> Result<()> {
    if kernel_is_ready(places, toolchain) {
        return Ok(());
    }
    let _lock = lock(places)?;
    both(|| evcxr::install(places, toolchain), || template::build(places, toolchain))
}

/// Also builds what only a mistake needs, and tidies the cache.
pub fn whole_kernel(places: &Places) -> Result<()> {
    let toolchain = Toolchain::find()?;
    kernel(places, &toolchain)?;
    clean::what_is_spare(places)?;
    template::check(places, &toolchain)
}

pub fn in_background(places: &Places) -> Result<()> {
    std::thread::spawn(|| {
        system::wait_for_parent();
        std::process::exit(1)
    });
    whole_kernel(places)
}

/// How far the builds are, from 0 to 1, unless nothing is being built.
pub fn progress(places: &Places) -> Option<f64> {
    let is_idle = files::lock_file(&places.cache.join("setup.lock")).ok()?.try_lock_shared().is_ok();
    let core = step::progress(places, template::NAME);
    // The kernel takes about three times as long as mnist-core.
    let done = if places.evcxr().exists() { core } else { (3.0 * step::progress(places, evcxr::NAME) + core) / 4.0 };
    (!is_idle).then_some(done)
}

fn kernel_is_ready(places: &Places, toolchain: &Toolchain) -> bool {
    places.evcxr().exists() && template::is_built(places, toolchain)
}

fn lock(places: &Places) -> Result<File> {
    let lock = files::lock_file(&places.cache.join("setup.lock"))?;
    if lock.try_lock().is_err() {
        eprintln!("Waiting for the set-up that is under way.");
        lock.lock()?;
    }
    Ok(lock)
}

fn both(first: impl FnOnce() -> Result<()> + Send, second: impl FnOnce() -> Result<()>) -> Result<()> {
    std::thread::scope(|scope| {
        let first = scope.spawn(first);
        let second = second();
        first.join().expect("a set-up step panicked").and(second)
    })
}
