//! Runs a set-up's commands into a log, and says what is going on.

use crate::places::Places;
use crate::system::Family;
use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const REMINDER: Duration = Duration::from_secs(30);

pub fn run(places: &Places, verb: &str, name: &str, estimate: &str, commands: &mut [Command]) -> Result<()> {
    eprintln!("{verb} {name}: {estimate}.");
    let (family, path) = (Family::new()?, log_file(places, name));
    let (log, start, mut reminder) = (File::create(&path)?, Instant::now(), REMINDER);
    for command in commands {
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        command.env("CARGO_TERM_PROGRESS_WHEN", "always").env("CARGO_TERM_PROGRESS_WIDTH", "80");
        let mut child = family.spawn(command).with_context(|| format!("cannot start {:?}", command.get_program()))?;
        while child.try_wait()?.is_none() {
            std::thread::sleep(Duration::from_millis(50));
            if start.elapsed() > reminder {
                eprintln!("  {name}, {} s so far: {:.70}", reminder.as_secs(), last_lines(places, name, 1).trim());
                reminder += REMINDER;
            }
        }
        let ending = last_lines(places, name, 30);
        ensure!(child.wait()?.success(), "{} {name} failed. The end of {path:?}:\n{ending}", verb.to_lowercase());
    }
    eprintln!("Finished {name} in {} s.", start.elapsed().as_secs());
    Ok(())
}

/// The share that Cargo's latest progress bar shows, as in `Building [==>  ] 120/330`.
pub fn progress(places: &Places, name: &str) -> f64 {
    let share = |bar: &str| {
        let (done, rest) = bar.split_once("] ")?.1.split_once('/')?;
        Some(done.trim().parse::<f64>().ok()? / rest.split([':', ' ']).next()?.parse::<f64>().ok()?)
    };
    log(places, name).rsplit("Building [").find_map(share).unwrap_or(0.0)
}

fn last_lines(places: &Places, name: &str, count: usize) -> String {
    let log = log(places, name);
    // Progress bars end in a carriage return.
    let lines: Vec<_> = log.lines().filter_map(|line| line.rsplit('\r').next()).filter(|it| !it.is_empty()).collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}

fn log(places: &Places, name: &str) -> String {
    String::from_utf8_lossy(&fs::read(log_file(places, name)).unwrap_or_default()).into()
}

fn log_file(places: &Places, name: &str) -> PathBuf {
    places.cache.join(format!("setup-{}.log", name.replace(' ', "-")))
}
