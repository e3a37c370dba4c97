//! The stock kernel, running in a build folder of its own.

use super::compiler;
use super::event::Events;
use super::message::Message;
use super::pipes::Pipes;
use super::signals::Signals;
use super::sockets::{Connection, Outlet, Sockets};
use crate::places::Places;
use crate::system::Family;
use crate::{excerpt, pool, rust_src};
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// Settings meant for other builds. Some break the kernel, and the rest would rebuild mnist-core.
const FOREIGN_SETTINGS: [&str; 6] =
    ["CARGO_INCREMENTAL", "CARGO_PROFILE_", "CARGO_BUILD_", "CARGO_ENCODED_RUSTFLAGS", "RUSTC_WRAPPER", "EVCXR_"];

/// Dropping it ends the kernel, its builds and whatever its cells started.
pub struct Evcxr {
    pub shell: Outlet,
    pub pipes: Pipes,
    pub signals: Signals,
    control: Outlet,
    folder: PathBuf,
    process: Child,
    _subscription: Outlet,
    _family: Family,
    _connection_file: tempfile::NamedTempFile,
}

impl Evcxr {
    pub fn start(places: &Places, sockets: &Sockets, events: &Events) -> Result<Self> {
        let folder = pool::claim(places)?;
        let (family, connection) = (Family::new()?, Connection::fresh()?);
        let (pipes, signals) = (Pipes::open(events)?, Signals::create(folder.path.join("signals"))?);
        // A temporary file is its owner's alone, and this one holds the key.
        let mut connection_file = tempfile::NamedTempFile::new_in(folder.path.join("signals"))?;
        connection_file.write_all(connection.to_json().as_bytes())?;

        let mut kernel = command(places, &folder.path)?;
        pipes.hand_to(&mut kernel)?;
        signals.hand_to(&mut kernel);
        compiler::hand_to(&mut kernel, &places.cell_library())?;
        // With the lock as its input, the kernel holds the folder for as long as it lives.
        kernel.arg("--control_file").arg(connection_file.path()).stdin(folder.lock);
        let mut process = family.spawn(&mut kernel).context("cannot start the kernel")?;
        while !connection.is_listening() {
            ensure!(process.try_wait()?.is_none(), "the kernel ended as it started; its words are in Jupyter's log");
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(Self {
            _subscription: sockets.subscribe(&connection)?,
            shell: sockets.connect(&connection, "shell_port")?,
            control: sockets.connect(&connection, "control_port")?,
            pipes,
            signals,
            folder: folder.path,
            process,
            _family: family,
            _connection_file: connection_file,
        })
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.process.try_wait(), Ok(None))
    }

    /// Kills the process that runs the cells and holds their variables. That is the stock kernel's Interrupt.
    pub fn kill_runtime(&self) {
        self.control.send(&Message::new("interrupt_request", json!({})));
    }

    /// A line of the code that the kernel compiled last, counting from 1.
    pub fn compiled_line(&self, number: usize) -> Option<String> {
        let code = std::fs::read_to_string(self.folder.join("cells/src/lib.rs")).ok()?;
        code.lines().nth(number.checked_sub(1)?).map(String::from)
    }
}

impl Drop for Evcxr {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn command(places: &Places, folder: &Path) -> Result<Command> {
    let mut kernel = Command::new(places.evcxr());
    for (name, _) in std::env::vars_os() {
        if FOREIGN_SETTINGS.iter().any(|foreign| name.to_string_lossy().starts_with(foreign)) {
            kernel.env_remove(name);
        }
    }
    // A cell's own path to the standard library is relative, and one folder off.
    let library_path = if cfg!(target_os = "macos") { "DYLD_FALLBACK_LIBRARY_PATH" } else { "LD_LIBRARY_PATH" };
    let standard_library = rust_src::rustc(&["--print", "target-libdir"])?.trim().into();
    let others = std::env::var_os(library_path).unwrap_or_default();
    let libraries = std::env::split_paths(&others).filter(|path| path.is_absolute()).chain([standard_library]);
    kernel
        .env(library_path, std::env::join_paths(libraries)?)
        .env("EVCXR_TMPDIR", folder.join("cells"))
        .env("EVCXR_CONFIG_DIR", folder.join("config"))
        // The kernel sets its own flags for builds, so only its analyser sees these. They hide crates that
        // it need not read: mnist-core's private dependencies, and libc.
        .env("RUSTFLAGS", r#"--cfg kernel_analysis --cfg getrandom_backend="custom""#)
        // The kernel rewrites a kernelspec that it finds here, so it gets a folder without one.
        .env("JUPYTER_PATH", folder.join("config"))
        .envs(excerpt::ensure(places)?.map(|library| ("RUST_SRC_PATH", library)))
        // It only says which settings it read.
        .stdout(Stdio::null());
    Ok(kernel)
}
