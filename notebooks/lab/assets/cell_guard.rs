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
    use std::{path::Path, path::PathBuf, thread, time::Duration};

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
            end_if_types_changed(Path::new(&presses).with_file_name("types"));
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

    /// The kernel would read a variable of an edited type as if it had the new layout, and get nonsense.
    fn end_if_types_changed(record: PathBuf) {
        let Some(sources) = std::env::var_os("MNIST_LAB_SOURCES") else { return };
        let process = format!("{}\n", std::process::id());
        let now = process.clone() + &type_definitions(Path::new(&sources));
        match std::fs::read_to_string(&record) {
            Ok(before) if before == now => {}
            Ok(before) if before.starts_with(&process) => {
                eprintln!(
                    "A type in mnist-core was edited, so the variables no longer fit it: run the earlier cells again."
                );
                std::process::exit(1);
            }
            _ => drop(std::fs::write(record, now)),
        }
    }

    fn type_definitions(path: &Path) -> String {
        let mut definitions = String::new();
        if let Ok(entries) = std::fs::read_dir(path) {
            let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
            paths.sort();
            paths.iter().for_each(|path| definitions += &type_definitions(path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let mut inside = false;
            for line in
                std::fs::read_to_string(path).unwrap_or_default().lines().filter(|line| !line.trim().starts_with("//"))
            {
                inside |= line.split(' ').take(2).any(|word| ["struct", "enum", "type"].contains(&word));
                definitions += if inside { line } else { "" };
                inside &= line != "}" && !line.ends_with(';');
            }
        }
        definitions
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
