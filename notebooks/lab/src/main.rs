//! `cargo lab`: sets up Jupyter Lab and the Rust kernel, and runs them.

mod excerpt;
mod jupyter;
mod kernel;
mod places;
mod pool;
mod rust_src;
mod setup;
mod system;

use anyhow::{Result, bail};
use places::Places;
use std::ffi::OsString;
use std::process::{ExitCode, ExitStatus};

const USAGE: &str = "\
cargo lab [JUPYTER ARGUMENTS]        set up and open Jupyter Lab, such as with --no-browser or --port 8890
cargo lab run [--save] [NOTEBOOK…]   run notebooks without a browser; --save keeps their new outputs
cargo lab kernel CONNECTION_FILE     start one kernel
cargo lab setup                      set up, and stop there
cargo lab bench [WORKLOAD…]          time mnist-core beside its Python peers; --help names the workloads";

fn main() -> ExitCode {
    match launch(&std::env::args_os().skip(1).collect::<Vec<_>>()) {
        Ok(status) if status.success() => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("cargo lab: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn launch(arguments: &[OsString]) -> Result<ExitStatus> {
    if kernel::compiler::is_wanted(arguments) {
        return kernel::compiler::run(arguments);
    }
    let rest = arguments.get(1..).unwrap_or_default();
    let ready = || Places::find().and_then(|places| setup::ensure(&places).map(|()| places));
    match (arguments.first().and_then(|first| first.to_str()), rest) {
        (Some("help" | "--help" | "-h"), _) => {
            println!("{USAGE}");
            Ok(ExitStatus::default())
        }
        (Some("kernel"), [connection_file]) => match kernel::run(Places::find()?, connection_file.as_ref())? {},
        (Some("setup"), []) => ready().map(|_| ExitStatus::default()),
        (Some("kernel" | "setup"), _) => bail!("the commands are\n{USAGE}"),
        (Some("run"), _) => jupyter::run_notebooks(&ready()?, rest),
        (Some("bench"), _) => jupyter::bench(&ready()?, rest),
        _ => jupyter::open_lab(&ready()?, arguments),
    }
}
