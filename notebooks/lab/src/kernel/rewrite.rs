//! Adds the calls to `lab-cell` to a cell's source: at its start, in its loops, around its last expression, at its end.
//!
//! Each addition has lines of its own, so that a compiler's message can be given back as if there were none.

use super::syntax;
use proc_macro2::{Span, TokenStream};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Item, Stmt};

const BEGIN: &str = "lab_cell::begin!();";
const CHECK: &str = "lab_cell::check();";
/// A statement, since the kernel gives up on a last expression's picture after any error in its first try.
const SHOW: [&str; 2] = ["{ use lab_cell::ShowAsText as _; lab_cell::result(&(", ")).evcxr_display(); };"];
const FINISH: &str = "lab_cell::finish();";

#[derive(Default)]
pub struct Cell {
    /// What the stock kernel gets.
    pub code: String,
    /// Its leading lines for the kernel itself, such as `:dep`.
    pub commands: Vec<String>,
    /// Whether it has statements to run, and so must reach its last mark.
    pub runs: bool,
    /// Whether a variable's type is left for the analyser to work out.
    pub needs_inference: bool,
    /// The variables that it declares.
    pub variables: Vec<String>,
    /// The name and tokens of each item that can shape a variable.
    pub types: Vec<(String, String)>,
    /// For each line of `code`, the number of the user's line; `None` for an added one.
    lines: Vec<Option<usize>>,
}

/// The place of a bracket or quote that has no partner. The stock kernel's message for that is about its own code.
#[derive(Debug, PartialEq)]
pub struct Unbalanced {
    pub line: usize,
    pub column: usize,
}

impl Cell {
    pub fn new(source: &str) -> Result<Self, Unbalanced> {
        syntax::on_own_stack(|| Self::parse(source))
    }

    /// The user's number for this line of `code`. Both count from 1.
    pub fn users_line(&self, line: usize) -> Option<usize> {
        *self.lines.get(line.checked_sub(1)?)?
    }

    fn parse(source: &str) -> Result<Self, Unbalanced> {
        let is_command = |line: &str| line.starts_with('!') || line.trim_start_matches(' ').starts_with(':');
        let is_leading = |line: &&str| is_command(line) || line.starts_with("//") || line.trim().is_empty();
        let leading: Vec<_> = source.split_inclusive('\n').take_while(is_leading).collect();
        let (head, rust) = source.split_at(leading.concat().len());
        let tokens: TokenStream = rust.parse().map_err(|error: proc_macro2::LexError| {
            let start = error.span().start();
            Unbalanced { line: leading.len() + start.line, column: start.column }
        })?;

        let commands = leading.iter().filter(|line| is_command(line)).map(|line| line.trim().into()).collect();
        let mut cell = Self { commands, ..Self::default() };
        let statements = |input: ParseStream| input.call(Attribute::parse_inner).and(Block::parse_within(input));
        let mut additions = match statements.parse2(tokens) {
            Ok(statements) => cell.examine(&statements, rust.len()),
            // rustc explains a slip better than syn does.
            Err(_) => vec![(0, BEGIN.into())],
        };
        cell.runs = additions.iter().any(|(_, code)| code == BEGIN);
        additions.sort_by_key(|&(place, _)| place);
        cell.splice(source, additions.into_iter().map(|(place, code)| (head.len() + place, code)));
        Ok(cell)
    }

    /// Notes what the statements declare, and returns what to add at which byte.
    fn examine(&mut self, statements: &[Stmt], end: usize) -> Vec<(usize, String)> {
        let (mut loops, mut declarations) = (Loops::default(), Vec::new());
        for statement in statements {
            loops.visit_stmt(statement);
            match statement {
                Stmt::Local(local) => {
                    self.variables.extend(syntax::bound_names(&local.pat));
                    let one_by_one = syntax::declarations(local);
                    self.needs_inference |= one_by_one.is_none();
                    declarations
                        .extend(one_by_one.into_iter().flatten().map(|code| (local.span().byte_range().end, code)));
                }
                Stmt::Item(item) => self.types.extend(syntax::type_definition(item)),
                _ => {}
            }
        }
        let first = statements.iter().find(|statement| !matches!(statement, Stmt::Item(_)));
        let mut additions = Vec::from_iter(first.map(|first| (first.span().byte_range().start, BEGIN)));
        additions.extend(loops.body_starts.into_iter().map(|place| (place, CHECK)));
        if let Some(last) = statements.last().and_then(shown_span) {
            additions.extend([(last.byte_range().start, SHOW[0]), (last.byte_range().end, SHOW[1])]);
        }
        additions.extend(first.map(|_| (end, FINISH)));
        declarations.extend(additions.into_iter().map(|(place, code)| (place, code.into())));
        declarations
    }

    fn splice(&mut self, source: &str, additions: impl Iterator<Item = (usize, String)>) {
        let (mut copied, mut line) = (0, 1);
        for (place, addition) in additions.chain([(source.len(), String::new())]) {
            for text in source[copied..place].split_inclusive('\n') {
                self.push_line(text.trim_end_matches('\n'), Some(line));
                line += usize::from(text.ends_with('\n'));
            }
            if !addition.is_empty() {
                self.push_line(&addition, None);
            }
            copied = place;
        }
    }

    fn push_line(&mut self, text: &str, users_line: Option<usize>) {
        self.code += text;
        self.code += "\n";
        self.lines.push(users_line);
    }
}

/// Where a last statement is, if it is an expression to show.
fn shown_span(statement: &Stmt) -> Option<Span> {
    match statement {
        Stmt::Expr(Expr::ForLoop(_) | Expr::While(_), _) => None,
        Stmt::Expr(_, None) => Some(statement.span()),
        _ => None,
    }
}

/// Finds the loops that should look for Interrupt: all but inner `for` loops of plain arithmetic, which a look would
/// keep from being vectorised.
#[derive(Default)]
struct Loops {
    body_starts: Vec<usize>,
    /// How many loops and functions are around the place being visited.
    depth: usize,
    calls_and_loops: usize,
}

impl<'ast> Visit<'ast> for Loops {
    fn visit_expr(&mut self, expression: &'ast Expr) {
        let (body, is_bounded) = match expression {
            Expr::ForLoop(it) => (&it.body, true),
            Expr::While(it) => (&it.body, false),
            Expr::Loop(it) => (&it.body, false),
            Expr::Const(_) => return,
            _ => {
                self.calls_and_loops += usize::from(matches!(expression, Expr::Call(_) | Expr::MethodCall(_)));
                return visit::visit_expr(self, expression);
            }
        };
        let before = self.calls_and_loops;
        self.depth += 1;
        self.visit_block(body);
        self.depth -= 1;
        if !is_bounded || self.depth == 0 || self.calls_and_loops > before {
            self.body_starts.push(body.brace_token.span.open().byte_range().end);
        }
        self.calls_and_loops += 1;
    }

    fn visit_macro(&mut self, _: &'ast syn::Macro) {
        self.calls_and_loops += 1;
    }

    /// What is computed at compile time cannot look.
    fn visit_item(&mut self, item: &'ast Item) {
        let is_constant = matches!(item, Item::Fn(function) if function.sig.constness.is_some());
        if matches!(item, Item::Fn(_) | Item::Impl(_) | Item::Mod(_)) && !is_constant {
            self.depth += 1;
            visit::visit_item(self, item);
            self.depth -= 1;
        }
    }

    fn visit_impl_item(&mut self, item: &'ast syn::ImplItem) {
        if matches!(item, syn::ImplItem::Fn(function) if function.sig.constness.is_none()) {
            visit::visit_impl_item(self, item);
        }
    }
}

#[cfg(test)]
mod tests;
