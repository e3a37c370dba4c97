//! Points standard input, output and error at the pipes that this process inherited from the relay.

use system::{Saved, replace, restore};

/// Dropping it gives the streams back to the kernel.
pub struct Redirection(Vec<Saved>);

impl Redirection {
    pub fn to_relay() -> Self {
        let pipes = std::env::var("MNIST_LAB_PIPES").unwrap_or_default();
        let pipes = pipes.split(' ').filter_map(|pipe| pipe.parse().ok());
        Self((0..3).zip(pipes).map(|(stream, pipe)| replace(stream, pipe)).collect())
    }
}

impl Drop for Redirection {
    fn drop(&mut self) {
        self.0.drain(..).for_each(restore);
    }
}

#[cfg(unix)]
mod system {
    use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};

    unsafe extern "C" {
        // It takes no pointers, and fails on a descriptor that is not open.
        safe fn dup2(from: i32, to: i32) -> i32;
    }

    pub struct Saved {
        stream: i32,
        copy: OwnedFd,
    }

    pub fn replace(stream: i32, pipe: i32) -> Saved {
        // SAFETY: the standard streams are always open.
        let copy = unsafe { BorrowedFd::borrow_raw(stream) }.try_clone_to_owned().expect("a free descriptor");
        dup2(pipe, stream);
        Saved { stream, copy }
    }

    pub fn restore(Saved { stream, copy }: Saved) {
        dup2(copy.as_raw_fd(), stream);
    }
}

#[cfg(windows)]
mod system {
    const STD_INPUT_HANDLE: i32 = -10;

    // These only read and write the process's table of three handles.
    unsafe extern "system" {
        safe fn GetStdHandle(slot: i32) -> isize;
        safe fn SetStdHandle(slot: i32, handle: isize) -> i32;
    }

    pub struct Saved {
        slot: i32,
        handle: isize,
    }

    pub fn replace(stream: i32, pipe: isize) -> Saved {
        let slot = STD_INPUT_HANDLE - stream;
        let handle = GetStdHandle(slot);
        SetStdHandle(slot, pipe);
        Saved { slot, handle }
    }

    pub fn restore(Saved { slot, handle }: Saved) {
        SetStdHandle(slot, handle);
    }
}
