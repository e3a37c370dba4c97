// The kernel compiles these items into every cell, and runs each cell inside `std::panic::catch_unwind`.
// Wrapping that function is the only way to learn when a cell starts and ends.
#[allow(hidden_glob_reexports, unused_imports)]
mod std {
    pub use ::std::*;
    pub mod panic {
        pub use ::std::panic::*;
        pub fn catch_unwind<F: FnOnce() -> R + UnwindSafe, R>(cell: F) -> ::std::thread::Result<R> {
            let _guard = super::super::cargo_lab::Guard::start();
            ::std::panic::catch_unwind(cell)
        }
    }
}

mod cargo_lab {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
    use std::{thread, time::Duration};

    static RUNNING: AtomicBool = AtomicBool::new(false);

    /// Ends the process if a cell is still running three seconds after Interrupt. mnist-core stops well before.
    pub struct Guard(Option<thread::JoinHandle<()>>);

    impl Guard {
        #[inline(never)]
        pub fn start() -> Self {
            let Some(presses) = std::env::var_os("MNIST_LAB_INTERRUPT").filter(|_| !RUNNING.swap(true, SeqCst)) else {
                return Self(None);
            };
            let _ = std::fs::remove_file(&presses);
            // The usual backtrace names only generated code.
            std::panic::set_hook(Box::new(|panic| {
                eprintln!("The cell panicked: {}", panic.payload_as_str().unwrap_or("no message"))
            }));
            Self(Some(thread::spawn(move || {
                let mut waits = 0;
                while RUNNING.load(SeqCst) {
                    waits += u32::from(std::fs::metadata(&presses).is_ok());
                    if waits > 30 {
                        eprintln!(
                            "Interrupted. This cell's own code had to be ended by force, which loses the variables: run the earlier cells again."
                        );
                        std::process::exit(130);
                    }
                    thread::park_timeout(Duration::from_millis(100));
                }
            })))
        }
    }

    impl Drop for Guard {
        #[inline(never)]
        fn drop(&mut self) {
            if let Some(watcher) = self.0.take() {
                RUNNING.store(false, SeqCst);
                watcher.thread().unpark();
                let _ = watcher.join();
            }
        }
    }
}
