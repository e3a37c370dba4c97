//! Which columns of a table are pixels, which hold the label, and which only name the rows.

use super::cells::{Cells, Column};
use super::labels::is_label;
use super::options::ask;
use super::{LabelColumn, Loader};
use crate::Result;
use crate::data::array::Array;
use crate::data::names::{has_digit, means_ids, means_index, means_labels, means_remarks, natural_order, pattern};
use crate::error::{bail, ensure};

/// Digits and both cases of letters.
const MOST_CLASSES: usize = 62;
/// How many rows are looked at to tell labels from pixels.
const SAMPLE: usize = 2000;

type Size = (usize, usize);

/// What a table has besides its pixels.
pub(super) struct Split {
    pub size: Size,
    pub labels: Option<Column>,
    pub ids: Option<Column>,
}

/// A table whose columns are being sorted out.
struct Sorting<'a> {
    table: &'a Array,
    image_size: Option<Size>,
    /// The columns of numbers that may be pixels, and the others that may be labels.
    pixels: Vec<usize>,
    spare: Vec<usize>,
}

/// Leaves only the pixels in `images`. `needs_labels` is false if they come from another file.
pub(super) fn split(images: &mut Array, loader: &Loader, needs_labels: bool, notes: &mut Vec<String>) -> Result<Split> {
    if let [_, height, width] = images.shape[..] {
        // Pictures come with their labels and their files' names.
        let named =
            |name: &str| images.header.iter().position(|other| other == name).map(|column| images.column(column));
        let labels = named("Label").filter(|_| loader.label_column != Some(LabelColumn::None));
        return Ok(Split { size: (height, width), labels, ids: named("File") });
    }
    let (rest, ids) = without_ids(images);
    let mut sorting = Sorting::new(images, rest, loader.image_size);
    if sorting.starts_with_index() {
        notes.push("index column left out".into());
        sorting.pixels.remove(0);
    }
    let labels = match sorting.label_column(loader, needs_labels)? {
        Some(column) => {
            notes.push(format!("labels in column {} of {}", column + 1, images.columns().len()));
            sorting.pixels.retain(|&other| other != column);
            Some(images.column(column))
        }
        None => sorting.take_one_hot(notes),
    };
    let size = sorting.size()?;
    if labels.is_none() && loader.label_column.is_none() && loader.images_in.is_none() {
        sorting.check_no_pixel_is_lost()?;
    }
    let kept: Vec<_> = sorting.in_order().into_iter().filter_map(|column| images.among_numbers(column)).collect();
    images.numbers.keep_columns(images.shape[1], &kept);
    Ok(Split { size, labels, ids })
}

/// The columns that are not blank and do not just name or number the rows; and the rows' ids.
pub(super) fn without_ids(table: &Array) -> (Vec<usize>, Option<Column>) {
    let is_text = |column: usize| table.among_numbers(column).is_none();
    let is_id = |&column: &usize| {
        means_ids(table.name_of(column)) || (is_text(column) && table.column(column).holds_file_names())
    };
    let is_index = |&column: &usize| column == 0 && table.header.len() > 1 && means_index(table.name_of(0));
    let is_blank = |&column: &usize| is_text(column) && table.column(column).is_blank();
    let (ids, rest): (Vec<_>, Vec<_>) =
        table.columns().filter(|column| !is_index(column) && !is_blank(column)).partition(is_id);
    (rest, ids.first().map(|&column| table.column(column)))
}

/// The column that the user or the header names as the labels.
pub(super) fn named_column(table: &Array, columns: &[usize], loader: &Loader) -> Result<Option<usize>> {
    let name = |column: usize| table.name_of(column);
    if let Some(wanted) = &loader.label_array {
        return Ok(table.columns().find(|&column| !wanted.is_empty() && name(column).eq_ignore_ascii_case(wanted)));
    }
    let named = columns.iter().copied().filter(|&column| !has_digit(name(column)) && means_labels(name(column)));
    match named.collect::<Vec<_>>()[..] {
        [one, other, ..] if name(one) != name(other) => ask!(
            [format!("label_array({:?})", name(one)), format!("label_array({:?})", name(other))],
            "the labels could be the column {:?} or {:?};",
            name(one),
            name(other)
        ),
        ref named => Ok(named.first().copied()),
    }
}

impl<'a> Sorting<'a> {
    fn new(table: &'a Array, columns: Vec<usize>, image_size: Option<Size>) -> Self {
        let sorted_by = |is_pixel: &dyn Fn(usize) -> bool| {
            let (pixels, spare) = columns.iter().partition(|&&column| is_pixel(column));
            Self { table, image_size, pixels, spare }
        };
        let by_name = sorted_by(&|column| has_digit(table.name_of(column)));
        if by_name.fits(0) && by_name.pixels.len() > by_name.spare.len() {
            return by_name;
        }
        sorted_by(&|column| table.among_numbers(column).is_some())
    }

    /// The size of the images, if this many of the pixel columns are something else.
    fn size_less(&self, others: usize) -> Option<Size> {
        let pixels = self.pixels.len().checked_sub(others).filter(|&pixels| pixels > 0)?;
        let (height, width) = self.image_size.unwrap_or((pixels.isqrt(), pixels.isqrt()));
        (height.checked_mul(width) == Some(pixels)).then_some((height, width))
    }

    fn fits(&self, others: usize) -> bool {
        self.size_less(others).is_some()
    }

    fn size(&self) -> Result<Size> {
        let wanted = self.image_size.map_or("square image".into(), |(height, width)| format!("{height}×{width} image"));
        let Some(size) = self.size_less(0) else {
            bail!(
                "the rows have {} values for pixels, which is no {wanted}; give the size with `Dataset::loader().image_size(height, width)`, or check that each row is one image",
                self.pixels.len()
            );
        };
        Ok(size)
    }

    /// A few digits in order also count 0, 1, 2, …, and those are labels.
    fn starts_with_index(&self) -> bool {
        let first = self.pixels.first().map_or(Vec::new(), |&column| self.table.numbers_in(column));
        let counts_rows = first.first() <= Some(&1.0) && first.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
        counts_rows && !self.fits(0) && if self.fits(1) { first.len() > MOST_CLASSES } else { self.fits(2) }
    }

    fn label_column(&self, loader: &Loader, needs_labels: bool) -> Result<Option<usize>> {
        let mut all = [&self.pixels[..], &self.spare].concat();
        all.sort_unstable();
        let has_room = !self.spare.is_empty() || !self.fits(0);
        match loader.label_column {
            Some(LabelColumn::First) if has_room => return Ok(all.first().copied()),
            Some(LabelColumn::Last) if has_room => return Ok(all.last().copied()),
            Some(_) => return Ok(None),
            None => {}
        }
        if let Some(named) = named_column(self.table, &all, loader)? {
            Ok(Some(named))
        } else if !self.fits(0) && self.fits(1) && self.pixels.len() > 2 {
            self.end_with_labels().map(Some)
        } else if self.fits(0) && needs_labels && loader.label_array.is_none() {
            self.spare_with_labels()
        } else {
            Ok(None)
        }
    }

    /// One end of each row is a label. The other is a corner of the image, which is seldom inked by itself.
    fn end_with_labels(&self) -> Result<usize> {
        let sample = |place: usize| {
            let numbers = self.table.numbers_in(self.pixels[place]);
            Vec::from_iter(numbers.iter().copied().step_by(numbers.len().div_ceil(SAMPLE)))
        };
        let last = self.pixels.len() - 1;
        let (ends, neighbours) = ([0, last].map(sample), [1, last - 1].map(sample));
        let mut beside = neighbours.concat();
        beside.sort_by(f32::total_cmp);
        let paper = beside[beside.len() / 2];
        let inked_alone = [0, 1].map(|end| {
            let alone =
                ends[end].iter().zip(&neighbours[end]).filter(|&(&own, &beside)| own != paper && beside == paper);
            alone.count() as f64 / ends[end].len() as f64
        });
        let stands_out = [0, 1].map(|end| inked_alone[end] >= 0.05 && inked_alone[end] > 5.0 * inked_alone[1 - end]);
        let could_be = ends.map(|end| end.iter().all(|&value| is_label(value) && value < 64.0));
        match (stands_out, could_be) {
            ([true, _], _) | ([false, false], [true, false]) => Ok(self.pixels[0]),
            ([_, true], _) | (_, [false, true]) => Ok(self.pixels[last]),
            _ => ask!(
                ["label_column(LabelColumn::First)", "label_column(LabelColumn::Last)"],
                "the label could be the first column or the last;"
            ),
        }
    }

    /// The only column beside the pixels is their label, if it holds numbers or has no name to raise a doubt.
    fn spare_with_labels(&self) -> Result<Option<usize>> {
        let spare: Vec<_> =
            self.spare.iter().copied().filter(|&column| !means_remarks(self.table.name_of(column))).collect();
        let Some(&first) = spare.first() else { return Ok(None) };
        let column = self.table.column(first);
        let has_numbers =
            matches!(column.cells, Cells::Numbers(_)) || column.numbers().iter().any(|number| !number.is_nan());
        if spare.len() > 1 || !(has_numbers || column.name.is_empty()) {
            let option = if column.name.is_empty() {
                "label_column(LabelColumn::First)".into()
            } else {
                format!("label_array({:?})", column.name)
            };
            ask!(
                [option, "label_column(LabelColumn::None)"],
                "column {} ({:?}) may hold the labels, or something else;",
                first + 1,
                column.name
            );
        }
        Ok(Some(first))
    }

    fn take_one_hot(&mut self, notes: &mut Vec<String>) -> Option<Column> {
        let width = self.pixels.len();
        let counts = (2..width.min(257)).filter(|&classes| !self.fits(0) && self.fits(classes));
        let mut places = counts.flat_map(|classes| [width - classes..width, 0..classes]);
        let (labels, place) =
            places.find_map(|place| Some((self.table.one_hot(&self.pixels[place.clone()])?, place)))?;
        notes.push(format!(
            "one-hot labels in columns {} to {}",
            self.pixels[place.start] + 1,
            self.pixels[place.end - 1] + 1
        ));
        self.pixels.drain(place);
        Some(labels)
    }

    /// A label and 783 pixels would pass for 784 pixels.
    fn check_no_pixel_is_lost(&self) -> Result<()> {
        if self.table.shape[0] == 1 || self.pixels.len() < 64 {
            return Ok(());
        }
        let [first, second] = [0, 1].map(|place| self.table.numbers_in(self.pixels[place]));
        let labelled = first.iter().filter(|&&value| value > 0.0 && is_label(value)).count();
        ensure!(
            2 * labelled <= first.len() || second.iter().any(|&value| value != 0.0),
            "the first column looks like labels, which would leave {} pixels, one short of an image; if it is a pixel, add `.label_column(LabelColumn::None)` to `Dataset::loader()`",
            self.pixels.len() - 1
        );
        Ok(())
    }

    /// The file's order, unless the names are one word with a number, or a program has sorted pixel10 before pixel2.
    fn in_order(&self) -> Vec<usize> {
        let (mut pixels, name) = (self.pixels.clone(), |column: &usize| self.table.name_of(*column));
        let first = pattern(name(&pixels[0]));
        let numbers = first.iter().filter(|part| part.is_none()).count();
        let are_alike = pixels.iter().all(|column| pattern(name(column)) == first);
        if are_alike && (numbers == 1 || pixels.iter().map(name).is_sorted()) {
            pixels.sort_by_cached_key(|column| natural_order(name(column)));
        }
        pixels
    }
}
