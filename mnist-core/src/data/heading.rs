//! What stands above a text table's first row: titles, a header, units and comments.

use super::array::Array;
use super::names::{has_digit, means_ids, means_labels};
use crate::files;
use std::collections::HashSet;
use std::ops::ControlFlow;

/// What `Dataset::save` writes before the name of a fact about the table.
pub(super) const FACT: &str = "# mnist-core ";
/// A table of up to this many columns holds labels, not images.
const NARROW: usize = 3;

/// What a column holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Pixels,
    /// Such as labels: numbers, until a cell shows otherwise.
    NumbersOrText,
    Text,
}

#[derive(Default)]
pub(super) struct Heading {
    pub facts: Vec<Array>,
    header: Vec<String>,
    /// Where the first row of data starts, and which of its cells are numbers.
    first_row: Option<(usize, Vec<bool>)>,
    /// The same for the first row of all, in case none has numbers.
    top_row: Option<(usize, Vec<bool>)>,
}

impl Heading {
    /// Takes the rows in turn, and breaks off at the first of the data.
    pub fn read(&mut self, start: usize, cells: &[&[u8]]) -> ControlFlow<()> {
        let texts: Vec<String> =
            cells.iter().map(|cell| files::from_text(&String::from_utf8_lossy(cell)).into()).collect();
        if let Some(name) = texts[0].strip_prefix(FACT) {
            self.facts.push(Array::of_texts(name, texts[1..].to_vec()));
            return ControlFlow::Continue(());
        }
        let row = (start, cells.iter().map(|cell| number(cell).is_some()).collect());
        let follows_header = cells.len() <= self.header.len() && self.header.len() <= NARROW && self.names_labels();
        if follows_header || !is_heading(cells) {
            self.first_row = Some(row);
            return ControlFlow::Break(());
        }
        self.top_row.get_or_insert(row);
        // A title has one cell, and a row of units repeats itself.
        let variety = |cells: &[String]| HashSet::<&String>::from_iter(cells).len();
        if variety(&texts) >= variety(&self.header) {
            self.header = texts.iter().map(|name| name.trim_start_matches('#').trim().into()).collect();
        }
        ControlFlow::Continue(())
    }

    /// Where the data starts, the columns' names if they have any, and their kinds.
    pub fn columns(&self) -> Option<(usize, Vec<String>, Vec<Kind>)> {
        let (start, is_number) =
            self.first_row.as_ref().or(self.top_row.as_ref().filter(|row| row.1.len() <= NARROW))?;
        let mut header = if self.first_row.is_some() { self.header.clone() } else { Vec::new() };
        // R leaves out the name of its index column.
        if header.len() + 1 == is_number.len() && header.len() > 1 {
            header.insert(0, String::new());
        }
        let is_title = header.len() > is_number.len() && is_number.len() <= NARROW && !self.names_labels();
        if is_title || header.len() < is_number.len() {
            header.clear();
        }
        let width = header.len().max(is_number.len());
        let numbered = header.iter().filter(|name| has_digit(name)).count();
        let kind = |column: usize| {
            let starts_as_number = is_number.get(column) == Some(&true);
            match header.get(column) {
                // As numbers, long ids would lose digits.
                Some(name) if means_ids(name) => Kind::Text,
                Some(name) if has_digit(name) => Kind::Pixels,
                None if width > NARROW && column > 0 && column + 1 < width => Kind::Pixels,
                _ if !starts_as_number => Kind::Text,
                Some(name) if means_labels(name) || 2 * numbered > width => Kind::NumbersOrText,
                _ if width <= NARROW => Kind::NumbersOrText,
                _ => Kind::Pixels,
            }
        };
        let kinds = (0..width).map(kind).collect();
        Some((*start, header, kinds))
    }

    fn names_labels(&self) -> bool {
        let is_short = |name: &&String| name.split_whitespace().count() <= 2 && !has_digit(name);
        self.header.iter().filter(is_short).any(|name| means_labels(name) || means_ids(name))
    }
}

/// A title or a header: mostly words, or numbered 0, 1, 2, … as pandas numbers columns. A typo does not make one.
fn is_heading(cells: &[&[u8]]) -> bool {
    let numbers: Vec<_> = cells.iter().filter_map(|cell| number(cell)).collect();
    let counts_up = numbers.len() > 16 && numbers[0] <= 1.0 && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    counts_up || 2 * numbers.len() <= cells.iter().filter(|cell| !cell.is_empty()).count()
}

/// Also the fence of a table that was copied from Markdown.
pub(super) fn is_comment(line: &[u8]) -> bool {
    line.starts_with(b"#") || line.starts_with(b"```")
}

pub(super) fn number(cell: &[u8]) -> Option<f32> {
    let text = str::from_utf8(cell).ok()?;
    text.parse().or_else(|_| text.trim().trim_matches(['\'', '"']).replace(',', ".").replace('−', "-").parse()).ok()
}
