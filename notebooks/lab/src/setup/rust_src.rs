//! The standard library's source, which the kernel's analyser needs to work out a variable's type.

use super::step;
use crate::files;
use crate::places::{Places, variable};
use crate::toolchain::{Toolchain, minor, output};
use anyhow::Result;
use std::path::{Path, PathBuf};

const LIBRARY: &str = "lib/rustlib/src/rust/library";
/// The newest library that the analyser is known to understand. For a newer Rust it reads [`KNOWN_VERSION`]'s.
const NEWEST_UNDERSTOOD: u32 = 96;
const KNOWN_VERSION: &str = "1.95.0";

pub fn find(places: &Places, toolchain: &Toolchain) -> Option<PathBuf> {
    let own = is_understood(toolchain).then(|| own_library(toolchain)).flatten();
    let prefix = prefix(places, toolchain);
    let fetched = prefix.join("installed").exists().then(|| prefix.join(LIBRARY));
    variable("RUST_SRC_PATH").into_iter().chain(own).chain(fetched).find(|library| library.join("core").exists())
}

/// Tries rustup, then conda-forge. The notebooks run without the source, so failing is no error.
pub fn fetch(places: &Places, toolchain: &Toolchain) -> Result<Option<PathBuf>> {
    let prefix = prefix(places, toolchain);
    for tool in ["rustup", "micromamba", "mamba", "conda"] {
        if find(places, toolchain).is_some() || output(toolchain.command(tool).arg("--version")).is_none() {
            continue;
        }
        let _ = std::fs::remove_dir_all(&prefix);
        let command = fetch_command(tool, toolchain, &prefix);
        match step::run(places, "Fetching", &format!("rust-src with {tool}"), "under a minute", &mut [command]) {
            Ok(()) => keep_only_the_source(&prefix)?,
            Err(_) => eprintln!("{tool} could not supply rust-src."),
        }
    }
    let library = find(places, toolchain);
    if library.is_none() {
        let (version, wanted) = (toolchain.version(), wanted_version(toolchain));
        eprintln!(
            "Going on with Rust {version}, without the rust-src of {wanted}. The notebooks run, but your own variables \
             may need a type, as in `let run: Run = …`. RUST_SRC_PATH can name a copy of that source."
        );
    }
    Ok(library.or_else(|| own_library(toolchain)))
}

fn fetch_command(tool: &str, toolchain: &Toolchain, prefix: &Path) -> std::process::Command {
    let (mut command, version) = (toolchain.command(tool), wanted_version(toolchain));
    match tool {
        "rustup" if is_understood(toolchain) => command.args(["component", "add", "rust-src"]),
        // In a home of its own, so that the user's toolchains stay as they are.
        "rustup" => command
            .args(["toolchain", "install", version, "--no-self-update", "--profile=minimal", "--component=rust-src"])
            .env("RUSTUP_HOME", prefix),
        _ => command
            .args(["create", "--yes", "--no-deps", "--override-channels", "--channel=conda-forge", "--prefix"])
            .arg(prefix)
            .arg(format!("rust-src={version}")),
    };
    command
}

/// rustup brings a whole toolchain. The source goes to where conda puts it.
fn keep_only_the_source(prefix: &Path) -> Result<()> {
    for toolchain in files::entries(&prefix.join("toolchains")) {
        std::fs::create_dir_all(prefix.join(LIBRARY).with_file_name(""))?;
        std::fs::rename(toolchain.join(LIBRARY), prefix.join(LIBRARY))?;
        std::fs::remove_dir_all(toolchain)?;
    }
    files::write(&prefix.join("installed"), "")
}

fn own_library(toolchain: &Toolchain) -> Option<PathBuf> {
    Some(toolchain.folder("sysroot").ok()?.join(LIBRARY)).filter(|library| library.exists())
}

fn is_understood(toolchain: &Toolchain) -> bool {
    minor(toolchain.version()) <= NEWEST_UNDERSTOOD
}

fn wanted_version(toolchain: &Toolchain) -> &str {
    if is_understood(toolchain) { toolchain.version() } else { KNOWN_VERSION }
}

fn prefix(places: &Places, toolchain: &Toolchain) -> PathBuf {
    places.cache.join(format!("rust-src-{}", wanted_version(toolchain)))
}
