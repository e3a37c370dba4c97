//! Compiles a cell, or takes the library that its head start has made.

use super::{Staging, is_interrupted, run_until};
use crate::build_folder::BuildFolder;
use crate::files;
use anyhow::Result;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

/// rustc and its arguments, as Cargo gives them.
pub struct Compilation<'a> {
    pub folder: &'a BuildFolder,
    pub words: Vec<String>,
}

impl<'a> Compilation<'a> {
    /// The last one, if the next is likely to be the same.
    pub fn last(folder: &'a BuildFolder) -> Option<Self> {
        let words = serde_json::from_slice(&fs::read(folder.0.join("compilation.json")).ok()?).ok()?;
        Some(Self { folder, words })
    }

    /// Does what Cargo asks.
    pub fn run(&self) -> Result<ExitStatus> {
        if !self.words.iter().any(|word| word == "--emit=dep-info,link") || !self.words.contains(&"cdylib".into()) {
            return run_until(Command::new(&self.words[0]).args(self.arguments()), &is_interrupted);
        }
        let lock = lock_file(self.folder)?;
        lock.lock()?;
        self.remember()?;
        let (staging, is_done) = (self.staging()?, files::holds(&done_file(self.folder), &self.inputs()));
        let _ = fs::remove_file(done_file(self.folder));
        let status = if is_done {
            ExitStatus::default()
        } else {
            run_until(&mut staging.command(&self.words[0])?, &is_interrupted)?
        };
        staging.deliver(status)
    }

    pub fn staging(&self) -> Result<Staging> {
        Staging::new(self.arguments(), self.folder.0.join("stage"))
    }

    /// Changes with anything that the library is made from.
    pub fn inputs(&self) -> String {
        let crates = self.externs().filter_map(|flag| flag.split_once('='));
        let times = Vec::from_iter(crates.map(|(_, path)| fs::metadata(path).and_then(|file| file.modified()).ok()));
        files::digest(&(&self.words, source(self.folder), times))
    }

    /// Another crate's macros could depend on Cargo's environment, which a head start lacks.
    fn remember(&self) -> Result<()> {
        let is_plain = self.externs().all(|flag| flag.starts_with("mnist_core="));
        let words = is_plain.then_some(&self.words);
        files::write(&self.folder.0.join("compilation.json"), &serde_json::to_string(&words)?)
    }

    fn externs(&self) -> impl Iterator<Item = &String> {
        self.words.array_windows().filter(|[flag, _]| flag == "--extern").map(|[_, value]| value)
    }

    fn arguments(&self) -> Vec<String> {
        let mut arguments = self.words[1..].to_vec();
        // Optimising across units takes a quarter of a re-run's compilation, and gains nothing for mere calls.
        if !has_loops(&source(self.folder)) {
            // Other flags would spoil the usual incremental work.
            arguments.iter_mut().filter(|flag| flag.starts_with("incremental=")).for_each(|flag| *flag += "-quick");
            arguments.push("-Clto=off".into());
        }
        arguments.extend(["--extern".into(), format!("lab_cell={}", self.folder.cell_library().display())]);
        // The kernel shows a warning only beside an error, and as one. But a failed `save` must not be silent.
        arguments.extend(["--allow", "warnings", "--deny", "unused_must_use"].map(String::from));
        arguments
    }
}

/// Whoever compiles a cell locks this.
pub fn lock_file(folder: &BuildFolder) -> Result<File> {
    files::lock_file(&folder.0.join("stage.lock"))
}

/// Holds the inputs of the library that waits on the stage.
pub fn done_file(folder: &BuildFolder) -> PathBuf {
    folder.0.join("staged")
}

pub fn source(folder: &BuildFolder) -> String {
    fs::read_to_string(folder.cell_source()).unwrap_or_default()
}

/// Whether the cell, or a function of the notebook's, has a loop or maps a function over something.
fn has_loops(code: &str) -> bool {
    ["lab_cell::check", "map", "iter", "fold", "for_each", "_fn", "custom"].iter().any(|word| code.contains(word))
}
