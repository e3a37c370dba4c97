//! From an array of labels to one label for each image, in the images' order.

use super::cells::Column;
use super::columns::{named_column, without_ids};
use super::likeness::Likeness;
use super::options::ask;
use super::{ImagesIn, LabelColumn, LabelOrder, Loader};
use crate::Result;
use crate::data::Dataset;
use crate::data::array::Array;
use crate::error::{bail, ensure};
use std::collections::HashMap;

/// Whether the array has something for each image: by its length, or by ids.
pub(super) fn fits(array: &Array, data: &Dataset) -> bool {
    let lengths: Vec<_> = array.shape.iter().copied().filter(|&length| length != 1).collect();
    let has_ids =
        || data.ids.is_some() && array.shape.len() == 2 && array.shape[1] <= 256 && without_ids(array).1.is_some();
    match lengths[..] {
        _ if array.unread.is_some() || (array.numbers.len() == 0 && array.texts.is_empty()) => false,
        [_, _, _, ..] => false,
        _ if array.shape.is_empty() => data.len() == 1,
        _ if array.shape.len() > 2 => lengths.contains(&data.len()),
        _ => {
            array.shape[0] == data.len()
                || (array.texts.is_empty() && array.shape.contains(&data.len()) && data.len() > 1)
                || has_ids()
        }
    }
}

pub(super) fn column(
    mut array: Array,
    data: &Dataset,
    images_in: ImagesIn,
    likeness: &Likeness<'_>,
    loader: &Loader,
) -> Result<Column> {
    if array.shape.len() != 2 {
        array.shape.retain(|&length| length != 1);
        array.shape.resize(2, 1);
    }
    let is_across = array.shape[1] == data.len() && (array.shape[0] != data.len() || images_in == ImagesIn::Columns);
    if is_across && array.texts.is_empty() {
        array.rotate_axes();
    }
    let (mut columns, mut ids) = without_ids(&array);
    if let Some(labels) = array.one_hot(&columns).filter(|_| loader.label_column.is_none()) {
        return in_order(labels, ids, data, likeness, loader);
    }
    if ids.is_none()
        && columns.len() == 2
        && positions(&array.column(columns[0])).is_some()
        && loader.label_column != Some(LabelColumn::First)
    {
        ids = Some(array.column(columns.remove(0)));
    }
    let chosen = match (loader.label_column, &columns[..]) {
        (_, []) => bail!("{array} has no column of labels"),
        (Some(LabelColumn::First), [chosen, ..]) | (Some(LabelColumn::Last), [.., chosen]) | (_, [chosen]) => *chosen,
        _ => {
            let by_looks =
                || likeness.best(&columns.iter().map(|&column| array.numbers_in(column)).collect::<Vec<_>>());
            match named_column(&array, &columns, loader)?.or_else(|| Some(columns[by_looks()?])) {
                Some(chosen) => chosen,
                None => ask!(
                    ["label_column(LabelColumn::First)", "label_column(LabelColumn::Last)"],
                    "any column of {array} could be the labels;"
                ),
            }
        }
    };
    in_order(array.column(chosen), ids, data, likeness, loader)
}

fn in_order(
    labels: Column,
    ids: Option<Column>,
    data: &Dataset,
    likeness: &Likeness<'_>,
    loader: &Loader,
) -> Result<Column> {
    let rows = match (ids, data.ids(), loader.label_order) {
        (None, _, Some(LabelOrder::ById)) => bail!("the labels have no ids; head their column \"id\""),
        (None, ..) | (_, _, Some(LabelOrder::AsStored)) => None,
        (Some(ids), Some(wanted), _) => Some(rows_with(&ids, wanted)?),
        (Some(ids), None, Some(_)) => {
            let rows = positions(&ids);
            ensure!(rows.is_some(), "the images have no ids, and those of the labels do not count them from 0 or 1");
            rows
        }
        // The ids may be the images' places, or both files may have been shuffled alike.
        (Some(ids), None, None) => match positions(&ids).filter(|rows| !rows.is_sorted()) {
            Some(rows) => match likeness.best(&[labels.numbers(), labels.reordered(&rows).numbers()]) {
                Some(best) => (best == 1).then_some(rows),
                None => ask!(
                    ["label_order(LabelOrder::ById)", "label_order(LabelOrder::AsStored)"],
                    "the labels' ids are out of order, and the images have none;"
                ),
            },
            None => None,
        },
    };
    let labels = rows.map_or(labels.clone(), |rows| labels.reordered(&rows));
    let count = labels.numbers().len();
    ensure!(count == data.len(), "the counts disagree: there are {} images and {count} labels", data.len());
    Ok(labels)
}

/// If the ids are 0 to n − 1 or 1 to n, in any order: the row that has each.
fn positions(ids: &Column) -> Option<Vec<usize>> {
    let ids = ids.numbers();
    let mut rows = Vec::from_iter(0..ids.len());
    rows.sort_by(|&a, &b| ids[a].total_cmp(&ids[b]));
    let counts_from = |first: usize| rows.iter().enumerate().all(|(place, &row)| ids[row] == (first + place) as f32);
    (counts_from(0) || counts_from(1)).then_some(rows)
}

/// The row of each wanted id. A picture's id may lack its folder and its ending.
fn rows_with(ids: &Column, wanted: &[String]) -> Result<Vec<usize>> {
    let (texts, mut rows) = (ids.texts(), HashMap::new());
    for (row, id) in texts.iter().enumerate() {
        ensure!(
            rows.insert(id.as_str(), row).is_none(),
            "the id {id:?} comes a second time in {} of the labels",
            ids.place(row)
        );
    }
    let row = |id: &String| {
        let file = id.rsplit('/').next().unwrap_or(id);
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        match [id, file, stem].into_iter().find_map(|id| rows.get(id)) {
            Some(&row) => Ok(row),
            None if texts.len() == wanted.len() => {
                ask!(["label_order(LabelOrder::AsStored)"], "no label has the id {id:?}. To match them row by row,")
            }
            None => bail!("no label has the id {id:?}"),
        }
    };
    wanted.iter().map(row).collect()
}
