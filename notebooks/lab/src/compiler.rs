//! The launcher as Cargo's wrapper around rustc. It links `lab-cell` into each cell, lets all build folders share
//! mnist-core's incremental build, and gives up on Interrupt.

use crate::build_folder::BuildFolder;
use crate::files;
use crate::signals::{Signal, Signals};
use anyhow::{Context, Result, bail};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

const FOLDER: &str = "MNIST_LAB_BUILD_FOLDER";

/// The kernel's `:cache` and `:sccache` take over the outer wrapper, so the inner one is ours too.
pub fn hand_to(cargo: &mut Command, folder: &BuildFolder) -> Result<()> {
    let launcher = std::env::current_exe()?;
    cargo.env("RUSTC_WRAPPER", &launcher).env("RUSTC_WORKSPACE_WRAPPER", &launcher).env(FOLDER, &folder.0);
    Ok(())
}

/// Whether Cargo started this process: a wrapper's first argument is a program.
pub fn is_wanted(arguments: &[OsString]) -> bool {
    let is_program = |first: &OsString| Path::new(first).is_file() || first == "rustc";
    std::env::var_os(FOLDER).is_some() && arguments.first().is_some_and(is_program)
}

pub fn run(arguments: &[OsString]) -> Result<ExitStatus> {
    let launcher = std::env::var_os("RUSTC_WORKSPACE_WRAPPER").unwrap_or_default();
    let mut arguments = arguments.iter().skip_while(|&argument| *argument == launcher);
    let mut rustc = Command::new(arguments.next().context("no compiler is named")?);
    let arguments: Vec<_> = arguments.cloned().collect();
    // Cargo remembers the answers to its questions about rustc, so those must never be cut short.
    if !arguments.iter().any(|argument| argument.to_string_lossy().starts_with("--emit")) {
        return Ok(rustc.args(arguments).status()?);
    }
    let folder = BuildFolder(std::env::var_os(FOLDER).unwrap_or_default().into());
    match std::env::var("CARGO_CRATE_NAME").as_deref() {
        Ok("ctx") => {
            let mut library = OsString::from("lab_cell=");
            library.push(folder.cell_library());
            // The kernel shows a warning only beside an error, and as one. But a failed `save` must not be silent.
            let lints = ["--allow", "warnings", "--deny", "unused_must_use"];
            let arguments = if has_loops(&folder) { arguments } else { for_quick_build(arguments) };
            run_until_interrupted(rustc.args(arguments).arg("--extern").arg(library).args(lints))
        }
        Ok("mnist_core") => run_in_shared_place(&mut rustc, arguments, &folder.0.with_file_name("stage")),
        _ => run_until_interrupted(rustc.args(arguments)),
    }
}

/// Whether the cell, or a function of the notebook's, has a loop or maps a function over something.
fn has_loops(folder: &BuildFolder) -> bool {
    let code = fs::read_to_string(folder.cells().join("src/lib.rs")).unwrap_or_default();
    ["lab_cell::check", "map", "iter", "fold", "for_each", "_fn", "custom"].iter().any(|word| code.contains(word))
}

/// Optimising across units takes a quarter of a re-run's compilation, and gains nothing for a cell that only makes calls.
fn for_quick_build(mut arguments: Vec<OsString>) -> Vec<OsString> {
    // Other flags would spoil the usual incremental work.
    arguments
        .iter_mut()
        .filter(|flag| flag.to_string_lossy().starts_with("incremental="))
        .for_each(|flag| flag.push("-quick"));
    [arguments, vec!["-Clto=off".into()]].concat()
}

/// rustc throws its incremental work away when the output folder changes. So the template and its copies all write to
/// one place, in turn, and move the result.
fn run_in_shared_place(rustc: &mut Command, mut arguments: Vec<OsString>, stage: &Path) -> Result<ExitStatus> {
    let lock = files::lock_file(&stage.with_extension("lock"))?;
    lock.lock()?;
    let _ = fs::remove_dir_all(stage);
    fs::create_dir_all(stage)?;
    let flag = arguments.iter().position(|argument| argument == "--out-dir").context("rustc has no output folder")?;
    let destination = PathBuf::from(std::mem::replace(&mut arguments[flag + 1], stage.into()));
    // Cargo must not hear of an output before it is in place.
    for json in arguments.iter_mut().filter(|argument| argument.to_string_lossy().starts_with("--json=")) {
        *json = json.to_string_lossy().replace("artifacts,", "").into();
    }
    let status = run_until_interrupted(rustc.args(arguments))?;
    for output in files::entries(stage).iter().filter(|_| status.success()) {
        fs::rename(output, destination.join(files::name(output)))?;
    }
    Ok(status)
}

fn run_until_interrupted(rustc: &mut Command) -> Result<ExitStatus> {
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
