//! Why a cell failed, in words that say what to do, and in colours that read in both themes.

use super::rewrite::{Cell, Unbalanced};
use super::variables::Variables;
use serde_json::{Value, json};
use std::path::Path;

const BOLD: &str = "\x1b[1m";
const PLAIN: &str = "\x1b[0m";
const MOST_LETTERS: usize = 10_000;
/// The first errors are the ones to fix.
const MOST_ERRORS: usize = 5;

#[derive(Clone)]
pub struct Failure {
    name: &'static str,
    message: String,
    lines: Vec<String>,
}

/// What the advice for a compiler's error depends on.
pub struct Situation<'a> {
    pub cell: &'a Cell,
    pub variables: &'a Variables,
    /// Where mnist-core is, and whether the notebook has loaded it.
    pub core_folder: &'a Path,
    pub has_core: bool,
}

impl Failure {
    pub fn new(name: &'static str, message: &str) -> Self {
        let message: String = message.trim().chars().take(MOST_LETTERS).collect();
        Self { name, lines: vec![format!("{BOLD}{name}:{PLAIN} {message}")], message }
    }

    pub fn with(mut self, line: impl Into<String>) -> Self {
        self.lines.push(line.into());
        self
    }

    pub fn unbalanced(source: &str, Unbalanced { line, column }: Unbalanced) -> Self {
        let gutter = format!(" {line} │ ");
        Self::new("Error", "a bracket or a quote has no partner")
            .with(format!("{gutter}{}", source.lines().nth(line - 1).unwrap_or_default()))
            .with(format!("{}{BOLD}^{PLAIN}", " ".repeat(gutter.chars().count() + column)))
    }

    /// From the contents of the stock kernel's `error` messages.
    pub fn not_compiled(errors: &[Value], situation: &Situation) -> Self {
        let message_of = |error: &Value| error["evalue"].as_str().unwrap_or_default().to_owned();
        let mut failure = Self { lines: Vec::new(), ..Self::new("Error", &message_of(&errors[0])) };
        let mut advice = Vec::new();
        for error in errors.iter().take(MOST_ERRORS) {
            let report = error["traceback"].as_array().into_iter().flatten().filter_map(Value::as_str);
            failure.lines.extend(readable(report, situation.cell));
            advice.extend(advice_for(&message_of(error), situation).filter(|new| !advice.contains(new)));
        }
        if errors.len() > MOST_ERRORS {
            failure.lines.push(format!("… and {} more errors.", errors.len() - MOST_ERRORS));
        }
        failure.lines.extend(advice.iter().map(|advice| format!("\n{advice}")));
        failure
    }

    /// Says what became of these variables, if there are any.
    pub fn with_variables(self, names: &[String], sentence: impl Fn(&str) -> String) -> Self {
        if names.is_empty() { self } else { self.with(format!("\n{}", sentence(&listed(names)))) }
    }

    pub fn content(&self) -> Value {
        json!({"ename": self.name, "evalue": self.message, "traceback": self.lines})
    }
}

pub fn listed(names: &[String]) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

/// The kernel's report with the user's own line numbers, without the added lines, and in the theme's own colour.
fn readable<'a>(report: impl Iterator<Item = &'a str>, cell: &Cell) -> Vec<String> {
    let (mut lines, mut is_added) = (Vec::new(), false);
    for mut line in report.map(without_colours) {
        if let Some((gutter, _)) = line.split_once(['│', '├'])
            && let Ok(number) = gutter.trim().parse()
        {
            let users_line = cell.users_line(number);
            is_added = users_line.is_none();
            let width = gutter.len() - 1;
            line.replace_range(..width, &format!("{:>width$}", users_line.unwrap_or(0)));
        } else if let Some((corner, _)) = line.split_once("─[ command_") {
            line = format!("{corner}─");
        }
        let is_last = line.trim_end().ends_with('╯');
        if (is_last || !is_added) && !line.contains("lab_cell") {
            lines.push(if lines.is_empty() { format!("{BOLD}{line}{PLAIN}") } else { line });
        }
    }
    lines
}

fn without_colours(line: &str) -> String {
    let mut pieces = line.split("\x1b[");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| text + piece.split_once('m').map_or(piece, |(_, rest)| rest))
}

fn advice_for(message: &str, situation: &Situation) -> Option<String> {
    let has = |words: &[&str]| words.iter().any(|words| message.contains(words));
    let name = message.split('`').nth(1).unwrap_or_default();
    let is_missing = has(&["cannot find", "failed to resolve", "unresolved import", "undeclared"]);
    let is_wrong_path = has(&["mnist-core"]) && has(&["os error", "failed to"]);
    let could_be_ours = name.starts_with(char::is_uppercase) || name.starts_with("mnist_core");
    Some(match situation.variables.fate(name) {
        Some(fate) if is_missing => format!("`{name}` {fate}. Run the cell that makes it again."),
        _ if is_wrong_path || (is_missing && could_be_ours && !situation.has_core) => format!(
            "mnist-core is not loaded. Run the cells above, or begin the notebook with these two lines:\n\n\
             :dep mnist-core = {{ path = {} }}\nuse mnist_core::prelude::*;",
            Value::from(path_from_here(situation.core_folder))
        ),
        _ if is_missing => "Run the cells above first, or check the spelling.".into(),
        _ if has(&["unused `Result`"]) => "This call can fail. Put `?` before its `;`, so that you hear of it.".into(),
        _ if has(&["unused `Figure`", "unused `Chart`"]) => "Put `.show()` before its `;` to see it.".into(),
        _ if has(&["doesn't implement `Debug`"]) => {
            "Write `#[derive(Debug)]` above the type, or end the line with `;` so that it is not shown.".into()
        }
        _ => return None,
    })
}

/// The way from the notebook's folder, which is the kernel's.
fn path_from_here(folder: &Path) -> String {
    let here = std::env::current_dir().and_then(std::fs::canonicalize).unwrap_or_default();
    let target = folder.canonicalize().unwrap_or_default();
    let shared = here.ancestors().enumerate().find(|(_, ancestor)| target.starts_with(ancestor));
    let path = match shared {
        Some((steps, ancestor)) if ancestor.parent().is_some() => {
            Path::new(&"../".repeat(steps)).join(target.strip_prefix(ancestor).unwrap_or(&target))
        }
        _ => folder.into(),
    };
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
