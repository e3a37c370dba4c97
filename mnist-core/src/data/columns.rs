//! Which columns of a table are pixels, which hold the label, and which only number the rows.

use super::array::Array;
use super::labels;
use crate::Result;
use crate::error::{bail, ensure};

const INDEX_NAMES: [&str; 7] = ["", "unnamed: 0", "index", "id", "imageid", "image_id", "row"];
/// Digits and both cases of letters.
const MOST_CLASSES: usize = 62;
/// How many rows are looked at to tell labels from pixels.
const SAMPLE: usize = 2000;

/// Where in each row the label is.
///
/// ```
/// # use mnist_core::prelude::*;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("tiny.csv");
/// std::fs::write(&path, "0,255,255,0,3\n")?;
/// let data = Dataset::loader().label_column(LabelColumn::Last).load(&path)?;
/// assert_eq!(data.digit(0)?.label, Some(3));
/// # Ok::<(), mnist_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LabelColumn {
    /// Before the pixels.
    First,
    /// After the pixels.
    Last,
    /// Nowhere.
    None,
}

type Size = (usize, usize);

/// Leaves only the pixels in `images`, and returns their size and any labels that were among them.
pub(super) fn split_table(
    images: &mut Array,
    image_size: Option<Size>,
    label_column: Option<LabelColumn>,
    notes: &mut Vec<String>,
) -> Result<(Size, Option<Vec<f32>>)> {
    let size_of = |pixels: usize| {
        let (height, width) = image_size.unwrap_or((pixels.isqrt(), pixels.isqrt()));
        (pixels > 0 && height.checked_mul(width) == Some(pixels)).then_some((height, width))
    };
    let (rows, width) = match images.shape[..] {
        [rows, width] => (rows, width),
        [_, height, width] | [_, 1, height, width] | [_, height, width, 1] => {
            return Ok((size_of(height * width).filter(|_| height.min(width) == 1).unwrap_or((height, width)), None));
        }
        _ => bail!("{images} is no stack of grey images; if they are in colour, average the channels first"),
    };
    let column = |column: usize| (0..rows).map(|row| images.numbers.get(row * width + column)).collect::<Vec<_>>();

    let first = column(0);
    let counts_rows = first[0] <= 1.0 && first.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    let fits = |columns: usize| size_of(columns).is_some() || size_of(columns.saturating_sub(1)).is_some();
    let start = usize::from(match images.header.first() {
        Some(name) if INDEX_NAMES.contains(&name.as_str()) => width > 1,
        // A few digits in order also count 0, 1, 2, …, and those are labels.
        _ => counts_rows && fits(width - 1) && (!fits(width) || rows > MOST_CLASSES),
    });
    notes.extend((start == 1).then(|| "index column left out".into()));

    let label_at = match (label_column, labels::named_column(&images.header)) {
        (Some(LabelColumn::First), _) => Some(start),
        (Some(LabelColumn::Last), _) => Some(width - 1),
        (Some(LabelColumn::None), _) => None,
        (None, Some(named)) => Some(named),
        (None, None) if size_of(width - start - 1).is_some() => {
            Some(if label_is_first(images, start)? { start } else { width - 1 })
        }
        (None, None) => None,
    };
    let hot = |classes: usize| {
        size_of(width - start - classes)?;
        [width - classes..width, start..start + classes]
            .into_iter()
            .find_map(|columns| Some((labels::one_hot(images, columns.clone())?, columns)))
    };
    let (labels, taken) = match label_at {
        Some(at) => (Some(column(at)), at..at + 1),
        None if size_of(width - start).is_some() || label_column.is_some() => (None, start..start),
        None => (2..(width - start).min(257))
            .find_map(hot)
            .map_or((None, start..start), |(labels, columns)| (Some(labels), columns)),
    };
    notes.extend(match taken.len() {
        0 => None,
        1 => Some(format!("labels in column {} of {width}", taken.end)),
        _ => Some(format!("one-hot labels in columns {} to {}", taken.start + 1, taken.end)),
    });

    let pixels = width - start - taken.len();
    if size_of(pixels).is_none() && labels.is_none() && (rows, start) == (width, 0) {
        images.shape = vec![1, rows * width];
        return Ok(((rows, width), None));
    }
    let Some(size) = size_of(pixels) else {
        let wanted = image_size.map_or("square image".into(), |(height, width)| format!("{height}×{width} image"));
        bail!(
            "the rows have {width} values, which is no {wanted} with or without a label; give the size with `Dataset::loader().image_size(height, width)`, or check that each row is one image"
        );
    };
    if labels.is_none() && label_column.is_none() && rows > 1 && pixels >= 64 {
        let is_blank = |at: usize| column(at).iter().all(|&value| value == 0.0);
        let labelled = column(start).iter().filter(|&&value| value > 0.0 && labels::is_label(value)).count();
        ensure!(
            2 * labelled <= rows || !is_blank(start + 1),
            "the first column looks like labels, which would leave {} pixels, one short of an image; if it is a pixel, say `Dataset::loader().label_column(LabelColumn::None)`",
            pixels - 1
        );
    }
    let mut kept: Vec<_> = (start..taken.start).chain(taken.end..width).collect();
    sort_by_number(&mut kept, &images.header);
    images.numbers.keep_columns(width, &kept);
    Ok((size, labels))
}

/// A program that sorts its columns by name puts pixel10 before pixel2.
fn sort_by_number(columns: &mut [usize], header: &[String]) {
    let number = |&column: &usize| {
        header.get(column)?.trim_start_matches(|letter: char| !letter.is_ascii_digit()).parse::<u32>().ok()
    };
    if columns.iter().all(|column| number(column).is_some()) {
        columns.sort_by_key(number);
    }
}

/// One end of each row is a label and the other a corner of the image, which is nearly always blank.
fn label_is_first(table: &Array, start: usize) -> Result<bool> {
    let [rows, width] = [table.shape[0], table.shape[1]];
    let sample = |column: usize| {
        (0..rows).step_by(rows.div_ceil(SAMPLE)).map(move |row| table.numbers.get(row * width + column))
    };
    let mut beside: Vec<_> = sample(start + 1).chain(sample(width - 2)).collect();
    beside.sort_by(f32::total_cmp);
    let paper = beside[beside.len() / 2];
    let inked = |column| sample(column).filter(|&value| value != paper).count() as f64 / sample(column).count() as f64;
    let could_be = |column| sample(column).all(|value| labels::is_label(value) && value < 64.0);
    let (first, last) = (inked(start), inked(width - 1));
    let first_is_blank_too = first == 0.0 && last == 0.0;
    if first_is_blank_too || (last < 0.1 && first > 5.0 * last) || (first < 0.1 && last > 0.4) {
        return Ok(first >= last);
    }
    ensure!(
        could_be(start) != could_be(width - 1),
        "the label could be the first column or the last; say which with `Dataset::loader().label_column(LabelColumn::First)`"
    );
    Ok(could_be(start))
}
