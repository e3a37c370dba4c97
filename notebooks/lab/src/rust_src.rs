//! The standard library's source, which the kernel needs to work out a variable's type.

use crate::places::{self, Places};
use crate::setup::{step, succeeds};
use anyhow::{Context, Result};
use std::path::PathBuf;
use std::process::Command;

const LIBRARY: &str = "lib/rustlib/src/rust/library";

pub fn find(places: &Places) -> Result<Option<PathBuf>> {
    let own = std::env::var_os("RUST_SRC_PATH").map(PathBuf::from);
    let toolchain = PathBuf::from(rustc(&["--print", "sysroot"])?.trim()).join(LIBRARY);
    let from_conda = Some(conda_prefix(places)?)
        .filter(|prefix| prefix.join("installed").exists())
        .map(|prefix| prefix.join(LIBRARY));
    Ok([own, Some(toolchain), from_conda].into_iter().flatten().find(|library| library.join("core").exists()))
}

/// Tries rustup, then conda-forge. The notebooks run without it, so failing is no error.
pub fn install(places: &Places) -> Result<()> {
    if find(places)?.is_some() {
        return Ok(());
    }
    let (prefix, version) = (conda_prefix(places)?, version()?);
    for tool in ["rustup", "micromamba", "mamba", "conda"]
        .into_iter()
        .filter(|tool| succeeds(Command::new(tool).arg("--version")))
    {
        // Each tool is tried once, so that later starts need no network.
        let tried = places.cache.join(format!("rust-src-{version}-tried-{tool}"));
        if tried.exists() {
            continue;
        }
        let mut command = Command::new(tool);
        if tool == "rustup" {
            command.args(["component", "add", "rust-src"]);
        } else {
            let _ = std::fs::remove_dir_all(&prefix);
            command.args([
                "create",
                "--yes",
                "--no-deps",
                "--override-channels",
                "--channel",
                "conda-forge",
                "--prefix",
            ]);
            command.arg(&prefix).arg(format!("rust-src={version}"));
        }
        match step(places, &format!("rust-src with {tool}"), "Fetching", "a few seconds", &mut [command]) {
            Ok(()) if tool == "rustup" => return Ok(()),
            Ok(()) => return places::write(&prefix.join("installed"), tool),
            Err(_) => eprintln!("{tool} could not supply rust-src."),
        }
        // While the kernel is not built either, the network may simply be down.
        if tool == "rustup" || places.evcxr().exists() {
            places::write(&tried, "")?;
        }
    }
    eprintln!(
        "Going on without rust-src. The notebooks run, but your own variables may need a type, as in \
         `let run: Run = …`, and Tab completes less. `rustup component add rust-src` gets it."
    );
    Ok(())
}

pub fn rustc(arguments: &[&str]) -> Result<String> {
    let output = Command::new("rustc")
        .args(arguments)
        .output()
        .context("rustc is not on PATH; get Rust from https://rustup.rs")?;
    Ok(String::from_utf8(output.stdout)?)
}

fn version() -> Result<String> {
    Ok(rustc(&["--version"])?.split(' ').nth(1).context("rustc gives no version")?.into())
}

fn conda_prefix(places: &Places) -> Result<PathBuf> {
    Ok(places.cache.join(format!("rust-src-{}", version()?)))
}
