//! Runs Jupyter with settings of its own, so that the user's are neither read nor changed.

use crate::places::{JUPYTERLAB, Places, python_in};
use crate::{files, kernelspec, setup, system};
use anyhow::{Context, Result};
use serde_json::json;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

fn configure(places: &Places) -> Result<()> {
    kernelspec::write_own(places)?;
    let extension = places.own.join("labextensions/show-error");
    let build = json!({"load": "static/show-error.js", "extension": "./extension"});
    let package = json!({"name": "show-error", "version": "1.0.0", "jupyterlab": {"_build": build}});
    files::write(&extension.join("package.json"), &package.to_string())?;
    files::write(&extension.join("static/show-error.js"), include_str!("../assets/show-error.js"))?;
    let server = json!({
        // Root is the only user in many containers.
        "ServerApp": {"ip": "127.0.0.1", "allow_root": true},
        "MappingKernelManager": {"default_kernel_name": "rust"},
        "KernelSpecManager": {"allowed_kernelspecs": ["rust"]},
        "LabApp": {"news_url": null, "check_for_updates_class": "jupyterlab.NeverCheckForUpdate", "extension_manager": "readonly"},
        "LanguageServerManager": {"autodetect": false},
    });
    files::write(&places.cache.join("jupyter/config/jupyter_server_config.json"), &server.to_string())?;
    let settings = json!({"@jupyterlab/apputils-extension:notification": {"fetchNews": "false"},
        // The relay bounds the outputs. Lab's own limit would hide an error behind the fiftieth.
        "@jupyterlab/notebook-extension:tracker": {"maxNumberOutputs": 1000},
    });
    files::write(&places.jupyter_environment().join("share/jupyter/lab/settings/overrides.json"), &settings.to_string())
}

fn python(places: &Places, environment: &Path) -> Result<Command> {
    configure(places)?;
    let (mut python, own) = (Command::new(python_in(environment)), places.cache.join("jupyter"));
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("JUPYTER") && name != "JUPYTER_TOKEN")
    {
        python.env_remove(name);
    }
    python
        .args(["-E", "-u", "-X", "utf8"])
        .env("JUPYTER_PATH", &places.own)
        .env("JUPYTER_CONFIG_DIR", own.join("config"))
        .env("JUPYTER_DATA_DIR", own.join("data"))
        .env("JUPYTERLAB_WORKSPACES_DIR", places.own.join("workspaces"))
        .env("IPYTHONDIR", own.join("ipython"));
    Ok(python)
}

/// Opens Lab as soon as it is installed. The kernel is built meanwhile, by a process that ends with this one.
pub fn open_lab(places: &Places, arguments: &[OsString]) -> Result<ExitStatus> {
    setup::python::check(&places.jupyter_environment(), JUPYTERLAB)?;
    let mut builder = Command::new(std::env::current_exe()?);
    let _builder = system::spawn_dependent(builder.arg(setup::IN_BACKGROUND).stdin(Stdio::null()))?;
    setup::jupyterlab(places)?;
    let mut lab = python(places, &places.jupyter_environment())?;
    hand_over(
        lab.arg(places.asset("python/open_lab.py")).args(arguments).current_dir(places.checkout.join("notebooks")),
    )
}

pub fn run_notebooks(places: &Places, arguments: &[OsString]) -> Result<ExitStatus> {
    let mut python = python(places, &places.jupyter_environment())?;
    hand_over(python.arg(places.asset("python/run_notebooks.py")).args(arguments))
}

pub fn export_html(places: &Places, notebooks: &[OsString]) -> Result<ExitStatus> {
    setup::jupyterlab(places)?;
    hand_over(python(places, &places.jupyter_environment())?.args(["-m", "nbconvert", "--to=html"]).args(notebooks))
}

pub fn bench(places: &Places, arguments: &[OsString]) -> Result<ExitStatus> {
    let environment = places.cache.join("peers");
    setup::python::install(places, &environment, "the Python peers", include_str!("../python/peers.txt"))?;
    // The peer of the relay. Lab's own settings keep it out of Lab.
    let stock = json!({
        "argv": [places.evcxr(), "--control_file", "{connection_file}"],
        "display_name": "Stock evcxr",
        "env": {"JUPYTER_PATH": environment, "EVCXR_CONFIG_DIR": environment},
    });
    files::write(&places.own.join("kernels/stock/kernel.json"), &stock.to_string())?;
    hand_over(python(places, &environment)?.arg(places.asset("python/bench.py")).args(arguments))
}

/// Where it can, this process becomes the command, so that Ctrl-C and `kill` reach it alone.
fn hand_over(command: &mut Command) -> Result<ExitStatus> {
    #[cfg(unix)]
    let status = Err(std::os::unix::process::CommandExt::exec(command));
    #[cfg(not(unix))]
    let status = command.status();
    status.context("cannot start Python")
}
