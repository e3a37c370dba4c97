//! Runs a cell, and tells the truth about it: whether it failed, why, and what that did to the variables.

use super::edits::Edits;
use super::execution::{Execution, Stage};
use super::failure::{Failure, Situation, listed};
use super::message::Message;
use super::relay::{Answer, Relay};
use super::rewrite::Cell;
use super::syntax::mentions;
use super::variables::Variables;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// Empties the stock kernel of variables, but not of items. `:restart` alone would go on listing them.
const FORGET_VARIABLES: &str = ":restart\n:no-such-command";
/// The launcher's profile and its way of showing a value take the place of these.
const WITHOUT_EFFECT: [&str; 3] = [":opt", ":fmt", ":types"];
const EDITED: &str = "was lost when a type in the crate's source was edited";
const ALL_LOST: &str = "Every variable is lost: run the cells above again.";

pub struct Notebook {
    core_folder: PathBuf,
    has_core: bool,
    has_own_plotters: bool,
    count: usize,
    variables: Variables,
    edits: Edits,
    /// A cell that has been answered, but whose effect is yet to be looked up.
    unexamined: Option<Cell>,
}

impl Notebook {
    pub fn new(core_folder: PathBuf) -> Self {
        let (variables, edits) = Default::default();
        Self { core_folder, has_core: false, has_own_plotters: false, count: 0, variables, edits, unexamined: None }
    }

    /// Returns the reply's content.
    pub fn execute(&mut self, relay: &mut Relay, request: &Message) -> Value {
        let (source, options) = (request.text("code"), &request.content);
        self.count += usize::from(options["silent"] != true && options["store_history"] != false);
        if options["silent"] != true {
            relay.client.publish(request, "execute_input", json!({"code": source, "execution_count": self.count}));
        }
        relay.execution = Execution::open(request, self.count);
        relay.evcxr().inspect(|evcxr| evcxr.signals.clear());

        // plotters' own examples begin so. The kernel would build a second plotters, and drop every variable.
        self.has_own_plotters |= source.contains(":dep plotters");
        let uses_ours = self.has_core && !self.has_own_plotters;
        let source = &if uses_ours { source.replace("extern crate plotters;", "") } else { source.into() };
        let outcome = Cell::new(source).map_err(|place| Failure::unbalanced(source, place));
        let outcome = outcome.and_then(|cell| self.run(relay, cell));

        relay.execution.is_open = false;
        let mut reply = json!({"status": "ok", "payload": [], "user_expressions": {}});
        match &outcome {
            Ok(()) => relay.execution.outputs.finish(),
            Err(failure) => {
                relay.execution.outputs.error(failure.content());
                reply = failure.content();
                reply["status"] = "error".into();
            }
        }
        relay.execution.publish(&relay.client);
        if relay.execution.is_interrupted() || (outcome.is_err() && options["stop_on_error"] != false) {
            relay.abort_queue();
        }
        reply["execution_count"] = self.count.into();
        reply
    }

    /// Looks up what the last cell did. This comes after its reply, so that the user does not wait for it.
    pub fn catch_up(&mut self, relay: &mut Relay) {
        let Some(cell) = self.unexamined.take() else { return };
        self.variables.define(&cell.types);
        self.has_core |= mentions(&cell.code, "mnist_core");
        if cell.commands.iter().any(|command| command == ":restart") {
            relay.command(FORGET_VARIABLES);
        }
        let verb = if cell.runs { "moved away" } else { "removed" };
        self.variables.update(&relay.command(":vars"), &format!("was {verb} by cell [{}]", self.count));
        if !cell.commands.is_empty() {
            let dependencies = relay.command(":show_deps");
            self.has_core &= dependencies.contains("mnist");
            dependencies.lines().filter_map(local_folder).for_each(|folder| self.edits.watch(&folder));
        }
    }

    fn run(&mut self, relay: &mut Relay, cell: Cell) -> Result<(), Failure> {
        let not_run = || Failure::new("Interrupted", "the cell did not run.");
        if let Err(error) = relay.wait_for_evcxr() {
            let not_started = Failure::new("Error", &error.to_string());
            return Err(if relay.execution.is_interrupted() { not_run() } else { not_started });
        }
        for command in WITHOUT_EFFECT.iter().filter(|&&name| cell.commands.iter().any(|line| line.starts_with(name))) {
            relay.execution.outputs.notice(&format!("`{command}` has no effect under `cargo lab`."));
        }
        self.forget_outdated_variables(relay, &cell);
        if cell.needs_inference || cell.commands.iter().any(|command| command.starts_with(":doc")) {
            relay.wake_analyser();
        }

        // An edit may also come while the cell compiles.
        let mut was_edited = false;
        let answer = relay.run(&cell.code, &mut |evcxr| {
            was_edited = self.edits.changed_a_layout();
            if was_edited {
                evcxr.kill_runtime();
            }
        });
        relay.drain_output();

        let was_forced = relay.execution.was_forced;
        let failure = match answer {
            _ if was_edited => {
                relay.command(FORGET_VARIABLES);
                Failure::new("Error", "a type in the crate's source was edited as this cell began.").with(ALL_LOST)
            }
            _ if was_forced => Failure::new("Interrupted", "the cell had to be ended by force.").with(ALL_LOST),
            Err(error) => Failure::new("Error", &format!("{error}.")).with(ALL_LOST),
            Ok(answer) if has_crashed(&answer) => {
                let status = answer.errors[0]["evalue"].as_str().unwrap_or_default();
                Failure::new("Crash", status).with(ALL_LOST)
            }
            Ok(answer) if !answer.errors.is_empty() => {
                let failure = if relay.execution.is_interrupted() { not_run() } else { self.explain(&answer, &cell) };
                let mut kept = cell.variables;
                kept.retain(|name| self.variables.exists(name));
                return Err(failure.with_variables(&kept, |names| format!("Still as before this cell: {names}.")));
            }
            Ok(answer) => {
                answer.results.into_iter().for_each(|result| relay.execution.outputs.result(self.count, result));
                let failure = early_end(relay, &cell).map(|failure| self.name_losses(relay, &cell, failure));
                self.unexamined = Some(cell);
                return failure.map_or(Ok(()), Err);
            }
        };
        self.has_core &= relay.evcxr().is_some();
        self.variables.update(&relay.command(":vars"), &format!("was lost in cell [{}]", self.count));
        Err(failure)
    }

    fn forget_outdated_variables(&mut self, relay: &mut Relay, cell: &Cell) {
        if self.edits.changed_a_layout() {
            relay.command(FORGET_VARIABLES);
            if !self.variables.update("", EDITED).is_empty() {
                relay.execution.outputs.notice(&format!("A type in the crate's source was edited. {ALL_LOST}"));
            }
        }
        let mut outdated = self.variables.outdated_by(&cell.types);
        if !outdated.is_empty() {
            // Each must go while its old type is still there. Even one that is `Copy` goes once it is moved in a box.
            let forget = |name| format!("let {name}: Box<()> = Box::new(()); drop({name});");
            relay.command(&String::from_iter(outdated.iter().map(forget)));
            self.variables.update(&relay.command(":vars"), "was lost when its type was changed");
            outdated.retain(|name| !cell.variables.contains(name));
        }
        if !outdated.is_empty() {
            relay.execution.outputs.notice(&format!("A type has changed, so make these again: {}.", listed(&outdated)));
        }
    }

    fn explain(&self, answer: &Answer, cell: &Cell) -> Failure {
        let has_core = self.has_core || (mentions(&cell.code, "mnist_core") && !cell.commands.is_empty());
        let situation = Situation { cell, variables: &self.variables, core_folder: &self.core_folder, has_core };
        Failure::not_compiled(&answer.errors, &situation)
    }

    fn name_losses(&mut self, relay: &mut Relay, cell: &Cell, failure: Failure) -> Failure {
        let fate = format!("was lost when cell [{}] failed", self.count);
        let lost = self.variables.update(&relay.command(":vars"), &fate);
        self.variables.note_fate(&cell.variables, &fate);
        let mut gone = [lost, cell.variables.clone()].concat();
        gone.retain(|name| !self.variables.exists(name));
        gone.sort();
        gone.dedup();
        failure.with_variables(&gone, |names| format!("Gone with this cell: {names}. All other variables are kept."))
    }
}

/// Why a cell that was compiled did not reach its end, if it did not.
fn early_end(relay: &mut Relay, cell: &Cell) -> Option<Failure> {
    Some(match relay.execution.stage.clone() {
        Stage::Finished => return None,
        Stage::Compiling if !cell.runs => return None,
        Stage::Stopped => Failure::new("Interrupted", "the cell was stopped."),
        Stage::Panicked(message, line) => {
            let code =
                relay.evcxr().and_then(|evcxr| evcxr.compiled_line(line)).filter(|code| !code.contains("lab_cell"));
            code.iter()
                .fold(Failure::new("Panic", &message), |failure, code| failure.with(format!("at  {}", code.trim())))
        }
        _ => match relay.execution.outputs.take_complaint() {
            error if error.is_empty() => Failure::new("Error", "the cell returned before its end."),
            error if relay.execution.is_interrupted() && error.contains("interrupted") => {
                Failure::new("Interrupted", "the cell was stopped.")
            }
            error => Failure::new("Error", &error),
        },
    })
}

fn has_crashed(answer: &Answer) -> bool {
    answer
        .errors
        .iter()
        .any(|error| error["evalue"].as_str().is_some_and(|text| text.contains("Subprocess terminated")))
}

/// The folder in a line of `:show_deps`, such as `name = { path = "/folder" }`.
fn local_folder(dependency: &str) -> Option<PathBuf> {
    let (_, value) = dependency.split_once("path")?;
    let value = value.trim_start().strip_prefix('=')?.trim_start();
    match value.strip_prefix('\'') {
        Some(literal) => literal.split('\'').next().map(|path| Path::new(path).into()),
        None => serde_json::Deserializer::from_str(value).into_iter().next()?.ok(),
    }
}
