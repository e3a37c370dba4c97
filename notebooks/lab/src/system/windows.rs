//! Windows.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::process::{Child, Command};
use win32job::{ExtendedLimitInfo, Job};

const HANDLE_FLAG_INHERIT: u32 = 1;
const FOR_EVER: u32 = u32::MAX;

// These take no pointers, and fail on a handle that is not valid.
unsafe extern "system" {
    safe fn SetHandleInformation(handle: isize, mask: u32, flags: u32) -> i32;
    safe fn WaitForSingleObject(handle: isize, milliseconds: u32) -> u32;
}

/// Processes, with all their descendants, that end when this is dropped or its owner dies in any way.
pub struct Family(Job);

impl Family {
    pub fn new() -> io::Result<Self> {
        Ok(Self(Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?))
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let child = command.spawn()?;
        self.0.assign_process(child.as_raw_handle() as isize)?;
        Ok(child)
    }
}

/// Starts a process that ends with this one.
pub fn spawn_dependent(command: &mut Command) -> io::Result<Family> {
    let family = Family::new()?;
    family.spawn(command).map(|_| family)
}

/// Lets child processes inherit a pipe, and gives the number by which they know it.
pub fn inheritable(pipe: &impl AsRawHandle) -> io::Result<String> {
    let handle = pipe.as_raw_handle() as isize;
    match SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(handle.to_string()),
    }
}

/// Yields each time that Jupyter sets its interrupt event.
pub fn interrupts() -> impl Iterator<Item = ()> + Send {
    std::iter::from_fn(|| wait_for("JPY_INTERRUPT_EVENT").then_some(()))
}

/// Returns when the Jupyter that started this program has ended.
pub fn wait_for_parent() {
    if !wait_for("JPY_PARENT_PID") {
        loop {
            std::thread::park();
        }
    }
}

/// Jupyter passes handles down, in variables.
fn wait_for(variable: &str) -> bool {
    let handle = std::env::var(variable).ok().and_then(|handle| handle.parse().ok());
    handle.is_some_and(|handle| WaitForSingleObject(handle, FOR_EVER) == 0)
}
