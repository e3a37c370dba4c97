//! Turns Jupyter's Interrupt into a byte in a file, which mnist-core and `assets/cell_guard.rs` watch.
//!
//! The stock kernel's own way is to kill the process that holds the notebook's variables.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

/// Call this before starting the kernel, and with no other thread running.
pub fn record_in(file: PathBuf) {
    let Some(wait) = listen() else { return };
    std::thread::spawn(move || {
        while wait() {
            let _ = File::options().create(true).append(true).open(&file).and_then(|mut file| file.write_all(b"!"));
        }
    });
}

/// Jupyter signals the whole process group. Children inherit the block, so none of them dies of it.
#[cfg(unix)]
fn listen() -> Option<impl Fn() -> bool> {
    // SAFETY: the set is initialised by `sigemptyset`, and every pointer is to a live local or is allowed to be null.
    unsafe {
        let mut signals = std::mem::zeroed();
        libc::sigemptyset(&mut signals);
        libc::sigaddset(&mut signals, libc::SIGINT);
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, std::ptr::null_mut());
        Some(move || libc::sigwait(&signals, &mut 0) == 0)
    }
}

/// Jupyter sets an event, whose handle it passes down.
#[cfg(windows)]
fn listen() -> Option<impl Fn() -> bool> {
    unsafe extern "system" {
        fn WaitForSingleObject(handle: usize, milliseconds: u32) -> u32;
    }
    let event: usize = std::env::var("JPY_INTERRUPT_EVENT").ok()?.parse().ok()?;
    // SAFETY: the call takes no pointers, and fails on a handle that is not valid.
    Some(move || unsafe { WaitForSingleObject(event, u32::MAX) } == 0)
}
