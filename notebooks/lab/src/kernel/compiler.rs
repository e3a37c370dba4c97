//! The launcher as Cargo's wrapper around rustc. It links `lab-cell` into each cell, and gives up on Interrupt.

use super::signals::{Signal, Signals};
use anyhow::{Context, Result, bail};
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

const CELL_LIBRARY: &str = "MNIST_LAB_CELL_LIBRARY";

/// The kernel's `:cache` and `:sccache` take over the outer wrapper, so the inner one is ours too.
pub fn hand_to(cargo: &mut Command, cell_library: &Path) -> Result<()> {
    let launcher = std::env::current_exe()?;
    cargo.env("RUSTC_WRAPPER", &launcher).env("RUSTC_WORKSPACE_WRAPPER", &launcher).env(CELL_LIBRARY, cell_library);
    Ok(())
}

/// Whether Cargo started this process: a wrapper's first argument is a program.
pub fn is_wanted(arguments: &[OsString]) -> bool {
    let is_program = |first: &OsString| Path::new(first).is_file() || first == "rustc";
    std::env::var_os(CELL_LIBRARY).is_some() && arguments.first().is_some_and(is_program)
}

pub fn run(arguments: &[OsString]) -> Result<ExitStatus> {
    let launcher = std::env::var_os("RUSTC_WORKSPACE_WRAPPER").unwrap_or_default();
    let mut arguments = arguments.iter().skip_while(|&argument| *argument == launcher);
    let mut rustc = Command::new(arguments.next().context("no compiler is named")?);
    rustc.args(arguments);
    // Cargo remembers the answers to its questions about rustc, so those must never be cut short.
    if !rustc.get_args().any(|argument| argument.to_string_lossy().starts_with("--emit")) {
        return Ok(rustc.status()?);
    }
    if std::env::var("CARGO_CRATE_NAME").is_ok_and(|name| name == "ctx") {
        let mut library = OsString::from("lab_cell=");
        library.push(std::env::var_os(CELL_LIBRARY).unwrap_or_default());
        // The kernel hides warnings, so a `save` that failed would pass in silence.
        rustc.arg("--extern").arg(library).args(["--deny", "unused_must_use"]);
    }

    let (signals, start, mut child) = (Signals::inherited(), Instant::now(), rustc.spawn()?);
    loop {
        if signals.as_ref().is_some_and(|signals| signals.is_raised(Signal::Interrupt)) {
            let _ = child.kill();
            child.wait()?;
            bail!("interrupted");
        }
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        std::thread::sleep(Duration::from_millis(1) + start.elapsed().min(Duration::from_secs(4)) / 200);
    }
}
