//! One column of a table, whether it holds numbers or text.

use crate::data::array::{Array, place};
use crate::data::heading::number;
use std::ops::Range;

/// Labels or ids, as they are stored.
#[derive(Clone)]
pub(super) struct Column {
    pub name: String,
    pub cells: Cells,
    lines: Vec<usize>,
}

#[derive(Clone)]
pub(super) enum Cells {
    Numbers(Vec<f32>),
    Texts(Vec<String>),
    /// Where each row's 1 is, counting from 0, and among how many columns.
    OneHot(Vec<f32>, usize),
}

/// Columns are numbered as in the file, with those of text among them.
impl Array {
    pub(super) fn columns(&self) -> Range<usize> {
        0..self.shape[1] + self.texts.len()
    }

    pub(super) fn name_of(&self, column: usize) -> &str {
        self.header.get(column).map_or("", String::as_str)
    }

    /// The column's place among those of numbers, if it is one.
    pub(super) fn among_numbers(&self, column: usize) -> Option<usize> {
        self.texts.binary_search_by_key(&column, |texts| texts.0).err().map(|texts_before| column - texts_before)
    }

    /// The numbers of a column; none, if it holds text.
    pub(super) fn numbers_in(&self, column: usize) -> Vec<f32> {
        let Some(column) = self.among_numbers(column) else { return Vec::new() };
        (0..self.shape[0]).map(|row| self.numbers.get(row * self.shape[1] + column)).collect()
    }

    pub(super) fn column(&self, column: usize) -> Column {
        let texts = self.texts.iter().find(|texts| texts.0 == column);
        let cells =
            texts.map_or_else(|| Cells::Numbers(self.numbers_in(column)), |texts| Cells::Texts(texts.1.clone()));
        Column { name: self.name_of(column).into(), cells, lines: self.lines.clone() }
    }

    /// These columns as labels, if every row has a single 1 among them and otherwise 0.
    pub(super) fn one_hot(&self, columns: &[usize]) -> Option<Column> {
        let places: Vec<_> = columns.iter().map(|&column| self.among_numbers(column)).collect::<Option<_>>()?;
        let label = |row: usize| {
            let values = places.iter().map(|place| self.numbers.get(row * self.shape[1] + place));
            let mut hot = values.enumerate().filter(|&(_, value)| value != 0.0);
            match (hot.next(), hot.next()) {
                (Some((label, 1.0)), None) => Some(label as f32),
                _ => None,
            }
        };
        let labels = (0..self.shape[0]).map(label).collect::<Option<_>>().filter(|_| columns.len() > 1)?;
        Some(Column { name: String::new(), cells: Cells::OneHot(labels, columns.len()), lines: self.lines.clone() })
    }
}

impl Column {
    pub fn place(&self, row: usize) -> String {
        place(&self.lines, row)
    }

    pub fn texts(&self) -> Vec<String> {
        match &self.cells {
            Cells::Numbers(numbers) | Cells::OneHot(numbers, _) => numbers.iter().map(f32::to_string).collect(),
            Cells::Texts(texts) => texts.clone(),
        }
    }

    /// NaN stands for a cell that is no number.
    pub fn numbers(&self) -> Vec<f32> {
        match &self.cells {
            Cells::Numbers(numbers) | Cells::OneHot(numbers, _) => numbers.clone(),
            Cells::Texts(texts) => texts.iter().map(|text| number(text.as_bytes()).unwrap_or(f32::NAN)).collect(),
        }
    }

    pub fn is_blank(&self) -> bool {
        matches!(&self.cells, Cells::Texts(texts) if texts.iter().all(String::is_empty))
    }

    pub fn holds_file_names(&self) -> bool {
        matches!(&self.cells, Cells::Texts(texts) if texts.iter().all(|text| crate::files::is_picture(text)))
    }

    /// The column with its rows in this order.
    pub fn reordered(&self, rows: &[usize]) -> Self {
        fn picked<T: Clone>(values: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().filter_map(|&row| values.get(row).cloned()).collect()
        }
        let cells = match &self.cells {
            Cells::Numbers(numbers) => Cells::Numbers(picked(numbers, rows)),
            Cells::Texts(texts) => Cells::Texts(picked(texts, rows)),
            Cells::OneHot(labels, classes) => Cells::OneHot(picked(labels, rows), *classes),
        };
        Self { name: self.name.clone(), cells, lines: picked(&self.lines, rows) }
    }
}
