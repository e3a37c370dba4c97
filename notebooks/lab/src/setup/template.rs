//! Builds mnist-core as the kernel would, but without waiting for the kernel.

use super::{excerpt, rust_src, step};
use crate::build_folder::{BuildFolder, RUSTFLAGS, Stage};
use crate::compiler;
use crate::files::{self, digest};
use crate::places::Places;
use crate::toolchain::Toolchain;
use anyhow::Result;
use std::fs;
use std::path::Path;
use std::process::Command;

pub const NAME: &str = "mnist-core for the kernel";
const CELL_SOURCES: [(&str, &str); 2] =
    [("lib.rs", include_str!("../../cell/src/lib.rs")), ("streams.rs", include_str!("../../cell/src/streams.rs"))];

pub fn is_built(places: &Places, toolchain: &Toolchain) -> bool {
    BuildFolder::template(&places.own).stamp(Stage::Built) == Some(stamp(places, toolchain))
}

pub fn build(places: &Places, toolchain: &Toolchain) -> Result<()> {
    if is_built(places, toolchain) {
        return Ok(());
    }
    let template = BuildFolder::template(&places.own);
    let lock = template.lock_file()?;
    lock.lock()?;
    files::write(&places.own.join("checkout"), &places.checkout.to_string_lossy())?;
    start_from_what_there_is(places, toolchain, &template)?;
    if let Some(library) = rust_src::fetch(places, toolchain)? {
        excerpt::write(&library, &template.library())?;
    }

    let mut cell_library = toolchain.command(&toolchain.rustc);
    CELL_SOURCES.iter().try_for_each(|(name, source)| files::write(&template.0.join("cell").join(name), source))?;
    cell_library.args(["--edition=2024", "--crate-type=rlib", "--crate-name=lab_cell", "-O", "cell/lib.rs"]);
    cell_library.current_dir(&template.0);

    // The kernel resolves a relative path in `:dep` to just this.
    let core = serde_json::to_string(&places.core().canonicalize()?)?;
    let package = format!("[package]\nname = \"ctx\"\nedition = \"2024\"\n[dependencies]\nmnist-core.path = {core}\n");
    files::write(&template.cells().join("Cargo.toml"), &package)?;
    files::write(&template.cell_source(), "")?;
    template.pin_versions(places)?;
    let commands = &mut [cell_library, cargo("build", toolchain, &template)?];
    step::run(places, "Building", NAME, "a minute or two", commands)?;
    template.finish(Stage::Built, &stamp(places, toolchain))
}

/// The kernel explains some mistakes with `cargo check`. This comes last and takes one core, since cells can run by now.
pub fn check(places: &Places, toolchain: &Toolchain) -> Result<()> {
    let template = BuildFolder::template(&places.own);
    let lock = template.lock_file()?;
    lock.lock_shared()?;
    if let (Some(stamp), None) = (template.stamp(Stage::Built), template.stamp(Stage::Checked)) {
        let mut check = cargo("check", toolchain, &template)?;
        check.arg("--jobs=1");
        step::run(places, "Preparing", "the kernel's error messages", "cells can run meanwhile", &mut [check])?;
        template.finish(Stage::Checked, &stamp)?;
    }
    Ok(())
}

/// Keeps the template's own files, or takes the dependencies from another checkout's, if this Rust built them.
fn start_from_what_there_is(places: &Places, toolchain: &Toolchain, template: &BuildFolder) -> Result<()> {
    let has_this_rust = |folder: &BuildFolder| files::holds(&folder.0.join("rustc.txt"), &toolchain.description);
    if !has_this_rust(template) {
        template.remove();
        let mut others = files::entries(&places.checkouts).into_iter().map(|own| BuildFolder::template(&own));
        if let Some(other) = others.find(|other| has_this_rust(other) && other.stamp(Stage::Checked).is_some()) {
            let is_own = |path: &str| ["mnist-core-", "mnist_core", "ctx"].iter().any(|name| path.contains(name));
            template.fill_from(&other, Stage::Checked, &|path| {
                path.starts_with("cells/target") && !is_own(&path.to_string_lossy())
            })?;
        }
    }
    for stage in [Stage::Built, Stage::Checked] {
        let _ = fs::remove_file(template.stamp_file(stage));
    }
    files::write(&template.0.join("rustc.txt"), &toolchain.description)
}

fn cargo(verb: &str, toolchain: &Toolchain, template: &BuildFolder) -> Result<Command> {
    let mut cargo = toolchain.command("cargo");
    cargo.args([verb, "--target", toolchain.host()]).current_dir(template.cells());
    cargo.env("RUSTFLAGS", RUSTFLAGS).env("CARGO_TARGET_DIR", "target").env("CARGO_BUILD_BUILD_DIR", "target");
    compiler::hand_to(&mut cargo, template)?;
    Ok(cargo)
}

/// Changes when the dependencies' build would. An edit to mnist-core itself is quicker for each kernel to build.
fn stamp(places: &Places, toolchain: &Toolchain) -> String {
    let read = |path: &Path| fs::read_to_string(path).ok();
    let manifests = [read(&places.checkout.join("Cargo.lock")), read(&places.core().join("Cargo.toml"))];
    let has_source = rust_src::find(places, toolchain).is_some();
    digest(&(&toolchain.description, manifests, has_source, CELL_SOURCES, include_str!("../../assets/workspace.toml")))
}
