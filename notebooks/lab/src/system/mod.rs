//! What differs between systems: signals, inherited pipes, and ending a tree of processes.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod this;

pub use this::{Family, inheritable, interrupts, spawn_dependent, wait_for_parent};

#[cfg(test)]
mod tests;
