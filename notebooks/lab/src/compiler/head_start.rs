//! Compiles a cell while Cargo is still finding out that nothing else has changed, which takes a third as long.
//!
//! Cargo stays in charge: the result is used only if Cargo then asks for the very same compilation.

use super::cell::{Compilation, done_file, lock_file, source};
use super::run_until;
use crate::build_folder::BuildFolder;
use crate::files;
use crate::signals::{Signal, Signals};
use anyhow::Result;
use std::fs;
use std::process::Stdio;
use std::sync::mpsc::{self, RecvTimeoutError, Sender, TryRecvError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// How long the kernel may take to write the cell's source.
const PATIENCE: Duration = Duration::from_secs(1);

/// The kernel first writes a version for its analyser, which lacks this.
const ENTRY_POINT: &str = "fn run_user_code_";

/// Dropping it ends the compilation.
pub struct HeadStart(Option<(Sender<()>, JoinHandle<()>)>);

impl HeadStart {
    /// Call this just before the kernel gets the cell.
    pub fn begin(folder: &BuildFolder, signals: &Signals) -> Result<Self> {
        let (folder, signals, lock) = (folder.clone(), signals.clone(), lock_file(folder)?);
        if lock.try_lock().is_err() {
            return Ok(Self(None));
        }
        let _ = fs::remove_file(done_file(&folder));
        let written = |folder: &BuildFolder| folder.cell_source().metadata().and_then(|file| file.modified()).ok();
        let (before, start) = (written(&folder), Instant::now());
        let (wanted, ended) = mpsc::channel();
        let thread = thread::spawn(move || {
            let _lock = lock;
            while written(&folder) == before || !source(&folder).contains(ENTRY_POINT) {
                let is_wanted = ended.recv_timeout(Duration::from_millis(1)) == Err(RecvTimeoutError::Timeout);
                if !is_wanted || start.elapsed() > PATIENCE {
                    return;
                }
            }
            let must_stop = || signals.is_raised(Signal::Interrupt) || ended.try_recv() != Err(TryRecvError::Empty);
            // After any failure the usual compilation follows, and reports it.
            let _ = compile(&folder, &must_stop);
        });
        Ok(Self(Some((wanted, thread))))
    }
}

fn compile(folder: &BuildFolder, must_stop: &dyn Fn() -> bool) -> Result<()> {
    // `env!` must see Cargo's variables.
    let Some(compilation) = Compilation::last(folder).filter(|_| !source(folder).contains("env!")) else {
        return Ok(());
    };
    let inputs = compilation.inputs();
    let mut rustc = compilation.staging()?.command(&compilation.words[0])?;
    rustc.current_dir(&folder.0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    if run_until(&mut rustc, must_stop)?.success() && compilation.inputs() == inputs {
        files::write(&done_file(folder), &inputs)?;
    }
    Ok(())
}

impl Drop for HeadStart {
    fn drop(&mut self) {
        if let Some((wanted, thread)) = self.0.take() {
            drop(wanted);
            let _ = thread.join();
        }
    }
}
