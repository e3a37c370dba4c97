//! Builds the stock kernel.

use super::step;
use crate::files;
use crate::places::{EVCXR_VERSION, Places};
use crate::toolchain::Toolchain;
use anyhow::{Context, Result};

pub const NAME: &str = "the Rust kernel";

pub fn install(places: &Places, toolchain: &Toolchain) -> Result<()> {
    if places.evcxr().exists() {
        return Ok(());
    }
    let build = places.cache.join("evcxr-build");
    files::write(&build.join("profile.toml"), include_str!("../../assets/kernel-profile.toml"))?;
    let mut install = toolchain.command("cargo");
    install.args(["install", "--locked", "--force", &format!("evcxr_jupyter@{EVCXR_VERSION}")]);
    install.arg("--root").arg(places.evcxr_root()).arg("--target-dir").arg(&build);
    install.args(["--config", "profile.toml"]).current_dir(&build);
    step::run(places, "Building", NAME, "about 4 minutes on two cores, once", &mut [install])
        .context("building the kernel needs the network and a C compiler; the next try carries on where it stopped")?;
    Ok(std::fs::remove_dir_all(build)?)
}
