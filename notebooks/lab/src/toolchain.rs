//! The one Rust that builds the kernel, mnist-core and every cell.

use crate::places::variable;
use anyhow::{Context, Result, ensure};
use std::env::{self, consts::EXE_SUFFIX};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// Settings meant for other builds. Some break the kernel, and the rest would rebuild mnist-core.
const FOREIGN_SETTINGS: [&str; 8] = [
    "CARGO_INCREMENTAL",
    "CARGO_PROFILE_",
    "CARGO_BUILD_",
    "CARGO_ENCODED_RUSTFLAGS",
    "RUSTFLAGS",
    "RUSTC_WRAPPER",
    "RUSTC_WORKSPACE_WRAPPER",
    "EVCXR_",
];

pub struct Toolchain {
    /// What `rustc -vV` says.
    pub description: String,
    pub rustc: PathBuf,
    /// PATH, with this Rust first.
    path: OsString,
}

impl Toolchain {
    /// As the stock kernel chooses: rustup's if there is one, whatever comes first on PATH.
    pub fn find() -> Result<Self> {
        // An editor that was started from the desktop may lack the shell's PATH.
        let cargo_home = variable("CARGO_HOME").or_else(|| Some(env::home_dir()?.join(".cargo")));
        let mut folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        folders.extend(cargo_home.map(|home| home.join("bin")).into_iter().chain(variable("MNIST_LAB_PATH")));
        let program = |name| folders.iter().map(|it| it.join(format!("{name}{EXE_SUFFIX}"))).find(|it| it.is_file());

        let from_rustup = program("rustup").and_then(|rustup| output(Command::new(rustup).args(["which", "rustc"])));
        let rustc = from_rustup.map(PathBuf::from).or_else(|| program("rustc"));
        let rustc = rustc.context("there is no rustc on PATH; get Rust from https://rustup.rs")?;
        folders.splice(0..0, rustc.parent().map(PathBuf::from));
        let description = output(Command::new(&rustc).arg("-vV")).with_context(|| format!("{rustc:?} does not run"))?;
        let toolchain = Self { description, rustc, path: env::join_paths(folders)? };

        let least = env!("CARGO_PKG_RUST_VERSION");
        ensure!(
            minor(toolchain.version()) >= minor(least),
            "the kernel would use {:?}, which is Rust {}, and {least} or later is needed; run `rustup update`",
            toolchain.rustc,
            toolchain.version()
        );
        Ok(toolchain)
    }

    /// Such as "1.95.0".
    pub fn version(&self) -> &str {
        self.field("release: ")
    }

    pub fn host(&self) -> &str {
        self.field("host: ")
    }

    /// Such as "sysroot" or "target-libdir".
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        let folder = output(Command::new(&self.rustc).args(["--print", name]));
        folder.map(PathBuf::from).with_context(|| format!("rustc does not name its {name}"))
    }

    /// A command that finds this Rust first, and none of the user's settings for other builds.
    pub fn command(&self, program: impl Into<PathBuf>) -> Command {
        let mut command = Command::new(program.into());
        for (name, _) in env::vars_os() {
            if FOREIGN_SETTINGS.iter().any(|foreign| name.to_string_lossy().starts_with(foreign)) {
                command.env_remove(name);
            }
        }
        command.env("PATH", &self.path).env("RUSTC", &self.rustc);
        command
    }

    fn field(&self, name: &str) -> &str {
        self.description.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default()
    }
}

/// The 95 of "1.95.0".
pub fn minor(version: &str) -> u32 {
    version.split('.').nth(1).and_then(|minor| minor.parse().ok()).unwrap_or(0)
}

/// What a command prints, if it succeeds.
pub fn output(command: &mut Command) -> Option<String> {
    let output = command.stdin(Stdio::null()).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().into())
}
