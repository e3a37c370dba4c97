//! Linux and macOS.

use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, parent_id};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// Processes, with all their descendants, that end when this is dropped or its owner dies in any way.
///
/// They form a process group. Its leader waits for the end of a pipe from the owner, and then kills the group.
pub struct Family(Child);

impl Family {
    pub fn new() -> io::Result<Self> {
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", "read line; kill -s KILL 0"]).stdin(Stdio::piped()).process_group(0).spawn().map(Self)
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(self.0.id() as i32).spawn()
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        // Waiting closes the pipe.
        let _ = self.0.wait();
    }
}

/// Starts a process that outlives an `exec`. It ends by itself, through [`wait_for_parent`].
pub fn spawn_dependent(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

/// Lets child processes inherit a pipe, and gives the number by which they know it.
pub fn inheritable(pipe: &impl AsRawFd) -> io::Result<String> {
    // SAFETY: the call takes no pointers, and the descriptor is open.
    match unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETFD, 0) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(pipe.as_raw_fd().to_string()),
    }
}

/// Yields once for each SIGINT. Call this before any other thread is started.
pub fn interrupts() -> impl Iterator<Item = ()> + Send {
    // SAFETY: the set is initialised by `sigemptyset`, and every pointer is to a live local or is allowed to be null.
    unsafe {
        let mut signals = std::mem::zeroed();
        libc::sigemptyset(&mut signals);
        libc::sigaddset(&mut signals, libc::SIGINT);
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, std::ptr::null_mut());
        std::iter::from_fn(move || (libc::sigwait(&signals, &mut 0) == 0).then_some(()))
    }
}

/// Returns when the program that started this one has ended. Jupyter names itself, since it may start us indirectly.
pub fn wait_for_parent() {
    let parent = parent_id();
    let jupyter: Option<i32> = std::env::var("JPY_PARENT_PID").ok().and_then(|id| id.parse().ok());
    // SAFETY: signal 0 only asks whether the process exists.
    let exists = |id| unsafe { libc::kill(id, 0) } == 0;
    let jupyter = jupyter.filter(|&id| exists(id));
    while parent_id() == parent && jupyter.is_none_or(exists) {
        std::thread::sleep(Duration::from_millis(200));
    }
}
