//! Notices Jupyter's Interrupt button, so that a long call can stop without costing the notebook its variables.
//!
//! `cargo lab` makes a file when the button is pressed, and removes it before the next cell.

use crate::Result;
use crate::error::ensure;
use std::cell::Cell;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// An error costs a cell its new variables. So a cell gets this long to score the network that it was training.
const GRACE: Duration = Duration::from_secs(1);
const LOOK_EVERY: Duration = Duration::from_millis(10);
const MOST_BYTES_AT_ONCE: usize = 1 << 24;
const MESSAGE: &str = "interrupted; the variables of earlier cells are kept";

/// Whether this cell has been interrupted. For work that can return what it has so far.
pub(crate) fn requested() -> bool {
    time_since_press().is_some()
}

/// Fails if this cell has been interrupted. For calls that would begin to train.
pub(crate) fn refuse() -> Result<()> {
    ensure!(Interrupted: !requested(), "{MESSAGE}");
    Ok(())
}

/// Fails once the time of grace is over. For all other long work.
pub(crate) fn check() -> Result<()> {
    ensure!(Interrupted: time_since_press().is_none_or(|time| time < GRACE), "{MESSAGE}");
    Ok(())
}

/// One of the files by which `cargo lab` signals to a cell. Elsewhere there are none.
pub(crate) fn signal_file(name: &str) -> Option<PathBuf> {
    std::env::var_os("MNIST_LAB_SIGNALS").map(|folder| PathBuf::from(folder).join(name))
}

/// Cheap enough for an inner loop.
fn time_since_press() -> Option<Duration> {
    thread_local! {
        static LAST_LOOK: Cell<Option<(Instant, Option<Duration>)>> = const { Cell::new(None) };
    }
    let look = || signal_file("interrupt")?.metadata().ok()?.modified().ok()?.elapsed().ok();
    let recent = LAST_LOOK.get().filter(|(when, _)| when.elapsed() < LOOK_EVERY);
    let (when, time) = recent.unwrap_or_else(|| (Instant::now(), look()));
    LAST_LOOK.set(Some((when, time)));
    time
}

/// A reader or writer that fails when [`check`] does.
pub(crate) struct Interruptible<T>(pub T);

impl<T: Read> Read for Interruptible<T> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        check().map_err(io::Error::other)?;
        let count = bytes.len().min(MOST_BYTES_AT_ONCE);
        self.0.read(&mut bytes[..count])
    }
}

impl<T: Write> Write for Interruptible<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        check().map_err(io::Error::other)?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
