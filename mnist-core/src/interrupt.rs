//! Notices Jupyter's Interrupt button, so that a long call can stop without costing the notebook its variables.
//!
//! `cargo lab` names a file, removes it before each cell, and adds a byte to it for each press.

use crate::Result;
use crate::error::ensure;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// Cheap enough to ask in an inner loop. Outside `cargo lab` nothing is ever requested.
pub(crate) struct Watch {
    file: Option<PathBuf>,
    start: Instant,
    next_look_ms: AtomicU64,
    presses: AtomicU64,
    presses_at_start: u64,
}

impl Watch {
    pub fn start() -> Self {
        let file = std::env::var_os("MNIST_LAB_INTERRUPT").map(PathBuf::from);
        let mut watch =
            Self { file, start: Instant::now(), next_look_ms: 0.into(), presses: 0.into(), presses_at_start: 0 };
        watch.presses_at_start = watch.presses();
        watch
    }

    /// Whether this cell has been interrupted. For calls that can return what they have so far.
    pub fn requested(&self) -> bool {
        self.presses() > 0
    }

    /// Fails if a long call is interrupted. An error costs a cell its new variables, so a short call is let finish,
    /// and so is one that began after the interrupt: a cell can still score the network that it was training.
    pub fn check(&self) -> Result<()> {
        let is_long = self.start.elapsed().as_secs() >= 1;
        if is_long && self.presses_at_start == 0 { self.end_loop() } else { Ok(()) }
    }

    /// Fails if this cell has been interrupted. For calls in a learner's own loop, which `?` then ends.
    pub fn end_loop(&self) -> Result<()> {
        ensure!(!self.requested(), "interrupted; the variables of earlier cells are kept");
        Ok(())
    }

    fn presses(&self) -> u64 {
        let Some(file) = &self.file else { return 0 };
        let now = self.start.elapsed().as_millis() as u64;
        if now >= self.next_look_ms.load(Relaxed) {
            self.next_look_ms.store(now + 20, Relaxed);
            self.presses.fetch_max(file.metadata().map_or(0, |file| file.len()), Relaxed);
        }
        self.presses.load(Relaxed)
    }
}
