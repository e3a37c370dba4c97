//! From stored numbers to labels.

use super::array::{Array, Numbers};
use crate::Result;
use crate::error::bail;
use std::ops::Range;

const LABEL_NAMES: [&str; 7] = ["label", "labels", "class", "target", "y", "digit", "category"];

pub(super) fn is_label_name(name: &str) -> bool {
    LABEL_NAMES.contains(&name)
}

/// The column that a header names as the labels.
pub(super) fn named_column(header: &[String]) -> Option<usize> {
    header.iter().position(|name| is_label_name(name))
}

/// How many labels the array holds, if it is a row, a column, a table with a label column, or one-hot.
pub(super) fn count(array: &Array) -> Option<usize> {
    match array.shape[..] {
        [count] | [count, 1] => Some(count),
        [rows, width] if rows > 1 && one_hot(array, 0..width).is_some() => Some(rows),
        [rows, 2] if !array.header.is_empty() => Some(rows),
        [1, count] => Some(count),
        _ => None,
    }
}

/// Such an array as one plain column.
pub(super) fn as_column(mut array: Array) -> Option<Array> {
    let count = count(&array)?;
    if count < array.numbers.len() {
        let (width, column) = (array.shape[1], named_column(&array.header).unwrap_or(1));
        let plain = || (0..count).map(|row| array.numbers.get(row * width + column)).collect();
        array.numbers = Numbers::Floats(one_hot(&array, 0..width).unwrap_or_else(plain));
    }
    Some(Array { shape: vec![count], ..array })
}

/// For each row of a table, where its single 1 is among these columns, if all the others are 0.
pub(super) fn one_hot(table: &Array, columns: Range<usize>) -> Option<Vec<f32>> {
    let label = |row: usize| {
        let values = columns.clone().map(|column| table.numbers.get(row * table.shape[1] + column));
        let mut hot = values.enumerate().filter(|&(_, value)| value != 0.0);
        match (hot.next(), hot.next()) {
            (Some((label, 1.0)), None) => Some(label as f32),
            _ => None,
        }
    };
    (0..table.shape[0]).map(label).collect()
}

pub(super) fn is_label(number: f32) -> bool {
    f32::from(number as u8) == number
}

pub(super) fn read(numbers: &[f32], notes: &mut Vec<String>) -> Result<Vec<u8>> {
    if let Some(index) = numbers.iter().position(|&number| !is_label(number)) {
        bail!("the label in row {} is {}; labels must be whole numbers from 0 to 255", index + 1, numbers[index]);
    }
    let mut labels: Vec<_> = numbers.iter().map(|&number| number as u8).collect();
    // MATLAB counts from 1, so its users write the digit zero as 10.
    if labels.iter().max() == Some(&10) && !labels.contains(&0) {
        labels.iter_mut().for_each(|label| *label %= 10);
        notes.push("label 10 read as 0".into());
    }
    Ok(labels)
}
