//! Runs the stock kernel in a build folder of its own.

use crate::places::Places;
use crate::{excerpt, interrupt, pool, rust_src};
use anyhow::{Context, Result};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

/// Settings meant for other builds. Some break the kernel, and the rest would rebuild mnist-core.
const FOREIGN_SETTINGS: [&str; 6] =
    ["CARGO_INCREMENTAL", "CARGO_PROFILE_", "CARGO_BUILD_", "CARGO_ENCODED_RUSTFLAGS", "RUSTC_WRAPPER", "EVCXR_"];

pub fn run(places: &Places, connection_file: &Path) -> Result<ExitStatus> {
    let folder = pool::claim(places)?;
    let presses = folder.path.join("interrupt");
    interrupt::record_in(presses.clone());

    let mut kernel = Command::new(places.evcxr());
    for (name, _) in std::env::vars_os() {
        if FOREIGN_SETTINGS.iter().any(|foreign| name.to_string_lossy().starts_with(foreign)) {
            kernel.env_remove(name);
        }
    }
    // A cell's own path to the standard library is relative, and one folder off.
    let library_path = if cfg!(target_os = "macos") { "DYLD_FALLBACK_LIBRARY_PATH" } else { "LD_LIBRARY_PATH" };
    let standard_library = rust_src::rustc(&["--print", "target-libdir"])?.trim().into();
    let others = std::env::var_os(library_path).unwrap_or_default();
    let libraries = std::env::split_paths(&others).filter(|path| path.is_absolute()).chain([standard_library]);
    kernel
        .env(library_path, std::env::join_paths(libraries)?)
        .arg("--control_file")
        .arg(connection_file)
        .env("EVCXR_TMPDIR", folder.path.join("cells"))
        .env("EVCXR_CONFIG_DIR", folder.path.join("config"))
        .env("MNIST_LAB_INTERRUPT", presses)
        .env("MNIST_LAB_SOURCES", places.checkout.join("mnist-core").join("src"))
        // The kernel sets its own flags for builds, so only its analyser sees these. They hide crates that
        // it need not read: mnist-core's private dependencies, and libc.
        .env("RUSTFLAGS", r#"--cfg kernel_analysis --cfg getrandom_backend="custom""#)
        // The kernel rewrites a kernelspec that it finds here, so it gets a folder without one.
        .env("JUPYTER_PATH", folder.path.join("config"))
        .envs(excerpt::ensure(places)?.map(|library| ("RUST_SRC_PATH", library)))
        // It only says which settings it read.
        .stdout(Stdio::null())
        // So the kernel and its builds hold the lock too, even if this process is killed.
        .stdin(folder.lock.try_clone()?)
        .status()
        .context("cannot start the kernel")
}
