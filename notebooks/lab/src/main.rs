//! `cargo lab`: sets up Jupyter Lab and the Rust kernel, and runs them.

mod build_folder;
mod clean;
mod compiler;
mod files;
mod jupyter;
mod kernel;
mod kernelspec;
mod places;
mod setup;
mod signals;
mod system;
mod toolchain;

use anyhow::{Result, bail};
use places::Places;
use std::ffi::OsString;
use std::process::{ExitCode, ExitStatus};

const USAGE: &str = "\
cargo lab [JUPYTER ARGUMENTS]        set up and open Jupyter Lab, such as with --no-browser or --port 8890
cargo lab run [--save] [NOTEBOOK…]   run notebooks without a browser; --save keeps their new outputs
cargo lab html NOTEBOOK…             write each notebook, with its saved outputs, as a web page beside it
cargo lab install-kernel             offer the kernel to VS Code and to a Jupyter of your own
cargo lab kernel CONNECTION_FILE     start one kernel
cargo lab setup                      set up, and stop there
cargo lab clean                      remove all that was set up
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
    if compiler::is_wanted(arguments) {
        return compiler::run(arguments);
    }
    let rest = arguments.get(1..).unwrap_or_default();
    let ready = || Places::find().and_then(|places| setup::everything(&places).map(|()| places));
    match (arguments.first().and_then(|first| first.to_str()), rest) {
        (Some("run"), _) => return jupyter::run_notebooks(&ready()?, rest),
        (Some("html"), [_, ..]) => return jupyter::export_html(&Places::find()?, rest),
        (Some("bench"), _) => return jupyter::bench(&ready()?, rest),
        (Some("help" | "--help" | "-h"), _) => println!("{USAGE}"),
        (Some("kernel"), [connection_file]) => match kernel::run(Places::find()?, connection_file.as_ref())? {},
        (Some("install-kernel"), []) => kernelspec::install(&Places::find()?)?,
        (Some("setup"), []) => drop(ready()?),
        (Some(setup::IN_BACKGROUND), []) => setup::in_background(&Places::find()?)?,
        (Some("clean"), []) => clean::everything(&Places::find()?)?,
        (Some("kernel" | "install-kernel" | "setup" | "clean" | "html"), _) => bail!("the commands are\n{USAGE}"),
        _ => return jupyter::open_lab(&Places::find()?, arguments),
    }
    Ok(ExitStatus::default())
}
