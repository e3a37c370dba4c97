//! Tells a Jupyter how to start the kernel.

use crate::places::{CHECKOUT, Places, variable};
use crate::toolchain::Toolchain;
use crate::{files, setup};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::env::{self, consts::EXE_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};

/// A name of its own, since the stock kernel installs itself as "rust".
const INSTALLED_NAME: &str = "mnist-core";
const INSTALLED_TITLE: &str = "Rust (mnist-core)";

/// For the Jupyter that `cargo lab` starts.
pub fn write_own(places: &Places) -> Result<()> {
    write(places, &places.own.join("kernels/rust"), "Rust", json!({}))
}

/// For every Jupyter of this user, and for VS Code.
pub fn install(places: &Places) -> Result<()> {
    setup::whole_kernel(places)?;
    // An editor has none of the shell's settings.
    let mut environment = json!({"MNIST_LAB_CACHE": places.cache, "MNIST_LAB_PATH": Toolchain::find()?.rustc.parent()});
    for name in ["CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "RUST_SRC_PATH"] {
        env::var(name).into_iter().for_each(|value| environment[name] = value.into());
    }
    let folder = installed_folder()?;
    write(places, &folder, INSTALLED_TITLE, environment)?;
    println!("Installed {folder:?}. In Jupyter or VS Code, choose the kernel \"{INSTALLED_TITLE}\".");
    Ok(())
}

/// Leaves a kernel alone that another cache serves.
pub fn uninstall(places: &Places) -> Result<()> {
    let folder = installed_folder()?;
    let spec = fs::read(folder.join("kernel.json")).ok().and_then(|text| serde_json::from_slice::<Value>(&text).ok());
    if spec.is_some_and(|spec| spec["env"]["MNIST_LAB_CACHE"] == json!(places.cache)) {
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}

fn write(places: &Places, folder: &Path, title: &str, mut environment: Value) -> Result<()> {
    environment[CHECKOUT] = json!(places.checkout);
    let spec = json!({
        "argv": [lasting_launcher(places)?, "kernel", "{connection_file}"],
        "display_name": title,
        "language": "rust",
        "interrupt_mode": "message",
        "env": environment,
    });
    files::write(&folder.join("kernel.json"), &format!("{spec:#}"))
}

/// A copy of this program, which `cargo clean` does not remove.
fn lasting_launcher(places: &Places) -> Result<PathBuf> {
    let (launcher, copy) = (env::current_exe()?, places.own.join(format!("lab{EXE_SUFFIX}")));
    if fs::read(&copy).ok() != Some(fs::read(&launcher)?) {
        // Windows cannot replace a program that is running, but can move it aside.
        let (new, old) = (copy.with_extension(format!("{}.new", std::process::id())), copy.with_extension("old"));
        fs::copy(launcher, &new)?;
        let _ = fs::rename(&copy, &old);
        fs::rename(new, &copy)?;
        let _ = fs::remove_file(old);
    }
    Ok(copy)
}

/// Where Jupyter looks for a user's kernels.
fn installed_folder() -> Result<PathBuf> {
    let usual = || match env::consts::OS {
        "windows" => Some(variable("APPDATA")?.join("jupyter")),
        "macos" => Some(env::home_dir()?.join("Library/Jupyter")),
        _ => Some(variable("XDG_DATA_HOME").or_else(|| Some(env::home_dir()?.join(".local/share")))?.join("jupyter")),
    };
    let data = variable("JUPYTER_DATA_DIR").or_else(usual).context("there is no home folder; set JUPYTER_DATA_DIR")?;
    Ok(data.join("kernels").join(INSTALLED_NAME))
}
