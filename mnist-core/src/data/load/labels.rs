//! From a column as it is stored to labels and the names of their classes.

use super::cells::{Cells, Column};
use super::likeness::Likeness;
use super::options::ask;
use super::{Labels, Loader};
use crate::Result;
use crate::data::names::natural_order;
use crate::error::{bail, ensure};
use std::collections::HashSet;

pub(super) fn is_label(number: f32) -> bool {
    f32::from(number as u8) == number
}

/// `names` are those that the file gives its classes, if any.
pub(super) fn read(
    column: &Column,
    names: &[String],
    likeness: &Likeness<'_>,
    loader: &Loader,
    notes: &mut Vec<String>,
) -> Result<(Vec<u8>, Vec<String>)> {
    let mut numbers = column.numbers();
    if let Cells::Texts(texts) = &column.cells
        && (numbers.iter().any(|number| number.is_nan())
            || texts.iter().all(|text| names.contains(text)) && !names.iter().all(|name| name.parse::<u8>().is_ok()))
    {
        return named(column, texts, names, loader);
    }
    if let Some(row) = numbers.iter().position(|&number| !is_label(number)) {
        bail!(
            "the label in {} is {}; labels must be names, or whole numbers from 0 to 255",
            column.place(row),
            numbers[row]
        );
    }
    let meaning = match (&column.cells, loader.labels) {
        // In MATLAB, the first of the columns is number 1.
        (Cells::OneHot(_, classes), given) => {
            let shifted: Vec<_> = numbers.iter().map(|place| place + 1.0).collect();
            let looks_shifted =
                || *classes == 10 && likeness.best(&[numbers.clone(), Labels::TenIsZero.applied(&shifted)]) == Some(1);
            if given.map_or_else(looks_shifted, |given| given == Labels::TenIsZero) {
                numbers = shifted;
                Labels::TenIsZero
            } else {
                Labels::AsStored
            }
        }
        (_, Some(given)) => given,
        (_, None) => infer(&numbers, likeness)?,
    };
    if let Some(row) = numbers.iter().position(|&number| meaning == Labels::FromOne && number == 0.0) {
        bail!("the label in {} is 0, so they do not count from one", column.place(row));
    }
    notes.extend(match meaning {
        Labels::AsStored => None,
        Labels::TenIsZero => Some("label 10 read as 0".into()),
        Labels::FromOne => Some("labels read as 1 less".into()),
    });
    let labels: Vec<_> = meaning.applied(&numbers).into_iter().map(|label| label as u8).collect();
    let has_names = labels.iter().all(|&label| usize::from(label) < names.len());
    Ok((labels, if has_names { names.to_vec() } else { Vec::new() }))
}

/// MATLAB counts from 1. So where there is a 10 and no 0, only the images can tell which digit is which.
fn infer(numbers: &[f32], likeness: &Likeness<'_>) -> Result<Labels> {
    if !numbers.contains(&10.0) || numbers.iter().any(|&number| number == 0.0 || number > 10.0) {
        return Ok(Labels::AsStored);
    }
    let meanings = [Labels::TenIsZero, Labels::FromOne];
    match likeness.best(&meanings.map(|meaning| meaning.applied(numbers))) {
        Some(best) => Ok(meanings[best]),
        None => ask!(
            ["labels(Labels::AsStored)", "labels(Labels::TenIsZero)", "labels(Labels::FromOne)"],
            "the labels have a 10 and no 0. They may be meant so, or 10 may be the digit zero, or each may be one more than its class;"
        ),
    }
}

impl Labels {
    fn applied(self, numbers: &[f32]) -> Vec<f32> {
        let label = |&number: &f32| match self {
            Self::TenIsZero if number == 10.0 => 0.0,
            Self::FromOne => number - 1.0,
            _ => number,
        };
        numbers.iter().map(label).collect()
    }
}

/// The classes are numbered in the order of their names, unless the file lists them.
fn named(column: &Column, texts: &[String], listed: &[String], loader: &Loader) -> Result<(Vec<u8>, Vec<String>)> {
    let is_missing = |text: &String| ["", "nan", "n/a", "null", "?"].contains(&text.to_lowercase().as_str());
    let is_listed = texts.iter().all(|text| listed.contains(text));
    if let Some(row) = texts.iter().position(|text| text.is_empty() || (is_missing(text) && loader.labels.is_none())) {
        bail!("the label in {} is missing ({:?}); fill it in or remove the row", column.place(row), texts[row]);
    }
    let mut names = if is_listed {
        listed.to_vec()
    } else {
        Vec::from_iter(HashSet::<&String>::from_iter(texts).into_iter().cloned())
    };
    ensure!(names.len() <= 256, "the labels have {} different names; the limit is 256", names.len());
    if !is_listed {
        names.sort_by_cached_key(|name| natural_order(name));
    }
    if loader.labels.is_none() && !is_listed {
        let numbers = column.numbers();
        if let Some(row) =
            numbers.iter().position(|number| number.is_nan()).filter(|_| numbers.iter().any(|number| !number.is_nan()))
        {
            ask!(
                ["labels(Labels::AsStored)"],
                "the label in {} is {:?}, but others are numbers. Correct it; or, if they are all names,",
                column.place(row),
                texts[row]
            );
        }
        // Single letters differ by case on purpose.
        if let Some([one, other]) = names
            .array_windows()
            .find(|[one, other]| one.chars().count() > 1 && one.to_lowercase() == other.to_lowercase())
        {
            ask!(
                ["labels(Labels::AsStored)"],
                "the labels {one:?} and {other:?} differ only in case. Correct one; or, if they are two classes,"
            );
        }
    }
    let label = |text: &String| names.iter().position(|name| name == text).unwrap_or(0) as u8;
    Ok((texts.iter().map(label).collect(), names))
}
