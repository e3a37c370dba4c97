//! News for the running cell and its compiler, as files that exist or not. `lab-cell` and mnist-core look for them.

use anyhow::Result;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

const VARIABLE: &str = "MNIST_LAB_SIGNALS";

#[derive(Clone, Copy)]
pub enum Signal {
    /// The user has pressed Interrupt.
    Interrupt,
    /// The cell has shown all that it may, so drawing more is wasted.
    Full,
}

#[derive(Clone)]
pub struct Signals(PathBuf);

impl Signals {
    pub fn create(folder: PathBuf) -> Result<Self> {
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder)?;
        Ok(Self(folder))
    }

    /// Those of the relay that this process works for.
    pub fn inherited() -> Option<Self> {
        std::env::var_os(VARIABLE).map(|folder| Self(folder.into()))
    }

    pub fn hand_to(&self, kernel: &mut Command) {
        kernel.env(VARIABLE, &self.0);
    }

    pub fn raise(&self, signal: Signal) {
        // The file's age is that of the first press.
        let _ = fs::File::create_new(self.file(signal));
    }

    pub fn is_raised(&self, signal: Signal) -> bool {
        self.file(signal).exists()
    }

    pub fn clear(&self) {
        for signal in [Signal::Interrupt, Signal::Full] {
            let _ = fs::remove_file(self.file(signal));
        }
    }

    fn file(&self, signal: Signal) -> PathBuf {
        self.0.join(match signal {
            Signal::Interrupt => "interrupt",
            Signal::Full => "full",
        })
    }
}
