//! The stock kernel, running in a build folder of its own.

use super::message::Message;
use super::pipes::Pipes;
use super::pool;
use super::sockets::{Connection, Outlet, Sockets};
use crate::build_folder::{BuildFolder, RUSTFLAGS};
use crate::compiler::HeadStart;
use crate::places::Places;
use crate::signals::Signals;
use crate::system::Family;
use crate::toolchain::Toolchain;
use crate::{compiler, files, setup};
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::fs;
use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// Changes the kernel's manifest, to no effect but that its analyser reads everything anew.
pub const REREAD: &str = ":opt \"s\"";

/// Dropping it ends the kernel, its builds and whatever its cells started.
pub struct Evcxr {
    pub shell: Outlet,
    pub pipes: Pipes,
    pub signals: Signals,
    control: Outlet,
    folder: BuildFolder,
    head_start: Option<HeadStart>,
    is_library_hidden: bool,
    is_pinned: bool,
    process: Child,
    _subscription: Outlet,
    _family: Family,
    _connection_file: tempfile::NamedTempFile,
}

impl Evcxr {
    pub fn start(places: &Places, sockets: &Sockets) -> Result<Self> {
        let toolchain = Toolchain::find()?;
        setup::kernel(places, &toolchain)?;
        let (folder, lock) = pool::claim(places)?;
        let (family, connection) = (Family::new()?, Connection::fresh()?);
        let (pipes, signals) = (Pipes::open(&sockets.events)?, Signals::create(folder.0.join("signals"))?);
        // A temporary file is its owner's alone, and this one holds the key.
        let mut connection_file = tempfile::NamedTempFile::new_in(folder.0.join("signals"))?;
        connection_file.write_all(connection.to_json().as_bytes())?;
        rename_library_roots(&folder, "lib.rs", "hidden");

        let mut kernel = command(places, &toolchain, &folder)?;
        pipes.hand_to(&mut kernel)?;
        signals.hand_to(&mut kernel);
        compiler::hand_to(&mut kernel, &folder)?;
        // With the lock as its input, the kernel holds the folder for as long as it lives.
        kernel.arg("--control_file").arg(connection_file.path()).stdin(lock);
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
            folder,
            head_start: None,
            is_library_hidden: true,
            is_pinned: false,
            process,
            _family: family,
            _connection_file: connection_file,
        })
    }

    /// Lets the analyser have the standard library. True once, and the kernel must then be sent [`REREAD`].
    ///
    /// Reading it takes seconds, and slows every later cell. A notebook that writes its types out never needs it.
    pub fn show_library(&mut self) -> bool {
        let was_hidden = std::mem::take(&mut self.is_library_hidden);
        if was_hidden {
            rename_library_roots(&self.folder, "hidden", "lib.rs");
        }
        was_hidden
    }

    /// Readies the build folder for this request.
    pub fn prepare(&mut self, places: &Places, request: &Message) -> Result<()> {
        let code = request.text("code");
        self.head_start = None;
        if code.contains(":dep") && !std::mem::replace(&mut self.is_pinned, true) {
            self.folder.pin_versions(places)?;
        }
        pool::top_up(places, &self.folder)?;
        if request.kind() == "execute_request" && !code.starts_with(':') {
            self.head_start = Some(HeadStart::begin(&self.folder, &self.signals)?);
        }
        Ok(())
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
        let code = fs::read_to_string(self.folder.cell_source()).ok()?;
        code.lines().nth(number.checked_sub(1)?).map(String::from)
    }
}

impl Drop for Evcxr {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        self.folder.remove_cells();
    }
}

fn rename_library_roots(folder: &BuildFolder, from: &str, to: &str) {
    for source in files::entries(&folder.library()).iter().map(|name| name.join("src")) {
        let _ = fs::rename(source.join(from), source.join(to));
    }
}

fn command(places: &Places, toolchain: &Toolchain, folder: &BuildFolder) -> Result<Command> {
    let (mut kernel, config) = (toolchain.command(places.evcxr()), folder.0.join("config"));
    files::write(&config.join("init.evcxr"), &format!(":build_env RUSTFLAGS={RUSTFLAGS}"))?;
    // A cell's own path to the standard library is relative, and one folder off.
    let library_path = if cfg!(target_os = "macos") { "DYLD_FALLBACK_LIBRARY_PATH" } else { "LD_LIBRARY_PATH" };
    let standard_library = toolchain.folder("target-libdir")?;
    let others = std::env::var_os(library_path).unwrap_or_default();
    let libraries = std::env::split_paths(&others).filter(|path| path.is_absolute());
    kernel
        .env(library_path, std::env::join_paths([standard_library].into_iter().chain(libraries))?)
        .env("EVCXR_TMPDIR", folder.cells())
        .env("EVCXR_CONFIG_DIR", &config)
        // The kernel sets its own flags for builds, so only its analyser sees these. They hide crates that
        // it need not read: mnist-core's private dependencies, and libc.
        .env("RUSTFLAGS", r#"--cfg kernel_analysis --cfg getrandom_backend="custom""#)
        // The kernel rewrites a kernelspec that it finds here, so it gets a folder without one.
        .env("JUPYTER_PATH", &config)
        .env("RUST_SRC_PATH", folder.library())
        // It only says which settings it read.
        .stdout(Stdio::null());
    Ok(kernel)
}
