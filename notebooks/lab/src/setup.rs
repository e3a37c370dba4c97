//! Installs what is missing. Each step leaves its mark last, so an interrupted set-up resumes.

use crate::places::{self, EVCXR_VERSION, JUPYTERLAB, Places, python_in};
use crate::{jupyter, pool, rust_src};
use anyhow::{Context, Result, bail, ensure};
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const LEAST_PYTHON: &str = "3, 9";
const REMINDER: Duration = Duration::from_secs(30);

pub fn ensure(places: &Places) -> Result<()> {
    let lock = places::lock_file(&places.cache.join("setup.lock"))?;
    if lock.try_lock().is_err() {
        eprintln!("Waiting for another `cargo lab` to finish setting up.");
        lock.lock()?;
    }
    let environment = places.jupyter_environment();
    // Nobody should wait ten minutes to hear that Python is missing.
    if !is_installed(&environment, JUPYTERLAB) {
        find_python()?;
    }
    std::thread::scope(|scope| {
        let steps = [
            scope.spawn(|| python_environment(places, &environment, "JupyterLab", JUPYTERLAB)),
            scope.spawn(|| rust_src::install(places)),
            scope.spawn(|| install_evcxr(places)),
        ];
        steps.into_iter().try_for_each(|step| step.join().expect("a set-up step panicked"))
    })?;
    jupyter::configure(places)?;
    pool::prepare_template(places)
}

fn install_evcxr(places: &Places) -> Result<()> {
    if places.evcxr().exists() {
        return Ok(());
    }
    let build = places.cache.join("evcxr-build");
    let mut install = Command::new("cargo");
    install
        .args(["install", "--locked", "--force", &format!("evcxr_jupyter@{EVCXR_VERSION}"), "--root"])
        .arg(places.evcxr_root());
    install.arg("--target-dir").arg(&build).current_dir(&places.cache);
    step(places, "the Rust kernel", "Building", "about 6 minutes on two cores, once", &mut [install])
        .context("building the kernel needs the network and a C compiler; `cargo lab` carries on where it stopped")?;
    Ok(fs::remove_dir_all(build)?)
}

/// A virtual environment with these requirements, one to a line.
pub fn python_environment(places: &Places, environment: &Path, name: &str, requirements: &str) -> Result<()> {
    if is_installed(environment, requirements) {
        return Ok(());
    }
    let (mut create, mut install) = (find_python()?, Command::new(python_in(environment)));
    create.args(["-m", "venv", "--clear"]).arg(environment);
    install.args(["-I", "-m", "pip", "install", "--disable-pip-version-check"]).args(requirements.lines());
    step(places, name, "Installing", "about a minute, once", &mut [create, install])
        .context("this needs the network; run `cargo lab` again when it is back")?;
    places::write(&environment.join("installed"), requirements)
}

/// An environment breaks when the Python that made it is removed, and its link then leads nowhere.
fn is_installed(environment: &Path, requirements: &str) -> bool {
    python_in(environment).exists()
        && fs::read_to_string(environment.join("installed")).is_ok_and(|installed| installed == requirements)
}

fn find_python() -> Result<Command> {
    let passes = |name: &str, check: &str| succeeds(Command::new(name).args(["-c", check]));
    let recent = format!("import sys; assert sys.version_info >= ({LEAST_PYTHON})");
    let Some(name) = ["python3", "python", "py"].into_iter().find(|name| passes(name, &recent)) else {
        bail!(
            "Jupyter Lab needs Python {} or later; get it from https://www.python.org/downloads/ or your package manager",
            LEAST_PYTHON.replace(", ", ".")
        );
    };
    ensure!(
        passes(name, "import venv, ensurepip"),
        "Python lacks its venv module; on Debian or Ubuntu run `sudo apt install python3-venv`"
    );
    Ok(Command::new(name))
}

pub fn succeeds(command: &mut Command) -> bool {
    command.stdin(Stdio::null()).output().is_ok_and(|output| output.status.success())
}

/// Runs commands into a log, and says what is going on and how long it takes.
pub fn step(places: &Places, name: &str, verb: &str, estimate: &str, commands: &mut [Command]) -> Result<()> {
    eprintln!("{verb} {name}: {estimate}.");
    let path = places.cache.join(format!("{}.log", name.replace(' ', "-")));
    let (log, start, mut reminder) = (File::create(&path)?, Instant::now(), REMINDER);
    let last_lines = |count: usize| {
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned();
        text.lines().skip(text.lines().count().saturating_sub(count)).collect::<Vec<_>>().join("\n")
    };
    for command in commands {
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        let mut child = command.spawn().with_context(|| format!("cannot start {:?}", command.get_program()))?;
        while child.try_wait()?.is_none() {
            std::thread::sleep(Duration::from_millis(50));
            if start.elapsed() > reminder {
                eprintln!("  {name}, {} s so far: {:.70}", reminder.as_secs(), last_lines(1).trim());
                reminder += REMINDER;
            }
        }
        ensure!(
            child.wait()?.success(),
            "{} {name} failed. The end of {path:?}:\n{}",
            verb.to_lowercase(),
            last_lines(30)
        );
    }
    eprintln!("Finished {name} in {} s.", start.elapsed().as_secs());
    Ok(())
}
