//! The launcher as Cargo's wrapper around rustc. It links `lab-cell` into each cell, lets all build folders share
//! mnist-core's incremental build, and gives up on Interrupt.

mod cell;
mod head_start;

pub use head_start::HeadStart;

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
    let words = arguments.iter().skip_while(|&argument| *argument == launcher);
    // rustc takes nothing but UTF-8.
    let words: Vec<String> = words.map(|word| word.to_string_lossy().into()).collect();
    let (rustc, arguments) = words.split_first().context("no compiler is named")?;
    // Cargo remembers the answers to its questions about rustc, so those must never be cut short.
    if !arguments.iter().any(|argument| argument.starts_with("--emit")) {
        return Ok(Command::new(rustc).args(arguments).status()?);
    }
    let folder = BuildFolder(std::env::var_os(FOLDER).unwrap_or_default().into());
    match std::env::var("CARGO_CRATE_NAME").as_deref() {
        Ok("ctx") => cell::Compilation { folder: &folder, words }.run(),
        Ok("mnist_core") => {
            // The template and its copies all use one stage, in turn.
            let lock = files::lock_file(&folder.0.with_file_name("stage.lock"))?;
            lock.lock()?;
            let staging = Staging::new(arguments.to_vec(), folder.0.with_file_name("stage"))?;
            staging.deliver(run_until(&mut staging.command(rustc)?, &is_interrupted)?)
        }
        _ => run_until(Command::new(rustc).args(arguments), &is_interrupted),
    }
}

/// A compilation that writes to a folder of our choice, from where its results are moved.
///
/// rustc throws its incremental work away when the output folder changes, and Cargo clears its own at any time.
pub struct Staging {
    arguments: Vec<String>,
    stage: PathBuf,
    destination: PathBuf,
}

impl Staging {
    fn new(mut arguments: Vec<String>, stage: PathBuf) -> Result<Self> {
        let flag =
            arguments.iter().position(|argument| argument == "--out-dir").context("rustc has no output folder")?;
        let destination = std::mem::replace(&mut arguments[flag + 1], stage.to_string_lossy().into()).into();
        // Cargo must not hear of an output before it is in place.
        for json in arguments.iter_mut().filter(|argument| argument.starts_with("--json=")) {
            *json = json.replace("artifacts,", "");
        }
        Ok(Self { arguments, stage, destination })
    }

    /// Clears the stage for this compiler.
    fn command(&self, rustc: &str) -> Result<Command> {
        let _ = fs::remove_dir_all(&self.stage);
        fs::create_dir_all(&self.stage)?;
        let mut command = Command::new(rustc);
        command.args(&self.arguments);
        Ok(command)
    }

    fn deliver(&self, status: ExitStatus) -> Result<ExitStatus> {
        for output in files::entries(&self.stage).iter().filter(|_| status.success()) {
            fs::rename(output, self.destination.join(files::name(output)))?;
        }
        Ok(status)
    }
}

fn is_interrupted() -> bool {
    Signals::inherited().is_some_and(|signals| signals.is_raised(Signal::Interrupt))
}

fn run_until(rustc: &mut Command, must_stop: &dyn Fn() -> bool) -> Result<ExitStatus> {
    let (start, mut child) = (Instant::now(), rustc.spawn()?);
    loop {
        if must_stop() {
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
