//! Python's virtual environments.

use super::step;
use crate::files;
use crate::places::{Places, python_in};
use crate::toolchain::output;
use anyhow::{Context, Result, bail, ensure};
use std::path::Path;
use std::process::Command;

const LEAST_PYTHON: &str = "3, 9";

/// Fails at once if [`install`] would for want of Python.
pub fn check(environment: &Path, requirements: &str) -> Result<()> {
    if is_installed(environment, requirements) { Ok(()) } else { find().map(drop) }
}

/// An environment with these requirements, one to a line.
pub fn install(places: &Places, environment: &Path, name: &str, requirements: &str) -> Result<()> {
    let lock = files::lock_file(&places.cache.join("setup-python.lock"))?;
    lock.lock()?;
    if is_installed(environment, requirements) {
        return Ok(());
    }
    let (mut create, mut install) = (find()?, Command::new(python_in(environment)));
    create.args(["-m", "venv", "--clear"]).arg(environment);
    // Python compiles a module when it is first imported, and most never are.
    install.args(["-I", "-m", "pip", "install", "--disable-pip-version-check", "--no-compile"]);
    install.args(requirements.lines());
    step::run(places, "Installing", name, "under a minute, once", &mut [create, install])
        .context("this needs the network; run `cargo lab` again when it is back")?;
    files::write(&environment.join("installed"), requirements)
}

/// An environment breaks when the Python that made it is removed, and its link then leads nowhere.
fn is_installed(environment: &Path, requirements: &str) -> bool {
    python_in(environment).exists() && files::holds(&environment.join("installed"), requirements)
}

fn find() -> Result<Command> {
    let passes = |name: &str, check: &str| output(Command::new(name).args(["-c", check])).is_some();
    let recent = format!("import sys; assert sys.version_info >= ({LEAST_PYTHON})");
    let Some(name) = ["python3", "python", "py"].into_iter().find(|name| passes(name, &recent)) else {
        bail!(
            "Jupyter Lab needs Python {} or later; get it from https://www.python.org/downloads/ or your package manager",
            LEAST_PYTHON.replace(", ", ".")
        );
    };
    ensure!(
        passes(name, "import venv, ensurepip"),
        "Python lacks its venv module; on Debian or Ubuntu run `sudo apt install python3-venv`"
    );
    Ok(Command::new(name))
}
